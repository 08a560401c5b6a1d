"""The work after a run. A step that fails is told of once, and tried again until it works."""

from collections.abc import Callable
from datetime import timedelta

from heldout.run import Purpose, Run
from jobs.drift.alerts import announcing
from jobs.drift.monitor import follow_run
from jobs.grading.review import after_run
from jobs.tries import answer_tries, look_for_quotes
from jobs.worker import Worker
from jobs.workspace import Workspace
from vault import Vault, Writing, audit, workers
from vault.verdicts import verdict

_TROUBLE = "follow-ups"
_FIRST_WAIT, _LONGEST_WAIT = timedelta(minutes=5), timedelta(hours=6)


def post_daily_head(workspace: Workspace, writing: Writing) -> None:
    """Sends the audit log's head to Slack, where whoever holds the database cannot take it back."""
    if channel := _channel(workspace):
        audit.post_daily_head(writing, channel)


def post_head(worker: Worker, run: Run) -> None:
    """Sends the head after a run. The monitor's passes can come a dozen at once, so they share one post an hour."""
    workspace = worker.workspace
    if channel := _channel(workspace):
        occasion = f"passes/{workspace.now():%FT%H}" if run.purpose == Purpose.MONITOR else f"run/{run.id}"
        audit.post_head_in_thread(workspace.vault, channel, occasion)


def _channel(workspace: Workspace) -> str | None:
    return workspace.config.slack.audit_channel or workspace.config.slack.channel


def _prepare_verdict(worker: Worker, run: Run) -> None:
    verdict(worker.workspace.vault, worker.workspace.config, run.suite)


# A kill can repeat one, so each must be safe to do twice. Grades come first, so that the pick which the monitor
# announces is the released one. A postponed one is stored by its name.
FOLLOW_UPS: tuple[Callable[[Worker, Run], None], ...] = (
    after_run,
    _prepare_verdict,
    answer_tries,
    look_for_quotes,
    follow_run,
    post_head,
)


def owed(workspace: Workspace, run: Run) -> list[Callable[[Worker, Run], None]]:
    """Lists the follow-ups that a run lacks. Releasing grades a second time would release those given since."""
    if run.suite not in workspace.config.suites:
        return []
    with workspace.vault.read() as reading:
        postponed = workers.postponed(reading, run.suite).get(run.id)
    return [one for one in FOLLOW_UPS if not postponed or one.__name__ in postponed.steps]


def conclude(vault: Vault, suite: str, run_id: str, failed: tuple[str, ...]) -> None:
    """Takes a run off the pending list. Follow-ups that failed are postponed, and the team is told."""
    with vault.write() as writing:
        was_postponed = run_id in workers.postponed(writing, suite)
        workers.end_pending(writing, suite, run_id, failed)
        if not failed and not was_postponed:
            return
        with announcing(writing, suite) as announcer:
            if failed:
                text = (
                    f"A run of {suite} is stored, but the work after it failed, so its alerts, disputes or the answer "
                    "to a try may be late. It will be tried again. A custodian can see the cause in the log."
                )
                announcer.trouble(_TROUBLE, text)
            elif not workers.postponed(writing, suite) and (said := announcer.watch.troubles.pop(_TROUBLE, None)):
                announcer.notice("measured", f"The work after the run of {suite} is now done.", thread=said.id)


def retry_when_due(workspace: Workspace, suite: str) -> None:
    """Has the suite's postponed follow-ups tried again, after a wait that doubles with each failure."""
    with workspace.vault.read() as reading:
        waiting = workers.postponed(reading, suite).values()
    for one in waiting:
        wait = min(_FIRST_WAIT * 2 ** min(one.failures - 1, 10), _LONGEST_WAIT)
        if abs(workspace.now() - one.at) >= wait:  # either way, since the clock may have been put back
            with workspace.vault.write() as writing:
                if workers.postponed(writing, suite).get(one.run) == one:
                    workers.pend_again(writing, one.run)


def retry_now(vault: Vault, suite: str, worker: str) -> list[str]:
    """Hands a worker the suite's postponed follow-ups, for a team with no scheduler. Returns their runs."""
    with vault.write() as writing:
        run_ids = list(workers.postponed(writing, suite))
        for run_id in run_ids:
            workers.pend_again(writing, run_id, worker)
    return run_ids
