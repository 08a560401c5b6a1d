import pytest

from tests.support.team import adder, sums


@pytest.fixture
def measured(team):
    team.model("small", adder(wrong=lambda n: n < 7), price={"input": 1, "output": 1})
    team.model("large", adder(), price={"input": 90, "output": 90})
    team.suite(cases=sums(10))
    team.run()
    return team


def test_compare_at_the_terminal_and_from_a_laptop(measured, api):
    shown = measured.heldout("compare", "small", "large")
    assert shown.out.startswith("On sums, large is better on right by 70 points. small is cheaper")
    found = api.heldout(api.token("member"), "compare", "sums", "small", "large", "--json").json
    assert (found["told_apart"], found["cheaper"]) == (True, "small")
    gap = found["capabilities"]["right"]
    assert gap["low"] < gap["difference"] == -0.7 < gap["high"] < 0

    wrong = measured.heldout("compare", "small", "lrage")
    assert (wrong.code, wrong.out) == (2, "")
    assert "The models are small and large." in wrong.err


def test_compare_in_slack_asks_for_the_suite_only_when_it_must(measured, connect_slack):
    person = connect_slack(measured.workspace).person("U9")
    assert "large is better on right by 70 points" in person.command("compare small large").text
    assert "30% (7–65)" in person.command("details sums").text

    measured.suite("other")
    asked = person.command("compare small vs large")
    assert "large is better on right" in person.click(asked, "sums").text
    assert "small has no verdict" in person.command("compare small large for other").text
    assert "Name the suite" in measured.heldout("compare", "small", "large").err
