"""Putting questions to a suite's judges."""

import asyncio
from dataclasses import dataclass, field, replace

from heldout.case import Case
from heldout.checks.judge_prompt import judge_messages
from heldout.checks.judge_reply import UNREADABLE, Judgement, read_judgement, weigh
from heldout.checks.mark import Mark, worst
from heldout.checks.referral import Question, Referral
from heldout.checks.rubric import rubric_score
from heldout.config import Suite
from heldout.result import Doubt, Outcome, Reply
from jobs.calls.calling import Ask


@dataclass(frozen=True, slots=True)
class Ruling:
    mark: Mark = field(repr=False)
    doubt: Doubt | None = None
    points: tuple[bool | None, ...] = ()


class Panel:
    """The judges of one output, and what asking them has cost."""

    def __init__(self, suite: Suite, case: Case, ask: Ask) -> None:
        self._suite, self._case, self._ask = suite, case, ask
        self.cost: float | None = 0

    async def rule_on(self, referral: Referral) -> Ruling:
        if not self._suite.judge:
            return Ruling(Mark(None, "This case needs a judge. Set the suite's `judge`."))
        judgements = await asyncio.gather(*map(self._decide, referral.requirements + referral.points))
        required, points = judgements[: len(referral.requirements)], judgements[len(referral.requirements) :]
        marks = [Mark(None if one.passed is None else float(one.passed), one.reason) for one in required]
        if points:
            score = rubric_score(self._case.rubric, [point.passed for point in points])
            marks.append(Mark(score, "\n".join(f"{number}. {point.reason}" for number, point in enumerate(points, 1))))
        doubt = next((judgement.doubt for judgement in judgements if judgement.doubt), None)
        return Ruling(worst(marks) or Mark(None), doubt, tuple(point.passed for point in points))

    async def _decide(self, question: Question) -> Judgement:
        suite = self._suite
        messages = judge_messages(question, self._case, suite.about)
        judges = [suite.judges[0]] * suite.judge_repeats + list(suite.judges[1:])
        replies = await asyncio.gather(*(self._ask(judge, messages) for judge in judges))
        answered = [reply for reply in replies if reply.outcome is not Outcome.FAILED]
        if not answered:
            return Judgement(None, f"The call to the judge failed ({replies[0].error}).")
        for reply in answered:
            self.cost = None if self.cost is None or reply.cost is None else self.cost + reply.cost
        judgement = weigh([_read(reply, question) for reply in answered])
        if judgement.passed is None:
            return judgement
        if question.by_rule not in (None, judgement.passed):
            judgement = replace(judgement, doubt=judgement.doubt or Doubt.RULE_DISAGREES)
        return replace(judgement, passed=judgement.passed != question.negate)


def _read(reply: Reply, question: Question) -> Judgement:
    return UNREADABLE if reply.outcome is Outcome.REFUSED else read_judgement(reply.text, question.answer)
