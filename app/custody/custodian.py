"""The custodian at the terminal: their vault, their confirmation and their passphrase."""

import getpass
import os
import sys
from pathlib import Path

from app import home
from heldout.errors import BadInput, Refused
from vault.custody.recovery import RecoveryKey
from vault.store import Vault


def open_vault() -> Vault:
    """Without heldout.yaml, since a mistake there must not stop a backup or a verification."""
    home.refuse_on_a_laptop()
    return Vault(home.database_url(), home.keyring_path())


def confirm(question: str, *, already: bool) -> None:
    if already:
        return
    print(f"{question} This cannot be undone. Type yes to go on: ", end="", file=sys.stderr, flush=True)
    reply = sys.stdin.readline()
    if not sys.stdin.isatty():
        print(file=sys.stderr)
    if not reply:
        raise BadInput("Nobody confirmed, so nothing was changed. Run it in a terminal, or add --yes.")
    if reply.strip().lower() not in ("yes", "y"):
        raise Refused("Nothing was changed.")


def passphrase(prompt: str) -> str:
    """Never an argument, which other users of the machine could see."""
    if given := os.environ.get("HELDOUT_PASSPHRASE"):
        return given
    if not sys.stdin.isatty():
        raise BadInput("This needs a passphrase. Run it in a terminal, or set HELDOUT_PASSPHRASE.")
    return getpass.getpass(f"{prompt}: ")


def unlock(recovery_key: Path) -> RecoveryKey:
    return RecoveryKey.unlock(recovery_key, passphrase(f"Passphrase for {recovery_key.name}"))
