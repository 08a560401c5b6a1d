"""Asking for the enrolment passes and rechecks that are due. A suite has one under way at a time."""

from datetime import timedelta

from heldout.digest import digest
from heldout.run import Purpose, Run, Setup, Status
from jobs.drift.observation import watched
from jobs.running.planning import plan_run
from jobs.workspace import Workspace
from vault import runs
from vault.drift import Series, Watch, changing_watch, read_series, save_series, watch_of
from vault.runs import begin_run
from vault.workers import pending_runs, postponed

# Taking a pass in sets the time of the next. Should that fail, this keeps passes from being paid for without end.
_IF_LOST = timedelta(days=1)
_LONGEST_WAIT = timedelta(days=31)  # a pass that is further off was timed by a clock that ran fast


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
