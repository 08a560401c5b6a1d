"""What one run showed of one candidate, and whether a change in it is the judge's own drift."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Literal, NamedTuple

from heldout.case import CaseFacts
from heldout.config import Config, Suite
from heldout.cron import timetable
from heldout.digest import digest
from heldout.drift.causes import cause_of
from heldout.drift.monitor import (
    OVERALL,
    Event,
    Finding,
    Rules,
    Scores,
    Way,
    is_wordier,
    moved,
    scores_of,
    unsure_in,
    why_unmeasured,
    with_unsure_as,
)
from heldout.drift.summaries import Cause, Level, Point
from heldout.errors import CapReached, NotApproved
from heldout.evidence import too_many_missing
from heldout.result import Outcome, Reply, Result
from heldout.run import Purpose, Run, Setup
from heldout.spending import Account, Use
from heldout.stats.intervals import ROUNDING, Sample
from heldout.stats.shuffle import Shift, shift
from heldout.verdict import Verdict
from jobs.calls.client import all_of
from jobs.scoring import score
from vault import Vault, gate
from vault.cases import active_cases
from vault.drift import read_monitor, read_series
from vault.runs import results_of

if TYPE_CHECKING:
    from jobs.worker import Worker

_ByCase = Mapping[str, tuple[float, ...]]

_MOST_OUTPUTS = 600
_THRESHOLD = 0.01
_WAYS = {Event.FELL: (Way.DOWN,), Event.CHANGED: (Way.DOWN, Way.CHURN), Event.ROSE: (Way.UP,)}


class Regraded(NamedTuple):
    """The same stored outputs, as they were scored at the time and as they are scored today."""

    then: Scores
    today: Scores


@dataclass(repr=False)
class Observation:
    """One candidate's results in one run, as the monitor reads them."""

    config: Config
    run: Run
    candidate: str
    results: list[Result]
    facts: Mapping[str, CaseFacts]  # by case
    # For a last recheck, fetched beforehand because they cannot be had inside a transaction:
    verdict: Verdict | None = None
    regraded: Regraded | None = None
    causes: Mapping[str, Cause] = field(default_factory=dict)  # by result
    closely: bool | None = None  # whether the team relies on the candidate; a pass does not ask
    usual_lengths: Mapping[str, float] = field(default_factory=dict)  # of its answers when it was enrolled, by case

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
        """Whether it still bears on the candidate: not if its settings have changed since, or it cannot be called."""
        return self.candidate in watched(self.config, self.run.suite) and self.setup == Setup.of(
            self.candidate, self.suite, self.config
        )

    @cached_property
    def problem(self) -> str | None:
        """Why the run gives no measurement of the candidate, if it does not."""
        return self.run.stopped.get(self.candidate) or why_unmeasured(self.results)

    @cached_property
    def wordier(self) -> set[str]:
        """The results that are unsure and much longer than usual, so that their wording may be all that changed."""
        usual = self.usual_lengths
        unsure = (one for one in self.results if unsure_in(one) and one.case_id in usual)
        return {one.id for one in unsure if is_wordier(one, usual[one.case_id])}

    def scores(self, cases: Mapping[str, CaseFacts]) -> Scores:
        """What the monitor goes by, for the cases that count in a total and are neither erased nor edited since.

        An unsure mark is no pass, or a model whose answers turned into wrong words would never be caught.
        It is missing data where the answer grew wordier, or where it was the judge's to settle.
        """
        suite = self.run.definition
        judged = {title for title, one in suite.capabilities.items() if suite.judges and one.may_be_judged}

        def marks(result: Result) -> Mapping[str, float | None]:
            missing = (title for title in unsure_in(result) if title in judged or result.id in self.wordier)
            return result.scores | dict.fromkeys(missing)

        kept = ((one.case_id, marks(one)) for one in _in_totals(self.results, cases) if stands(one, cases))
        return scores_of(kept, self.run.definition.capabilities)

    def failed_critical(self, cases: Mapping[str, CaseFacts]) -> dict[str, bool]:
        """By critical capability, whether any answer is known to have failed it, on a thumbs-down case or another."""
        kept = ((one.case_id, with_unsure_as(one, None)) for one in self.results if stands(one, cases))
        settled = scores_of(kept, self.run.definition.capabilities)
        return {
            title: any(min(repeats) < 1 - ROUNDING for repeats in settled[title].values())
            for title, capability in self.run.definition.capabilities.items()
            if capability.critical
        }

    def point(self, kind: Literal["run", "enrolment", "recheck"]) -> Point | None:
        """Its point in the history, or None if it measured nothing."""
        if self.problem:
            return None
        titles = self.run.definition.capabilities
        settled = scores_of(((one.case_id, one.scores) for one in self._counted), titles)
        at_best = scores_of(((one.case_id, with_unsure_as(one, 1)) for one in self._counted), titles)
        levels = {name: self._level(name, by_case, at_best[name]) for name, by_case in settled.items() if by_case}
        return Point(
            run=self.run.id,
            number=self.run.number,
            at=self.run.started_at,
            candidate=self.candidate,
            kind=kind,
            series=series_id(self.setup),
            overall=levels.pop(OVERALL, None),
            capabilities=levels,
            unsure_answers=sum(bool(unsure_in(one)) for one in self._counted),
        )

    @cached_property
    def _counted(self) -> list[Result]:
        return _in_totals(self.results, self.facts)

    def _level(self, measure: str, settled: _ByCase, at_best: _ByCase) -> Level:
        least, most = self._sample(settled), self._sample(at_best)
        unsure = (titles for one in self._counted if (titles := unsure_in(one)))
        return Level(
            score=least.mean,
            low=least.interval()[0],
            high=most.interval()[1],
            cases=len(settled),
            unsure=max(most.mean - least.mean, 0),
            unsure_answers=sum(measure in (OVERALL, *titles) for titles in unsure),
        )

    def _sample(self, by_case: _ByCase) -> Sample:
        matters = [self.facts[case].matter if case in self.facts else case for case in by_case]
        return Sample(list(map(fmean, by_case.values())), matters)


