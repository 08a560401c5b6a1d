"""Pricing a run before it is made."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import ceil
from typing import Literal, NamedTuple, Self

from heldout.case import Case, CaseFacts
from heldout.checks.check import UNSURE_SHARE, Check
from heldout.checks.judge import POINTS_PER_CALL, judge_messages
from heldout.checks.mark import Question
from heldout.config import Config, Suite
from heldout.prompt import text_in
from heldout.run import Planned
from heldout.verdict import CandidateVerdict, Summary
from heldout.wording import listed, percent
from jobs.calls.models import ANSWER_TOKENS, CHARACTERS_PER_TOKEN, FEWEST_CACHED_TOKENS, TOKENS_PER_ATTACHMENT, price
from jobs.scoring import readings_of_a_case
from jobs.workspace import Workspace
from vault.verdicts import verdict

_LAST_RUN = "its last run"
_VERDICT_TOKENS = 30  # a line of the judge's JSON, with a reason of ten words
_POINT_LENGTH = 80  # characters, where a case's facts do not say
# A tidy list of changes leaves no leave-alone point for the judge, and a wordy one leaves them all.
_LEAVE_ALONE_ASKED = 0.5


class CandidateEstimate(Summary):
    name: str
    calls: int
    cost: float | None
    judge_cost: float | None
    basis: str


class Estimate(Summary):
    suite: str
    calls: int
    cost: float | None  # judges included; unknown when any part is
    candidates: tuple[CandidateEstimate, ...]
    assumed: str = ""  # what cannot be known until a run is made


class Size(NamedTuple):
    """What a case's price depends on."""

    length: int  # in characters
    attachments: int = 0
    rubric_points: int = 0
    leave_alone_points: int = 0
    rubric_length: int = 0
    reference_length: int = 0

    @classmethod
    def of(cls, case: CaseFacts) -> Self:
        points = case.rubric_points, case.leave_alone_points, case.rubric_length
        return cls(case.length, len(case.media_types), *points, case.reference_length)


def estimate(workspace: Workspace, planned: Planned) -> Estimate:
    """Prices a planned run, by each candidate's last run or else by the cases' lengths. No model is called."""
    run, cases = planned
    known = {one.name: one for one in verdict(workspace.vault, workspace.config, run.suite).candidates}
    sizes = list(map(Size.of, cases))
    calls = sum(1 for _ in run.calls(cases))
    by_length = price_by_length(workspace.config, run.definition, list(run.setups), sizes, calls)
    candidates = tuple(_by_last_run(one, known.get(one.name)) for one in by_length)
    return Estimate(
        suite=run.suite,
        calls=calls * len(candidates),
        cost=total_cost(candidates),
        candidates=candidates,
        assumed=_assumed(run.definition, sizes, is_first=any(one.basis != _LAST_RUN for one in candidates)),
    )


def price_by_length(
    config: Config, suite: Suite, names: Sequence[str], sizes: Sequence[Size], calls: int
) -> list[CandidateEstimate]:
    """Prices so many calls to each candidate, on cases of these sizes."""
    text = sum(size.length for size in sizes) / len(sizes) / CHARACTERS_PER_TOKEN
    attached = sum(size.attachments for size in sizes) / len(sizes) * TOKENS_PER_ATTACHMENT
    sent = text + attached + len(suite.system + suite.prompt) / CHARACTERS_PER_TOKEN
    estimates: list[CandidateEstimate] = []
    for name in names:
        model = config.model(name)
        answer = min(model.max_tokens or ANSWER_TOKENS, ANSWER_TOKENS)
        per_call = price(model, sent, answer)
        first_readings = 0 if estimates else min(len(sizes) / calls, 1)
        alike = Counter(sizes if suite.judges else ()).items()
        judging = _total([_times(_judging(config, suite, size, answer, first_readings), n) for size, n in alike])
        estimates.append(
            CandidateEstimate(
                name=name,
                calls=calls,
                cost=_times(per_call, calls),
                judge_cost=_times(judging, calls / len(sizes)),
                basis="no known price" if per_call is None else f"the cases' lengths, and answers of {answer} tokens",
            )
        )
    return estimates


