from itertools import product
from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import betaincinv

from heldout.stats.intervals import Sample, interval
from heldout.verdict import Standing
from tests.support.evidence import passes

SCORES = st.one_of(st.sampled_from([0.0, 1.0, 1 / 3, 1e-12, 1 - 1e-12]), st.floats(0, 1))


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        (passes(15, 17), (0.6356, 0.9854)),
        ([0.5, 0.75, 0.75, 1, 1, 1, 1], (0.5064, 0.9651)),
        (passes(10, 10), (0.6915, 1)),
        (passes(0, 10), (0, 0.3085)),
        ([1], (0.025, 1)),
    ],
)
def test_known_intervals(scores, expected):
    assert interval(scores) == pytest.approx(expected, abs=5e-5)


def test_on_passes_and_fails_it_is_clopper_pearson():
    for right in range(1, 27):
        exact = betaincinv(right, 27 - right + 1, 0.025), betaincinv(right + 1, 27 - right, 0.975)
        assert interval(passes(right, 27)) == pytest.approx(exact)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(SCORES, st.integers(0, 5)), min_size=1, max_size=30))
def test_an_interval_holds_its_score_and_is_never_a_point(cases):
    sample = Sample(*zip(*cases, strict=True))
    low, high = sample.interval()
    assert 0 <= low <= sample.mean + 1e-9
    assert sample.mean - 1e-9 <= high <= 1
    assert high - low > 0.05


@pytest.mark.parametrize(("bar", "flawless", "with_a_miss"), [(0.8, 14, 22), (0.9, 29, 46), (0.95, 59, 93)])
def test_the_fewest_cases_that_pass_a_bar(bar, flawless, with_a_miss):
    for misses, cases in enumerate((flawless, with_a_miss)):
        assert Sample.independent(passes(cases - misses, cases)).standing(bar) == Standing.PASS
        assert Sample.independent(passes(cases - misses - 1, cases - 1)).standing(bar) == Standing.TOO_CLOSE


def test_a_score_fails_only_when_its_upper_bound_is_under_the_bar():
    assert Sample.independent(passes(10, 17)).standing(0.8) == Standing.FAIL
    assert Sample.independent(passes(11, 17)).standing(0.8) == Standing.TOO_CLOSE


def test_copying_every_case_within_its_matter_adds_no_confidence():
    copied = Sample(passes(8, 10) * 6, list(range(10)) * 6)
    assert copied.interval() == pytest.approx(interval(passes(8, 10)))
    assert copied.paired_interval() == pytest.approx(Sample.independent(passes(8, 10)).paired_interval())


def test_one_large_matter_does_not_pass_for_many():
    dominated = Sample([1.0] * 60, [0] * 50 + list(range(1, 11)))
    assert dominated.interval()[0] < interval([1.0] * 11)[0]


def test_a_paired_interval_is_padded_with_a_win_for_each():
    # With the padding, 4 wins and 2 losses in 12: the mean is 1/6 and the variance 17/36.
    margin = 1.959964 * (17 / 36 / 12) ** 0.5
    differences = Sample.independent([1, 1, 1, -1, 0, 0, 0, 0, 0, 0])
    assert differences.paired_interval() == pytest.approx((1 / 6 - margin, 1 / 6 + margin))


@pytest.mark.parametrize(("wins", "losses"), [(0.02, 0.02), (0.1, 0), (0.25, 0.05), (0.25, 0.25)])
def test_paired_coverage_worked_out_exactly_for_17_cases(wins, losses):
    covered = 0
    for won, lost in product(range(18), repeat=2):
        if (tied := 17 - won - lost) >= 0:
            low, high = Sample.independent([1] * won + [-1] * lost + [0] * tied).paired_interval()
            chance = comb(17, won) * comb(17 - won, lost) * wins**won * losses**lost * (1 - wins - losses) ** tied
            covered += chance * (low <= wins - losses <= high)
    assert covered >= 0.94
