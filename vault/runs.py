"""Runs and their results."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import delete
from sqlmodel import col

from heldout.case import CaseFacts
from heldout.errors import BadInput, VerificationFailed
from heldout.result import Output, Reply, Result, result_id
from heldout.run import Call, Planned, Run, Status
from vault import audit
from vault._rations import charge
from vault._storage.kinds import FACTS, IMPORTED, OUTPUT, PLAN, RESULT, RUN, Plan, run_place
from vault._storage.store import Reading, Vault, Writing
from vault._storage.tables import ClaimRow

__all__ = [
    "begin_run",
    "case_revisions",
    "count_results",
    "find_run",
    "load_run",
    "planned_cases",
    "planned_ids",
    "results_of",
    "resume_or_begin",
    "runs_of",
    "same_run",
    "set_aside",
    "set_status",
    "store_imported",
    "store_results",
    "stored_result_ids",
    "suite_runs",
    "unanswered",
]


def begin_run(writing: Writing, planned: Planned, worker: str | None = None) -> Run:
    """Charges any try, and stores the run as pending. The same id again gives the run that has it, so a tick asks once.

    `worker` will perform it if it lives; otherwise the first that is free does.
    """
    if existing := find_run(writing, planned.run.id):
        return existing
    charge(writing, *planned)
    run = planned.run.model_copy(update={"number": audit.head(writing)[0] + 1})
    RUN.put(writing, run_place(run), run)
    PLAN.put(writing, run_place(run), Plan(case_ids=tuple(case.id for case in planned.cases)))
    writing.connection.execute(writing.upsert(ClaimRow), {"run_id": run.id, "worker": worker})
    audit.append(
        writing, run.actor, "begin run", suite=run.suite, run=run.id, purpose=run.purpose, candidates=list(run.setups)
    )
    return run


def resume_or_begin(vault: Vault, planned: Planned, worker: str | None = None) -> Run:
    """Gives the run that answers this request: a paused one goes on, one under way is shared, or a new one begins."""
    with vault.write() as writing:
        if same := same_run(writing, planned):
            return _resume(writing, same, worker)
        return begin_run(writing, planned, worker)


def same_run(writing: Writing, planned: Planned) -> Run | None:
    """Finds a run that asks the same questions, and was unfinished when this one was planned.

    It takes the write that would begin the new run, so that two who ask at once cannot both find none and both pay.
    """
    run = next((run for run in suite_runs(writing, planned.run.suite) if run.terms == planned.run.terms), None)
    if run is None or run.finished_at is None:
        return run
    ended_meanwhile = planned.run.started_at < run.finished_at <= writing.now
    return run if ended_meanwhile and set(planned_ids(writing, run.id)) == {c.id for c in planned.cases} else None


def find_run(reading: Reading, run_id: str) -> Run | None:
    """Gives the run with this id, if there is one."""
    return RUN.get(reading, run_id)


def load_run(vault: Vault, run_id: str) -> Run:
    """Gives the run with this id, or raises BadInput."""
    with vault.read() as reading:
        return _run(reading, run_id)


def runs_of(vault: Vault, suite_name: str) -> list[Run]:
    """Lists a suite's runs, newest first."""
    with vault.read() as reading:
        return suite_runs(reading, suite_name)


def suite_runs(reading: Reading, suite_name: str) -> list[Run]:
    """Lists a suite's runs, newest first, within a transaction."""
    return sorted(RUN.find(reading, suite=suite_name), key=lambda run: run.number, reverse=True)


def planned_cases(vault: Vault, run_id: str) -> list[CaseFacts]:
    """Lists the run's cases in its order, less any that have been erased."""
    with vault.read() as reading:
        case_ids = planned_ids(reading, run_id)
        facts = FACTS.get_many(reading, case_ids)
    return [facts[case_id] for case_id in case_ids if case_id in facts]


def planned_ids(reading: Reading, run_id: str) -> tuple[str, ...]:
    """Lists the ids of the cases that the run was begun with."""
    if plan := PLAN.get(reading, run_id):
        return plan.case_ids
    raise VerificationFailed(f"The plan record {run_id} is missing. Restore a backup.")


def case_revisions(vault: Vault, case_ids: Collection[str]) -> dict[str, int]:
    """Gives the current revision of each case that still exists."""
    with vault.read() as reading:
        return {case_id: facts.revision for case_id, facts in FACTS.get_many(reading, case_ids).items()}


