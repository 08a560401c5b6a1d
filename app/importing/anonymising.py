"""Anonymising before sealing: showing what changes, and letting a person keep, redact or add terms."""

import sys
import threading
import webbrowser
from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from anonymise.anonymiser import Anonymiser, ExtraDetector, Lists
from anonymise.changes import ChangedText, Outcome
from anonymise.folding import fold, key
from anonymise.languages import language_name
from anonymise.model.cache import is_pinned
from anonymise.scans.boxes import Page, Scans, pages_of, texts_by_case
from anonymise.scans.ocr import choose_reader
from anonymise.spans import Kind
from app import home
from app.importing.scan_review.server import review_scans
from app.terminal import console, note, printable, progress, warn
from heldout.case import Case
from heldout.config.suite import Anonymising
from heldout.errors import BadInput, Refused
from heldout.wording import count, listed
from intake import name_places

_CONTEXT = 36  # characters on each side of a change
_MOST_LINES = 12  # for one text, until the person asks for the whole case
_MOST_DOUBTS = 30
_LONGEST_TERM = 200
_NOUNS = {
    Kind.PERSON: ("name", None),
    Kind.ORGANISATION: ("organisation", None),
    Kind.ADDRESS: ("address", "addresses"),
    Kind.POSTCODE: ("postcode", None),
    Kind.PHONE: ("phone number", None),
    Kind.EMAIL: ("e-mail address", "e-mail addresses"),
    Kind.HANDLE: ("user name", None),
    Kind.CARD: ("card number", None),
    Kind.IBAN: ("IBAN", None),
    Kind.NATIONAL_ID: ("national number", None),
    Kind.NUMBER: ("reference number", None),
    Kind.SECRET: ("password or key", "passwords or keys"),
    Kind.IP: ("IP address", "IP addresses"),
    Kind.BIRTH_DATE: ("birth date", None),
    Kind.TERM: ("listed term", None),
}

_PAGE = 50  # changed cases
_CHOICES = "Type yes to accept, no to stop, keep TERM, redact TERM, show NUMBER for a whole case, or more."


def summary(outcomes: Sequence[Outcome]) -> str:
    """What is being replaced, in counts alone, so that it is safe in a log."""
    kinds = Counter(it.kind for outcome in outcomes for change in outcome.changes for it in change.replacements)
    if not kinds:
        return f"Found nothing to replace in {count(len(outcomes), 'case')}."
    replaced = listed(count(number, *_NOUNS[kind]) for kind, number in kinds.most_common())
    changed = sum(bool(outcome.changes) for outcome in outcomes)
    return f"Replacing {replaced} in {changed:,} of {count(len(outcomes), 'case')}."


def case_changes(number: int, outcome: Outcome, *, whole: bool = False) -> Text:
    """One case's replacements, in excerpts or in the whole of its text."""
    shown = Text.assemble((printable(f"{number}. {outcome.original.origin}"), "bold"))
    for change in outcome.changes:
        lines = [_whole(change)] if whole else list(_excerpts(change))
        for line in lines[:_MOST_LINES]:
            shown.append(f"\n   {change.label:<10} ", style="dim").append(line)
        if len(lines) > _MOST_LINES:
            shown.append(f"\n   {'':<10} and {count(len(lines) - _MOST_LINES, 'more line')}", style="dim")
    if not outcome.changes:
        shown.append("\n   nothing to replace", style="dim")
    if whole and all(change.original != outcome.original.input for change in outcome.changes):
        shown.append(f"\n   {'as sealed':<10} ", style="dim").append(printable(outcome.case.text))
    return shown


def _marked(original: str, surrogate: str) -> Text:
    """The brackets and the arrow keep it readable without colour."""
    old, new = (" ".join(printable(text).split()) for text in (original, surrogate))
    return Text.assemble(("[", "dim"), (old, "red"), (" → ", "dim"), (new, "green"), ("]", "dim"))


def _whole(change: ChangedText) -> Text:
    text, position = Text(), 0
    for it in change.replacements:
        text.append(printable(change.original[position : it.start])).append(_marked(it.original, it.surrogate))
        position = it.end
    return text.append(printable(change.original[position:]))


def _excerpts(change: ChangedText) -> Iterator[Text]:
    """A line for each distinct change, between the words that will surround it."""
    source, seen = change.original, set()
    for index, it in enumerate(change.replacements):
        if it.original in seen:
            continue
        seen.add(it.original)
        earliest = change.replacements[index - 1].end if index else 0
        latest = change.replacements[index + 1].start if index + 1 < len(change.replacements) else len(source)
        before = source[max(earliest, it.start - _CONTEXT) : it.start].rpartition("\n")[2]
        after = source[it.end : min(latest, it.end + _CONTEXT)].partition("\n")[0]
        if len(before) == _CONTEXT:
            before = "…" + before.partition(" ")[2]
        if len(after) == _CONTEXT:
            after = after.rpartition(" ")[0] + "…"
        yield Text.assemble(printable(before.lstrip()), _marked(it.original, it.surrogate), printable(after))