def _in_totals(results: list[Result], cases: Mapping[str, CaseFacts]) -> list[Result]:
    """Leaves out cases drawn for their thumbs-down, as a verdict does. They are no fair sample of the work."""
    return [one for one in results if not (one.case_id in cases and cases[one.case_id].aside)]


def stands(result: Result, cases: Mapping[str, CaseFacts]) -> bool:
    """Whether a result's case has been neither removed nor corrected since."""
    return result.case_id in cases and cases[result.case_id].revision == result.case_revision


def series_id(setup: Setup) -> str:
    """A short name that is the same for all comparable points."""
    return digest(setup.model_dump())[:8]


def watched(config: Config, suite: str) -> tuple[str, ...]:
    """The suite's candidates that can be called, and so monitored."""
    return tuple(name for name in config.suite(suite).candidates if not config.model(name).imported)


def rules_of(suite: Suite, runs_this_year: int = 0, *, closely: bool = True) -> Rules:
    """The monitor's rules for a suite.

    Runs made by hand are chances of a false alarm too, so they count once they outnumber the scheduled ones.
    """
    scheduled = timetable(suite.schedule).runs_a_year if suite.schedule else 0
    return Rules(max(Rules().runs_a_year, scheduled, runs_this_year), suite.repeats, suite.drift.smallest_drop, closely)


def causes_in(vault: Vault, seen: Observation) -> dict[str, Cause]:
    """By result, what went wrong where an answer was not simply wrong. Nothing of the outputs is kept."""
    missed = {one.id: titles for one in seen.results if (titles := [t for t, s in one.scores.items() if s == 0])}
    access = gate.Access(seen.run.actor, f"find the cause of a drift in run {seen.run.id}")
    outputs = gate.read_outputs(vault, list(missed), access).unseal()
    found = (
        (one.id, cause_of(one, output.text, (output.reasons.get(title, "") for title in missed[one.id])))
        for one in seen.results
        if (output := outputs.get(one.id))
    )
    return {result_id: cause for result_id, cause in found if cause}


