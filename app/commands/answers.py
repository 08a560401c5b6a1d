"""The commands that answer from stored results."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.options import AsJson, SuiteName

commands = typer.Typer()

_A_SCREENFUL = 20


@commands.command()
def which(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="A suite's name, or the task in your words.")],
    details: Annotated[bool, typer.Option("--details", help="Add slices, spread and every finding.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say which model to use, from stored results.

    For example: heldout which is small good enough for leases, in under 2 seconds?
    """
    from app.answers import show_answer
    from app.api.operations.answers import Question, which
    from app.terminal import print_json
    from heldout.errors import BadInput, CouldNotMeasure

    try:
        found = which(Question(words=" ".join(words)))
    except BadInput as problem:
        if as_json:
            nothing = dict.fromkeys(("suite", "pick", "good_enough"))
            print_json({**nothing, "headline": str(problem), "conditions": {}, "ignored": [" ".join(words)]})
        raise
    show_answer(found, as_json=as_json, details=details)
    if not found.measured:
        raise CouldNotMeasure(f"There are no results to go by. Run `heldout run {found.suite}`.")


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

    from app.answers import show_comparison
    from app.api.operations.answers import Compare, compare

    show_comparison(compare(Compare(words=" ".join(words))), datetime.now(UTC), as_json=as_json)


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
    from app.answers import show_failures
    from app.api.operations.answers import WhichFailures, failures
    from app.terminal import print_json

    limit = limit or (sys.maxsize if as_json else _A_SCREENFUL)
    found = failures(WhichFailures(suite=suite, candidate=candidate, capability=capability, run=run, limit=limit))
    if as_json:
        print_json(found)
    else:
        show_failures(found, full=full)


@commands.command()
def report(
    suite: SuiteName,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default SUITE-report.html, here.")
    ] = None,
) -> None:
    """Write a suite's verdict as one self-contained HTML page.

    It holds nothing sealed. It does quote the open cases that went wrong.
    """
    from app.api.operation import OfSuite
    from app.api.operations.answers import report
    from app.terminal import say
    from heldout.errors import BadInput

    page = report(OfSuite(suite=suite)).html
    path = output or Path(re.sub(r"[^\w.-]+", "-", suite) + "-report.html")
    if path.suffix.lower() not in (".html", ".htm"):  # so that a slip cannot overwrite the keyring or the cases
        raise BadInput(f"The report is a web page. Give it a name that ends in .html, not {path.name!r}.")
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"{path} could not be written ({error.strerror}). Choose another with --output.") from None
    say(f"Wrote {path}")
