"""Seeing a run to its end at the terminal: with an engine on the host, or by polling the service from a laptop."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from app import home
from app.answers import show_verdict
from app.api.operations.prompts import (
    NewPrompt,
    OfRun,
    OfTry,
    OpenRun,
    TwoPrompts,
    compare_prompts,
    open_run,
    open_run_state,
    try_answer,
    try_prompt,
)
from app.ci import Reports, show_comparison
from app.terminal import note, print_json, progress, say, show_table, warn
from heldout.checks import advice
from heldout.errors import CouldNotMeasure, Refused
from heldout.no_worse import PromptComparison
from heldout.run import Planned, Run, Status
from heldout.seal import tries
from heldout.seal.tries import Finding
from heldout.verdict import Verdict
from heldout.wording import count, listed, money
from jobs.running.engine import Engine
from jobs.running.estimate import estimate
from jobs.running.planning import plan_run
from jobs.tries import refuse_if_blocked
from jobs.workspace import Workspace
from vault import Vault, runs
from vault.runs import resume_or_begin
from vault.tries import load_try
from vault.verdicts import verdict

# Also the finest that a try's author can time it.
POLL_SECONDS = 1.0


def check_before_running(workspace: Workspace, planned: Planned) -> None:
    """Refuses a run in which a model could not be called, and warns of settings that are probably mistaken."""
    refuse_if_blocked(workspace, planned)
    for warning in advice.suite_warnings(planned.run.definition, workspace.config):
        warn(warning)


def run_here(workspace: Workspace, suite_name: str, actor: str, *, shortlist: bool) -> Run:
    """Runs a suite in this process, or finishes its interrupted run."""
    planned = plan_run(workspace, suite_name, actor, shortlist=shortlist)
    check_before_running(workspace, planned)
    with engine_here(workspace) as engine:
        run = resume_or_begin(workspace.vault, planned, engine.worker.id)
        if run.id != planned.run.id:
            note(f"Finishing run {run.id}, which has {count(runs.count_results(workspace.vault, run.id), 'result')}.")
        del planned  # it holds the facts of every case, which a large run should not carry to its end
        return finish_here(engine, run)


@contextmanager
def engine_here(workspace: Workspace) -> Iterator[Engine]:
    """An engine in this process. On SIGTERM, calls in flight are stored before the process ends."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with Engine(workspace) as engine:
        yield engine


def finish_here(engine: Engine, run: Run) -> Run:
    """Sees a run to its end, with a progress bar. Ctrl-C pauses it, so that no other worker goes on spending."""
    try:
        with progress(f"Running {run.suite}") as report:
            run = engine.finish(run.id, report)
    except KeyboardInterrupt:
        runs.set_status(engine.worker.workspace.vault, run.id, Status.PAUSED, "It was interrupted at the terminal.")
        note("Paused. The same command finishes this run.")
        raise
    if run.status != Status.COMPLETE:
        raise CouldNotMeasure(run.pause_reason or f"Run {run.id} did not finish. Run it again.")
    return run


def conclude(workspace: Workspace, run: Run, *, gate: bool, as_json: bool, reports: Reports | None = None) -> None:
    """Prints the verdict as of a run, and raises where the exit code must not be 0."""
    found = verdict(workspace.vault, workspace.config, run.suite, as_of=run)
    show_verdict(found, workspace.now(), as_json=as_json)
    if reports:
        reports.write(found, gate=gate)
    exit_by_verdict(found, list(run.setups), gate=gate)


def exit_by_verdict(found: Verdict, asked: list[str], *, gate: bool) -> None:
    """Raises where a candidate could not be measured, or where the gate fails or cannot tell."""
    for candidate in found.candidates:
        if candidate.name in asked and candidate.unmeasured and not candidate.dropped:
            raise CouldNotMeasure(f"{candidate.name} could not be measured: {candidate.unmeasured}.")
    if gate and found.undecided:
        raise CouldNotMeasure(
            f"The gate cannot tell whether a candidate meets every bar for {found.suite}: unsure marks or missing "
            "answers could decide it. Have them graded, give the suite a `judge`, or run it again."
        )
    if gate and not found.pick:
        raise Refused(f"The gate failed: no candidate meets every bar for {found.suite}.")


