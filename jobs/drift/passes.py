"""Which candidates are asked when: those of a scheduled run, and the enrolment passes and rechecks that are due."""

from collections.abc import Iterable
from datetime import timedelta

from heldout.digest import digest
from heldout.run import Purpose, Run, Setup, Status
from heldout.verdict import CandidateVerdict
from jobs.drift.alerts import open_alerts, trouble_of
from jobs.drift.observation import watched
from jobs.running.planning import plan_run
from jobs.workspace import Workspace
from vault import runs
from vault.drift import Series, Watch, changing_watch, read_series, save_series, watch_of
from vault.runs import begin_run, runs_of
from vault.verdicts import verdict
from vault.workers import pending_runs, postponed

# Taking a pass in sets the time of the next. Should that fail, this keeps passes from being paid for without end.
_IF_LOST = timedelta(days=1)
_LONGEST_WAIT = timedelta(days=31)  # a pass that is further off was timed by a clock that ran fast

_LONGEST_REST = timedelta(weeks=8)  # whatever the schedule, or a fallback's evidence could be a year old


def pass_id(suite: str, watch: Watch) -> str:
    """The id of the suite's next pass. It is the same on every server, so that two of them ask for one pass."""
    return digest("pass", suite, watch.passes)[:16]


def current_series(workspace: Workspace, suite_name: str) -> dict[str, Series]:
    """Each candidate's series, leaving out any whose settings have changed. The next run starts the new one."""
    config = workspace.config
    with workspace.vault.read() as reading:
        series = read_series(reading, suite_name, watched(config, suite_name))
    suite = config.suite(suite_name)
    return {name: one for name, one in series.items() if one.setup == Setup.of(name, suite, config)}


def due_pass(workspace: Workspace, suite: str, actor: str, worker: str | None = None) -> Run | None:
    """The pass that is under way, begun now if one is due. One that was paused goes on once any run has got through."""
    vault = workspace.vault
    watch = watch_of(vault, suite)
    with vault.read() as reading:
        run = runs.find_run(reading, pass_id(suite, watch))
        if run and run.id in postponed(reading, suite):  # no more is paid for until this one has been taken in
            return None
    if run and run.status == Status.COMPLETE and run.id not in pending_runs(vault):
        with vault.write() as writing, changing_watch(writing, suite) as stored:  # its follow-up may have failed
            stored.passes += run.id == pass_id(suite, stored)
        return due_pass(workspace, suite, actor, worker)
    if run and run.status == Status.PAUSED and watch.retry_pass:
        with vault.write() as writing, changing_watch(writing, suite) as stored:
            stored.retry_pass = False
        return runs.set_status(vault, run.id, Status.RUNNING)
    return run or _begin(workspace, suite, actor, worker, pass_id(suite, watch))


def _begin(workspace: Workspace, suite: str, actor: str, worker: str | None, run_id: str) -> Run | None:
    now = workspace.now()
    times = {name: one.next_pass for name, one in current_series(workspace, suite).items()}
    due = [name for name, time in times.items() if time and not now < time <= now + _LONGEST_WAIT]
    if not due:
        return None
    planned = plan_run(workspace, suite, actor, purpose=Purpose.MONITOR, candidates=due, run_id=run_id)
    with workspace.vault.write() as writing, changing_watch(writing, suite) as watch:
        if not runs.find_run(writing, run_id):  # or another server was first
            watch.retry_pass = False
            for name, series in read_series(writing, suite, tuple(due)).items():
                series.next_pass = now + _IF_LOST
                save_series(writing, suite, name, series)
        return begin_run(writing, planned, worker)


def closely_watched(workspace: Workspace, suite_name: str) -> set[str]:
    """The model in use, the pick, and any with an open alert. Where none such can be called, it is all of them.

    The pick that the channel last heard of counts too, or a model would be let off by the very run in which it fell.
    """
    suite, everyone = workspace.config.suite(suite_name), set(watched(workspace.config, suite_name))
    found = verdict(workspace.vault, workspace.config, suite_name)
    if suite.drift.others_every == 1 or not (found.pick or suite.in_use):
        return everyone
    known = watch_of(workspace.vault, suite_name).pick or ()
    alerting = (alert.candidate for alert in open_alerts(workspace, suite_name))
    return everyone & {suite.in_use, found.pick or found.nearest, *known, *alerting} or everyone


def due_candidates(workspace: Workspace, suite_name: str) -> list[str]:
    """Those watched closely, those whose turn has come, and those whose evidence no longer stands."""
    vault, config = workspace.vault, workspace.config
    suite, everyone = config.suite(suite_name), watched(config, suite_name)
    runs = [run for run in runs_of(vault, suite_name) if run.purpose == Purpose.MEASURE]
    lately = [run for run in runs if run.status == Status.COMPLETE][: suite.drift.others_every - 1]
    troubles = watch_of(vault, suite_name).troubles
    resting = {
        one.name
        for one in verdict(vault, config, suite_name).candidates
        if one.name in everyone and _stands(one) and trouble_of(one.name) not in troubles
        if _was_asked(one.name, Setup.of(one.name, suite, config), lately, workspace)
    } - closely_watched(workspace, suite_name)
    if runs and runs[0].status != Status.COMPLETE:  # to ask for less would begin a second run beside that one
        resting -= runs[0].setups.keys()
    return [name for name in everyone if name not in resting]


def _stands(figures: CandidateVerdict) -> bool:
    return not (figures.unmeasured or figures.later_failure or figures.unrun_cases)


def _was_asked(name: str, setup: Setup, runs: Iterable[Run], workspace: Workspace) -> bool:
    since = workspace.now() - _LONGEST_REST
    return any(name in run.in_play and run.setups[name] == setup and run.started_at > since for run in runs)
