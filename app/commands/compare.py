from typing import Annotated

import typer

from app.options import AsJson

commands = typer.Typer()


@commands.command()
def compare(
    words: Annotated[
        list[str], typer.Argument(metavar="WORDS...", help="Two candidates, and a suite if they share several.")
    ],
    as_json: AsJson = False,
) -> None:
    """Compare two candidates on the same sealed cases, from stored results.

    For example: heldout compare payslips mid large
    """
    from datetime import UTC, datetime

    from app.api.operations.compare import Compare, compare
    from app.views.verdict import show_comparison

    show_comparison(compare(Compare(words=" ".join(words))), datetime.now(UTC), as_json=as_json)
