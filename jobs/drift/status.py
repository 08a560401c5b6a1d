"""How monitoring stands, from stored records alone."""

from collections.abc import Iterable, Iterator
from datetime import UTC, timedelta
from math import ceil

from heldout.config import Suite
from heldout.cron import timetable
from heldout.drift.monitor import TYPICAL_NOISE, Monitor, detectable_drop
from heldout.drift.summaries import CandidateStatus, Overview, Point, State, SuiteStatus
from heldout.drift.wording import day, staleness
from heldout.errors import BadInput, CouldNotMeasure
from heldout.run import Purpose
from heldout.run import Status as RunStatus
from heldout.spending import SCHEDULER
from heldout.verdict import CandidateVerdict
from jobs.drift.alerts import BLOCKED, trouble_of
from jobs.drift.enrolment import enrolled_so_far
from jobs.drift.observation import rules_of, watched
from jobs.drift.passes import closely_watched, current_series, pass_id
from jobs.drift.schedule import next_tick
from jobs.running.estimate import estimate
from jobs.running.planning import plan_run
from jobs.workspace import Workspace
from vault import outbox
from vault.cases import census
from vault.drift import Series, Watch, read_points, read_series, watch_of
from vault.runs import runs_of
from vault.spending import month_spend
from vault.tries import ration
from vault.verdicts import verdict
from vault.workers import live_workers

_RECHECK_ALLOWANCE = 1.4  # benchmarks/drift.py measures how many passes chance alone sets off
_TICKS_COUNTED = 100  # past which the year's rate stands in
_NEWS = timedelta(days=7)


def status(workspace: Workspace, suites: Iterable[str], *, for_custodian: bool = False) -> Overview:
    """How these suites stand, with the month's spend and warnings about the service itself."""
    found = tuple(_suite(workspace, name) for name in suites)
    warnings = [outbox.backlog(workspace.vault).warning]
    if any(suite.schedule for suite in found) and not live_workers(workspace.vault):
        warnings.append("No server is running, so nothing runs on schedule. Start `heldout serve`.")
    spent = month_spend(workspace.vault, workspace.config.spending, monitoring_share(workspace), exact=for_custodian)
    return Overview(suites=found, spending=spent, warnings=tuple(filter(None, warnings)))


def monitoring_share(workspace: Workspace) -> float:
    """Prices what the schedules still need of `per_month`, in USD: their runs, likely rechecks and the passes owed."""
    if workspace.config.spending.per_month is None:
        return 0
    now = workspace.now().astimezone(UTC)
    end = (now.replace(day=1, hour=0, minute=0, second=0, microsecond=0) + timedelta(days=32)).replace(day=1)
    share = 0.0
    for name, suite in workspace.config.suites.items():
        if not suite.schedule:
            continue
        try:
            priced = estimate(workspace, plan_run(workspace, name, SCHEDULER)).candidates
        except (BadInput, CouldNotMeasure):  # it has nothing to run
            continue
        table, tick, ticks = timetable(suite.schedule), now, 0.0
        while ticks < _TICKS_COUNTED and (tick := table.next_after(tick, suite.timezone)) < end:
            ticks += 1
        if ticks == _TICKS_COUNTED:
            ticks = max(ticks, table.runs_a_year * ((end - now) / timedelta(days=365)))
        standings = {one.name: one for one in _candidates(workspace, name)}
        for one in priced:
            standing = standings[one.name]
            runs = ticks if standing.closely else ceil(ticks / suite.drift.others_every)
            share += ((one.cost or 0) + (one.judge_cost or 0)) * (runs * _RECHECK_ALLOWANCE + standing.passes_owed)
    return share


