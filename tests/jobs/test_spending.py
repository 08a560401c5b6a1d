import pytest

from tests.support.team import adder, sums
from vault.runs import runs_of


def cap(team, **caps):
    team.settings["spending"] = caps
    team.save()


def test_an_estimate_calls_no_model_and_goes_by_the_last_run_once_there_is_one(team):
    team.model("priced", adder(), price={"input": 1, "output": 2})
    team.model("unpriced", adder())
    team.suite(cases=sums(5), repeats=2)

    first = team.heldout("run", "sums", "--estimate", "--json").json
    assert (first["calls"], first["cost"], team.server.requests) == (20, None, [])
    assert [one["cost"] is None for one in first["candidates"]] == [False, True]

    spent = team.run().cost
    assert team.heldout("run", "sums", "--estimate", "--json").json["candidates"][0]["cost"] == pytest.approx(spent)


def test_a_run_stops_under_its_cap_and_finishes_without_repeats_once_it_is_raised(team):
    team.model("m", adder(), price_per_call=0.1, concurrency=16)
    team.suite(cases=sums(12))
    cap(team, per_run=0.55)

    stopped = team.heldout("run", "sums")
    assert (stopped.code, len(team.server.requests)) == (3, 5)
    assert "spending.per_run" in stopped.err
    assert team.heldout("which", "sums").code == 3

    cap(team, per_run=5)
    assert team.heldout("run", "sums").code == 0
    assert (len(team.server.requests), len(runs_of(team.vault, "sums"))) == (12, 1)


def test_the_monthly_cap_counts_every_suite_and_starts_afresh_each_month(team):
    team.model("m", adder(), price_per_call=1)
    team.suite("first", cases=sums(3))
    team.suite("second", cases=sums(3))
    cap(team, per_month=4)
    team.run("first")

    with pytest.raises(Exception, match=r"spending\.per_month"):
        team.run("second")
    assert len(team.server.requests) == 4

    team.clock.advance(days=31)
    assert team.run("second").cost == 3


def test_a_cap_refuses_a_model_with_no_known_price(team):
    team.model("m", adder())
    team.suite(cases=sums(2))
    cap(team, per_run=1)
    ran = team.heldout("run", "sums")
    assert (ran.code, team.server.requests) == (2, [])
    assert "no known price" in ran.err


def test_a_shortlist_drops_the_hopeless_and_never_asks_the_needless(team):
    team.model("large", adder(), size=400)
    team.model("small", adder(wrong=lambda n: True), size=8)
    team.model("mid", adder(), size=32)
    team.suite(cases=sums(10))
    ran = team.heldout("run", "sums", "--shortlist", "--json")
    assert (ran.code, ran.json["pick"]) == (0, "mid")
    assert [request["model"] for request in team.server.requests] == ["small"] * 4 + ["mid"] * 10


def test_without_sizes_a_shortlist_drops_a_candidate_once_it_is_sure_to_cost_more(team):
    team.model("cheap", adder(), price_per_call=0.01)
    team.model("dear", adder(), price_per_call=1)
    team.suite(cases=sums(6))
    assert team.heldout("run", "sums", "--shortlist", "--json").json["pick"] == "cheap"
    assert len(team.server.requests) == 8
