"""`heldout contribute`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.options import AsJson
from app.options import files as option
from heldout.errors import BadInput, HeldoutError

if TYPE_CHECKING:
    from vault.custody.envelopes import Envelope

commands = typer.Typer()

INVITATION = Path("heldout.invitation")


@commands.command()
def contribute(
    suite_name: Annotated[str, typer.Argument(metavar="SUITE", help="A suite that the invitation names.")],
    files: option.Files,
    invitation_file: Annotated[
        Path, typer.Option("--invitation", metavar="FILE", help="From a custodian. It holds the vault's public key.")
    ] = INVITATION,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the envelope here, and send nothing.")] = None,
    remark: Annotated[str, typer.Option("--note", metavar="TEXT", help="For the custodian. It is sealed too.")] = "",
    inputs: option.InputColumns = None,
    expected: option.ExpectedColumns = None,
    matter: option.MatterColumn = None,
    sheet: option.Sheet = None,
    encoding: option.Encoding = "utf-8",
    dry_run: option.DryRun = False,
    yes: option.Yes = False,
    no_anonymise: option.NoAnonymise = False,
    keep: option.Keep = None,
    redact: option.Redact = None,
    scans_as_is: option.ScansAsIs = None,
    edit_rubrics: option.EditRubrics = False,
    as_json: AsJson = False,
) -> None:
    """Anonymise your work here, and seal it for a custodian to accept.

    It needs no keyring and no database. With HELDOUT_URL set, the envelope goes to the service. Otherwise it is written
    to a file, which only the vault can open.
    """
    from app import home
    from app.importing.preparing import Handling, prepare, read_for
    from app.terminal import note, print_json, say
    from heldout.wording import count, listed
    from intake import ReadOptions
    from vault import files as vault_files
    from vault.custody import envelopes

    ask = "Ask a custodian for one: `heldout contributions invite`."
    invitation = vault_files.load(envelopes.Invitation, invitation_file, "invitation", ask)
    if suite_name not in invitation.suites:
        raise BadInput(f"The invitation is for {listed(invitation.suites)}, and not for {suite_name!r}. {ask}")
    if out:
        vault_files.refuse_existing(out)
    note(f"The invitation's key is {invitation.fingerprint}.")
    suite = invitation.suites[suite_name]
    handling = Handling(not yes, not no_anonymise, keep or (), redact or (), scans_as_is, edit_rubrics)
    cases = read_for(
        suite, files, ReadOptions(tuple(inputs or ()), tuple(expected or ()), matter, encoding, sheet)
    ).cases
    envelopes.refuse_unfit(len(cases), home.actor(), remark, scans_as_is or "")
    if dry_run:
        if as_json:
            print_json({"cases": len(cases), "id": None, "file": None})
        else:
            say(f"Read {count(len(cases), 'case')}. Nothing was sealed.")
        return
    incoming = tuple(prepare(cases, suite, handling))
    letter = envelopes.Letter(
        suite=suite_name, contributor=home.actor(), note=remark, statement=scans_as_is, cases=incoming
    )
    envelope = envelopes.seal(invitation, letter)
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
    from vault.files import save

    path = out or Path(f"{envelope.id}.envelope")
    if out or not home.service_url():
        save(envelope, path)
        return path
    from app.api.operations.contribute import Contribute, contribute

    try:
        contribute(Contribute(envelope=envelope))
    except HeldoutError as error:
        save(envelope, path)
        raise type(error)(f"{error} The envelope was kept as {path}, which you can give to a custodian.") from None
    return None
