"""The review between reading cases and sealing them."""

import sys
import threading
import webbrowser
from collections.abc import Sequence

from anonymise.anonymiser import Anonymiser
from anonymise.changes import Outcome
from anonymise.scans.boxes import Page, Scans, pages_of, texts_by_case
from anonymise.scans.ocr import choose_reader
from app import home
from app.importing import review_display as display
from app.importing.review_prompt import Review, read_replies
from app.importing.scan_review.server import review_scans
from app.terminal import note, progress, warn
from heldout.case import Case
from heldout.config.anonymising import Anonymising
from heldout.errors import Refused
from heldout.wording import count


def anonymise_for_sealing(
    cases: Sequence[Case], settings: Anonymising, *, ask: bool, scans_as_is: bool = False
) -> list[Case]:
    """The cases in order. One that is sealed as it is, for the sake of its scans, comes back as the same object."""
    scanned = [case for case in cases if case.attachments]
    if scanned and scans_as_is:
        warn(f"Sealing {count(len(scanned), 'case')} with scans unchanged, text and answers too, as not anonymised.")
        rest = iter(anonymise_for_sealing([case for case in cases if not case.attachments], settings, ask=ask))
        return [case if case.attachments else next(rest) for case in cases]
    if scanned and not ask:
        raise Refused(
            f"{scanned[0].origin} has a scan, which only a person can check. Leave out --yes to review it, "
            'or state why it may be sealed unchanged: --scans-as-is "STATEMENT".'
        )
    if not cases:
        return []
    return [outcome.case for outcome in (_reviewed(cases, settings) if ask else _unreviewed(cases, settings))]


def read(cases: Sequence[Case], settings: Anonymising, pages: Sequence[Page] = ()) -> Anonymiser:
    if (folder := home.folder() / settings.name_model).is_dir():  # like every other path in heldout.yaml
        settings = settings.model_copy(update={"name_model": str(folder)})
    with progress("Finding identifiers") as advance:
        return Anonymiser(cases, settings, advance, texts_by_case(pages))


def _unreviewed(cases: Sequence[Case], settings: Anonymising) -> list[Outcome]:
    """Nobody is watching, so the output may be a log. It gets counts only."""
    anonymiser = read(cases, settings)
    outcomes = anonymiser.anonymise()
    if problem := next(display.problems(outcomes), None):
        raise Refused(f"Nothing was sealed. {problem}")
    note(display.summary(outcomes))
    if unsure := display.doubtful_names(outcomes, replaced=False):
        warn(f"Left {count(len(unsure), 'possible name')} in place. `heldout anonymise` lists them.")
    for warning in display.warnings(outcomes, anonymiser.unread_scripts()):
        warn(warning)
    return outcomes


def _reviewed(cases: Sequence[Case], settings: Anonymising) -> list[Outcome]:
    replies = read_replies()
    pages = _read_scans(cases, settings)
    anonymiser = read(cases, settings, pages)
    review = Review(anonymiser)
    outcomes = review.run(replies, "Go on to the scans? " if pages else "Seal these? ")
    if not pages:
        return outcomes
    origins = [anonymiser.name_of(index) for index in range(len(cases))]
    return review_scans(Scans(pages, anonymiser, review.lists), origins, _open_page)


def _read_scans(cases: Sequence[Case], settings: Anonymising) -> list[Page]:
    if not any(case.attachments for case in cases):
        return []
    if not (reader := choose_reader(settings.ocr_languages)):
        warn("No OCR is installed, so every box must be drawn by hand. For suggestions, install heldout[scans].")
    pages = []
    with progress("Reading scans") as advance:
        for page in pages_of(cases, reader):
            pages.append(page)
            advance(page.case + 1, len(cases))
    return pages


def _open_page(address: str) -> None:
    note(f"Check the scans at {address}\nOnly this machine can open it. Waiting until you seal or stop there.")
    if sys.stdin.isatty():
        # A browser that runs in the terminal would not return, and the page could not be served meanwhile.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
