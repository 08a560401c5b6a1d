"""What the custodian's commands ask for."""

import getpass
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from heldout.errors import BadInput, Refused

Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept, encrypted, with the audit entry.")]
CaseIds = Annotated[
    list[str] | None, typer.Argument(metavar="[CASE]...", help="Ids from `heldout inventory`, or their beginnings.")
]
Matters = Annotated[
    list[str] | None, typer.Option("--matter", metavar="NAME", help="A matter, as the import named it. Repeatable.")
]
Sure = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
RecoveryKeyFile = Annotated[
    Path | None,
    typer.Option("--recovery-key", metavar="FILE", help="For the trial recovery, once a recovery key is enrolled."),
]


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
