"""Whether a prompt is worse than the suite's own, on the same open cases.

One pass of each prompt only finds the cases on which they differ. Those are asked again, and the shuffle test is put to
the fresh answers alone, so picking the cases cannot bias it. A steady model repeats a fall, and a noisy one does not.
"""

from collections.abc import Iterable
from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import BaseModel

from heldout.stats.intervals import ROUNDING
from heldout.stats.shuffle import ByCase, chance, shift
from heldout.wording import count, percent

RERUNS = 4  # of each prompt, on each case where they differ
SMALLEST_FALL = 0.03  # any fall counts for a critical capability
FALSE_ALARMS = 0.02  # at most, over all the candidates and capabilities that are rechecked

Finding = Literal["no_worse", "worse", "recheck", "cannot_tell"]


class Scores(NamedTuple):
    """One candidate's scores on one capability, with each prompt."""

    own: ByCase
    new: ByCase

    def changes(self) -> dict[str, float]:
        """By case, how far the new prompt's mean is above the other's, where they differ."""
        paired = (case for case in sorted(self.own) if self.own[case] and self.new.get(case))
        by_case = {case: fmean(self.new[case]) - fmean(self.own[case]) for case in paired}
        return {case: change for case, change in by_case.items() if abs(change) > ROUNDING}

    def is_suspect(self, *, critical: bool) -> bool:
        """Whether a first pass shows enough of a fall to be worth rechecking."""
        fall = shift(*self).drop
        return any(one < 0 for one in self.changes().values()) if critical else fall >= SMALLEST_FALL - ROUNDING


def is_worse(first: Scores, again: Scores, *, critical: bool, suspects: int) -> bool:
    """Whether the reruns confirm a suspected fall. `suspects` counts all that are rechecked with it."""
    level, changes = FALSE_ALARMS / suspects, first.changes()
    # On a critical capability, mending one case does not make up for breaking another.
    cases = [case for case, change in changes.items() if change < 0 or not critical]
    fresh = Scores(*({case: scores[case] for case in cases if case in scores} for scores in again))
    fall = -sum(fresh.changes().values()) / shift(*first).cases
    # A single case that breaks every time gives 1 in 70, and must count where nothing may fail.
    level = max(level, 1 / 69) if critical else level
    return chance(*fresh).as_low <= level and (critical or fall >= SMALLEST_FALL / 2)


class BrokenCase(BaseModel):
    """An open case on which the new prompt scores lower."""

    id: str
    input: str
    expected: str
    output: str
    reason: str


class Change(BaseModel):
    """One candidate's score on one capability, with the suite's prompt and with the new one."""

    candidate: str
    capability: str
    finding: Finding
    before: float
    after: float
    cases: int
    left_out: int = 0  # for a failed call or an unscored output
    mended: int = 0
    broke: tuple[BrokenCase, ...] = ()

    @property
    def summary(self) -> str:
        """The change in a sentence."""
        if not self.cases:
            return f"{self.capability} on {self.candidate} was scored on no case with both prompts."
        moved = f"went from {percent(self.before)} to {percent(self.after)} on {count(self.cases, 'open case')}"
        said = f"{self.capability} on {self.candidate} {moved}: {len(self.broke):,} broke, {self.mended:,} mended."
        said += f" {count(self.left_out, 'case')} could not be compared." * bool(self.left_out)
        if self.finding == "no_worse" and self.after < self.before:
            return f"{said} That is too small or too unsteady to call a fall."
        return said + " Unsure marks or missing answers could decide it." * (self.finding == "cannot_tell")


class PromptComparison(BaseModel):
    """A new prompt beside the suite's own. It quotes open cases, and no others."""

    changes: tuple[Change, ...]
    recheck: tuple[str, ...] = ()  # the cases to ask again, before any finding of "recheck" can be settled

    @property
    def finding(self) -> Finding:
        """The gravest of the findings."""
        found = {change.finding for change in self.changes}
        return next((one for one in _GRAVEST_FIRST if one in found), "no_worse")

    @property
    def headline(self) -> str:
        """The finding in a sentence."""
        if self.finding == "worse":
            return "The new prompt is worse than the suite's own."
        if self.finding == "no_worse":
            return "The new prompt was not found to be worse than the suite's own."
        return "It cannot be told whether the new prompt is worse than the suite's own."


_GRAVEST_FIRST: tuple[Finding, ...] = ("recheck", "worse", "cannot_tell")


def differing_cases(suspects: Iterable[Scores]) -> tuple[str, ...]:
    """The cases on which the prompts differ in any of these."""
    return tuple(sorted({case for scores in suspects for case in scores.changes()}))
