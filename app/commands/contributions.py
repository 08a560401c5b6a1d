"""The commands that contribute cases, and accept or reject them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app import options
from app.options import AsJson, Reason
from heldout.errors import BadInput, HeldoutError

if TYPE_CHECKING:
    from vault.envelopes import Envelope

commands = typer.Typer()

INVITATION = Path("heldout.invitation")

contributions = typer.Typer(help="Invite, review and accept contributed cases.", no_args_is_help=True)


@commands.command()
def contribute(
    suite_name: Annotated[str, typer.Argument(metavar="SUITE", help="A suite that the invitation names.")],
    files: options.Files,
    invitation_file: Annotated[
        Path, typer.Option("--invitation", metavar="FILE", help="From a custodian. It holds the vault's public key.")
    ] = INVITATION,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the envelope here, and send nothing.")] = None,
    remark: Annotated[str, typer.Option("--note", metavar="TEXT", help="For the custodian. It is sealed too.")] = "",
    inputs: options.InputColumns = None,
    expected: options.ExpectedColumns = None,
    matter: options.MatterColumn = None,
    ours: options.Ours = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = "utf-8",
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    no_anonymise: options.NoAnonymise = False,
    keep: options.Keep = None,
    redact: options.Redact = None,
    scans_as_is: options.ScansAsIs = None,
    edit_rubrics: options.EditRubrics = False,
    sample: options.SampleSize = None,
    thumbs_down: options.ThumbsDown = None,
    as_json: AsJson = False,
) -> None:
    """Anonymise your work here, and seal it for a custodian to accept.

    It needs no keyring and no database. With HELDOUT_URL set, the envelope goes to the service. Otherwise it is written
    to a file, which only the vault can open.
    """
    from dataclasses import replace

    from app import home
    from app.importing.preparing import Handling, prepare, read_for
    from app.terminal import note, print_json, say
    from heldout.tags import with_likely_digests
    from heldout.wording import count, listed
    from intake import ReadOptions
    from vault import envelopes

    ask = "Ask a custodian for one: `heldout contributions invite`."
    invitation = envelopes.Invitation.load(invitation_file, ask)
    if suite_name not in invitation.suites:
        raise BadInput(f"The invitation is for {listed(invitation.suites)}, and not for {suite_name!r}. {ask}")
    note(f"The invitation's key is {invitation.fingerprint}.")
    suite = invitation.suites[suite_name]
    handling = Handling(not yes, not no_anonymise, keep or (), redact or (), scans_as_is, edit_rubrics)
    how = ReadOptions(tuple(inputs or ()), tuple(expected or ()), matter, encoding, sheet, ours=tuple(ours or ()))
    how = replace(how, sample=sample, thumbs_down=thumbs_down)
    cases = read_for(suite, files, how, ask=not yes and (not dry_run or sys.stdin.isatty()), earlier=not dry_run).cases
    envelopes.refuse_unfit(len(cases), home.actor(), remark, scans_as_is or "", out=out)
    if dry_run:
        if as_json:
            print_json({"cases": len(cases), "id": None, "file": None})
        else:
            say(f"Read {count(len(cases), 'case')}. Nothing was sealed.")
        return
    incoming = tuple(with_likely_digests(cases, prepare(cases, suite, handling)))
    letter = envelopes.Letter(
        suite=suite_name, contributor=home.actor(), note=remark, statement=scans_as_is, cases=incoming
    )
    envelope = invitation.seal(letter)
    written = _deliver(envelope, out)
    if as_json:
        print_json({"cases": len(cases), "id": envelope.id, "file": str(written) if written else None})
    elif written:
        say(f"Sealed {count(len(cases), 'case')} in {written}. Give it to a custodian, by any route.")
    else:
        say(f"Sent {count(len(cases), 'case')} as contribution {envelope.id}. A custodian will accept or reject it.")
    note("Keep the source files away from prompt developers.")


def _deliver(envelope: "Envelope", out: Path | None) -> Path | None:
    """Returns the file, where it went to one. A review is never lost to a failure in sending."""
    from app import home

    path = out or Path(f"{envelope.id}.envelope")
    if out or not home.service_url():
        envelope.save(path)
        return path
    from app.api.operations.cases import Contribute, contribute

    try:
        contribute(Contribute(envelope=envelope))
    except HeldoutError as error:
        envelope.save(path)
        raise type(error)(f"{error} The envelope was kept as {path}, which you can give to a custodian.") from None
    return None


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
    from vault.custody import invite
    from vault.envelopes import Invitation

    workspace = home.open_workspace()
    if not (chosen := {name: workspace.config.suite(name) for name in suites or workspace.config.suites}):
        raise BadInput("heldout.yaml has no suite to contribute to. Add one first.")
    if out.exists():
        Invitation.load(out, "It was left as it is. Choose another --out.")
    invitation = invite(workspace.vault, chosen, home.actor())
    invitation.save(out)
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
    from app import custody, home
    from app.terminal import print_json, say
    from vault.custody import waiting

    found = waiting(home.open_workspace().vault)
    if as_json:
        print_json({"contributions": [one.model_dump(mode="json") for one in found]})
    elif found:
        custody.show_waiting(found)
    else:
        say("No contribution is waiting.")


@contributions.command()
def review(
    which: Which,
    save: Annotated[Path | None, typer.Option(metavar="FOLDER", help="A new folder for the attachments.")] = None,
) -> None:
    """Read a contribution's cases. That is audited, and counts as your exposure to them."""
    from app import custody, home
    from app.handouts import make_private_folder
    from vault.custody import review

    workspace = home.open_workspace()
    contribution_id = custody.contribution_id_of(workspace, which)
    if save:
        make_private_folder(save)
    one, sealed = review(workspace.vault, contribution_id, home.actor())
    custody.show_letter(one, sealed.unseal(), save)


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
    from app import custody, home
    from app.custody import advise_on_added
    from app.terminal import print_json, say, warn
    from heldout.wording import count
    from vault.custody import accept

    workspace = home.open_workspace()
    contribution_id = custody.contribution_id_of(workspace, which)
    one, added = accept(workspace.vault, workspace.config, contribution_id, home.actor(), leave_out or (), known_as)
    if as_json:
        print_json(added)
    else:
        say(added.describe(one.suite))
    advise_on_added(added, workspace.config.suite(one.suite))
    if one.not_anonymised:
        warn(f"The contributor left {count(one.not_anonymised, 'case')} not anonymised.")
    if added.skipped or added.near_duplicates:
        warn("Do not tell the contributor about repeats: that would tell them what the vault holds.")


@contributions.command()
def reject(which: Which, reason: Reason = "not given", as_json: AsJson = False) -> None:
    """Delete a contribution."""
    from app import custody, home
    from app.terminal import print_json, say
    from heldout.wording import count
    from vault.custody import reject

    workspace = home.open_workspace()
    one = reject(workspace.vault, custody.contribution_id_of(workspace, which), home.actor(), reason)
    if as_json:
        print_json({"id": one.id, "rejected": one.cases})
    else:
        say(f"Rejected and deleted {count(one.cases, 'case')} from {custody.author(one)}.")
