import random

import pytest

from heldout.stats.intervals import Sample
from heldout.stats.settling import cases_to_settle, chance_of_meeting
from heldout.verdict import Settling, Standing
from tests.support.evidence import passes


@pytest.mark.parametrize(
    ("right", "cases", "bar", "total", "flawless"),
    [
        (17, 17, 0.95, 59, True),
        (5, 5, 0.99, 299, True),
        (16, 17, 0.8, 22, True),
        (19, 20, 0.95, 93, True),
        (18, 20, 0.8, 82, False),
        (38, 40, 0.9, 179, False),
        (2, 20, 0.2, 82, False),
    ],
)
def test_known_numbers_of_cases(right, cases, bar, total, flawless):
    needed = cases_to_settle(Sample.independent(passes(right, cases)), bar)
    assert needed == Settling(cases=total - cases, flawless=flawless)


@pytest.mark.parametrize(("scores", "bar"), [(passes(16, 20), 0.8), (passes(9, 9), 1), ([0.8] * 9, 0.8)])
def test_a_score_that_sits_on_its_bar_cannot_be_settled(scores, bar):
    assert cases_to_settle(Sample.independent(scores), bar) is None


def test_the_number_quoted_for_a_rubric_settles_it_about_four_times_in_five():
    scores, chance = [0.5, 0.75, 0.75, 0.875, 1, 1, 1, 1], random.Random(1)
    total = len(scores) + cases_to_settle(Sample.independent(scores), 0.8).cases
    rulings = [Sample.independent(chance.choices(scores, k=total)).standing(0.8) for _ in range(400)]
    assert 0.74 <= rulings.count(Standing.PASS) / 400 <= 0.87


def test_cases_that_share_matters_need_more_to_settle_and_that_many_do():
    matters = list(range(4)) * 5
    more = cases_to_settle(Sample([1] * 20, matters), 0.9).cases
    assert more > cases_to_settle(Sample.independent([1] * 20), 0.9).cases
    assert Sample([1] * (20 + more), matters + list(range(9, 9 + more))).standing(0.9) == Standing.PASS


def test_the_chance_of_meeting_a_bar_grows_with_the_evidence():
    assert chance_of_meeting(Sample.independent(passes(5, 10)), 0.5) == pytest.approx(0.5)
    few, many = (chance_of_meeting(Sample.independent(passes(9 * n, 10 * n)), 0.8) for n in (1, 10))
    assert 0.5 < few < 0.99 < many
