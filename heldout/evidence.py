"""The per-case figures that a verdict is drawn from. Only summaries of them leave the vault."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Self

from heldout.case import Side
from heldout.facts import CaseFacts
from heldout.result import Result
from heldout.run import Run
from heldout.stats.intervals import Sample


@dataclass(frozen=True, repr=False)
class Measurement:
    """One candidate's results in the run that its verdict rests on."""

    run: Run | None = None
    results: list[Result] = field(default_factory=list)  # failed calls included
    variants: list[Result] = field(default_factory=list)  # of rewordings and rephrasings
    problem: str | None = None  # why these give no verdict, as a clause: "it has not been run"
    outdated: bool = False  # the prompt or the settings have changed since
    later_failure: str | None = None  # why a newer run than this one could not be used
    confirmed_failures: dict[str, set[str]] = field(default_factory=dict)  # case ids by critical capability

    def on(self, cases: Mapping[str, CaseFacts]) -> Self:
        return replace(
            self,
            results=[result for result in self.results if result.case_id in cases],
            variants=[result for result in self.variants if result.case_id in cases],
            confirmed_failures={title: ids & cases.keys() for title, ids in self.confirmed_failures.items()},
        )


@dataclass(frozen=True, repr=False)
class Evidence:
    cases: dict[str, CaseFacts]
    measurements: dict[str, Measurement]  # by candidate
    _means: dict[tuple[str, str, Side], dict[str, float]] = field(default_factory=dict, init=False, compare=False)

    def case_means(self, candidate: str, capability: str, side: Side) -> dict[str, float]:
        key = candidate, capability, side
        if key not in self._means:
            results = self.measurements[candidate].results
            self._means[key] = case_means((one for one in results if self.cases[one.case_id].side == side), capability)
        return self._means[key]

    def sample(self, by_case: Mapping[str, float]) -> Sample:
        return Sample(list(by_case.values()), [self.cases[case_id].matter for case_id in by_case])

    def matters_in(self, case_ids: Iterable[str]) -> int:
        return len({self.cases[case_id].matter for case_id in case_ids})

    def open_only(self) -> "Evidence":
        cases = {case.id: case for case in self.cases.values() if case.side == Side.OPEN}
        return Evidence(cases, {name: measurement.on(cases) for name, measurement in self.measurements.items()})


def case_means(results: Iterable[Result], capability: str) -> dict[str, float]:
    """By case, the mean over its scored repeats."""
    scores = defaultdict(list)
    for result in results:
        if (score := result.scores.get(capability)) is not None:
            scores[result.case_id].append(score)
    return {case_id: fmean(repeats) for case_id, repeats in scores.items()}


def too_many_missing(missing: int, total: int) -> bool:
    return missing * 5 > total
