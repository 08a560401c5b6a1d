"""A run as one DBOS workflow: waves of calls until no result is missing, then the follow-ups.

What is left to do is always worked out from the vault, so a new workflow can go on from any earlier one. DBOS stores
arguments and results in the clear, so they hold ids alone.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID, WorkflowStatus
from dbos import error as dbos_error

from heldout.digest import new_id
from heldout.errors import CouldNotMeasure, HeldoutError, StorageUnavailable
from heldout.run import Call, Run, Status
from jobs import metrics
from jobs.running.batch import perform_batch
from jobs.running.follow_ups import conclude, owed
from jobs.running.planning import candidate_problems, next_wave
from jobs.running.recording import patiently
from jobs.worker import Worker
from vault import plain_errors, runs, workers

log = logging.getLogger(__name__)

RUNS, BATCHES = "runs", "batches"  # the queues
VERSION = "2"  # DBOS recovers only workflows of the same version. Raise it when the steps change
_UNFINISHED = ["ENQUEUED", "PENDING"]
POLL_SECONDS = 0.25
# Of one candidate, on one worker. With fewer, a model's slots would stand empty between one batch and the next.
BATCHES_AT_ONCE = 3
_SMALLEST_BATCH, _LARGEST_BATCH = 32, 128
_FRUITLESS_WAVES = 5
_REST_SECONDS = 5
_KEPT_FOR = timedelta(days=7)

# The candidate, its calls, and how many the run plans for it. After a recovery these are JSON's lists.
Batch = tuple[str, list[Any], int]


class Executor:
    """What the workflows of this process share. DBOS allows one per process."""

    current: ClassVar["Executor"]

    def __init__(self, worker: Worker) -> None:
        self.worker, self.vault = worker, worker.workspace.vault
        self.shares_batches = self.vault.file is None
        self.serving = False
        self.awaited: dict[str, Exception | None] = {}  # runs that a caller here waits for, and what stopped them
        self.busy: list[str] = []  # the run of each workflow that is under way here
        self.workflows: set[str | None] = set()  # the ids of those workflows
        self.changed = threading.Event()
        self._pausing = threading.Lock()

    def wanted_runs(self) -> list[str]:
        """Lists the pending runs that may be performed here. A command performs only those that it waits for."""
        available = workers.available_runs(self.vault, self.worker.id)
        return [run_id for run_id in available if self.serving or run_id in self.awaited]

    def goes_on(self, run_id: str) -> bool:
        """Says whether calls may still be made here for the run."""
        return not self.has_given_up(run_id) and _load(run_id).status == Status.RUNNING

    def has_given_up(self, run_id: str) -> bool:
        """Says whether this process is stopping, or has met an error that it will raise to the run's caller."""
        return self.worker.stopping.is_set() or bool(self.awaited.get(run_id))

    @contextmanager
    def in_workflow(self) -> Iterator[None]:
        """Notes that the current workflow is really under way here, whatever DBOS's tables say."""
        self.workflows.add(workflow_id := DBOS.workflow_id)
        try:
            yield
        finally:
            self.workflows.discard(workflow_id)

    @contextmanager
    def working_on(self, run_id: str) -> Iterator[None]:
        """Marks the process as busy, and pauses the run on an error, which DBOS then never sees."""
        self.busy.append(run_id)
        try:
            yield
        except Exception as error:
            paused = False
            try:
                paused = self._pause(run_id, error)
            finally:
                if not paused and run_id not in self.awaited:  # or the next workflow would meet the error at once
                    self.worker.stopping.wait(_REST_SECONDS)
        finally:
            self.busy.remove(run_id)
            self.changed.set()

    def _pause(self, run_id: str, error: Exception) -> bool:
        if not isinstance(error, HeldoutError) or run_id not in self.awaited:
            log.error("A run could not go on: run=%s", run_id, exc_info=error)
        if not isinstance(error, HeldoutError):  # its text could quote a case
            error = CouldNotMeasure(f"Run {run_id} met an unexpected {type(error).__name__}. Please report this.")
        with self._pausing:
            if run_id in self.awaited:
                self.awaited[run_id] = self.awaited[run_id] or error
            if isinstance(error, StorageUnavailable):
                return False
            if (run := runs.load_run(self.vault, run_id)).status == Status.RUNNING:
                _count(run := runs.set_status(self.vault, run_id, Status.PAUSED, str(error)))
        return run.status == Status.PAUSED


@DBOS.workflow(name="run")
def run_workflow(run_id: str) -> None:
    """Takes a run to its end or to a pause. If it returns with the run still pending, an engine enqueues another."""
    here = Executor.current
    with here.in_workflow(), here.working_on(run_id):
        if run_id in patiently(here.wanted_runs):
            _measure(here, run_id)
            _follow_up(here, _load(run_id))


def _measure(here: Executor, run_id: str) -> None:
    run = _load(run_id)
    # Not a step: a worker that takes the run over may lack a key that the last one had.
    cases = runs.planned_cases(here.vault, run_id) if run.status == Status.RUNNING else None
    if cases is not None and (blocked := candidate_problems(here.worker.workspace, run, cases)):
        runs.set_aside(here.vault, run_id, stopped=blocked, dropped={})
    del cases
    last: list[Batch] = []
    fruitless = 0
    while wave := _plan_wave(run_id):
        fruitless, last = fruitless + 1 if wave == last else 0, wave
        if fruitless > _FRUITLESS_WAVES:
            raise CouldNotMeasure(f"Run {run_id} is storing no results. Check the workers' logs, then run it again.")
        here.worker.stopping.wait(fruitless)
        if here.shares_batches:
            _share_wave(run_id, wave)
        else:
            _perform_wave(run_id, wave)


