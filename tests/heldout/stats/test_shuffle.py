from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, hypergeom

from heldout.stats.shuffle import chance, shift

SCORES = st.lists(st.sampled_from([0, 0.25, 0.35, 0.5, 1]), min_size=1, max_size=3)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(SCORES, SCORES), min_size=1, max_size=3))
def test_the_chance_is_that_of_trying_every_shuffle(cases):
    old, new = ({str(case): pair[side] for case, pair in enumerate(cases)} for side in (0, 1))
    shuffles = product(*(map(sum, combinations(earlier + later, len(later))) for earlier, later in cases))
    totals = [round(sum(shuffle), 6) for shuffle in shuffles]
    observed = round(sum(map(sum, new.values())), 6)

    found = chance(old, new)

    assert found.as_low == pytest.approx(sum(total <= observed for total in totals) / len(totals))
    assert found.as_high == pytest.approx(sum(total >= observed for total in totals) / len(totals))


def test_one_case_of_passes_and_fails_is_hypergeometric():
    found = chance({"a": [1] * 10 + [0] * 2}, {"a": [1, 0, 0, 0, 0]})
    assert found.as_low == pytest.approx(hypergeom.cdf(1, 17, 11, 5))


def test_one_run_against_one_is_mcnemars_test_even_with_thousands_of_cases():
    old = {str(case): [float(case < 2600)] for case in range(5000)}
    new = {case: [1 - scores[0]] for case, scores in old.items()}
    assert chance(old, new).as_low == pytest.approx(binom.cdf(2400, 5000, 0.5))


def test_only_cases_with_both_old_and_new_scores_count():
    old, new = {"kept": [1, 0], "retired": [1, 1]}, {"kept": [0], "added": [0]}
    assert shift(old, new) == (0.5, 0, 1)
    assert chance(old, new).as_low == pytest.approx(2 / 3)


@pytest.mark.parametrize("new", [{}, {"a": [1]}, {"b": [0.01]}])
def test_nothing_that_differs_is_no_evidence(new):
    assert chance({"a": [1], "b": [0]}, new) == (1, 1)
