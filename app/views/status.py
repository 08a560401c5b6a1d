"""Status and history in the terminal."""

from datetime import datetime
from pathlib import Path

from app.terminal import note, say, show_table
from heldout.drift import wording
from heldout.drift.summaries import History, Status, SuiteStatus
from heldout.errors import BadInput


def show_status(status: Status, now: datetime) -> None:
    if not status.suites:
        say("There are no suites yet. `heldout new SUITE` describes one.")
    for place, suite in enumerate(status.suites):
        if place:
            say()
        show_suite(suite, now)
    for warning in status.warnings:
        say(f"\n{warning}", style="yellow")


def show_suite(status: SuiteStatus, now: datetime) -> None:
    say(f"{status.name}: {wording.status_headline(status, now)}", style="bold")
    if status.candidates:
        show_table(wording.status_table(status))
    for warning in status.warnings:
        say(warning, style="yellow")
    for line in (*wording.status_notes(status), *wording.news(status)):
        say(line)


def show_history(history: History) -> None:
    show_table(wording.history_table(history))
    say(f"\n{wording.HISTORY_NOTE}")


def save_chart(history: History, path: Path) -> None:
    from heldout.drift.chart import draw

    if path.suffix.lower() != ".png":
        raise BadInput(f"The chart is a PNG, so {path} is the wrong name for it. End the name with .png.")
    try:
        path.write_bytes(draw(history))
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Check the path.") from None
    note(f"Drew {path}.")