def total_cost(candidates: Sequence[CandidateEstimate]) -> float | None:
    """What the candidates and their judging come to. It is unknown when any part is."""
    return _total([cost for one in candidates for cost in (one.cost, one.judge_cost)])


def _judging(config: Config, suite: Suite, size: Size, answer: int, first_readings: float) -> float | None:
    """The price of judging one output. `first_readings` is the share of outputs whose case is new to the judge.

    Where a case is read more than once, the first reading fills the provider's cache and the others read from it.
    """
    case, costs = (size.length + len(suite.about)) / CHARACTERS_PER_TOKEN, []
    kept = case * (readings_of_a_case(suite) > 1 and case >= FEWEST_CACHED_TOKENS)
    for capability in suite.capabilities.values():
        calls, sent, written = _questions(capability.checker, size)
        for name, times in zip(suite.judges, (suite.judge_repeats, 1), strict=False) if calls else ():
            stored = kept * first_readings / times / max(calls, 1)
            each = price(config.model(name), case + answer + sent, written, kept - stored, stored)
            costs.append(_times(each, calls * times))
    return _total(costs)


def _questions(check: Check, size: Size) -> tuple[float, float, float]:
    """A check's calls to the judge for one output, and each one's tokens: sent beside the case, and written."""
    points, leave_alone, length = size.rubric_points * check.scores_rubric, size.leave_alone_points, size.rubric_length
    if own := check.rubric_for(Case()):
        points, leave_alone, length = len(own), 0, sum(len(point.text) for point in own)
    if not points:
        beside = _wording("meaning") + size.reference_length
        return check.judge_questions(), beside / CHARACTERS_PER_TOKEN, _VERDICT_TOKENS
    to_meet, to_leave = points - leave_alone, leave_alone * _LEAVE_ALONE_ASKED
    calls, rules = ceil((to_meet + to_leave) / POINTS_PER_CALL), _wording("point")
    of_met = (length or to_meet * _POINT_LENGTH) + to_meet * (_wording("point", "point") - rules)
    of_left = to_leave * (_POINT_LENGTH + _wording("point", "leave_alone") - rules)
    sent = rules + size.reference_length + (of_met + of_left) / calls
    return calls, sent / CHARACTERS_PER_TOKEN, (to_meet + to_leave) * _VERDICT_TOKENS / calls


@cache
def _wording(*kinds: Literal["meaning", "point", "leave_alone"]) -> int:
    """The characters of our own in a request that asks these questions."""
    messages = judge_messages([Question(kind, "", ("-",)) for kind in kinds], Case(input="-"), "")
    return sum(len(text_in(message)) for message in messages)


def _assumed(suite: Suite, sizes: Sequence[Size], *, is_first: bool) -> str:
    checks = [capability.checker for capability in suite.capabilities.values() if suite.judges]
    if not is_first:
        return "An output that the judge has seen in this series is not paid for again." * bool(checks)
    has_rubrics = any(check.scores_rubric for check in checks)
    guesses = {
        f"answers of up to {ANSWER_TOKENS} tokens": True,
        "no hidden reasoning": True,
        f"{percent(UNSURE_SHARE)} of the rules' marks unsure": any(0 < check.judge_questions() < 1 for check in checks),
        "half of the leave-alone points settled by rule": has_rubrics and any(one.leave_alone_points for one in sizes),
        "no point asked twice": has_rubrics,
        "a judge's cache that lasts from one answer to the next": bool(checks) and readings_of_a_case(suite) > 1,
    }
    return f"Until a model has run, this assumes {listed(guess for guess, applies in guesses.items() if applies)}."


def _by_last_run(by_length: CandidateEstimate, last: CandidateVerdict | None) -> CandidateEstimate:
    if not last or last.cost_per_case is None:
        return by_length
    judge_cost = _times(last.judge_cost_per_case, by_length.calls)
    if last.outdated:  # a new series, in which no verdict is kept
        judge_cost = max(judge_cost or 0, by_length.judge_cost or 0) if judge_cost is not None else None
    costs = {"cost": last.cost_per_case * by_length.calls, "judge_cost": judge_cost}
    return by_length.model_copy(update=costs | {"basis": _LAST_RUN})


def _times(cost: float | None, calls: float) -> float | None:
    return None if cost is None else cost * calls


def _total(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(cost or 0 for cost in costs)
