"""The conversation in which a person keeps, redacts or adds terms."""

import sys
from collections.abc import Iterator

from anonymise.anonymiser import Anonymiser, Lists
from anonymise.changes import Outcome
from anonymise.folding import fold, key
from app.importing import review_display as display
from app.terminal import console, note, warn
from heldout.errors import BadInput, Refused
from heldout.wording import count

_PAGE = 50  # changed cases
_CHOICES = "Type yes to accept, no to stop, keep TERM, redact TERM, show NUMBER for a whole case, or more."


def read_replies() -> Iterator[str]:
    """What the person types. With nobody there, it stops before any original is shown."""
    if sys.stdin.isatty():
        return iter(sys.stdin.readline, "")
    if piped := sys.stdin.readlines():
        return iter(piped)
    raise BadInput("Nobody is at the terminal to review the changes. Run it in a terminal, or skip that with --yes.")


class Review:
    def __init__(self, anonymiser: Anonymiser) -> None:
        self._anonymiser = anonymiser
        self._unread_scripts = anonymiser.unread_scripts()
        self._terms: dict[str, tuple[str, str]] = {}  # the last word on each term: keep or redact
        self._outcomes = anonymiser.anonymise()
        self._unshown = [index for index, outcome in enumerate(self._outcomes) if outcome.changes]

    @property
    def lists(self) -> Lists:
        return Lists(*([term for said, term in self._terms.values() if said == verb] for verb in ("keep", "redact")))

    def run(self, replies: Iterator[str], question: str) -> list[Outcome]:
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
        console(stderr=True).print(display.case_changes(index + 1, self._outcomes[index], whole=whole))

    def _show_state(self) -> None:
        note(f"\n{display.summary(self._outcomes)}")
        if self._unshown:
            note(f"Type more to see the other {count(len(self._unshown), 'changed case')}.")
        for line in display.doubts(self._outcomes):
            note(line)
        for warning in display.warnings(self._outcomes, self._unread_scripts):
            warn(warning)
        for problem in display.problems(self._outcomes):
            warn(f"Cannot be sealed yet. {problem}")
