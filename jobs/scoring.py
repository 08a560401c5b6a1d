"""Scoring one reply on every capability of its suite: by rule, and then by putting what is left to its judges."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from heldout.case import Case, RubricPoint
from heldout.checks.judge import (
    POINTS_PER_CALL,
    Judgement,
    judge_messages,
    read_judgement,
    read_judgements,
    weigh,
    without_orders,
)
from heldout.checks.mark import Mark, Question, worst
from heldout.checks.rubric import rubric_score
from heldout.checks.targets import contexts
from heldout.config import Suite
from heldout.errors import HeldoutError
from heldout.result import Doubt, Outcome, Reply, Scoring
from jobs.calls.client import Ask, all_of
from jobs.scorers import mark_output

_LEFT_ALONE = Judgement(True, "Comparing the texts shows that the output leaves this clause alone.")
_ONLY_ORDERS = Judgement(False, "The output holds nothing but words to the judge.")
_ONLY_WITH_ORDERS = "It passes only with words that seem addressed to the judge, so people should decide."


class Panel:
    """The judges of one output, and what asking them has cost."""

    def __init__(self, suite: Suite, case: Case, ask: Ask) -> None:
        self._suite, self._case, self._ask = suite, case, ask
        self.cost: float | None = 0

    async def settle(self, mark: Mark, rubric: Sequence[RubricPoint] = ()) -> Mark:
        """The mark once its questions are answered. With no questions or no judge, it stands and costs nothing."""
        if not (mark.questions and self._suite.judge):
            return mark
        wholes = [question for question in mark.questions if not question.is_point]
        points, *on_wholes = await all_of(
            [self._on_points([question for question in mark.questions if question.is_point])]
            + [self._on_work([question]) for question in wholes]
        )
        marks = [_mark(question, judgement) for question, [judgement] in zip(wholes, on_wholes, strict=True)]
        if points:
            score = rubric_score(rubric or self._case.rubric, [point.passed for point in points])
            marks.append(Mark(score, "\n".join(f"{number}. {point.reason}" for number, point in enumerate(points, 1))))
        return (worst(marks) or mark)._replace(
            doubt=next((one.doubt for one in chain(*on_wholes, points) if one.doubt), None),
            points=tuple(point.passed for point in points),
            doubted_points=tuple(place for place, point in enumerate(points) if point.doubt),
        )

    async def _on_points(self, points: list[Question]) -> list[Judgement]:
        """Points that no rule has settled go together."""
        asked = [point for point in points if not point.by_rule]
        given = iter(await self._on_work(asked) if asked else ())
        return [_LEFT_ALONE if point.by_rule else next(given) for point in points]

    async def _on_work(self, questions: list[Question]) -> list[Judgement]:
        """An output that speaks to the judge is judged without those words too, and earns what it earns both ways."""
        judged = await self._in_calls(questions)
        if (bare := without_orders(questions[0], self._case)) == questions[0].answer:
            return judged
        if not bare.strip():
            return [_lesser(_ONLY_ORDERS, whole) for whole in judged]
        return list(map(_lesser, await self._in_calls([replace(one, answer=bare) for one in questions]), judged))

    async def _in_calls(self, points: list[Question]) -> list[Judgement]:
        calls = (points[at : at + POINTS_PER_CALL] for at in range(0, len(points), POINTS_PER_CALL))
        return list(chain(*await all_of(map(self._decide, calls))))

    async def _decide(self, questions: Sequence[Question]) -> list[Judgement]:
        """What the judges together make of each question."""
        suite = self._suite
        judges = [suite.judges[0]] * suite.judge_repeats + list(suite.judges[1:])
        opinions = await all_of(self._opinion(judge, questions) for judge in judges)
        return [_weighed(question, given) for question, *given in zip(questions, *opinions, strict=True)]

    async def _opinion(self, judge: str, questions: Sequence[Question], *, again: bool = False) -> list[Judgement]:
        """One judge's verdicts. Of several, any that is missing or unsure is asked for again by itself."""
        shared = readings_of_a_case(self._suite) > 1
        messages = judge_messages(questions, self._case, self._suite.about, again=again, shared=shared)
        reply = await self._ask(judge, messages)
        if reply.outcome is Outcome.FAILED:
            return [Judgement(None, f"The call to the judge failed ({reply.error}).")] * len(questions)
        self.cost = None if self.cost is None or reply.cost is None else self.cost + reply.cost
        text, output = "" if reply.outcome is Outcome.REFUSED else reply.text, questions[0].answer
        if len(questions) == 1:
            return [read_judgement(text, output)]

        async def confirmed(question: Question, first: Judgement) -> Judgement:
            if not first.doubt:
                return first
            [alone] = await self._opinion(judge, [question], again=True)
            return first if alone.passed is None and (first.passed is not None or not alone.doubt) else alone

        return await all_of(map(confirmed, questions, read_judgements(text, output, len(questions))))


