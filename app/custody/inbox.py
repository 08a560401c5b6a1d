"""Waiting contributions at the terminal: naming one, listing them and showing one."""

import re
from collections.abc import Iterable
from pathlib import Path

from app import home
from app.terminal import say, show_table
from app.views.case import show_case, show_part
from heldout.errors import Refused
from heldout.wording import count
from jobs.workspace import Workspace
from vault import files
from vault.custody.contributions import Contribution, receive, waiting
from vault.custody.envelopes import MOST_BYTES, Envelope, Letter


def id_of(workspace: Workspace, id_or_file: str) -> str:
    """An envelope joins those that are waiting."""
    if re.fullmatch(r"\s*[0-9a-fA-F]{1,16}\s*", id_or_file) and not Path(id_or_file).exists():
        return id_or_file
    envelope = files.load(Envelope, Path(id_or_file), "envelope", "Ask the contributor for it again.", MOST_BYTES)
    receive(workspace.vault, workspace.config, envelope, home.actor(), by_token=False)
    if all(one.id != envelope.id for one in waiting(workspace.vault)):
        raise Refused("This envelope was accepted or rejected earlier. To send its cases again, contribute them again.")
    return envelope.id


def author(one: Contribution) -> str:
    return one.sender or f"{one.contributor} (unverified)"


def show_waiting(contributions: Iterable[Contribution]) -> None:
    rows = (
        [one.id, one.suite, author(one), f"{one.received_at:%F}", f"{one.cases:,}", f"{one.not_anonymised:,}"]
        for one in contributions
    )
    show_table([["id", "suite", "from", "received", "cases", "not anonymised"], *rows])


def show_letter(one: Contribution, letter: Letter, attachments_to: Path | None) -> None:
    say(f"Contribution {one.id}: {count(one.cases, 'case')} for {one.suite}, from {author(one)}", style="bold")
    show_part("Note", letter.note)
    show_part("Why its scans are unchanged", letter.statement or "")
    for number, item in enumerate(letter.cases, 1):
        say(f"\nCase {number}{'' if item.anonymised else ' (not anonymised)'}", style="bold")
        show_case(item.case, f"case-{number}", attachments_to)
