"""The review between reading cases and sealing them."""

import sys
from collections.abc import Iterator, Sequence

from anonymise.anonymiser import Anonymiser
from anonymise.changes import Outcome
from anonymise.folding import fold, key
from app import review_display as display
from app.terminal import console, note, progress, warn
from heldout.case import Case
from heldout.config.anonymising import Anonymising
from heldout.errors import BadInput, Refused
from heldout.wording import count

_PAGE = 50  # changed cases
_CHOICES = "Type yes to seal, no to stop, keep TERM, redact TERM, show NUMBER for a whole case, or more."


def anonymise_for_sealing(
    cases: Sequence[Case], settings: Anonymising, *, ask: bool, scans_as_is: bool = False
) -> list[Case]:
    """The cases in order. One that is sealed as it is, for the sake of its scans, comes back as the same object."""
    scanned = [case for case in cases if case.attachments]
    if scanned and not scans_as_is:
        raise Refused(
            f"{scanned[0].origin} has a scan, which only a person can check. Leave out --yes to review it, "
            'or state why it may be sealed unchanged: --scans-as-is "REASON".'
        )
    wanted = [case for case in cases if not case.attachments]
    anonymised = iter(_anonymise(wanted, settings, _replies() if ask else None) if wanted else ())
    return [case if case.attachments else next(anonymised) for case in cases]


def read(cases: Sequence[Case], settings: Anonymising) -> Anonymiser:
    with progress("Finding identifiers") as advance:
        return Anonymiser(cases, settings, advance)


def _anonymise(cases: Sequence[Case], settings: Anonymising, replies: Iterator[str] | None) -> list[Case]:
    anonymiser = read(cases, settings)
    if replies:
        outcomes = _Review(anonymiser).run(replies)
    else:  # nobody is watching, so this may be a log: counts only
        outcomes = anonymiser.anonymise()
        note(display.summary(outcomes))
        if unsure := display.doubtful_names(outcomes, replaced=False):
            warn(f"Left {count(len(unsure), 'possible name')} in place. `heldout anonymise` lists them.")
        for warning in display.warnings(outcomes, anonymiser.unread_scripts()):
            warn(warning)
    if problem := next(problems(anonymiser, outcomes), None):
        raise Refused(f"Nothing was sealed. {problem}")
    return [outcome.case for outcome in outcomes]


def problems(anonymiser: Anonymiser, outcomes: Sequence[Outcome]) -> Iterator[str]:
    return (f"{anonymiser.name_of(index)}: {it.problem}." for index, it in enumerate(outcomes) if it.problem)


def _replies() -> Iterator[str]:
    """What the person types. With nobody there, it stops before any original is shown."""
    if sys.stdin.isatty():
        return iter(sys.stdin.readline, "")
    if piped := sys.stdin.readlines():
        return iter(piped)
    raise BadInput("Nobody is at the terminal to review the changes. Run it in a terminal, or skip that with --yes.")


class _Review:
    def __init__(self, anonymiser: Anonymiser) -> None:
        self._anonymiser = anonymiser
        self._terms: dict[str, tuple[str, str]] = {}  # the last word on each term: keep or redact
        self._outcomes = anonymiser.anonymise()
        self._unshown = [index for index, outcome in enumerate(self._outcomes) if outcome.changes]

    def run(self, replies: Iterator[str]) -> list[Outcome]:
        self._show_page()
        for warning in display.warnings(self._outcomes, self._anonymiser.unread_scripts()):
            warn(warning)
        note(_CHOICES)
        while True:
            console(stderr=True).print("Seal these? ", style="bold", end="")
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
        keep, redact = ([it for said, it in self._terms.values() if said == choice] for choice in ("keep", "redact"))
        before, self._outcomes = self._outcomes, self._anonymiser.anonymise(keep, redact)
        affected = [index for index, outcome in enumerate(self._outcomes) if outcome.case != before[index].case]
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
        console(stderr=True).print(display.case_changes(index + 1, self._outcomes[index], whole=whole))

    def _show_state(self) -> None:
        note(f"\n{display.summary(self._outcomes)}")
        if self._unshown:
            note(f"Type more to see the other {count(len(self._unshown), 'changed case')}.")
        for line in display.doubts(self._outcomes):
            note(line)
        for problem in problems(self._anonymiser, self._outcomes):
            warn(f"Cannot be sealed yet. {problem}")