@DBOS.step(name="plan wave")
def _plan_wave(run_id: str) -> list[Batch]:
    """Waits for the batches under way, also an earlier workflow's. With no call left to make, completes the run."""
    here = Executor.current
    while here.shares_batches and here.goes_on(run_id) and _has_batches(run_id):
        here.worker.stopping.wait(POLL_SECONDS)
    if not here.goes_on(run_id):
        return []
    workspace = here.worker.workspace
    wave, planned = patiently(lambda: next_wave(workspace, run_id))
    batches: list[Batch] = []
    for name, calls in wave.items():
        model = workspace.config.models.get(name)
        size = min(max(model.concurrency if model else 0, _SMALLEST_BATCH), _LARGEST_BATCH)
        batches += [(name, list(calls[at : at + size]), planned) for at in range(0, len(calls), size)]
    if not batches:
        run = patiently(lambda: runs.set_status(here.vault, run_id, Status.COMPLETE))
        _count(run)
        log.info("Run complete: run=%s suite=%s purpose=%s", run.id, run.suite, run.purpose)
    return batches


def _has_batches(run_id: str) -> bool:
    return bool(find_workflows(workflow_id_prefix=f"{run_id}/", queue_name=BATCHES, status=_UNFINISHED, limit=1))


def _share_wave(run_id: str, wave: list[Batch]) -> None:
    """On PostgreSQL each batch is a child workflow, which any worker may take."""
    for batch in wave:
        with SetWorkflowID(f"{run_id}/{new_id()}"), SetEnqueueOptions(queue_partition_key=f"{run_id}/{batch[0]}"):
            DBOS.enqueue_workflow(BATCHES, _batch_workflow, run_id, batch)
        DBOS.wake_queue(BATCHES)


@DBOS.workflow(name="batch")
def _batch_workflow(run_id: str, batch: Batch) -> None:
    with Executor.current.in_workflow():
        _perform(Executor.current, run_id, batch)
    threading.Timer(0.02, _wake_batches).start()  # the queue has room only once DBOS has recorded this end


def _wake_batches() -> None:
    if not Executor.current.worker.stopping.is_set():
        DBOS.wake_queue(BATCHES)


@DBOS.step(name="perform wave")
def _perform_wave(run_id: str, wave: list[Batch]) -> None:
    here, workflow_id = Executor.current, DBOS.workflow_id
    ours = {"executor_id": here.worker.id, "status": "PENDING"}

    def perform(batch: Batch) -> None:
        # A worker that was taken for dead, as after a long sleep, must leave the rest to the one that took over.
        if not here.has_given_up(run_id) and find_workflows(workflow_ids=[workflow_id], **ours):
            _perform(here, run_id, batch)

    with ExitStack() as stack:
        pools = {name: stack.enter_context(ThreadPoolExecutor(BATCHES_AT_ONCE)) for name in {one[0] for one in wave}}
        for performed in [pools[batch[0]].submit(perform, batch) for batch in wave]:
            performed.result()


def _perform(here: Executor, run_id: str, batch: Batch) -> None:
    candidate, calls, planned = batch
    with here.working_on(run_id):
        try:
            # A recovered batch has some of its results already.
            if left := patiently(lambda: runs.unanswered(here.vault, run_id, candidate, [Call(*c) for c in calls])):
                perform_batch(here.worker, run_id, candidate, left, planned)
        except (StorageUnavailable, CancelledError) as error:
            if isinstance(error, StorageUnavailable) and not here.serving:
                raise  # a command has waited long enough, and must say why
            log.warning("A batch was cut short, and the rest of it will be asked again: run=%s", run_id)


def _follow_up(here: Executor, run: Run) -> None:
    if run.status != Status.COMPLETE:
        return
    failed = []
    for follow_up in patiently(lambda: owed(here.worker.workspace, run)):
        try:
            _follow_up_step(follow_up, run)
        except dbos_error.DBOSMaxStepRetriesExceeded:
            log.error("A follow-up failed, and will be tried again later: run=%s step=%s", run.id, follow_up.__name__)
            failed.append(follow_up.__name__)
        if here.worker.stopping.is_set():
            return
    _forget_old_workflows()
    patiently(lambda: conclude(here.vault, run.suite, run.id, tuple(failed)))


@DBOS.step(
    name="follow up",
    retries_allowed=True,
    max_attempts=4,
    interval_seconds=0.5,
    should_retry=lambda error: not isinstance(error, StorageUnavailable),  # the run stays pending through an outage
)
def _follow_up_step(follow_up: Callable[[Worker, Run], None], run: Run) -> None:
    try:
        patiently(lambda: follow_up(Executor.current.worker, run))
    except Exception:
        log.exception("A follow-up failed: run=%s step=%s", run.id, follow_up.__name__)
        raise


@DBOS.step(name="forget old workflows")
def _forget_old_workflows() -> None:
    before, ended = (datetime.now(UTC) - _KEPT_FOR).isoformat(), ["SUCCESS", "ERROR", "CANCELLED"]
    if old := find_workflows(end_time=before, status=ended, app_version=None, limit=10_000):
        DBOS.delete_workflows([workflow.workflow_id for workflow in old])


def find_workflows(app_version: str | None = VERSION, **filters: Any) -> list[WorkflowStatus]:
    """Lists workflows by DBOS's filters, without their arguments or results."""

    def listing() -> list[WorkflowStatus]:
        with plain_errors():
            return DBOS.list_workflows(app_version=app_version, load_input=False, load_output=False, **filters)

    return patiently(listing)


def _load(run_id: str) -> Run:
    return patiently(lambda: runs.load_run(Executor.current.vault, run_id))


def _count(run: Run) -> None:
    metrics.RUNS.labels(run.suite, run.purpose, run.status).inc()
