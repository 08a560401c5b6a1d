"""Changing what is stored: a case's reference, and the scores that follow from it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from heldout.case import Case
from heldout.errors import Refused, VerificationFailed
from heldout.result import Output, Result
from heldout.run import MARKING, Purpose, Run
from heldout.sealed import Confidential
from vault import audit
from vault._storage.kinds import CASE, FACTS, OUTPUT, RESULT, RUN, case_place, run_place
from vault._storage.records import Kind
from vault._storage.store import Reading, Vault, Writing
from vault.drift import read_watch

__all__ = [
    "UNDER_WAY",
    "keep_rescored",
    "replace_case",
    "replace_scores",
    "rescored_so_far",
    "runs_to_mark_again",
    "suites_with_old_marks",
    "take_rescored",
]

UNDER_WAY = -1  # as `Watch.marking`, from the start of an upgrade to its end


def replace_case(writing: Writing, suite_name: str, case_id: str, revision: int, case: Case, actor: str) -> None:
    """Stores a corrected case, unless it has changed since `revision`, which the correction was made from."""
    facts = FACTS.get(writing, case_id)
    if facts is None or facts.revision != revision:
        raise Refused("Someone corrected or erased this case meanwhile. Nothing was changed; open it again.")
    facts = facts.model_copy(update={"revision": revision + 1, "answered_by": "", **case.reference_facts})
    CASE.put(writing, case_place(suite_name, facts), case)
    FACTS.put(writing, case_place(suite_name, facts), facts)
    audit.append(writing, actor, "correct case", suite=suite_name, case=case_id, revision=facts.revision)


def replace_scores(writing: Writing, run: Run, rescored: Sequence[tuple[Result, Output]], actor: str) -> None:
    """Stores new scores, with the run as it now reads. A result whose case was erased is not brought back."""
    places = RESULT.places(writing, [result.id for result, _ in rescored])
    kept = [(places[result.id], result, output) for result, output in rescored if result.id in places]
    RESULT.put_many(writing, ((place, result) for place, result, _ in kept))
    OUTPUT.put_many(writing, ((place, output) for place, _, output in kept))
    RUN.put(writing, run_place(run), run)
    audit.append(writing, actor, "rescore run", suite=run.suite, run=run.id, results=len(kept))


class _Rescored(Confidential):
    terms: str
    result: Result
    output: Output


_RESCORED = Kind("rescored", _Rescored)


def keep_rescored(vault: Vault, terms: str, rescored: Sequence[tuple[Result, Output]]) -> None:
    """Keeps new scores aside until the whole run has them, so that a rescoring which is stopped can go on."""
    with vault.write() as writing:
        places = RESULT.places(writing, [result.id for result, _ in rescored])
        kept = (_Rescored(terms=terms, result=result, output=output) for result, output in rescored)
        _RESCORED.put_many(writing, ((places[one.result.id], one) for one in kept if one.result.id in places))


def rescored_so_far(vault: Vault, run_id: str, terms: str) -> dict[str, int]:
    """Gives the results that are kept aside on these terms, each with the revision of the case that it was held to."""
    with vault.read() as reading:
        kept = _RESCORED.find(reading, run_id=run_id)
        return {one.result.id: one.result.case_revision for one in kept if one.terms == terms}


def take_rescored(writing: Writing, run_id: str, terms: str) -> list[tuple[Result, Output]]:
    """Takes out what is kept aside on these terms, for `replace_scores`. With that, any on older terms is dropped."""
    taken = [(one.result, one.output) for one in _RESCORED.find(writing, run_id=run_id) if one.terms == terms]
    if taken:
        _RESCORED.delete(writing, run_id=run_id)
    return taken


def runs_to_mark_again(reading: Reading, suite_name: str) -> list[Run]:
    """Lists the runs that an earlier release marked, newest first. A try keeps no outputs, so its marks stay."""
    old = (run for run in RUN.find(reading, suite=suite_name) if run.has_old_marks and run.purpose != Purpose.TRY)
    return sorted(old, key=lambda run: run.number, reverse=True)


def suites_with_old_marks(vault: Vault, suite_names: Iterable[str]) -> list[str]:
    """Names the suites whose upgrade is not finished. A damaged record is left for whatever needs it to report."""
    old = []
    with vault.read() as reading:
        for name in suite_names:
            with suppress(VerificationFailed):
                marking = read_watch(reading, name).marking
                if marking < MARKING and (marking == UNDER_WAY or runs_to_mark_again(reading, name)):
                    old.append(name)
    return old
