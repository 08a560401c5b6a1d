"""The scheduler. What is due is worked out from the vault at every look, so any number of servers may run one."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Self

from heldout.errors import HeldoutError, StorageUnavailable
from jobs.drift import schedule
from jobs.drift.alerts import end_snoozes, report_blocked
from jobs.drift.notices import report_other_pick, report_unattended_runs
from jobs.grading.review import tend
from jobs.model_news import report_retirements
from jobs.running.follow_ups import post_daily_head, retry_when_due
from jobs.upgrade import upgrade_suite
from jobs.webhook import deliver_events
from jobs.workspace import Workspace
from vault import Writing, receipts
from vault.interruptions import finish_interrupted

log = logging.getLogger(__name__)

SuiteJob = Callable[[Workspace, str], None]

FOR_EACH_SUITE: tuple[SuiteJob, ...] = (
    upgrade_suite,
    schedule.follow_clock_back,
    retry_when_due,
    report_unattended_runs,
    report_other_pick,
    schedule.run_on_schedule,
    schedule.run_newcomers,
    schedule.run_due_pass,
    end_snoozes,
    schedule.queue_digest,
)


def finish_withdrawals(workspace: Workspace) -> None:
    """Finishes any erasure or retirement that was interrupted, so that no run sends its cases out."""
    if finished := finish_interrupted(workspace.vault):
        log.warning("%s", " ".join(finished))


# On every server, so each must be safe to do twice.
EVERY_MINUTE: tuple[Callable[[Workspace], None], ...] = (finish_withdrawals, tend, report_retirements)
# Once each UTC day among all servers, inside the transaction that records it as done.
EVERY_DAY: tuple[Callable[[Workspace, Writing], None], ...] = (post_daily_head,)

_LOOK_SECONDS = 5
_PAUSE_AFTER_FAILURE = timedelta(minutes=5)


class Scheduler:
    """Begins due work on a timer, for as long as it is entered as a context."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._failed_at: dict[tuple[str, SuiteJob], datetime] = {}
        self._day_done: date | None = None

    def __enter__(self) -> Self:
        self._stopping = threading.Event()
        timed = ((self.look, _LOOK_SECONDS), (self.every_minute, 60), (self.deliver, _LOOK_SECONDS))
        self._timers = [threading.Thread(target=self._repeat, args=one, name="scheduler", daemon=True) for one in timed]
        for timer in self._timers:
            timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for timer in self._timers:
            timer.join()

    def _repeat(self, work: Callable[[], None], seconds: float) -> None:
        """By the monotonic clock. APScheduler's timers go by the date, and stop when that is put back."""
        while not self._stopping.is_set():
            try:
                work()
            except Exception:
                log.exception("The scheduler failed.")
            self._stopping.wait(seconds)

    def look(self) -> None:
        """Begins whatever is due by the workspace's clock. Engines do the work."""
        try:
            for suite in self._workspace.config.suites:
                for job in FOR_EACH_SUITE:
                    self._attempt(job, suite)
        except StorageUnavailable:
            return  # the worker's heartbeat reports it, and the next look catches up

    def deliver(self) -> None:
        """Sends the webhook its events, on a timer of its own, so that a slow receiver holds up no run."""
        with suppress(StorageUnavailable):
            deliver_events(self._workspace)

    def every_minute(self) -> None:
        """Runs the routine jobs, and the daily ones if their day has come. One that fails stops no other."""
        for job in (*EVERY_MINUTE, self._every_day):
            try:
                job(self._workspace)
            except Exception:
                log.exception("A routine job failed: job=%s", job.__name__)

    def _every_day(self, workspace: Workspace) -> None:
        today = workspace.now().astimezone(UTC).date()
        for job in EVERY_DAY if today != self._day_done else ():
            with workspace.vault.write() as writing:
                if receipts.first_time(writing, f"daily {job.__name__} {today}"):
                    job(workspace, writing)
        self._day_done = today

    def _attempt(self, job: SuiteJob, suite: str) -> None:
        """One suite's trouble holds up no other."""
        now = self._workspace.now()
        if (suite, job) in self._failed_at and abs(now - self._failed_at[suite, job]) < _PAUSE_AFTER_FAILURE:
            return
        try:
            job(self._workspace, suite)
        except StorageUnavailable:
            raise
        except Exception as error:
            self._failed_at[suite, job] = now
            if isinstance(error, HeldoutError):
                report_blocked(self._workspace.vault, suite, str(error))
            else:
                log.exception("The scheduler failed: suite=%s job=%s", suite, job.__name__)
                fault = f"The scheduler met an unexpected {type(error).__name__}. A custodian can see it in the log."
                report_blocked(self._workspace.vault, suite, fault)