def show_estimate(workspace: Workspace, planned: Planned, *, as_json: bool) -> None:
    """Prints what a run would cost, calling no model."""
    priced = estimate(workspace, planned)
    if as_json:
        print_json(priced)
        return
    rows = [
        [one.name, f"{one.calls:,}", money(one.cost), money(one.judge_cost), one.basis] for one in priced.candidates
    ]
    show_table([["", "calls", "cost", "judge", "from"], *rows])
    total = "cannot be priced in full" if priced.cost is None else f"would cost about {money(priced.cost)}"
    say(f"\nThe run's {count(priced.calls, 'call')} {total}. No model was called. {priced.assumed}".rstrip())


def try_and_show(asked: NewPrompt, *, as_json: bool) -> None:
    """Asks for a try, waits for it, and prints its answer."""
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


def run_open_and_show(asked: OpenRun, reports: Reports, *, gate: bool, no_worse: bool, as_json: bool) -> None:
    """Asks for a run on open cases, waits for it, and prints its verdict, with any comparison that is asked for."""
    run_id, found = _run_open(asked, f"Running {asked.suite}")
    is_measured = not any(candidate.unmeasured for candidate in found.candidates)
    compared = _compare_with_own(asked, run_id) if no_worse and is_measured else None
    if as_json and compared:
        comparison = {"finding": compared.finding, **compared.model_dump(mode="json", include={"changes"})}
        print_json({**found.model_dump(mode="json"), "no_worse": comparison})
    else:
        show_verdict(found, datetime.now(UTC), as_json=as_json)
        if compared:
            show_comparison(compared)
    note(f"`heldout failures {asked.suite} --run {run_id}` shows what went wrong.")
    reports.write(found, compared, gate=gate)
    if compared and compared.finding == "worse":
        fell = (f"{one.capability} on {one.candidate}" for one in compared.changes if one.finding == "worse")
        raise Refused(f"The new prompt is worse than the suite's own, at {listed(fell)}.")
    exit_by_verdict(found, [candidate.name for candidate in found.candidates], gate=gate)
    if compared and compared.finding != "no_worse":
        raise CouldNotMeasure(f"{compared.headline} Give the suite a `judge`, or run it again.")


def _compare_with_own(asked: OpenRun, run_id: str) -> PromptComparison:
    """Runs the suite's own prompt afresh, since the model may have drifted from any stored run."""
    own = OpenRun(suite=asked.suite, candidates=asked.candidates)
    both = _run_open(own, "Running the suite's own prompt")[0], run_id
    compared = compare_prompts(TwoPrompts(runs=both))
    if not compared.recheck:
        return compared
    suspects = tuple(dict.fromkeys(one.candidate for one in compared.changes if one.finding == "recheck"))
    again, title = (
        {"recheck": compared.recheck, "candidates": suspects},
        f"Rechecking {count(len(compared.recheck), 'case')}",
    )
    of_own, of_new = (_run_open(one.model_copy(update=again), title)[0] for one in (own, asked))
    return compare_prompts(TwoPrompts(runs=both, rechecks=(of_own, of_new)))


def _run_open(asked: OpenRun, title: str) -> tuple[str, Verdict]:
    begun = OfRun(id=open_run(asked).id)
    _perform_if_here(lambda _: [begun.id])
    with progress(title) as report:
        while (state := open_run_state(begun)).status == Status.RUNNING:
            report(state.done, state.calls)
            time.sleep(POLL_SECONDS)
    if state.verdict is None:
        raise CouldNotMeasure(state.pause_reason or f"Run {state.id} did not finish. Run it again.")
    return state.id, state.verdict


def _perform_if_here(run_ids: Callable[[Vault], Iterable[str]]) -> None:
    """The host may have no service running."""
    if home.service_url():
        return

    workspace = home.open_workspace()
    with engine_here(workspace) as engine, suppress(CouldNotMeasure):  # a pause is reported as it is to a laptop
        for run_id in run_ids(workspace.vault):
            finish_here(engine, runs.load_run(workspace.vault, run_id))
