from typing import Annotated

import typer

from app.options import AsJson, SuiteName

commands = typer.Typer()


@commands.command()
def grade(
    suite: Annotated[str | None, typer.Argument(metavar="[SUITE]", help="By default, every suite.")] = None,
    dispute: Annotated[str | None, typer.Option(metavar="ID", help="Grade this one, or correct your grade.")] = None,
    disagreements: Annotated[
        bool, typer.Option("--disagreements", help="Read where the judge and people differ, in the judge's sample.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="List the queue by id, and show no case.")] = False,
) -> None:
    """Grade disputed outputs and the judge's sample, blind.

    This shows sealed text, and each case that you see goes on record.
    """
    from app.api.operations.grading import WhichQueue, grading_queue
    from app.grading.session import work_through
    from app.terminal import print_json, say
    from heldout.errors import BadInput

    if dispute and (as_json or disagreements):
        raise BadInput("--dispute opens one output for grading. Leave out --json and --disagreements.")
    if dispute:
        work_through([dispute.strip().lower()])
        return
    queue = grading_queue(WhichQueue(suite=suite, disagreements=disagreements))
    if as_json:
        print_json(queue.model_dump(mode="json", include={"disputes"}))
    elif queue.disputes:
        work_through([listed.id for listed in queue.disputes], reading=disagreements)
    else:
        say("There are no disagreements to read." if disagreements else "Nothing is waiting for your grade.")


@commands.command("dispute")
def ask_for_dispute(
    suite: SuiteName,
    case: Annotated[str, typer.Argument(metavar="CASE", help="An open case's id, or its first six characters.")],
    candidate: Annotated[str, typer.Argument(metavar="CANDIDATE", help="Whose output to grade.")],
    capability: Annotated[str | None, typer.Option(metavar="NAME", help="By default, every capability.")] = None,
    as_json: AsJson = False,
) -> None:
    """Ask people to grade an output whose score you doubt."""
    from app.api.operations.grading import NewDispute, dispute
    from app.terminal import print_json, say

    opened = dispute(NewDispute(suite=suite, case=case, candidate=candidate, capability=capability))
    if as_json:
        print_json(opened)
    else:
        say(opened.message)
