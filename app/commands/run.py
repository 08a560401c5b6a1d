from typing import Annotated

import typer

from app.options import AsJson, SuiteName

commands = typer.Typer()


@commands.command()
def run(
    suite: SuiteName,
    gate: Annotated[bool, typer.Option("--gate", help="Exit 1 when no candidate meets every bar.")] = False,
    estimate: Annotated[bool, typer.Option("--estimate", help="Price the run, and call no model.")] = False,
    shortlist: Annotated[
        bool, typer.Option("--shortlist", help="Go smallest first, and drop a candidate once it cannot be the pick.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run a suite's candidates now, or finish an interrupted run.

    Exits 3 when a candidate could not be measured.
    """
    from app import home, running
    from jobs.planning import plan_run

    workspace = home.open_workspace()
    planned = plan_run(workspace, suite, home.actor(), shortlist=shortlist)
    if estimate:
        running.show_estimate(workspace, planned, as_json=as_json)
        return
    finished = running.run_here(workspace, planned)
    running.conclude(workspace, finished, gate=gate, as_json=as_json)
