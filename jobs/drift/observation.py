"""What one run showed of one candidate."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal, NamedTuple

from heldout.config import Config, Suite
from heldout.cron import timetable
from heldout.digest import digest
from heldout.drift.monitor import Rules
from heldout.drift.scores import OVERALL, Scores, scores_of, why_unmeasured
from heldout.drift.summaries import Level, Point
from heldout.facts import CaseFacts
from heldout.result import Result
from heldout.run import Purpose, Run, Setup
from heldout.stats.intervals import Sample
from heldout.verdict import Verdict


class Regraded(NamedTuple):
    """The same stored outputs, as they were scored at the time and as they are scored today."""

    then: Scores
    today: Scores


@dataclass(repr=False)
class Observation:
    config: Config
    run: Run
    candidate: str
    results: list[Result]
    matters: Mapping[str, str]  # by case
    # For a last recheck, fetched beforehand because they cannot be had inside a transaction:
    verdict: Verdict | None = None
    regraded: Regraded | None = None

    @property
    def suite(self) -> Suite:
        return self.config.suite(self.run.suite)

    @property
    def setup(self) -> Setup:
        return self.run.setups[self.candidate]

    @property
    def is_pass(self) -> bool:
        return self.run.purpose == Purpose.MONITOR

    @property
    def is_current(self) -> bool:
        """False for a run that ends after its settings were changed, and for a tool that cannot be called."""
        return self.candidate in watched(self.config, self.run.suite) and self.setup == Setup.of(
            self.candidate, self.suite, self.config
        )

    @cached_property
    def problem(self) -> str | None:
        return self.run.stopped.get(self.candidate) or why_unmeasured(self.results)

    def scores(self, cases: Mapping[str, CaseFacts] | None = None) -> Scores:
        """With `cases`, only of those that have been neither erased nor edited since."""
        kept = (result for result in self.results if cases is None or stands(result, cases))
        return scores_of(((result.case_id, result.scores) for result in kept), self.run.definition.capabilities)

    def point(self, kind: Literal["run", "enrolment", "recheck"]) -> Point | None:
        if self.problem:
            return None
        levels = {measure: self._level(by_case) for measure, by_case in self.scores().items() if by_case}
        return Point(
            run=self.run.id,
            number=self.run.number,
            at=self.run.started_at,
            candidate=self.candidate,
            kind=kind,
            series=series_id(self.setup),
            overall=levels.pop(OVERALL, None),
            capabilities=levels,
        )

    def _level(self, by_case: Mapping[str, tuple[float, ...]]) -> Level:
        sample = Sample(list(map(fmean, by_case.values())), [self.matters.get(case, case) for case in by_case])
        low, high = sample.interval()
        return Level(score=sample.mean, low=low, high=high, cases=len(by_case))


def stands(result: Result, cases: Mapping[str, CaseFacts]) -> bool:
    return result.case_id in cases and cases[result.case_id].revision == result.case_revision


def series_id(setup: Setup) -> str:
    return digest(setup.model_dump())[:8]


def watched(config: Config, suite: str) -> tuple[str, ...]:
    return tuple(name for name in config.suite(suite).candidates if not config.model(name).imported)


def rules_of(suite: Suite, runs_this_year: int = 0) -> Rules:
    """Runs made by hand are chances of a false alarm too, so they count once they outnumber the scheduled ones."""
    scheduled = timetable(suite.schedule).runs_a_year if suite.schedule else 0
    return Rules(max(Rules().runs_a_year, scheduled, runs_this_year), suite.repeats, suite.drift.smallest_drop)