def doubtful_names(outcomes: Sequence[Outcome], *, replaced: bool) -> list[str]:
    """The possible names that were replaced, or those that were left, commonest first."""
    names = Counter(doubt.name for outcome in outcomes for doubt in outcome.doubts if doubt.replaced == replaced)
    return [name for name, _ in names.most_common()]


def doubts(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """A line of the unsure names that were left, and a line of those that were replaced."""
    for replaced, heading in ((False, "Unsure, and left as they are"), (True, "Unsure, and replaced")):
        if names := doubtful_names(outcomes, replaced=replaced):
            rest = f", and {len(names) - _MOST_DOUBTS:,} more" if len(names) > _MOST_DOUBTS else ""
            yield f"{heading}: {', '.join(names[:_MOST_DOUBTS])}{rest}"


def unmeasured(outcomes: Sequence[Outcome]) -> str | None:
    """Which cases are in a language for which no detector has been measured, if any are."""
    if not (codes := sorted({code for outcome in outcomes for code in outcome.unmeasured})):
        return None
    places = [it.original.origin or f"Case {number}" for number, it in enumerate(outcomes, 1) if it.unmeasured]
    return (
        f"No name detector has been measured for {listed(f'{language_name(code)} ({code})' for code in codes)}, "
        f"so names can be left in {count(len(places), 'case')} ({name_places(places)})."
    )


def warnings(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Warnings of languages with no measured detector, and of answers that no model could now give."""
    if languages := unmeasured(outcomes):
        yield f"{languages} Read those cases whole and `redact` what was missed. `add --yes` stops at them."
    if unseen := [outcome.original.origin for outcome in outcomes if outcome.has_unseen_answer]:
        yield (
            f"Every model will fail {count(len(unseen), 'case')} ({name_places(unseen)}): the expected answer names "
            "someone whom the input does not, and no model can guess the surrogate. For public figures, use "
            "--keep NAME or --no-anonymise. Otherwise put the name in the input."
        )


def term_of(outcome: Outcome) -> str:
    """A sentence that names the term for which a case is refused, to follow the reason."""
    return f' The term is "{printable(outcome.cause.term[:_LONGEST_TERM])}".' if outcome.cause else ""


def problems(outcomes: Sequence[Outcome], *, in_a_log: bool = False) -> Iterator[str]:
    """Why each case that cannot be sealed cannot, and for which term. A log is told only a term in a heading."""
    for number, outcome in enumerate(outcomes, 1):
        if outcome.problem:
            term = term_of(outcome)
            if outcome.cause and in_a_log and not outcome.cause.is_in_a_heading:
                term = " `heldout anonymise` names the term, which is kept out of logs."
            yield f"{outcome.original.origin or f'Case {number}'}: {outcome.problem}.{term}"


def read_replies() -> Iterator[str]:
    """What the person types. With nobody there, it stops before any original is shown."""
    if sys.stdin.isatty():
        return iter(sys.stdin.readline, "")
    if piped := sys.stdin.readlines():
        return iter(piped)
    raise BadInput("Nobody is at the terminal to review the changes. Run it in a terminal, or skip that with --yes.")


class Review:
    """The dialogue in which a person checks the replacements, and keeps or redacts terms."""

    def __init__(self, anonymiser: Anonymiser) -> None:
        self._anonymiser = anonymiser
        self._terms: dict[str, tuple[str, str]] = {}  # the last word on each term: keep or redact
        self._outcomes = anonymiser.anonymise()
        self._unshown = [index for index, outcome in enumerate(self._outcomes) if outcome.changes]

    @property
    def lists(self) -> Lists:
        """The terms that the person has said to keep or redact so far."""
        return Lists(*([term for said, term in self._terms.values() if said == verb] for verb in ("keep", "redact")))

    def run(self, replies: Iterator[str], question: str) -> list[Outcome]:
        """Takes replies until the person accepts, and returns the cases as they then stand. Stopping raises Refused."""
        self._show_page()
        note(_CHOICES)
        while True:
            console(stderr=True).print(question, style="bold", end="")
            verb, _, rest = next(replies, "no").strip().partition(" ")
            match verb.lower(), rest.strip().strip("\"'“”"):
                case "y" | "yes", "" if not any(outcome.problem for outcome in self._outcomes):
                    return self._outcomes
                case "y" | "yes", "":
                    self._show_state()
                case "n" | "no" | "q" | "quit", "":
                    raise Refused("Stopped at the review. Nothing was sealed.")
                case "k" | "keep", term if key(fold(term)):
                    self._decide("keep", term)
                case "r" | "redact" | "a" | "add", term if key(fold(term)):
                    self._decide("redact", term)
                case "s" | "show", number if number.isdecimal() and 0 < int(number) <= len(self._outcomes):
                    self._show(int(number) - 1, whole=True)
                case "m" | "more", "":
                    self._show_page()
                case _:
                    note(_CHOICES)

    def _decide(self, verb: str, term: str) -> None:
        self._terms[key(fold(term))] = (verb, term)
        before, self._outcomes = self._outcomes, self._anonymiser.anonymise(self.lists)
        affected = [index for index, outcome in enumerate(self._outcomes) if outcome.changes != before[index].changes]
        if not affected:
            note("That changes nothing. Check the spelling.")
            return
        self._unshown = list(dict.fromkeys([*affected, *self._unshown]))
        self._show_page(min(len(affected), _PAGE))

    def _show_page(self, size: int = _PAGE) -> None:
        for index in self._unshown[:size]:
            self._show(index)
        del self._unshown[:size]
        self._show_state()

    def _show(self, index: int, *, whole: bool = False) -> None:
        console(stderr=True).print(case_changes(index + 1, self._outcomes[index], whole=whole))

    def _show_state(self) -> None:
        note(f"\n{summary(self._outcomes)}")
        if self._unshown:
            note(f"Type more to see the other {count(len(self._unshown), 'changed case')}.")
        for line in doubts(self._outcomes):
            note(line)
        for warning in warnings(self._outcomes):
            warn(warning)
        for problem in problems(self._outcomes):
            warn(f"Cannot be sealed yet. {problem}")


def anonymise_for_sealing(
    cases: Sequence[Case],
    settings: Anonymising,
    *,
    ask: bool,
    scans_as_is: bool = False,
    extra: ExtraDetector | None = None,
) -> list[Case]:
    """Anonymises the cases, in order, with a review if `ask`.

    One that is sealed as it is, for the sake of its scans, comes back as the same object.
    """
    scanned = [case for case in cases if case.attachments]
    if scanned and scans_as_is:
        warn(f"Sealing {count(len(scanned), 'case')} with scans unchanged, text and answers too, as not anonymised.")
        unscanned = [case for case in cases if not case.attachments]
        rest = iter(anonymise_for_sealing(unscanned, settings, ask=ask, extra=extra))
        return [case if case.attachments else next(rest) for case in cases]
    if scanned and not ask:
        raise Refused(
            f"{scanned[0].origin} has a scan, which only a person can check. Leave out --yes to review it, "
            'or state why it may be sealed unchanged: --scans-as-is "STATEMENT".'
        )
    if not cases:
        return []
    return [outcome.case for outcome in (_reviewed if ask else _unreviewed)(cases, settings, extra)]


def read(
    cases: Sequence[Case], settings: Anonymising, pages: Sequence[Page] = (), extra: ExtraDetector | None = None
) -> Anonymiser:
    """Finds the identifiers in cases and their pages, with a progress bar."""
    for setting in ("name_model", "multilingual_model"):
        name = getattr(settings, setting)
        if (folder := home.folder() / name).is_dir():  # like every other path in heldout.yaml
            settings = settings.model_copy(update={setting: str(folder)})
        elif not is_pinned(name):
            warn(f"The name model can change under you. Pin it: `anonymise.{setting}: {name}@COMMIT`.")
    with progress("Finding identifiers") as advance:
        return Anonymiser(cases, settings, advance, texts_by_case(pages), extra)


def _unreviewed(cases: Sequence[Case], settings: Anonymising, extra: ExtraDetector | None) -> list[Outcome]:
    """Nobody is watching, so the output may be a log. It gets counts only."""
    outcomes = read(cases, settings, extra=extra).anonymise()
    if languages := unmeasured(outcomes):
        raise Refused(
            f"Nothing was sealed. {languages} Leave out --yes and review them, or accept the risk by listing the "
            "codes under `anonymise.unmeasured_languages`."
        )
    if problem := next(problems(outcomes, in_a_log=not sys.stderr.isatty()), None):
        raise Refused(f"Nothing was sealed. {problem}")
    note(summary(outcomes))
    if unsure := doubtful_names(outcomes, replaced=False):
        warn(f"Left {count(len(unsure), 'possible name')} in place. `heldout anonymise` lists them.")
    for warning in warnings(outcomes):
        warn(warning)
    return outcomes


def _reviewed(cases: Sequence[Case], settings: Anonymising, extra: ExtraDetector | None) -> list[Outcome]:
    replies = read_replies()
    pages = _read_scans(cases, settings)
    anonymiser = read(cases, settings, pages, extra)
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
    note(f"Check the scans at {address}\nKeep that address to yourself. Waiting until you seal or stop there.")
    if sys.stdin.isatty():
        # A browser that runs in the terminal would not return, and the page could not be served meanwhile.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