def _suite(workspace: Workspace, name: str) -> SuiteStatus:
    vault, config, now = workspace.vault, workspace.config, workspace.now()
    suite, watch, found, held = (
        config.suite(name),
        watch_of(vault, name),
        verdict(vault, config, name),
        census(vault, name),
    )
    cases = held.open + held.sealed - held.waiting
    with vault.read() as reading:
        alerts = {one: series.alert for one, series in read_series(reading, name, suite.candidates).items()}
        last = {one: points[-1] for one, points in read_points(reading, name).items()}
    current = current_series(workspace, name)
    candidates = tuple(
        one.model_copy(
            update={
                "alert": alerts.get(one.name),
                "unsure_answers": last[one.name].unsure_answers if one.name in last else 0,
                **_reach(suite, current.get(one.name), last.get(one.name), cases),
            }
        )
        for one in _candidates(workspace, name)
    )
    figures = {one.name: one for one in found.candidates}
    calls = cases * suite.repeats
    turns = {one.name: 1 if one.closely else 1 / suite.drift.others_every for one in candidates}
    runs_a_month = timetable(suite.schedule).runs_a_year / 12 if suite.schedule else 0
    monthly_calls = runs_a_month * (calls * _RECHECK_ALLOWANCE + cases * len(suite.rewordings))
    last_run = max((one.measured_at for one in found.candidates if one.measured_at), default=None)
    troubles = [notice.text for notice in watch.troubles.values()]
    return SuiteStatus(
        name=name,
        pick=found.pick,
        cases=cases,
        waiting_cases=held.waiting,
        tries_left=ration(vault, name).allowance.left,
        schedule=suite.schedule,
        timezone=suite.timezone,
        last_run=last_run,
        next_run=next_tick(workspace, name, watch),
        monthly_cost=_cost((figures[one.name], monthly_calls * turns[one.name]) for one in candidates),
        passes_cost=_cost((figures[one.name], one.passes_owed * calls) for one in candidates),
        candidates=candidates,
        in_use=suite.in_use,
        others_every=suite.drift.others_every,
        warnings=(*troubles, *_paused(workspace, name, watch), *filter(None, [staleness(suite, last_run, now)])),
        notices=tuple(notice for notice in watch.notices if now - notice.at < _NEWS and notice.text not in troubles),
    )


def _candidates(workspace: Workspace, suite_name: str) -> Iterator[CandidateStatus]:
    suite, troubles = workspace.config.suite(suite_name), watch_of(workspace.vault, suite_name).troubles
    current, close = current_series(workspace, suite_name), closely_watched(workspace, suite_name)
    enrolled = enrolled_so_far(workspace, suite_name, current)
    for name in watched(workspace.config, suite_name):
        if series := current.get(name):
            monitor = Monitor(series.enrolled, series.rechecking, series.fallen, rechecks=[{}] * series.rechecks)
            owed = monitor.passes_owed(rules_of(suite, closely=series.closely))
        else:
            owed = Monitor(enrolled[name]).passes_owed(rules_of(suite, closely=name in close)) if suite.schedule else 0
        yield CandidateStatus(
            name=name,
            state=_state(series, owed, failing=trouble_of(name) in troubles),
            closely=name in close,
            passes_owed=owed,
            next_pass=series.next_pass if series else None,
        )


def _reach(suite: Suite, series: Series | None, last: Point | None, cases: int) -> dict[str, object]:
    """The drops that would be caught: by the candidate's own noise once that is known, and a typical one's before."""
    if not cases:
        return {}
    rules, capabilities = rules_of(suite), len(suite.capabilities)
    whole = TYPICAL_NOISE if not series or series.noise is None else series.noise
    noises = dict.fromkeys(suite.capabilities, whole if capabilities == 1 else TYPICAL_NOISE)
    noises |= series.noises if series else {}
    covered = dict.fromkeys(suite.capabilities, cases)
    if series and last:  # a capability may apply to only some of the cases
        most = max((level.cases for level in last.capabilities.values()), default=1)
        covered = {title: ceil(cases * level.cases / most) for title, level in last.capabilities.items()}
    return {
        "detectable_drop": detectable_drop(whole, cases, rules),
        "detectable_drops": {
            title: detectable_drop(noises[title], covered[title], rules, capabilities)
            for title in suite.capabilities
            if covered.get(title)
        },
    }


def _state(series: Series | None, owed: int, *, failing: bool) -> State:
    if series and series.alert:
        return "alert"
    if failing:
        return "unmeasured"
    if owed:
        return "rechecking" if series and series.rechecking else "enrolling"
    return "watching" if series else "unwatched"


def _cost(calls: Iterable[tuple[CandidateVerdict, float]]) -> float | None:
    total = 0.0
    for figures, number in calls:
        if number and (figures.cost_per_case is None or figures.judge_cost_per_case is None):
            return None
        total += number * ((figures.cost_per_case or 0) + (figures.judge_cost_per_case or 0))
    return total


def _paused(workspace: Workspace, name: str, watch: Watch) -> Iterator[str]:
    """A paused run that a later one has overtaken is of no interest."""
    runs, zone = runs_of(workspace.vault, name), workspace.config.suite(name).timezone
    latest = next((run for run in runs if run.purpose == Purpose.MEASURE), None)
    told = watch.troubles[BLOCKED].text if BLOCKED in watch.troubles else ""
    for run in runs:
        if run.status == RunStatus.PAUSED and (run is latest or run.id == pass_id(name, watch)):
            what, command = ("run", "run") if run is latest else ("monitor's pass", "watch")
            reason = "" if run.pause_reason in told else f" {run.pause_reason}"
            remedy = "" if "`heldout" in run.pause_reason else f" `heldout {command} {name}` finishes it."
            yield f"The {what} of {day(run.started_at, zone)} is paused.{reason}{remedy}"
