"""Scoring one reply on every capability of its suite."""

from heldout.case import Case
from heldout.checks.mark import Context
from heldout.checks.reasoning import without_reasoning
from heldout.checks.rules import apply_rule
from heldout.config import Suite
from heldout.result import Outcome, Reply, Scoring
from jobs.calling import Ask


async def score(suite: Suite, case: Case, reply: Reply, ask: Ask) -> Scoring:
    output = "" if reply.outcome is Outcome.REFUSED else without_reasoning(reply.text)
    marks = {
        name: mark
        for name, capability in suite.capabilities.items()
        if (mark := apply_rule(output, Context(case, capability, suite.locale, capability.field or name)))
    }
    return Scoring(
        scores={name: mark.score for name, mark in marks.items()},
        reasons={name: mark.reason for name, mark in marks.items() if mark.reason},
    )
