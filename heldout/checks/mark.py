"""What every check is given, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple

from heldout.case import Case
from heldout.config.capability import Capability


class Mark(NamedTuple):
    """A score from 0 to 1, or None for unscored. A rule's reason never quotes the case or the output."""

    score: float | None
    reason: str = ""


PASS = Mark(1.0)
WRONG = Mark(0.0, "The answer differs from the reference.")
HEDGED = Mark(0.0, "The output gives several answers and settles on none.")


class NoAnswer(Exception):
    """Nothing can be read from an output. The message is the reason for the miss."""


class Unscorable(Exception):
    """The check cannot be applied, through no fault of the candidate. The message is the reason."""


@dataclass(frozen=True, slots=True)
class Context:
    case: Case
    capability: Capability
    locale: str | None = None
    label: str = ""  # what the answer is called, such as "net pay", which finds it in prose

    @property
    def source(self) -> str:
        """The text that the answer should come from, so far as it is known."""
        return f"{self.case.text}\n{self.case.transcript}"
