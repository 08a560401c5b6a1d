from datetime import UTC, datetime

import pytest

from heldout.drift.vitals import Vitals
from heldout.result import Outcome, Result


def run(cost=0.01, latency=2.0, odd=Outcome.ANSWERED):
    shared = {"run_id": "r", "candidate": "a", "cost": cost, "latency": latency, "at": datetime.now(UTC)}
    return [Result(case_id=str(n), outcome=odd if n < 2 else Outcome.ANSWERED, **shared) for n in range(10)]


def told(*runs, is_pass=False):
    vitals = Vitals()
    vitals.take(run(), is_pass=False)
    return [vitals.take(results, is_pass=is_pass) for results in runs]


@pytest.mark.parametrize(
    ("changed", "clause"),
    [
        (run(cost=0.02), "its cost per case went from $0.0100 to $0.0200"),
        (run(latency=0.5), "its median latency went from 2.0 s to 0.5 s"),
        (run(odd=Outcome.REFUSED), "its share of refusals went from 0% to 20%"),
        (run(odd=Outcome.TRUNCATED), "its share of answers cut short went from 0% to 20%"),
    ],
)
def test_a_shift_is_told_once_after_three_runs(changed, clause):
    assert told(*[changed] * 7) == [[], [], [clause], [], [], [], []]


def test_slow_runs_that_come_and_go_are_not_told():
    slow, fast = run(latency=9), run(latency=0.2)
    assert not any(told(slow, slow, run(), slow, fast, slow, slow))


@pytest.mark.parametrize("changed", [run(latency=3.5), run(odd=Outcome.REFUSED)[1:]])
def test_a_busy_month_at_the_provider_or_one_refused_case_is_not_told(changed):
    assert not any(told(*[changed] * 4))


def test_a_slow_afternoon_of_passes_is_not_told():
    assert not any(told(*[run(latency=9)] * 5, is_pass=True))


def test_an_unknown_cost_is_no_saving():
    assert not any(told(*[run(cost=None)] * 4))


def test_dearer_cases_joining_the_suite_are_no_shift_in_the_model():
    assert not any(told(*[run() + run(cost=0.05)] * 4))
