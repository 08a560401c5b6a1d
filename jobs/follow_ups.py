"""What happens after every complete run. A kill can repeat a follow-up, so each must be safe to do twice."""

import logging
from collections.abc import Callable

from heldout.errors import StorageUnavailable
from heldout.run import Purpose, Run
from jobs.worker import Worker
from vault.verdicts import verdict

log = logging.getLogger(__name__)


def _prepare_verdict(worker: Worker, run: Run) -> None:
    if run.purpose == Purpose.MEASURE:
        verdict(worker.workspace.vault, worker.workspace.config, run.suite)


FOLLOW_UPS: tuple[Callable[[Worker, Run], None], ...] = (_prepare_verdict,)


def follow_up(worker: Worker, run: Run) -> None:
    for step in FOLLOW_UPS if run.suite in worker.workspace.config.suites else ():
        try:
            step(worker, run)
        except StorageUnavailable:
            raise
        except Exception:
            log.exception("A follow-up failed: run=%s step=%s", run.id, step.__name__)
