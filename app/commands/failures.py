import sys
from typing import Annotated

import typer

from app.options import AsJson, SuiteName

commands = typer.Typer()

_A_SCREENFUL = 20


@commands.command()
def failures(
    suite: SuiteName,
    candidate: Annotated[str | None, typer.Option(metavar="NAME", help="Only this candidate's.")] = None,
    capability: Annotated[str | None, typer.Option(metavar="NAME", help="Only misses of this capability.")] = None,
    run: Annotated[str | None, typer.Option(metavar="ID", help="Of this run, such as one made with --open.")] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help=f"At most N cases. By default {_A_SCREENFUL}; all with --json."),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Do not shorten long inputs and outputs.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the wrong outputs on open cases, beside their references."""
    from app.api.operations.failures import WhichFailures, failures
    from app.terminal import print_json
    from app.views.failures import show_failures

    limit = limit or (sys.maxsize if as_json else _A_SCREENFUL)
    found = failures(WhichFailures(suite=suite, candidate=candidate, capability=capability, run=run, limit=limit))
    if as_json:
        print_json(found)
    else:
        show_failures(found, full=full)
