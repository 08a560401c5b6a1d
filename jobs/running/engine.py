"""The engine: a worker that performs batches and steers runs."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from heldout.errors import HeldoutError, StorageUnavailable
from heldout.run import Run, Status
from jobs import metrics
from jobs.running.follow_ups import follow_up
from jobs.running.recording import patiently
from jobs.running.steering import Steering
from jobs.running.workflows import Workflows
from jobs.worker import Worker
from jobs.workspace import Workspace
from vault import runs, workers

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.5
_MOST_RUNS_AT_ONCE = 8


class Engine:
    def __init__(self, workspace: Workspace, concurrency: int | None = None) -> None:
        self.worker = Worker(workspace, concurrency)
        self._vault = workspace.vault
        self._workflows = Workflows(self.worker)
        self._threads: dict[str, threading.Thread] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self.worker)
            stack.callback(self._wind_down)
            self._workflows.launch()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def finish(self, run_id: str, on_progress: Callable[[int, int], None] | None = None) -> Run:
        """Steers the run to its end, or waits for the worker that does. A run that cannot go on is paused."""
        tick = self._progress_reporter(run_id, on_progress) if on_progress else lambda: None
        while not self.worker.stopping.is_set() and run_id in patiently(lambda: workers.pending_runs(self._vault)):
            if patiently(lambda: workers.claim_run(self._vault, run_id, self.worker.id)):
                self._steer(run_id, tick)
            else:
                tick()
                time.sleep(_LOOK_SECONDS)
        return runs.load_run(self._vault, run_id)

    def take_up_runs(self) -> None:
        """From now on, steers every run that is asked for or that a dead worker left."""
        self._spawn("looking for runs", self._look_for_runs)

    def _steer(self, run_id: str, tick: Callable[[], None]) -> None:
        try:
            if runs.load_run(self._vault, run_id).status == Status.RUNNING:
                Steering(self._workflows, run_id, tick).steer()
        except StorageUnavailable:
            raise
        except Exception as error:
            reason = str(error) if isinstance(error, HeldoutError) else f"It met an unexpected {type(error).__name__}."
            paused = runs.set_status(self._vault, run_id, Status.PAUSED, reason)
            metrics.RUNS.labels(paused.suite, paused.purpose, paused.status).inc()
            raise
        run = patiently(lambda: runs.load_run(self._vault, run_id))
        if run.status == Status.COMPLETE:
            metrics.RUNS.labels(run.suite, run.purpose, run.status).inc()
            log.info("Run complete: run=%s suite=%s purpose=%s", run.id, run.suite, run.purpose)
            patiently(lambda: follow_up(self.worker, run))
            patiently(lambda: workers.end_claim(self._vault, run_id))
            self._workflows.forget_old()

    def _progress_reporter(self, run_id: str, report: Callable[[int, int], None]) -> Callable[[], None]:
        run = runs.load_run(self._vault, run_id)
        total = len(run.setups) * sum(1 for _ in run.calls(runs.planned_cases(self._vault, run_id)))
        return lambda: report(patiently(lambda: runs.count_results(self._vault, run_id)), total)

    def _look_for_runs(self) -> None:
        while not self.worker.stopping.wait(_LOOK_SECONDS):
            self._threads = {name: thread for name, thread in self._threads.items() if thread.is_alive()}
            try:
                claimable = workers.claimable_runs(self._vault, self.worker.id)
            except StorageUnavailable:
                continue  # the heartbeat reports it
            for run_id in claimable:
                if run_id not in self._threads and len(self._threads) <= _MOST_RUNS_AT_ONCE:
                    self._spawn(run_id, self._steer_unattended, run_id)

    def _steer_unattended(self, run_id: str) -> None:
        try:
            if workers.claim_run(self._vault, run_id, self.worker.id):
                self._steer(run_id, lambda: None)
        except Exception:
            log.exception("A run could not go on: run=%s", run_id)
            self.worker.stopping.wait(5)

    def _spawn(self, name: str, target: Callable[..., None], *arguments: str) -> None:
        self._threads[name] = thread = threading.Thread(target=target, args=arguments, name=name, daemon=True)
        thread.start()

    def _wind_down(self) -> None:
        self.worker.stopping.set()
        for thread in list(self._threads.values()):
            thread.join(timeout=5)
        self._workflows.shut_down()
