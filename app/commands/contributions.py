"""`heldout contributions`."""

from pathlib import Path
from typing import Annotated

import typer

from app.commands.contribute import INVITATION
from app.options import AsJson
from app.options.custody import Reason

commands = typer.Typer()
contributions = typer.Typer(help="Invite, review and accept contributed cases.", no_args_is_help=True)
commands.add_typer(contributions, name="contributions")

Which = Annotated[str, typer.Argument(metavar="ID|FILE", help="An id from `contributions list`, or an envelope.")]


@contributions.command()
def invite(
    suites: Annotated[list[str] | None, typer.Argument(metavar="[SUITE]...", help="By default, every suite.")] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it.")] = INVITATION,
    as_json: AsJson = False,
) -> None:
    """Write the file that contributors need.

    It holds the vault's public key, and each suite's prompt, checks and anonymising settings. It opens nothing.
    """
    from app import home
    from app.terminal import print_json, say, warn
    from heldout.errors import BadInput
    from vault import files
    from vault.custody.contributions import invite
    from vault.custody.envelopes import Invitation

    workspace = home.open_workspace()
    if not (chosen := {name: workspace.config.suite(name) for name in suites or workspace.config.suites}):
        raise BadInput("heldout.yaml has no suite to contribute to. Add one first.")
    if out.exists():
        files.load(Invitation, out, "invitation", "It was left as it is. Choose another --out.")
    invitation = invite(workspace.vault, chosen, home.actor())
    files.save(invitation, out)
    out.chmod(0o644)
    if as_json:
        print_json({"file": str(out), "key": invitation.fingerprint, "suites": list(chosen)})
    else:
        say(f"Wrote {out}, with the key {invitation.fingerprint}.")
        say("Hand it over by a route that prompt developers cannot alter, or have contributors compare that key.")
    if any(suite.anonymise.redact for suite in chosen.values()):
        warn("It lists your `redact` terms in the clear. Give it only to people who may know them.")


@contributions.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the contributions that are waiting."""
    from app import home
    from app.custody import inbox
    from app.terminal import print_json, say
    from vault.custody.contributions import waiting

    found = waiting(home.open_workspace().vault)
    if as_json:
        print_json({"contributions": [one.model_dump(mode="json") for one in found]})
    elif found:
        inbox.show_waiting(found)
    else:
        say("No contribution is waiting.")


@contributions.command()
def review(
    which: Which,
    save: Annotated[Path | None, typer.Option(metavar="FOLDER", help="A new folder for the attachments.")] = None,
) -> None:
    """Read a contribution's cases. That is audited, and counts as your exposure to them."""
    from app import home
    from app.custody import inbox
    from app.handouts import make_private_folder
    from vault.custody.contributions import review

    workspace = home.open_workspace()
    contribution_id = inbox.id_of(workspace, which)
    if save:
        make_private_folder(save)
    one, sealed = review(workspace.vault, contribution_id, home.actor())
    inbox.show_letter(one, sealed.unseal(), save)


@contributions.command()
def accept(
    which: Which,
    leave_out: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A case to drop, by its number in the review. Repeatable.")
    ] = None,
    known_as: Annotated[
        str | None,
        typer.Option("--from", metavar="PERSON", help="The contributor's Slack id, for the exposure ledger."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a contribution's cases to its suite, split and sealed as `add` would."""
    from app import home
    from app.custody import inbox
    from app.terminal import print_json, say, warn
    from app.views.added import advise, outcome
    from heldout.wording import count
    from vault.custody.contributions import accept

    workspace = home.open_workspace()
    contribution_id = inbox.id_of(workspace, which)
    one, added = accept(workspace.vault, workspace.config, contribution_id, home.actor(), leave_out or (), known_as)
    if as_json:
        print_json(added)
    else:
        say(outcome(added, one.suite))
    advise(added, workspace.config.suite(one.suite))
    if one.not_anonymised:
        warn(f"The contributor left {count(one.not_anonymised, 'case')} not anonymised.")
    if added.skipped or added.near_duplicates:
        warn("Do not tell the contributor about repeats: that would tell them what the vault holds.")


@contributions.command()
def reject(which: Which, reason: Reason = "not given", as_json: AsJson = False) -> None:
    """Delete a contribution."""
    from app import home
    from app.custody import inbox
    from app.terminal import print_json, say
    from heldout.wording import count
    from vault.custody.contributions import reject

    workspace = home.open_workspace()
    one = reject(workspace.vault, inbox.id_of(workspace, which), home.actor(), reason)
    if as_json:
        print_json({"id": one.id, "rejected": one.cases})
    else:
        say(f"Rejected and deleted {count(one.cases, 'case')} from {inbox.author(one)}.")
