"""`heldout retire` and `heldout erase`."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.options import AsJson, SuiteName
from app.options.custody import CaseIds, Matters, Reason, Sure
from heldout.errors import BadInput

if TYPE_CHECKING:
    from jobs.workspace import Workspace
    from vault.custody.erasing import Erased

commands = typer.Typer()


@commands.command()
def retire(
    suite_name: SuiteName,
    cases: CaseIds = None,
    matters: Matters = None,
    seen_by: Annotated[str | None, typer.Option(metavar="PERSON", help="Every case that this person has seen.")] = None,
    reason: Reason = "worn",
    yes: Sure = False,
    as_json: AsJson = False,
) -> None:
    """Move worn cases to the open side, for good.

    Each takes its whole matter along, and any near-duplicate. Once a score is out, at least five go at a time.
    """
    from app import home
    from app.custody import custodian
    from app.terminal import note, print_json, say
    from heldout.wording import count
    from vault.custody import reasons, retiring

    workspace = home.open_workspace()
    if not (cases or matters or seen_by):
        raise BadInput(f"Name cases, a --matter or --seen-by. `heldout inventory {suite_name}` lists the most worn.")
    reasons.checked(reason)
    plan = retiring.plan(workspace.vault, suite_name, cases or (), matters or (), seen_by)
    ids = plan.withdrawal.case_ids
    what = f"{count(len(ids), 'case')} from {count(plan.matters, 'matter')} of {suite_name}"
    if plan.near_duplicates:
        note(f"That includes {count(plan.near_duplicates, 'case')} from matters that closely resemble those named.")
    custodian.confirm(f"Let prompt developers read {what}, with their outputs?", already=yes)
    retiring.retire(workspace.vault, plan.withdrawal, home.actor(), reason)
    _recount_disputes(workspace, suite_name)
    if as_json:
        print_json({"retired": len(ids), "sealed": plan.left, "cases": list(ids)})
    else:
        say(f"Retired {what}. That leaves {count(plan.left, 'sealed case')}.")


@commands.command()
def erase(
    suite_name: SuiteName,
    cases: CaseIds = None,
    matters: Matters = None,
    whole_matter: Annotated[
        bool, typer.Option("--whole-matter", help="With each case, the rest of its matter.")
    ] = False,
    may_return: Annotated[
        bool, typer.Option("--may-return", help="Let the same originals be added again. By default they are skipped.")
    ] = False,
    reason: Reason = "not given",
    yes: Sure = False,
    as_json: AsJson = False,
) -> None:
    """Delete a case or a matter, with all that derives from it.

    Outputs, scores, grades and waiting contributions go too. A tombstone remains, and a restore erases it again.
    """
    from app import home
    from app.custody import custodian
    from app.terminal import print_json, say, warn
    from heldout.wording import count, listed
    from vault.custody import erasing, reasons

    workspace = home.open_workspace()
    if not (cases or matters):
        raise BadInput(f"Name cases or a --matter. `heldout inventory {suite_name}` lists the ids.")
    reasons.checked(reason)
    plan = erasing.plan(
        workspace.vault, suite_name, cases or (), matters or (), whole=whole_matter, may_return=may_return
    )
    waiting = f" and {count(plan.contributed, 'contributed case')} not yet accepted" if plan.contributed else ""
    custodian.confirm(f"Erase {count(len(plan.withdrawal.case_ids), 'case')} of {suite_name}{waiting}?", already=yes)
    erased = erasing.erase(workspace.vault, plan.withdrawal, home.actor(), reason)
    _recount_disputes(workspace, suite_name)
    if as_json:
        print_json({"erased": len(erased.cases), **erased.model_dump(mode="json")})
    else:
        say(f"Erased {count(len(erased.cases), 'case')} of {suite_name}{waiting}: {count(erased.records, 'record')}.")
    if plan.also_in:
        warn(f"There is a matter of the same name in {listed(plan.also_in)}. Erase it there too, if it is the same.")
    _say_what_remains(erased, on_sqlite=bool(workspace.vault.file))


def _recount_disputes(workspace: "Workspace", suite_name: str) -> None:
    from jobs.grading.docket import docket_of

    if suite_name in workspace.config.suites:
        with docket_of(workspace, suite_name):
            pass  # closing it brings the count of disputes and the judge's standing up to date


def _say_what_remains(erased: "Erased", *, on_sqlite: bool) -> None:
    from app import home
    from app.terminal import note, warn
    from heldout.wording import listed
    from vault.custody.withdrawals import list_path

    if erased.people or erased.providers:
        note(f"While sealed, it was seen by {listed([*erased.people, *erased.providers])}. Their copies remain.")
    if on_sqlite and not erased.scrubbed:
        warn("A long read kept SQLite's log from being emptied. It is emptied when the last process closes the vault.")
    holders = "Earlier backups" if on_sqlite else "Earlier backups and PostgreSQL's own files"
    note(f"{holders} hold it, encrypted, until you rotate the keys and destroy the old one.")
    note(f"Keep a copy of {list_path(home.keyring_path())} off this machine: a restore needs it.")
