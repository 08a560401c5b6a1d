"""The per-case figures that a verdict is drawn from. Only summaries of them leave the vault."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from heldout.case import Side
from heldout.facts import CaseFacts
from heldout.result import Result
from heldout.run import Run


@dataclass(frozen=True, repr=False)
class Measurement:
    """One candidate's results in the run that its verdict rests on."""

    run: Run | None = None
    results: list[Result] = field(default_factory=list)  # failed calls included
    variants: list[Result] = field(default_factory=list)  # of rewordings and rephrasings
    problem: str | None = None  # why these give no verdict, as a clause: "it has not been run"
    outdated: bool = False  # the prompt or the settings have changed since
    later_failure: str | None = None  # why a newer run than this one could not be used


@dataclass(frozen=True, repr=False)
class Evidence:
    cases: dict[str, CaseFacts]
    measurements: dict[str, Measurement]  # by candidate

    def case_means(self, candidate: str, capability: str, side: Side) -> dict[str, float]:
        results = self.measurements[candidate].results
        return case_means((result for result in results if self.cases[result.case_id].side == side), capability)


def case_means(results: Iterable[Result], capability: str) -> dict[str, float]:
    """By case, the mean over its scored repeats."""
    scores = defaultdict(list)
    for result in results:
        if (score := result.scores.get(capability)) is not None:
            scores[result.case_id].append(score)
    return {case_id: fmean(repeats) for case_id, repeats in scores.items()}


def too_many_missing(missing: int, total: int) -> bool:
    return missing * 5 > total
