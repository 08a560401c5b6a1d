"""`heldout inventory` and `heldout reveal`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.options import AsJson, SuiteName
from app.options.custody import Reason

if TYPE_CHECKING:
    from vault.custody.choosing import Item
    from vault.custody.revealing import Revealed

commands = typer.Typer()


@commands.command()
def inventory(
    suite_name: SuiteName,
    failed: Annotated[
        bool, typer.Option("--failed", help="Only cases that a candidate failed. Needs --reason.")
    ] = False,
    reason: Reason = "",
    as_json: AsJson = False,
) -> None:
    """List the ids of a suite's cases, to reveal, retire or erase.

    It shows no text. The cases that most people have seen come first.
    """
    from app import home
    from app.terminal import print_json, say, show_table
    from vault.custody import choosing, revealing

    workspace = home.open_workspace()
    items, missed = choosing.inventory(workspace.vault, suite_name), {}
    if failed:
        missed = revealing.failures(workspace.vault, workspace.config, suite_name, home.actor(), reason)
        items = [item for item in items if item.id in missed]
    if as_json:
        more: dict[str, Any] = {item.id: {"failed": missed[item.id]} for item in items if failed}
        print_json({"cases": [item.model_dump(mode="json") | more.get(item.id, {}) for item in items]})
    elif not items:
        say("No candidate failed a case in its latest run." if failed else f"{suite_name} has no cases.")
    else:
        heading = ["case", "side", "matter", "added", "failed" if failed else "seen by", "tags"]
        show_table([heading, *(_row(item, missed.get(item.id)) for item in items)])


@commands.command()
def reveal(
    suite_name: SuiteName,
    cases: Annotated[list[str], typer.Argument(metavar="CASE...", help="Ids from `heldout inventory`.")],
    reason: Reason = "",
    save: Annotated[Path | None, typer.Option(metavar="FOLDER", help="A new folder for the attachments.")] = None,
    as_json: AsJson = False,
) -> None:
    """Read a sealed case, with each candidate's latest output and scores.

    It needs a --reason. The reading is audited, and counts as your exposure to the case.
    """
    from app import home
    from app.handouts import make_private_folder
    from app.terminal import note, print_json
    from app.views.case import save_attachments
    from heldout.case import Side
    from vault.custody import reasons, revealing

    reasons.checked(reason)
    workspace = home.open_workspace()
    if save:
        make_private_folder(save)
    revealed = revealing.reveal(workspace.vault, workspace.config, suite_name, cases, home.actor(), reason).unseal()
    if as_json:
        print_json({"cases": [one.model_dump(mode="json") for one in revealed]})
    for one in revealed:
        if not as_json:
            _show(one, save)
        elif save:
            save_attachments(one.case, one.id, save)
    if any(one.side == Side.SEALED for one in revealed):
        note("This is on record. Keep it from prompt developers, and consider `heldout retire` if it shapes a prompt.")


def _row(item: "Item", missed: dict[str, list[str]] | None) -> list[str]:
    failures = "; ".join(f"{candidate}: {', '.join(names)}" for candidate, names in (missed or {}).items())
    side = "waiting" if item.waiting else item.side
    return [item.id, side, item.matter, f"{item.added_at:%F}", failures or ", ".join(item.people), ", ".join(item.tags)]


def _show(one: "Revealed", folder: Path | None) -> None:
    from app.terminal import say
    from app.views.case import show_case, show_part
    from heldout.wording import percent

    say(f"Case {one.id} ({one.side})", style="bold")
    show_case(one.case, one.id, folder)
    for answer in one.answers:
        scores = (f"{name} {'unscored' if score is None else percent(score)}" for name, score in answer.scores.items())
        repeat = f", repeat {answer.repeat + 1}" if answer.repeat else ""
        show_part(f"{answer.candidate}{repeat}: {', '.join(scores)}", answer.output or f"({answer.outcome})")
        for capability, why in answer.reasons.items():
            show_part(f"{answer.candidate}, why for {capability}", why)
    say()
