"""`heldout backup` and `heldout restore`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Annotated

import typer

from app.options import AsJson
from heldout.errors import BadInput

commands = typer.Typer()

_STREAM = Path("-")


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, or - for standard output.")],
    as_json: AsJson = False,
) -> None:
    """Write the whole vault to one encrypted file.

    The service may keep running. The file holds neither the keyring nor heldout.yaml.
    """
    from app import home
    from app.custody import custodian
    from app.terminal import note, print_json, say, warn
    from vault.custody.backups import back_up
    from vault.files import refuse_existing, writing_whole

    vault, streaming = custodian.open_vault(), file == _STREAM
    if not streaming:
        refuse_existing(file)
    elif as_json or sys.stdout.isatty():
        raise BadInput("With -, the backup itself goes to standard output. Redirect it, and leave out --json.")
    with _standard_output() if streaming else writing_whole(file) as output:
        header = back_up(vault, output, home.actor())
    if as_json:
        print_json({"file": str(file), "bytes": file.stat().st_size, "epochs": list(header.epochs)})
    elif not streaming:
        say(f"Backed up the vault to {file} ({file.stat().st_size:,} bytes).")
    note("Only the keyring opens it. Keep the two apart.")
    if not vault.cipher.keyring.recovery_keys:
        warn("This vault has no recovery key: lose the keyring, and the backup is lost too. Run `heldout keys enrol`.")


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup, or - for standard input.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite the vault that is there, and lose all since the backup.")
    ] = False,
    erasure_list: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A copy of the erasure list, if it is not beside the keyring.")
    ] = None,
    no_erasure_list: Annotated[
        bool, typer.Option("--no-erasure-list", help="Go on although the list is lost. Erased cases may come back.")
    ] = False,
    keep_tokens: Annotated[
        bool, typer.Option("--keep-tokens", help="Revoke no token. Any that was revoked since the backup works again.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Load a backup into an empty database, SQLite or PostgreSQL.

    It is all or nothing, and is declared in the audit log and in Slack. Cases that were erased or retired since the
    backup are erased or retired again, and every token is revoked.
    """
    from app import home
    from app.terminal import print_json, progress, say, warn
    from heldout.wording import count
    from vault.custody import restoring

    home.refuse_on_a_laptop()
    terms = restoring.Terms(replace, erasure_list, no_erasure_list, keep_tokens)
    try:
        with (
            nullcontext(sys.stdin.buffer) if file == _STREAM else file.open("rb") as source,
            progress("Restoring") as bar,
        ):
            done = restoring.restore(source, home.database_url(), home.keyring_path(), home.actor(), terms, bar)
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}. Check the name.") from None
    if as_json:
        print_json(done)
    else:
        say(f"Restored {count(done.records, 'record')} as they were at {done.backup_at:%F %H:%M} UTC.")
        if done.erased or done.retired:
            say(f"Then erased {count(done.erased, 'case')} and retired {done.retired:,}, as had been done since.")
    if done.revoked:
        warn(f"Revoked {count(done.revoked, 'token')}. `heldout tokens list` shows who needs a new one.")


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as output:
            yield output
    except OSError as error:
        raise BadInput(f"The backup is incomplete: {error.strerror}. Discard it, and check where it goes.") from None
