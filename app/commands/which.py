from typing import Annotated

import typer

from app.options import AsJson

commands = typer.Typer()


@commands.command()
def which(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="A suite's name, or the task in your words.")],
    details: Annotated[bool, typer.Option("--details", help="Add slices, spread and every finding.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say which model to use, from stored results.

    For example: heldout which model should we use for pay slips?
    """
    from datetime import UTC, datetime

    from app.api.operations.which import Question, which
    from app.views.verdict import show_verdict
    from heldout.errors import CouldNotMeasure

    found = which(Question(words=" ".join(words)))
    show_verdict(found, datetime.now(UTC), as_json=as_json, details=details)
    if not found.measured:
        raise CouldNotMeasure(f"There are no results to go by. Run `heldout run {found.suite}`.")
