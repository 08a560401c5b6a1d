"""Tries: the ration that every new prompt is charged to, and the gate that lets out only whether it is better."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, Self

from pydantic import BaseModel

from heldout.case import CaseFacts, Side
from heldout.config import Config
from heldout.errors import BadInput, Refused
from heldout.evidence import case_means, is_unsure, too_many_missing
from heldout.result import Outcome, Result
from heldout.run import Purpose, Run, Status
from heldout.seal.tries import CASES_PER_TRY, Allowance, Charge, Finding, Ration, TryAnswer, prompt_digests
from heldout.stats import ladder
from heldout.stats.intervals import Sample
from heldout.verdict import Verdict
from heldout.wording import count
from vault import _erasure_list, audit, outbox
from vault._erasure_list import RATION, Note
from vault._keys.cipher import Place
from vault._storage.records import Kind, mark_changed
from vault._storage.store import Reading, Vault, Writing
from vault.evidence import evidence_of
from vault.gate import Viewer, seen_by
from vault.runs import load_run

__all__ = [
    "POST",
    "Try",
    "allowance",
    "answer_of",
    "charge",
    "grant",
    "keep_try",
    "load_try",
    "ration_of",
    "settle_waiting",
    "still_measures",
    "tries_of",
    "winners",
    "with_allowance",
]

POST = "try"


def ration_of(reading: Reading, suite_name: str) -> Ration:
    """Reads a suite's ration, with those of the suites that it shares its tries with."""
    own = RATION.get(reading, suite_name) or Ration()
    others = RATION.get_many(reading, own.shares_with) if own.shares_with else {}
    return own.model_copy(update={"others": tuple(others.values())})


def share(writing: Writing, suite_name: str, others: Iterable[str]) -> None:
    """Puts suites that have the same sealed cases on one allowance, for good."""
    pool = {suite_name, *others}
    pool |= {name for one in RATION.get_many(writing, pool).values() for name in one.shares_with}
    for name in sorted(pool):
        ration, rest = ration_of(writing, name), tuple(sorted(pool - {name}))
        if ration.shares_with != rest:
            _change(writing, name, ration, shares_with=rest)


def reapply(writing: Writing, rations: Mapping[str, Ration]) -> int:
    """Raises the stored rations to those on the erasure list. Returns how many charges they lacked."""
    lacked = 0
    for suite_name, listed in rations.items():
        stored = RATION.get(writing, suite_name) or Ration()
        if (whole := stored.joined(listed)) != stored:
            RATION.put(writing, Place(suite_name, suite_name), whole)
            lacked += whole.allowance.spent - stored.allowance.spent
    return lacked


def allowance(vault: Vault, suite_name: str) -> Allowance:
    """Says how many tries a suite has spent and has left."""
    with vault.read() as reading:
        return ration_of(reading, suite_name).allowance


def charge(writing: Writing, run: Run, cases: Iterable[CaseFacts]) -> None:
    """Spends a try on a new prompt, or refuses the run. Nothing is ever refunded.

    Call it in the write that begins the run, so that no two runs share the last try.
    """
    ration = ration_of(writing, run.suite)
    unpaid = ration.unpaid(run.definition)
    if not unpaid or not any(case.side == Side.SEALED for case in cases):
        return
    if ration.charges and ration.allowance.left < len(unpaid):
        raise _none_left(run)
    is_try = run.purpose == Purpose.TRY and bool(ration.charges)  # the first is the suite's own, scored for comparison
    seen = len(seen_by(writing, run.suite, Viewer("person", run.actor))) if is_try else 0
    if ration.charges:
        charged = [Charge(digests=digests, run_id=run.id, author_has_seen=seen) for digests in unpaid]
    else:
        charged = [Charge(digests=unpaid[0], by_model=tuple(one[0] for one in unpaid[1:]), run_id=run.id)]
    _change(writing, run.suite, ration, charges=(*ration.charges, *charged))
    action = "spend try" if ration.charges else "score first prompt"
    audit.append(writing, run.actor, action, suite=run.suite, run=run.id)


def earn(writing: Writing, suite_name: str, fresh_cases: int) -> None:
    """Counts fresh sealed cases towards further tries, once a score is out."""
    ration = ration_of(writing, suite_name)
    if ration.charges and fresh_cases:
        _change(writing, suite_name, ration, fresh_cases=ration.fresh_cases + fresh_cases)


