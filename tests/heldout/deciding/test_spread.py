import pytest

from tests.support.evidence import Field, passes

ROUNDS = [("repeats", "repeat"), ("rewordings", "wording"), ("rephrasings", "phrasing")]


@pytest.mark.parametrize(("across", "number"), ROUNDS)
def test_the_spread_runs_from_the_worst_round_to_the_best(across, number):
    field = Field(20, 10).model("mid", right=passes(18, 20) + [1] * 10)
    field.again("mid", **{number: 1}, right=passes(15, 20) + passes(5, 10)).again("mid", **{number: 2})
    (spread,) = field.verdict().candidates[0].spreads
    assert (spread.across, spread.spread, spread.cases, spread.open_scores) == (across, 0.25, 20, (1, 0.5, 1))
    assert f"move by up to 25 points across {across}" in field.said()


@pytest.mark.parametrize(("across", "number"), ROUNDS)
def test_it_says_when_the_ranking_flips_and_not_when_it_holds(across, number):
    def field(right):
        made = Field(20).model("a", right=passes(19, 20)).model("b", right=passes(17, 20))
        return made.again("a", **{number: 1}, right=passes(right, 20)).again("b", **{number: 1}, right=passes(17, 20))

    assert f"The ranking of a and b for right flips across {across}." in field(16).said()
    assert field(17).verdict().flips == ()


def test_nothing_released_tells_which_rewording_did_better_on_sealed_cases():
    def verdict(first, second):
        field = Field(20).model("mid", right=passes(16, 20))
        return field.again("mid", wording=1, right=first).again("mid", wording=2, right=second).verdict()

    better, worse = passes(19, 20), passes(13, 20)
    assert verdict(better, worse) == verdict(worse, better) == verdict(passes(20, 20), passes(14, 20))


def test_a_spread_over_too_few_sealed_cases_is_withheld():
    field = Field(20).model("a").model("b").again("a", phrasing=1, right=[0, 1]).again("b", phrasing=1, right=[1, 1])
    assert [one.spreads[0].spread for one in field.verdict().candidates] == [None, None]
    assert "rephrasings" not in field.said()


def test_failed_calls_do_not_pass_for_spread_or_for_steadiness():
    a_few = (
        Field(20).model("mid", right=passes(16, 20)).again("mid", wording=1, right=[1] * 16 + ["failed"] * 2 + [0] * 2)
    )
    assert a_few.verdict().candidates[0].spreads[0].spread == 0
    most = Field(20).model("mid").again("mid", wording=1, right=[1] * 8 + ["failed"] * 12)
    assert most.verdict().candidates[0].spreads == ()


def test_a_critical_failure_under_a_rephrasing_is_pointed_out():
    field = Field(20, bars={"invented": "critical"}).model("mid").again("mid", phrasing=1, invented=passes(19, 20))
    assert "It fails invented, which is critical, in some rephrasings." in field.said()