def set_aside(vault: Vault, run_id: str, *, stopped: dict[str, str], dropped: dict[str, str]) -> Run:
    """Takes candidates out of a run. The first reason given for each stands."""
    with vault.write() as writing:
        run = _run(writing, run_id)
        return _change(writing, run, stopped=stopped | run.stopped, dropped=dropped | run.dropped)


def set_status(vault: Vault, run_id: str, status: Status, reason: str = "") -> Run:
    """Pauses, resumes or completes a run. A complete run stays complete."""
    cost = _spent_on(vault, run_id)
    with vault.write() as writing:
        run = _run(writing, run_id)
        if run.status in (status, Status.COMPLETE):
            return run
        if status == Status.RUNNING:
            return _resume(writing, run, None)
        if status != Status.COMPLETE:  # a complete run stays pending until its follow-ups are done
            writing.connection.execute(delete(ClaimRow).where(col(ClaimRow.run_id) == run_id))
        audit.append(writing, run.actor, f"run {status}", suite=run.suite, run=run_id)
        finished_at = writing.now if status == Status.COMPLETE else None
        return _change(writing, run, status=status, pause_reason=reason, finished_at=finished_at, cost=cost)


def _resume(writing: Writing, run: Run, worker: str | None) -> Run:
    """Lets a paused run go on. Any other run is returned as it is."""
    if run.status in (Status.RUNNING, Status.COMPLETE):
        return run
    writing.connection.execute(writing.upsert(ClaimRow).on_conflict_do_nothing(), {"run_id": run.id, "worker": worker})
    audit.append(writing, run.actor, f"run {Status.RUNNING}", suite=run.suite, run=run.id)
    return _change(writing, run, status=Status.RUNNING, pause_reason="")


def store_results(vault: Vault, results: Sequence[tuple[Result, Output | None]]) -> None:
    """Stores results. The first for a call stands, and one whose case was erased meanwhile is not kept."""
    with vault.write() as writing:
        cases = FACTS.places(writing, {result.case_id for result, _ in results})
        stored = RESULT.places(writing, [result.id for result, _ in results])
        placed = [
            (cases[result.case_id]._replace(id=result.id, run_id=result.run_id), result, output)
            for result, output in results
            if result.case_id in cases and result.id not in stored
        ]
        RESULT.put_many(writing, ((place, result) for place, result, _ in placed), replace=False)
        OUTPUT.put_many(writing, ((place, output) for place, _, output in placed if output), replace=False)


def store_imported(writing: Writing, run: Run, tool: str, replies: dict[str, Reply]) -> None:
    """Stores what a tool with no API answered, by case id, for the run to score."""
    cases = FACTS.places(writing, replies)
    places = (case._replace(id=result_id(run.id, tool, *Call(case.id)), run_id=run.id) for case in cases.values())
    IMPORTED.put_many(writing, ((place, replies[place.case_id]) for place in places))


def results_of(vault: Vault, run_id: str) -> list[Result]:
    """Lists a run's results, in no set order."""
    with vault.read() as reading:
        return list(RESULT.find(reading, run_id=run_id))


def stored_result_ids(vault: Vault, run_id: str) -> set[str]:
    """Gives the ids of a run's results, without decrypting them."""
    with vault.read() as reading:
        return RESULT.ids(reading, run_id=run_id)


def unanswered(vault: Vault, run_id: str, candidate: str, calls: Sequence[Call]) -> list[Call]:
    """Gives those of the calls that have no stored result."""
    by_id = {result_id(run_id, candidate, *call): call for call in calls}
    with vault.read() as reading:
        stored = RESULT.places(reading, by_id)
    return [call for key, call in by_id.items() if key not in stored]


def count_results(vault: Vault, run_id: str) -> int:
    """Counts a run's results, without decrypting them."""
    with vault.read() as reading:
        return RESULT.count(reading, run_id=run_id)


def _spent_on(vault: Vault, run_id: str) -> float:
    with vault.read() as reading:
        return sum(result.known_cost for result in RESULT.find(reading, run_id=run_id))


def _run(reading: Reading, run_id: str) -> Run:
    if run := RUN.get(reading, run_id):
        return run
    raise BadInput(f"There is no run {run_id}. Check the id.")


def _change(writing: Writing, run: Run, **changes: Any) -> Run:
    changed = run.model_copy(update=changes)
    RUN.put(writing, run_place(changed), changed)
    return changed