class Blame(Enum):
    """What a confirmed change is down to."""

    CANDIDATE = auto()
    JUDGE = auto()
    BOTH = auto()
    UNKNOWN = auto()


def regrade_if_needed(worker: "Worker", seen: Observation) -> Regraded | None:
    """Has today's judge score old outputs, only where this last recheck is about to confirm a change in its scores."""
    vault, name = worker.workspace.vault, seen.candidate
    if not seen.is_current or seen.problem or not seen.suite.judges:
        return None
    with vault.read() as reading:
        series = read_series(reading, seen.run.suite, (name,))[name]
        cases = {case.id: case for case in active_cases(reading, seen.run.suite)}
        monitor = read_monitor(reading, name, series, cases)
    finding = monitor.take_pass(seen.scores(cases), rules_of(seen.suite, series.runs_in_year[1]))
    if not finding or not _concerns_the_judge(seen, finding):
        return None
    stored = [
        result
        for run_id in series.reference_runs
        for result in _in_totals(list(results_of(vault, run_id)), cases)
        if result.candidate == name and not result.is_variant and result.outcome != Outcome.FAILED
        if stands(result, cases) and not unsure_in(result)  # no judge has seen an unsure one
    ]
    return _regrade(worker, seen, stored[:_MOST_OUTPUTS])


def blame(seen: Observation, finding: Finding, rules: Rules) -> Blame | None:
    """Whether a change is the candidate's, the judge's or both. None where no judge had a hand in what moved."""
    if not _concerns_the_judge(seen, finding):
        return None
    if not seen.regraded:
        return Blame.UNKNOWN
    then, today = seen.regraded
    ways = _WAYS[finding.event]

    def differ(old: Scores, new: Scores) -> bool:
        return any(moved(old, new, measure, way, rules, _THRESHOLD) for measure in finding.changes for way in ways)

    if not differ(then, today):
        return Blame.CANDIDATE
    # Old outputs and new ones, both before today's judge: what still differs is the candidate's.
    return Blame.BOTH if differ(today, finding.new) else Blame.JUDGE


def judges_share(seen: Observation, measure: str) -> Shift:
    """How far the judge's scores of the same stored outputs have moved."""
    assert seen.regraded
    return shift(seen.regraded.then[measure], seen.regraded.today[measure])


def _concerns_the_judge(seen: Observation, finding: Finding) -> bool:
    if not seen.suite.judges or finding.event not in _WAYS:
        return False
    capabilities = seen.suite.capabilities
    fallen = finding.changes.keys() - {OVERALL} or capabilities
    return any(capabilities[title].may_be_judged for title in fallen)


def _regrade(worker: "Worker", seen: Observation, stored: list[Result]) -> Regraded | None:
    """Nothing of it is stored. None where too few outputs could be scored."""
    vault, suite = worker.workspace.vault, seen.suite
    account = Account(Use.MONITORING, f"judge {seen.run.id} {seen.candidate}")
    access = gate.Access(seen.run.actor, f"check the judge after run {seen.run.id}", models=suite.judges)
    cases = gate.read_cases(vault, {result.case_id for result in stored}, access).unseal()
    outputs = gate.read_outputs(vault, [result.id for result in stored], access).unseal()
    stored = [result for result in stored if result.case_id in cases and result.id in outputs]

    async def score_again(result: Result) -> tuple[str, dict[str, float | None]]:
        reply = Reply(outcome=result.outcome, text=outputs[result.id].text)
        ask = worker.client.asker(account, [result.case_id])
        return result.case_id, (await score(suite, cases[result.case_id], reply, ask)).scores

    try:
        today = worker.wait(all_of(map(score_again, stored)))
    except (CapReached, NotApproved):  # the alert then says that the judge could not be checked
        return None
    if not today or too_many_missing(sum(None in scores.values() for _, scores in today), len(today)):
        return None
    then = [(result.case_id, result.scores) for result in stored]
    return Regraded(scores_of(then, suite.capabilities), scores_of(today, suite.capabilities))
