"""Taking a finished run into the history and the monitors. Doing it twice changes nothing."""

from dataclasses import replace
from typing import TYPE_CHECKING

from heldout.drift.monitor import RECHECKS
from heldout.run import MARKING, Purpose, Run
from jobs.drift.alerts import BLOCKED, LATE, announcing, trouble_of
from jobs.drift.enrolment import earlier_runs
from jobs.drift.notices import report_pick, report_unattended_runs
from jobs.drift.observation import Observation, causes_in, regrade_if_needed
from jobs.drift.passes import closely_watched, current_series, pass_id
from jobs.drift.series import SeriesStep
from jobs.workspace import Workspace
from vault import receipts
from vault.cases import case_facts
from vault.corrections import runs_to_mark_again
from vault.drift import answers_in, changing_watch, record_point, usual_lengths, watch_of
from vault.verdicts import verdict

if TYPE_CHECKING:
    from jobs.worker import Worker


def follow_run(worker: "Worker", run: Run) -> None:
    """Takes a complete run into the history and the monitors."""
    workspace = worker.workspace
    if run.purpose == Purpose.MEASURE:
        _follow_measurement(workspace, run)
    elif run.id == pass_id(run.suite, watch_of(workspace.vault, run.suite)):
        _follow_pass(worker, run)


def begin_monitoring(workspace: Workspace, suite: str, besides: Run | None = None) -> None:
    """Starts monitoring a suite.

    Earlier runs count towards enrolment, but what they showed is old news and not told.
    """
    if watch_of(workspace.vault, suite).monitored:
        return
    earlier, close = earlier_runs(workspace, suite, besides), closely_watched(workspace, suite)
    for run in reversed(earlier):
        for seen in _observations(workspace, run):
            _take(workspace, replace(seen, closely=seen.candidate in close), quietly=True)
    found = verdict(workspace.vault, workspace.config, suite)
    with workspace.vault.write() as writing, changing_watch(writing, suite) as watch:
        watch.monitored = True
        watch.pick = watch.pick or ((found.pick,) if earlier else None)


def _follow_measurement(workspace: Workspace, run: Run) -> None:
    if workspace.config.suite(run.suite).schedule:
        begin_monitoring(workspace, run.suite, besides=run)
    observations = _observations(workspace, run)
    with workspace.vault.write() as writing:
        for point in filter(None, (seen.point("run") for seen in observations)):
            record_point(writing, run.suite, point)
    with workspace.vault.write() as writing, announcing(writing, run.suite) as announcer:
        announcer.trouble_over(BLOCKED)
        announcer.trouble_over(LATE)
        announcer.watch.retry_pass = True
        if 0 <= announcer.watch.marking < MARKING and not runs_to_mark_again(writing, run.suite):
            announcer.watch.marking = MARKING  # which spares later commands the search
    if announcer.watch.monitored:
        close = closely_watched(workspace, run.suite)
        for seen in observations:
            _take(workspace, replace(seen, closely=seen.candidate in close))
    report_unattended_runs(workspace, run.suite)
    report_pick(workspace, run)


def _follow_pass(worker: "Worker", run: Run) -> None:
    workspace = worker.workspace
    rechecks = {name: one.rechecks for name, one in current_series(workspace, run.suite).items() if one.rechecking}
    confirmed = False
    for seen in _observations(workspace, run):
        if rechecks.get(seen.candidate) == RECHECKS - 1:
            seen.verdict = verdict(workspace.vault, seen.config, run.suite)
            seen.regraded = regrade_if_needed(worker, seen)
            seen.causes = causes_in(workspace.vault, seen)
        confirmed |= _take(workspace, seen)
    with workspace.vault.write() as writing, changing_watch(writing, run.suite) as watch:
        watch.passes += run.id == pass_id(run.suite, watch)
    if rechecks:
        report_pick(workspace, run, confirmed=confirmed)


def _observations(workspace: Workspace, run: Run) -> list[Observation]:
    facts = case_facts(workspace.vault, run.suite)
    with workspace.vault.read() as reading:
        results, lengths = answers_in(reading, run.id), usual_lengths(reading, run)
    return [
        Observation(workspace.config, run, name, results[name], facts, usual_lengths=lengths.get(name, {}))
        for name in run.in_question
    ]


def _take(workspace: Workspace, seen: Observation, *, quietly: bool = False) -> bool:
    """Whether it confirmed a change."""
    if not seen.is_current or (quietly and seen.problem):
        return False
    run, name = seen.run, seen.candidate
    with workspace.vault.write() as writing, announcing(writing, run.suite) as announcer:
        if not receipts.first_time(writing, f"observed {run.id}/{name}"):
            return False
        step = SeriesStep(announcer, seen)
        if seen.problem:
            text = f"Could not measure {name} on {run.suite}: {seen.problem}. This is not drift."
            announcer.trouble(trouble_of(name), text, name)
            step.back_off()
            return False
        announcer.trouble_over(trouble_of(name))
        return step.advance(quietly=quietly)
