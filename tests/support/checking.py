"""Scoring one output by rule, as the runner does."""

import asyncio

from heldout.case import Case
from heldout.config import Suite
from heldout.result import Outcome, Reply
from jobs.scoring import score

DOES_NOT_APPLY = "does not apply"


async def no_judge(model, messages):
    raise AssertionError("a rule check called a model")


def scoring_of(suite, case, output, outcome=Outcome.ANSWERED):
    scoring = asyncio.run(score(suite, case, Reply(outcome=outcome, text=output), no_judge))
    assert not any("could not read this output" in reason for reason in scoring.reasons.values()), scoring.reasons
    return scoring


def marked(check, expected, output, *, name="correct", locale=None, source="", outcome=Outcome.ANSWERED, **settings):
    suite = Suite(capabilities={name: {"check": check, **settings}}, locale=locale)
    case = Case(input=source, expected=expected)
    return scoring_of(suite, case, output, outcome).scores.get(name, DOES_NOT_APPLY)
