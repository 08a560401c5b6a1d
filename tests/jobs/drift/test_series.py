import itertools
import json
import re
from collections import Counter

import pytest

from heldout.run import Purpose
from jobs.drift.monitor import follow_run
from tests.support.drift import AT_ONCE, MONDAYS, alerts, notices, serving
from tests.support.team import adder, number_in, sums
from vault._storage.kinds import FACTS, case_place
from vault.runs import runs_of

WEEKLY = {"schedule": MONDAYS, "drift": AT_ONCE}
FIRST_MONDAY = "2027-01-04 06:00"


_ANSWERS = itertools.cycle(range(1, 32))


def judge(harsh_on=lambda n: False):
    def rule(messages):
        prompt = messages[-1]["content"]
        output, reference = (re.search(rf"<{part}-\w+>\n(.*)", prompt)[1] for part in ("output", "reference"))
        passed = reference in output and not harsh_on(number_in(messages))
        return json.dumps({"reason": "Compared.", "verdict": "pass" if passed else "fail", "sure": True})

    return rule


def wordy(wrong=lambda n: False):
    """Never the same twice, or its verdicts would be kept."""
    return lambda messages: f"I make it {adder(wrong)(messages)}, more or less{'!' * next(_ANSWERS)}"


@pytest.mark.parametrize(
    ("harsh_on", "wrong", "blamed"),
    [(range(4), (), "judge"), (range(2), range(2, 4), "moved")],  # tests/leaks/test_drift.py has a steady one
)
@pytest.mark.slow
def test_the_judge_regrades_old_outputs_before_a_candidate_is_blamed(team, harsh_on, wrong, blamed):
    team.model("a", wordy())
    team.model("umpire", judge())
    team.suite(cases=sums(4), candidates=["a"], judge="umpire", capabilities={"right": {"check": "meaning"}}, **WEEKLY)
    with serving(team) as service:
        service.at(FIRST_MONDAY)
        team.server.models |= {"umpire": judge(harsh_on.__contains__), "a": wordy(wrong.__contains__)}
        service.after(days=7)
    if blamed == "judge":
        assert alerts(team) == []
        (notice,) = notices(team, "judge")
        assert "(umpire) has changed" in notice.text
        assert "scored 100% it now scores 0%" in notice.text
    else:
        assert ([alert.judge for alert in alerts(team)], notices(team, "judge")) == ([blamed], [])


@pytest.mark.slow
def test_the_check_of_the_judge_stops_at_the_cap_and_the_alert_says_that_it_is_unchecked(team):
    team.model("a", wordy(), price_per_call=0)
    team.model("umpire", judge(), price_per_call=1)
    team.settings["spending"] = {"per_run": 6}  # enough for any one run, and not for all the old outputs
    team.suite(cases=sums(4), candidates=["a"], judge="umpire", capabilities={"right": {"check": "meaning"}}, **WEEKLY)
    with serving(team) as service:
        service.at(FIRST_MONDAY)
        team.server.models["umpire"], before = judge(lambda n: True), len(team.server.requests)
        service.after(days=7)
    asked = Counter(request["model"] for request in team.server.requests[before:])
    assert ([alert.judge for alert in alerts(team)], notices(team, "judge")) == (["unchecked"], [])
    assert 0 < asked["umpire"] - asked["a"] <= 6


@pytest.mark.slow
def test_a_confirmed_rise_is_a_notice_and_brings_its_pick_with_it(team):
    team.model("a", adder(wrong=lambda n: True))
    team.suite(cases=sums(2), repeats=3, drift=AT_ONCE)
    team.run()
    team.server.models["a"] = adder()
    assert team.heldout("watch", "sums", "--json").json["alerts"] == []
    assert [notice.kind for notice in notices(team)] == ["improved", "pick"]


@pytest.mark.slow
def test_a_lasting_rise_in_refusals_or_cost_is_told_after_three_runs(team):
    team.model("a", adder(), price_per_call=0.01)
    team.suite(cases=sums(1), schedule=MONDAYS, drift={"recheck_gap": "30d"})
    with serving(team) as service:
        service.at(FIRST_MONDAY)
        team.model("a", adder(), price_per_call=0.02)
        for _ in range(3):
            service.after(days=7)
    assert "its cost per case went from $0.0100 to $0.0200" in notices(team, "shift")[0].text


def test_a_new_version_and_a_first_critical_failure_are_each_told_once(team):
    team.model("a", adder())
    capabilities = {"right": {"check": "number", "bar": "critical"}}
    team.suite(cases=sums(3), capabilities=capabilities, schedule=MONDAYS, drift={"recheck_gap": "30d"})
    with serving(team) as service:
        service.at(FIRST_MONDAY)
        team.server.versions["a"] = "a-2027-01"
        team.server.models["a"] = adder(wrong=lambda n: n == 0)
        service.after(days=7)
        service.after(days=7)
    assert [notice.kind for notice in notices(team)] == ["version", "critical", "pick"]
    assert "now served as a-2027-01, in place of a" in notices(team)[0].text


@pytest.mark.slow
def test_an_edited_case_is_new_and_the_figures_do_not_single_it_out(team):
    team.model("a", adder())
    team.suite(cases=sums(4), **WEEKLY)
    with serving(team) as service:
        service.at(FIRST_MONDAY)
        with team.vault.write() as writing:
            edited = FACTS.get(writing, team.case_ids()[0]).model_copy(update={"revision": 1})
            FACTS.put(writing, case_place("sums", edited), edited)
        team.server.models["a"] = adder(wrong=lambda n: n < 3)
        service.after(days=7)

        # A kill can repeat any follow-up.
        for run in runs_of(team.vault, "sums"):
            follow_run(service.engine.worker, run)
        service.settle()

    # On the other three it would be none or a third, and either would tell how the edited case fared.
    assert [(alert.before, alert.after, alert.cases) for alert in alerts(team)] == [(1, 0.25, 4)]
    assert [(alert.newly_fail, alert.lost_answers) for alert in alerts(team)] == [(None, 0)]
    assert sum(run.purpose == Purpose.MONITOR for run in runs_of(team.vault, "sums")) == 3 + 5
