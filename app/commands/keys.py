"""`heldout keys`."""

from pathlib import Path
from typing import Annotated

import typer

from app.options import AsJson
from app.options.custody import RecoveryKeyFile, Sure
from heldout.errors import BadInput

commands = typer.Typer()
keys = typer.Typer(help="Rotate the keys, and keep a way to recover them.", no_args_is_help=True)
commands.add_typer(keys, name="keys")

Holder = Annotated[str, typer.Argument(metavar="HOLDER", help="The custodian who keeps the key.")]
KeyFile = Annotated[Path, typer.Argument(metavar="FILE", help="A recovery key that `keys enrol` wrote.")]


@keys.command()
def status(as_json: AsJson = False) -> None:
    """Show each epoch's key, what needs it, and who can recover the keyring."""
    from app.custody import custodian
    from app.terminal import print_json
    from app.views import keys as key_view
    from vault.custody import rotation

    found = rotation.status(custodian.open_vault())
    if as_json:
        print_json(found)
    else:
        key_view.show_status(found)
    key_view.advise(found)


@keys.command()
def rotate(
    recovery_key: RecoveryKeyFile = None,
    prepare: Annotated[
        bool, typer.Option("--prepare", help="Only add the new key, to copy the keyring to other machines first.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Encrypt everything again under a new key.

    The service may keep running. If it is interrupted, run it again. The old key stays, for backups, until
    `keys destroy`.
    """
    from app import home
    from app.custody import custodian
    from app.terminal import print_json, progress, say
    from app.views import keys as key_view
    from heldout.wording import count
    from vault.custody import rotation

    vault, moved = custodian.open_vault(), 0
    key = custodian.unlock(recovery_key) if recovery_key else None
    rotation.add_epoch(vault, home.actor(), key)
    if not prepare:
        with progress("Encrypting again") as advance:
            moved = rotation.finish(vault, home.actor(), advance)
    found = rotation.status(vault)
    if as_json:
        print_json({"encrypted": moved, **found.model_dump(mode="json")})
    elif prepare:
        say(f"Added a key. Copy {home.keyring_path()} to every machine with a worker, then run `heldout keys rotate`.")
    else:
        say(f"Encrypted {count(moved, 'record')} again under epoch {found.epoch}, and checked that every one opens.")
    if key:
        key_view.after_sealing(key)
    if not prepare:
        key_view.advise(found)


@keys.command()
def destroy(
    epoch: Annotated[int, typer.Argument(metavar="EPOCH", help="An old epoch, from `keys status`.")],
    backups_gone: Annotated[bool, typer.Option("--backups-gone", help="Nobody needs its backups any more.")] = False,
    recovery_key: RecoveryKeyFile = None,
    yes: Sure = False,
) -> None:
    """Remove an old key from the keyring, so that nothing made under it can be read."""
    from app import home
    from app.custody import custodian
    from app.terminal import note, say
    from app.views import keys as key_view
    from vault.custody import rotation

    vault = custodian.open_vault()
    rotation.refuse_if_needed(rotation.status(vault), epoch, backups_gone=backups_gone)
    custodian.confirm(
        f"Make every backup, and every envelope not yet received, of epoch {epoch} unreadable?", already=yes
    )
    key = custodian.unlock(recovery_key) if recovery_key else None
    rotation.destroy(vault, epoch, home.actor(), key, backups_gone=backups_gone)
    say(f"Destroyed the key of epoch {epoch}.")
    note("It lives on in every older copy of the keyring, sealed or not. Replace those, and restart the service.")
    if key:
        key_view.after_sealing(key)


@keys.command()
def enrol(
    holder: Holder,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write it, such as a USB stick.")],
) -> None:
    """Make an offline recovery key under a passphrase, and try a recovery with it."""
    from app import home
    from app.custody import custodian
    from app.terminal import say
    from app.views import keys as key_view
    from vault.custody import recovery, rotation
    from vault.files import refuse_existing

    vault = custodian.open_vault()
    refuse_existing(recovery.key_path(folder, holder))
    typed = custodian.passphrase("New passphrase"), custodian.passphrase("Again, for the trial recovery")
    key = recovery.enrol(vault, holder, folder, *typed, home.actor())
    say(f"Enrolled {holder}. Keep {key.path} offline, and apart from backups.")
    key_view.after_sealing(key)
    key_view.advise(rotation.status(vault))


@keys.command()
def remove(holder: Holder) -> None:
    """Stop sealing the keyring to a recovery key."""
    from app import home
    from app.custody import custodian
    from app.terminal import note, say
    from vault.custody import recovery

    recovery.remove(custodian.open_vault(), holder, home.actor())
    say(f"Removed {holder}'s recovery key.")
    note("It still opens every keyring that was sealed before now. Run `heldout keys rotate`.")


@keys.command()
def reseal(file: KeyFile) -> None:
    """Write today's sealed keyring beside a recovery key, and try a recovery from it."""
    from app import home
    from app.custody import custodian
    from app.views import keys as key_view
    from vault.custody import recovery

    vault, key = custodian.open_vault(), custodian.unlock(file)
    recovery.reseal(vault, key, home.actor())
    key_view.after_sealing(key)


@keys.command()
def recover(
    file: KeyFile,
    sealed_keyring: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, keyring.sealed beside the recovery key.")
    ] = None,
    trial: Annotated[bool, typer.Option("--trial", help="Only check that it would recover this vault.")] = False,
) -> None:
    """Get a lost keyring back. It needs no database, and never overwrites a keyring."""
    from app import home
    from app.custody import custodian
    from app.terminal import say
    from vault.custody.recovery import refuse_outdated
    from vault.keyring import Keyring

    home.refuse_on_a_laptop()
    path = home.keyring_path()
    if path.exists() and not trial:
        raise BadInput(f"There is a keyring at {path} already. Add --trial to practise, or move that one away.")
    key = custodian.unlock(file)
    source = sealed_keyring or key.sealed_keyring
    keyring = key.open(source)
    if trial and path.exists():
        refuse_outdated(keyring, Keyring.load(path), source)
        say("The trial recovery worked: these files would recover this vault.")
    elif trial:
        say(f"These files open, and hold the keys up to epoch {max(keyring.epochs)}. Nothing was written.")
    else:
        keyring.save(path)
        say(f"Recovered the keyring to {path}. If the database is lost too, run `heldout restore`.")
