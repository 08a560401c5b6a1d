"""`heldout try` and `heldout tries`."""

from pathlib import Path
from typing import Annotated

import typer

from app.options import AsJson, SuiteName
from app.options.prompts import RewordingFiles, SystemFile, read_prompt

commands = typer.Typer()
tries = typer.Typer(help="List a suite's tries, print a tried prompt, or grant more.", no_args_is_help=True)
commands.add_typer(tries, name="tries")


@commands.command("try")
def try_prompt(
    suite: SuiteName,
    prompt: Annotated[Path, typer.Option(metavar="FILE", help="The prompt, with {{input}} where the case goes.")],
    system: SystemFile = None,
    rewordings: RewordingFiles = None,
    candidate: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model to judge it on. By default, the pick.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Spend a try: is a new prompt better on the sealed cases?

    The answer is "better", with the score, or "not clearly better", and both exit 0. The same prompt again gets the
    stored answer. Exits 1, with no model called, when no try is left.
    """
    from app.api.operations.tries import NewPrompt
    from app.developing import try_and_show

    asked = NewPrompt(
        suite=suite,
        prompt=read_prompt(prompt),
        system=read_prompt(system) if system else None,
        rewordings=tuple(map(read_prompt, rewordings or ())),
        candidate=candidate,
    )
    try_and_show(asked, as_json=as_json)


@tries.command("list")
def list_tries(suite: SuiteName, as_json: AsJson = False) -> None:
    """List the tries made, and say how many are left."""
    from app.api.operation import OfSuite
    from app.api.operations.tries import list_tries
    from app.terminal import print_json, say, show_table
    from heldout.seal.tries import tries_left
    from heldout.wording import percent

    found = list_tries(OfSuite(suite=suite))
    if as_json:
        print_json(found)
        return
    rows = [["id", "asked", "by", "had seen", "on", "answer"]]
    for one in found.tries:
        answer = one.outcome.replace("_", " ") + ("" if one.score is None else f": {percent(one.score)}")
        rows.append([one.id, f"{one.asked_at:%Y-%m-%d}", one.author, f"{one.author_has_seen:,}", one.candidate, answer])
    if found.tries:
        show_table(rows)
        say()
    say(tries_left(found.allowance.left, found.allowance.granted))


@tries.command()
def show(
    try_id: Annotated[str, typer.Argument(metavar="ID", help="From `heldout tries list`.")], as_json: AsJson = False
) -> None:
    """Print a tried prompt, ready to be saved as a suite's prompt_file."""
    import sys

    from app.api.operations.tries import OfTry, tried_prompt
    from app.terminal import note, print_json, printable

    tried = tried_prompt(OfTry(id=try_id))
    if as_json:
        print_json(tried)
        return
    sys.stdout.write(printable(tried.prompt.rstrip()) + "\n" if sys.stdout.isatty() else tried.prompt)
    if tried.system or tried.rewordings:
        note("It was tried with a system message or rewordings, which --json prints.")


@tries.command()
def grant(
    suite: SuiteName,
    number: Annotated[int, typer.Argument(metavar="[NUMBER]", min=1, max=100, help="How many tries to add.")] = 1,
    reason: Annotated[str, typer.Option(help="Why, for the audit log.")] = "",
    as_json: AsJson = False,
) -> None:
    """Grant more tries. The grant is recorded, and shown with the suite's scores from then on."""
    from app.api.operations.tries import Grant, grant_tries
    from app.terminal import print_json, say
    from heldout.seal.tries import tries_left

    allowance = grant_tries(Grant(suite=suite, tries=number, reason=reason))
    if as_json:
        print_json(allowance)
    else:
        say(tries_left(allowance.left, allowance.granted))
