from random import Random

import pytest

from heldout.stats.agreement import agreement, false_passes, kappa, length_bias


def table(both, only_first, only_second, neither):
    cells = {(True, True): both, (True, False): only_first, (False, True): only_second, (False, False): neither}
    return [[pair] for pair, count in cells.items() for _ in range(count)]


def test_figures_match_a_table_worked_by_hand():
    outputs = table(20, 5, 10, 15)  # chance agreement is 0.5
    assert (agreement(outputs).value, kappa(outputs).value, false_passes(outputs).value) == pytest.approx(
        (0.7, 0.4, 0.4)
    )


def test_there_is_no_kappa_and_no_false_pass_rate_where_everything_passes():
    assert kappa(table(30, 0, 0, 0)) is None
    assert false_passes(table(30, 0, 0, 0)) is None


def test_perfect_agreement_on_a_few_outputs_still_has_a_margin():
    found = kappa(table(8, 0, 0, 2))
    assert (found.value, found.high) == (1, 1)
    assert found.low < 0.6


def test_the_points_of_one_rubric_do_not_pass_for_more_outputs():
    outputs = table(12, 2, 2, 4)
    repeated = [pairs * 10 for pairs in outputs]
    assert (kappa(repeated), agreement(repeated)) == (kappa(outputs), agreement(outputs))


def simulated(random, count, judge_passes):
    lengths = [random.randrange(1000) for _ in range(count)]
    good = [random.random() < 0.3 + 0.6 * length / 1000 for length in lengths]
    return [
        [(ok, random.random() < judge_passes(ok, length))] for ok, length in zip(good, lengths, strict=True)
    ], lengths


def test_longer_answers_that_really_are_better_are_not_called_bias():
    random = Random(1)
    found = [length_bias(*simulated(random, 200, lambda ok, _: 0.9 if ok else 0.3)) for _ in range(100)]
    assert sum(one.low > 0 for one in found) <= 5


def test_a_judge_that_passes_long_answers_is_found_out():
    assert length_bias(*simulated(Random(1), 100, lambda ok, length: 0.95 if length > 500 else 0.7 * ok)).low > 0


def test_answers_of_one_length_say_nothing_about_bias():
    assert length_bias(table(5, 1, 1, 5), [7] * 12) is None
