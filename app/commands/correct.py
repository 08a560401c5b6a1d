from typing import Annotated

import typer

from app.options import AsJson, SuiteName

commands = typer.Typer()


@commands.command()
def correct(
    suite: SuiteName,
    case: Annotated[str, typer.Argument(metavar="CASE", help="The case's id, or its first six characters.")],
    expected: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The right answer; JSON for fields. Without it, you are asked.")
    ] = None,
) -> None:
    """Correct a case's reference, and rescore its stored outputs."""
    from app.grading.correcting import correct_by_asking, correct_expected
    from heldout.errors import BadInput

    if expected is not None:
        correct_expected(suite, case, expected)
        return
    try:
        correct_by_asking(suite, case)
    except EOFError:
        raise BadInput("The input ended, so nothing was changed. In a script, use --expected.") from None


@commands.command()
def rescore(suite: SuiteName, as_json: AsJson = False) -> None:
    """Score stored outputs again after a check or the judge has changed.

    No candidate is called. The judge is, for the capabilities that need it.
    """
    from app import home
    from app.terminal import note
    from app.views.verdict import show_verdict
    from heldout.errors import CouldNotMeasure
    from heldout.wording import count
    from jobs.grading import routine
    from vault.release.verdicts import verdict

    workspace = home.open_workspace()
    rescored = routine.rescore(workspace, suite, home.actor(), changed_checks=True)
    found = verdict(workspace.vault, workspace.config, suite)
    if not rescored and not found.measured:
        raise CouldNotMeasure(f"{suite} has no stored outputs to rescore. Run `heldout run {suite}`.")
    note(f"Rescored {count(rescored, 'stored output')}." if rescored else "The stored scores are up to date.")
    show_verdict(found, workspace.now(), as_json=as_json)
