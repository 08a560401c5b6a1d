"""Tries: beginning one, and letting out only whether its prompt is better."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from pydantic import BaseModel

from heldout.case import CaseFacts, Side
from heldout.errors import BadInput
from heldout.evidence import case_means, is_unsure, too_many_missing
from heldout.result import Outcome, Result
from heldout.run import Planned, Run, Status
from heldout.seal.tries import Allowance, Finding, Ration, TryAnswer, prompt_digests
from heldout.stats import ladder
from heldout.stats.intervals import Sample
from vault import audit, outbox
from vault._keys.cipher import Place
from vault._rations import change, ration_of
from vault._storage.records import Kind
from vault._storage.store import Reading, Vault, Writing
from vault.evidence import evidence_of
from vault.gate import Viewer, seen_by
from vault.runs import begin_run, load_run, set_status

__all__ = [
    "POST",
    "PlannedTry",
    "answer_of",
    "begin_try",
    "grant",
    "load_try",
    "ration",
    "settle_waiting",
    "still_measures",
    "tries_of",
    "winners",
]

POST = "try"


def ration(vault: Vault, suite_name: str) -> Ration:
    """Gives a suite's ration: the prompts that are paid for, and the tries that are left."""
    with vault.read() as reading:
        return ration_of(reading, suite_name)


def grant(vault: Vault, suite_name: str, tries: int, actor: str, reason: str) -> Allowance:
    """Gives a suite extra tries, on record."""
    with vault.write() as writing:
        before = ration_of(writing, suite_name)
        kept = audit.keep_reason(writing, audit.checked_reason(reason))
        audit.append(writing, actor, "grant tries", suite=suite_name, tries=tries, reason=kept)
        return change(writing, suite_name, before, granted=before.granted + tries).allowance


class Try(BaseModel):
    """One scoring of a new prompt, and what it must beat."""

    answer: TryAnswer  # its id is that of the run, which keeps the prompt
    prompt: str  # a digest
    terms: str  # a digest of the candidate and the checks; tries on equal terms compete
    rivals: tuple[str, ...]  # the runs of the prompts to beat
    rungs_before: int = 0  # how many of the suite's tries had been found better when this one was asked for
    rung: int = 0  # its own place among them, if it is better
    tell: str | None = None  # a Slack member who awaits the answer

    @property
    def runs(self) -> tuple[str, ...]:
        """The ids of the runs that it waits for."""
        return *self.rivals, self.answer.id


@dataclass(frozen=True, repr=False)
class PlannedTry:
    """The runs that a try needs: its own prompt's, and those of the prompts that it must beat."""

    own: Planned
    rivals: list[Planned]  # one that is already complete or under way has that run's id
    terms: str  # a digest of the candidate and the checks
    rungs_before: int
    in_use: bool
    spends: bool  # as things stand

    @property
    def candidate(self) -> str:
        """The model that is tried."""
        return next(iter(self.own.run.setups))


class _Scored(NamedTuple):
    sealed: ladder.Scores
    either_side: ladder.Scores
    cases: dict[str, CaseFacts]
    results: list[Result]

    @classmethod
    def of(cls, results: list[Result], titles: Collection[str], cases: dict[str, CaseFacts]) -> Self:
        counted = [one for one in results if cases[one.case_id].side == Side.SEALED and not cases[one.case_id].aside]
        sealed, either_side = ({title: case_means(some, title) for title in titles} for some in (counted, results))
        return cls(sealed, either_side, cases, results)

    def at_best(self, scores: ladder.Scores, rival: "_Scored | None" = None) -> ladder.Scores:
        """With unsure marks as passes. An output that the rival gave too counts alike for both, so it stays."""
        shared = {(one.case_id, one.output_digest) for one in rival.results} if rival else set()
        results = [
            one.model_copy(update={"doubts": {}}) if (one.case_id, one.output_digest) in shared else one
            for one in self.results
        ]
        means = {title: case_means(results, title, at_best=True) for title in scores}
        return {title: {case: means[title][case] for case in cases} for title, cases in scores.items()}

    def with_failures_as(self, score: float, rival: "_Scored") -> "_Scored":
        """With this score for each failed call, on the capabilities that either run found to apply to its case."""
        applying = {one.case_id: one.scores for one in (*rival.results, *self.results) if one.scores}
        results = [
            one.model_copy(update={"scores": dict.fromkeys(applying.get(one.case_id, self.sealed), score)})
            if one.outcome == Outcome.FAILED
            else one
            for one in self.results
        ]
        return _Scored.of(results, self.sealed, self.cases)


