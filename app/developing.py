"""Seeing a developer's run to its end: by polling the service from a laptop, or with an engine on the host."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime

from app import home
from app.api.operations.open_runs import OfRun, OpenRun, open_run, open_run_state
from app.api.operations.tries import NewPrompt, OfTry, try_answer, try_prompt
from app.terminal import note, print_json, progress, say
from app.views.verdict import show_verdict
from heldout.errors import CouldNotMeasure
from heldout.run import Status
from heldout.seal import tries
from heldout.seal.tries import Finding
from vault.seal.tries import load_try
from vault.store import Vault

# Also the finest that a try's author can time it.
POLL_SECONDS = 1.0


def try_and_show(asked: NewPrompt, *, as_json: bool) -> None:
    first = answer = try_prompt(asked)
    if answer.outcome == Finding.RUNNING:
        note(tries.headline(answer))
        _perform_if_here(lambda vault: load_try(vault, first.id).runs)
        while (answer := try_answer(OfTry(id=first.id))).outcome == Finding.RUNNING:
            time.sleep(POLL_SECONDS)
        answer = answer.model_copy(update={"repeated": first.repeated})
    if as_json:
        print_json(answer)
    if answer.outcome in (Finding.UNMEASURED, Finding.PAUSED):
        raise CouldNotMeasure(tries.headline(answer))
    if not as_json:
        say(tries.headline(answer), style="bold")
        say("\n".join(tries.footnotes(answer)))


def run_open_and_show(asked: OpenRun, *, gate: bool, as_json: bool) -> None:
    from app.running import exit_by_verdict

    begun = OfRun(id=open_run(asked).id)
    _perform_if_here(lambda _: [begun.id])
    with progress(f"Running {asked.suite}") as report:
        while (state := open_run_state(begun)).status == Status.RUNNING:
            report(state.done, state.calls)
            time.sleep(POLL_SECONDS)
    if state.verdict is None:
        raise CouldNotMeasure(state.pause_reason or f"Run {state.id} did not finish. Run it again.")
    show_verdict(state.verdict, datetime.now(UTC), as_json=as_json)
    note(f"`heldout failures {asked.suite} --run {state.id}` shows what went wrong.")
    exit_by_verdict(state.verdict, [candidate.name for candidate in state.verdict.candidates], gate=gate)


def _perform_if_here(run_ids: Callable[[Vault], Iterable[str]]) -> None:
    """The host may have no service running."""
    if home.service_url():
        return
    from app.running import engine_here, finish_here
    from vault.runs import load_run

    workspace = home.open_workspace()
    with engine_here(workspace) as engine, suppress(CouldNotMeasure):  # a pause is reported as it is to a laptop
        for run_id in run_ids(workspace.vault):
            finish_here(engine, load_run(workspace.vault, run_id))