def grant(vault: Vault, suite_name: str, tries: int, actor: str, reason: str) -> Allowance:
    """Gives a suite extra tries, on record."""
    with vault.write() as writing:
        ration = ration_of(writing, suite_name)
        kept = audit.keep_reason(writing, audit.checked_reason(reason))
        audit.append(writing, actor, "grant tries", suite=suite_name, tries=tries, reason=kept)
        return _change(writing, suite_name, ration, granted=ration.granted + tries).allowance


def with_tries(vault: Vault, config: Config, verdict: Verdict) -> Verdict:
    """Notes with the score what may have flattered it."""
    with vault.read() as reading:
        ration = ration_of(reading, verdict.suite)
    prompt = prompt_digests(config.suite(verdict.suite))[0]
    seen = max((charge.author_has_seen for charge in ration.charges if charge.digests[0] == prompt), default=0)
    causes = []
    if granted := ration.allowance.granted:
        causes.append(f"custodians granted {count(granted, 'extra try', 'extra tries')}")
    if seen:
        causes.append(f"the prompt's author had seen {count(seen, 'sealed case')}")
    return verdict.adding(notes=[f"Scores may be flattered: {', and '.join(causes)}."]) if causes else verdict


def _change(writing: Writing, suite_name: str, ration: Ration, **changes: object) -> Ration:
    changed = ration.model_copy(update=changes)
    RATION.put(writing, Place(suite_name, suite_name), changed)
    for other in changed.shares_with:
        mark_changed(writing, other)  # a grant is noted under their scores too
    _erasure_list.append(writing, Note(rations={suite_name: changed}))
    return changed


def _none_left(run: Run) -> Refused:
    way_out = "Work on with `run --open`" if run.purpose == Purpose.TRY else "Put the last prompt back in heldout.yaml"
    return Refused(
        f"{run.suite} has no tries left for a new prompt, so no model was called. {way_out}, "
        f"add {CASES_PER_TRY} fresh sealed cases, or have a custodian run `heldout tries grant {run.suite}`."
    )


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


def tries_of(reading: Reading, suite_name: str) -> list[Try]:
    """Lists a suite's tries, oldest first."""
    return sorted(_TRY.find(reading, suite=suite_name), key=lambda one: one.answer.asked_at)


def winners(tries: Iterable[Try]) -> list[Try]:
    """Picks the tries that were found better, the latest last."""
    return sorted((one for one in tries if one.rung), key=lambda one: one.rung)


def keep_try(writing: Writing, one: Try) -> None:
    """Stores a try."""
    _TRY.put(writing, Place(one.answer.id, one.answer.suite), one)


def load_try(vault: Vault, try_id: str) -> Try:
    """Reads a try by its id."""
    with vault.read() as reading:
        if found := _TRY.get(reading, try_id):
            return found
    raise BadInput("There is no try with that id. `heldout tries list SUITE` shows them.")


def with_allowance(reading: Reading, answer: TryAnswer) -> TryAnswer:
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
        return with_allowance(reading, answer)


def settle_waiting(vault: Vault, run: Run) -> None:
    """Answers the tries that this run was the last to hold up."""
    with vault.read() as reading:
        waiting = [one for one in tries_of(reading, run.suite) if run.id in one.runs]
    for one in waiting:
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
        with vault.read() as reading:
            won = winners(tries_of(reading, suite_name))
        since = [other.answer.id for other in won if other.terms == one.terms and other.rung > one.rungs_before]
        answer = _judge(vault, one.answer, [*one.rivals, *since])
        with vault.write() as writing:
            stored = _TRY.get(writing, answer.id) or one
            if stored.answer.outcome != Finding.RUNNING:
                return stored.answer
            if winners(tries_of(writing, suite_name)) == won:
                rung = len(won) + 1 if answer.outcome == Finding.BETTER else 0
                _release(writing, stored.model_copy(update={"answer": answer, "rung": rung}))
                return answer


def _release(writing: Writing, one: Try) -> None:
    answer = with_allowance(writing, one.answer)
    keep_try(writing, one)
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
