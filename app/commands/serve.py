from typing import Annotated

import typer

commands = typer.Typer()

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Concurrency = Annotated[
    int | None, typer.Option(min=1, help="The most calls this process has open to each model.", show_default=False)
]


@commands.command()
def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8080,
    concurrency: Concurrency = None,
) -> None:
    """Run the service: Slack, the scheduler, a worker and the HTTP API.

    Slack needs SLACK_BOT_TOKEN, with SLACK_APP_TOKEN for Socket Mode or SLACK_SIGNING_SECRET for POST /slack/events.
    Without them, everything else still runs.
    """
    from app import home, logs, service
    from jobs.scheduler import Scheduler

    logs.configure("info")
    workspace = home.open_workspace()
    web_app = service.service_app(workspace)
    with Scheduler(workspace):
        service.serve(workspace, web_app, host, port, concurrency)


@commands.command()
def worker(
    host: Host = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Serve /healthz and /metrics here.")] = None,
    concurrency: Concurrency = None,
) -> None:
    """Add a worker, which shares the runs and takes over from any worker that dies.

    On another machine it needs the same heldout.yaml and keyring, and PostgreSQL in HELDOUT_DATABASE_URL.
    """
    from app import home, logs, service
    from app.api.monitoring import monitored_app

    logs.configure("info")
    workspace = home.open_workspace()
    service.serve(workspace, None if port is None else monitored_app(workspace), host, port or 0, concurrency)