_TRY = Kind("try", Try)


def tries_of(vault: Vault, suite_name: str) -> list[Try]:
    """Lists a suite's tries, oldest first."""
    with vault.read() as reading:
        return _tries_of(reading, suite_name)


def _tries_of(reading: Reading, suite_name: str) -> list[Try]:
    return sorted(_TRY.find(reading, suite=suite_name), key=lambda one: one.answer.asked_at)


def winners(tries: Iterable[Try]) -> list[Try]:
    """Picks the tries that were found better, the latest last."""
    return sorted((one for one in tries if one.rung), key=lambda one: one.rung)


def begin_try(vault: Vault, planned: PlannedTry, tell: str | None = None) -> TryAnswer:
    """Begins a try's runs and spends a try, unless this prompt has been paid for."""
    run, prompt = planned.own.run, prompt_digests(planned.own.run.definition)[0]
    with vault.write() as writing:
        same = (one for one in _tries_of(writing, run.suite) if (one.prompt, one.terms) == (prompt, planned.terms))
        earlier = next((one for one in same if one.answer.outcome != Finding.UNMEASURED), None)
        if not earlier:
            answer = TryAnswer(
                id=run.id,
                suite=run.suite,
                candidate=planned.candidate,
                author=run.actor,
                asked_at=writing.now,
                outcome=Finding.IN_USE if planned.in_use else Finding.RUNNING,
                author_has_seen=0 if planned.in_use else len(seen_by(writing, run.suite, Viewer("person", run.actor))),
            )
            if not planned.in_use:
                # The rivals first: if the suite was never run, its own prompt is the one that is free.
                *rivals, _ = (begin_run(writing, one).id for one in (*planned.rivals, planned.own))
                facts = {"prompt": prompt, "terms": planned.terms, "rungs_before": planned.rungs_before, "tell": tell}
                _keep(writing, Try(answer=answer, rivals=tuple(rivals), **facts))
            return _with_allowance(writing, answer)
        if tell and not earlier.tell:
            _keep(writing, earlier.model_copy(update={"tell": tell}))

    for run_id in earlier.runs if earlier.answer.outcome == Finding.RUNNING else ():
        set_status(vault, run_id, Status.RUNNING)
    return answer_of(vault, earlier.answer.id).model_copy(update={"repeated": True})


def _keep(writing: Writing, one: Try) -> None:
    _TRY.put(writing, Place(one.answer.id, one.answer.suite), one)


def load_try(vault: Vault, try_id: str) -> Try:
    """Reads a try by its id."""
    with vault.read() as reading:
        if found := _TRY.get(reading, try_id):
            return found
    raise BadInput("There is no try with that id. `heldout tries list SUITE` shows them.")


def _with_allowance(reading: Reading, answer: TryAnswer) -> TryAnswer:
    """Adds to an answer the tries that are left now."""
    allowance = ration_of(reading, answer.suite).allowance
    return answer.model_copy(update={"tries_left": allowance.left, "tries_granted": allowance.granted})


def answer_of(vault: Vault, try_id: str) -> TryAnswer:
    """Gives a try's answer. It is decided once, as soon as its runs are complete."""
    one = load_try(vault, try_id)
    answer = one.answer
    if answer.outcome == Finding.RUNNING:
        runs = [load_run(vault, run_id) for run_id in one.runs]
        statuses = {run.status for run in runs}
        if statuses == {Status.COMPLETE} or any(run.has_old_marks for run in runs):
            answer = _settle(vault, one)
        elif Status.PAUSED in statuses:
            answer = answer.model_copy(update={"outcome": Finding.PAUSED})
    with vault.read() as reading:
        return _with_allowance(reading, answer)


def settle_waiting(vault: Vault, run: Run) -> None:
    """Answers the tries that this run was the last to hold up."""
    for one in (one for one in tries_of(vault, run.suite) if run.id in one.runs):
        answer_of(vault, one.answer.id)


def still_measures(vault: Vault, run: Run, candidate: str) -> bool:
    """Says whether a run can stand as a rival.

    One scored against a reference since corrected is too easy to beat, and one with failed calls may settle nothing.
    """
    evidence = evidence_of(vault, run)
    results = evidence.measurements[candidate].results
    is_current = all(result.case_revision == evidence.cases[result.case_id].revision for result in results)
    is_whole = all(result.outcome != Outcome.FAILED for result in results)
    return is_current and is_whole and _scored(vault, run, candidate) is not None


