"""What the seal needs done after a run."""

from heldout.run import Purpose, Run
from jobs.worker import Worker
from vault.seal import quotes, tries


def answer_tries(worker: Worker, run: Run) -> None:
    if run.purpose == Purpose.TRY:
        tries.settle_waiting(worker.workspace.vault, run)


def look_for_quotes(worker: Worker, run: Run) -> None:
    if run.purpose in (Purpose.MEASURE, Purpose.TRY):
        quotes.search_prompt(worker.workspace.vault, run, worker.workspace.config.slack.custodians)
