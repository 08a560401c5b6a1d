import pytest

from heldout.answer import comparison
from heldout.deciding import head_to_head
from heldout.errors import BadInput, CouldNotMeasure
from tests.support.evidence import NOW, Field, passes


def compared(field, first="a", second="b"):
    return head_to_head(field.verdict(), field.evidence, first, second)


def test_a_small_gap_on_few_cases_cannot_be_told_apart_so_cost_and_speed_decide():
    field = Field(17).model("a", right=passes(15, 17), cost=0.001, latency=3).model("b", cost=0.01, latency=1)
    found = compared(field)
    assert comparison.headline(found) == "a and b cannot be told apart on slips. a is cheaper, and b is faster."
    assert "a gap of up to 31 points could have gone unseen" in comparison.footnotes(found, NOW)[0]


def test_pairing_finds_a_gap_that_overlapping_intervals_hide():
    found = compared(Field(50).model("a", right=passes(30, 50)).model("b", right=passes(38, 50)))
    ours, theirs = (one.capabilities["right"] for one in found.candidates)
    assert ours.high > theirs.low
    assert comparison.headline(found).startswith("On slips, b is better on right by 16 points.")


def test_swapping_the_two_mirrors_the_difference():
    field = Field(50).model("a", right=passes(30, 50)).model("b", right=passes(38, 50))
    there, back = compared(field).capabilities["right"], compared(field, "b", "a").capabilities["right"]
    assert (there.difference, there.low, there.better) == (-back.difference, -back.high, back.better)


def test_a_gap_that_comes_from_one_matter_is_no_proof():
    field = Field(50, each=lambda n: {"matter": str(n // 10)}).model("a", right=passes(40, 50)).model("b")
    assert not compared(field).told_apart


def test_only_cases_that_both_were_scored_on_count():
    field = Field(30).model("a", right=passes(25, 30)).model("b", right=[1] * 25 + ["failed"] * 5)
    gap = compared(field).capabilities["right"]
    assert (gap.difference, gap.cases) == (0, 25)


@pytest.mark.parametrize(
    ("right", "headline"),
    [
        (43, "a and b cannot be told apart on slips, where answers are missing on 10 cases."),
        (25, "On slips, b is better on right by 50 points, even though answers are missing on 10 cases."),
    ],
)
def test_a_lead_counts_only_if_it_holds_however_the_failed_calls_would_have_gone(right, headline):
    field = Field(60).model("a", right=passes(right, 50) + [1] * 10).model("b", right=[1] * 50 + ["failed"] * 10)
    assert comparison.headline(compared(field)).startswith(headline)


def test_a_critical_failure_does_not_tell_a_model_from_one_whose_calls_failed():
    field = Field(17, bars={"invented": "critical"}).model("a", invented=passes(16, 17))
    assert not compared(field.model("b", invented=[1] * 16 + ["failed"])).told_apart


def test_one_critical_failure_tells_them_apart():
    field = Field(17, bars={"invented": "critical"}).model("a", invented=passes(16, 17)).model("b")
    assert comparison.headline(compared(field)).startswith("On slips, a is ruled out by invented.")


def test_an_unknown_price_is_not_cheaper_and_a_slight_lead_is_not_faster():
    found = compared(Field(17).model("a", cost=None, latency=1).model("b", latency=1.05))
    assert comparison.headline(found).endswith("The price of a is unknown, and neither is clearly faster.")


def test_a_lower_median_that_could_be_chance_is_not_faster():
    field = Field(17).model("a", latency=1).model("b", latency=2)
    for case in range(7):
        field.change("a", case, latency=3)
    assert compared(field).faster is None


def test_what_cannot_be_compared_is_refused():
    field = Field(5).model("a").model("b", state={"problem": "it has not been run"})
    with pytest.raises(CouldNotMeasure, match="b has no verdict: it has not been run"):
        compared(field)
    with pytest.raises(BadInput, match="'c' is not a candidate for slips"):
        compared(field, "a", "c")


def test_a_larger_model_that_is_clearly_better_is_mentioned_beside_the_pick():
    said = Field(100).model("a", size=1, right=passes(88, 100)).model("b", size=2).said()
    assert "If more than the bars is worth paying for: b is better on right." in said


@pytest.mark.parametrize(("right", "ending"), [(30, "does better."), (49, "does better, though that could be chance.")])
def test_it_shows_where_the_leaderboard_has_the_order_the_other_way(right, ending):
    field = Field(50).model("famous", rank=1, right=passes(right, 50)).model("plain", rank=7)
    assert f"The leaderboard puts famous (#1) above plain (#7). On your work plain {ending}" in field.said()


def test_a_tie_or_an_agreeing_leaderboard_is_no_reversal():
    field = Field(50).model("a", rank=1).model("b", rank=2).model("c", rank=3, right=passes(9, 50)).model("d")
    assert field.verdict().rank_reversals == ()
