from statistics import fmean

import pytest

from benchmarks.hill_climbing import inflation, through_the_vault, unrationed
from heldout.errors import Refused
from heldout.seal.tries import FIRST_TRIES
from heldout.stats.ladder import clearly_better, fails_anew, mean_score

OWN_MATTERS = {case: case for case in range(50)}


def scores(passes, name="right"):
    return {name: dict(enumerate(map(float, passes)))}


@pytest.mark.parametrize(
    ("new", "best", "better"),
    [
        ("1111111100", "1111110000", True),
        ("1111111000", "1111110000", False),  # one case is exactly one standard error
        ("0011111110", "1111110000", False),
        ("1111110000", "1111110000", False),
        ("1111110000", "1111111100", False),
        ("11", "00", True),
        ("1", "0", False),
    ],
)
def test_a_gain_must_pass_one_paired_standard_error(new, best, better):
    assert clearly_better(scores(new), scores(best), OWN_MATTERS) is better


def test_gains_within_one_matter_count_as_one():
    in_pairs = {case: case // 2 for case in range(10)}
    assert not clearly_better(scores("1111111100"), scores("1111110000"), in_pairs)


def test_a_prompt_gains_nothing_by_making_hard_cases_fail_to_be_scored():
    assert not clearly_better(scores("111111"), scores("1111110000"), OWN_MATTERS)


def test_a_capability_counts_the_same_however_many_cases_it_has():
    assert mean_score(scores("1" * 10) | scores("00", "rare") | {"unused": {}}) == 0.5
    new, best = scores("1" * 10) | scores("00", "rare"), scores("1111100000") | scores("11", "rare")
    assert not clearly_better(new, best, OWN_MATTERS)


def test_a_critical_failure_is_new_when_it_is_on_another_case():
    assert fails_anew(scores("101"), scores("011"), ["right"])
    assert not fails_anew(scores("011"), scores("001"), ["right"])
    assert not fails_anew(scores("000"), scores("111"), [])


def ladder_alone(first):
    """The vault's gate without its storage, quick enough for thousands of developers."""
    best, asked = scores(first), []

    def ask(passes):
        nonlocal best
        asked.append(passes)
        if len(asked) > FIRST_TRIES:
            raise Refused
        if clearly_better(scores(passes), best, OWN_MATTERS):
            best = scores(passes)
            return mean_score(best)
        return None

    return ask


def test_hill_climbing_inflates_17_cases_by_four_points_at_most_and_unrationed_by_about_21():
    assert fmean(inflation(developer, 17, ladder_alone) for developer in range(4000)) <= 4
    assert 19 < fmean(inflation(developer, 17, unrationed) for developer in range(150)) < 23


def test_a_real_vault_releases_just_what_that_simulation_does():
    simulated = [inflation(developer, 17, ladder_alone) for developer in range(4)]
    assert simulated != [inflation(developer, 17, lambda _: lambda _: None) for developer in range(4)]
    assert list(through_the_vault(4, 17)) == pytest.approx(simulated)
