"""The state of the keys at the terminal, and what a custodian should do next."""

from app.terminal import note, say, show_table, warn
from heldout.wording import listed
from vault.custody.recovery import RecoveryKey
from vault.custody.rotation import KeyStatus


def show_status(keys: KeyStatus) -> None:
    rows = (
        [f"{one.number}{' (current)' * (one.number == keys.epoch)}", f"{one.records:,}", f"{len(one.backups):,}"]
        for one in keys.epochs
    )
    show_table([["epoch", "records", "backups made"], *rows])
    if keys.recovery_keys:
        say(f"Recovery keys: {listed(keys.recovery_keys)}.")


def after_sealing(key: RecoveryKey) -> None:
    note(f"A trial recovery from {key.sealed_keyring} worked. Give every other holder a copy of that file.")


def advise(keys: KeyStatus) -> None:
    if keys.rotating:
        warn("A rotation is unfinished. Run `heldout keys rotate`.")
    if not keys.recovery_keys:
        warn("This vault has no recovery key: lose the keyring, and every case is lost. Run `heldout keys enrol`.")
    elif len(keys.recovery_keys) == 1:
        note("Only one person can recover the keyring. Enrol a second.")
    old = [one for one in keys.epochs if one.number < keys.epoch]
    if old and not keys.rotating:
        invite = ", send contributors a new invitation" if any(one.invitations for one in old) else ""
        note(f"Next, make a backup{invite}, and when the old ones are gone run `heldout keys destroy {old[0].number}`.")