def readings_of_a_case(suite: Suite) -> int:
    """How often one run sends the judge each case, where every output needs judging."""
    return len(suite.candidates) * suite.repeats * suite.judge_repeats


def _lesser(bare: Judgement, whole: Judgement) -> Judgement:
    """Honest words can be taken for orders, so a pass that is lost with them is put before people."""
    if whole.passed and bare.passed is False:
        return Judgement(False, f"{_ONLY_WITH_ORDERS} {bare.reason}", Doubt.JUDGE_UNSURE)
    return bare if bare.passed is False or whole.passed else whole


def _weighed(question: Question, opinions: Sequence[Judgement]) -> Judgement:
    """A call that failed has no say, unless all did."""
    judgement = weigh([one for one in opinions if one.passed is not None or one.doubt] or opinions)
    if judgement.passed is None:
        return judgement
    if question.by_rule not in (None, judgement.passed):
        judgement = replace(judgement, doubt=judgement.doubt or Doubt.RULE_DISAGREES)
    return replace(judgement, passed=judgement.passed != question.negate)


def _mark(question: Question, judgement: Judgement) -> Mark:
    """An unsure mark that the judge cannot settle stays unsure, and one that it fails keeps its part marks."""
    if judgement.passed:
        return Mark(question.most, judgement.reason)
    if not question.unsure:
        return Mark(None if judgement.passed is None else 0.0, judgement.reason)
    if judgement.passed is None:
        return question.unsure._replace(reason=f"{question.unsure.reason} {judgement.reason}")
    return Mark(question.unsure.score, judgement.reason)


async def score(suite: Suite, case: Case, reply: Reply, ask: Ask) -> Scoring:
    """Marks by rule, and asks the judge what rules left open. What is unscored has a reason."""
    panel = Panel(suite, case, ask)
    marks = {
        name: await _settled(mark, panel, context.case.rubric)
        for name, context in contexts(suite, case).items()
        if (mark := await mark_output(reply.text, context, reply.outcome))
    }
    doubts = {
        name: doubt for name, mark in marks.items() if (doubt := Doubt.RULE_UNSURE if mark.unsure else mark.doubt)
    }
    return Scoring(
        scores={name: mark.score for name, mark in marks.items()},
        reasons={name: mark.reason for name, mark in marks.items() if mark.reason},
        doubts=dict.fromkeys(_contradicted(suite, marks), Doubt.RULE_DISAGREES) | doubts,
        points={name: mark.points for name, mark in marks.items() if mark.points},
        doubted_points={name: mark.doubted_points for name, mark in marks.items() if mark.doubted_points},
        judge_cost=panel.cost,
    )


async def _settled(mark: Mark, panel: Panel, rubric: Sequence[RubricPoint]) -> Mark:
    try:
        return await panel.settle(mark, rubric)
    except HeldoutError:  # a cap, a judge that may not see the case, or the database
        raise
    except Exception as error:  # its message could quote the case, and one output must not end a run
        failure = f"The judge could not be asked ({type(error).__name__})."
        return mark._replace(reason=f"{mark.reason} {failure}" if mark.unsure else failure)


def _contradicted(suite: Suite, marks: dict[str, Mark]) -> list[str]:
    """The capabilities that the judge held against a reference, where a rule on the same one scores the other way."""
    scored = [
        (name, suite.capabilities[name].checker, mark.score)
        for name, mark in marks.items()
        if mark.score is not None and not mark.unsure
    ]
    return [
        name
        for name, judged, by_judge in scored
        if judged.needs_judge and not judged.scores_rubric
        for _, rule, by_rule in scored
        if rule.compares_with_reference and rule.field == judged.field and by_rule != by_judge
    ]