def _settle(vault: Vault, one: Try) -> TryAnswer:
    """Starts again if another try wins meanwhile, because that one is then the best so far."""
    suite_name = one.answer.suite
    while True:
        won = winners(tries_of(vault, suite_name))
        since = [other.answer.id for other in won if other.terms == one.terms and other.rung > one.rungs_before]
        answer = _judge(vault, one.answer, [*one.rivals, *since])
        with vault.write() as writing:
            stored = _TRY.get(writing, answer.id) or one
            if stored.answer.outcome != Finding.RUNNING:
                return stored.answer
            if winners(_tries_of(writing, suite_name)) == won:
                rung = len(won) + 1 if answer.outcome == Finding.BETTER else 0
                _release(writing, stored.model_copy(update={"answer": answer, "rung": rung}))
                return answer


def _release(writing: Writing, one: Try) -> None:
    answer = _with_allowance(writing, one.answer)
    _keep(writing, one)
    audit.append(writing, answer.author, "answer try", suite=answer.suite, run=answer.id, outcome=answer.outcome)
    if one.tell:
        outbox.queue(writing, f"try/{answer.id}/author", POST, answer, recipient=one.tell)
    if answer.outcome == Finding.BETTER:
        outbox.queue(writing, f"try/{answer.id}", POST, answer)


def _judge(vault: Vault, answer: TryAnswer, rival_ids: list[str]) -> TryAnswer:
    unmeasured = answer.model_copy(update={"outcome": Finding.UNMEASURED})
    run = load_run(vault, answer.id)
    new = _scored(vault, run, answer.candidate)
    if new is None:
        return unmeasured
    rivals = [scored for one in rival_ids if (scored := _scored(vault, load_run(vault, one), answer.candidate))]
    if len(rivals) < len(rival_ids):
        return unmeasured
    critical = [title for title, capability in run.definition.capabilities.items() if capability.critical]
    better, at_best = (_beats(new, rivals, critical, luck) for luck in (0, 1))
    if better != at_best:
        return unmeasured
    if not better:
        return answer.model_copy(update={"outcome": Finding.NOT_CLEARLY_BETTER})
    score, cases = ladder.mean_score(new.sealed), ladder.by_case(new.sealed)
    hopes, matters = new.at_best(new.sealed), [new.cases[case].matter for case in cases]
    low = min(Sample(list(cases.values()), matters).interval()[0], score)
    high = max(Sample(list(ladder.by_case(hopes).values()), matters).interval()[1], ladder.mean_score(hopes))
    unsure = sum(one.case_id in cases and any(is_unsure(one, title) for title in hopes) for one in new.results)
    missing = len(ladder.by_case(new.with_failures_as(0, new).sealed)) - len(cases)
    figures = {"score": score, "low": low, "high": high, "cases": len(cases), "unsure": unsure, "missing": missing}
    return answer.model_copy(update={"outcome": Finding.BETTER, **figures})


def _beats(new: _Scored, rivals: list[_Scored], critical: list[str], luck: int) -> bool:
    """Whether it beats the best rival, if its own failed calls would have scored `luck` and theirs the opposite."""
    best = max(
        (rival.with_failures_as(1 - luck, new) for rival in rivals),
        key=lambda rival: ladder.mean_score(rival.at_best(rival.sealed, new)),
    )
    new, matters = new.with_failures_as(luck, best), {case.id: case.matter for case in new.cases.values()}
    better = ladder.clearly_better(new.sealed, best.at_best(best.sealed, new), matters)
    return better and not ladder.fails_anew(new.either_side, best.at_best(best.either_side, new), critical)


def _scored(vault: Vault, run: Run, candidate: str) -> _Scored | None:
    """None when too much is missing to compare it with anything."""
    if run.has_old_marks:  # a try keeps no outputs, so an upgrade cannot mark it again
        return None
    evidence = evidence_of(vault, run)
    measurement = evidence.measurements[candidate]
    if measurement.problem:
        return None
    results = evidence.results(candidate, Side.SEALED)
    failed = sum(result.outcome == Outcome.FAILED for result in results)
    for title in run.definition.capabilities:
        scores = [result.scores[title] for result in results if title in result.scores]
        if scores and too_many_missing(scores.count(None) + failed, len(scores) + failed):
            return None
    scored = _Scored.of(measurement.results, run.definition.capabilities, evidence.cases)
    return scored if any(scored.sealed.values()) else None
