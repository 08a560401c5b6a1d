import json

import pytest

from heldout.case import Case
from heldout.run import Purpose
from tests.support.drift import AT_ONCE, alerts, notices, started
from tests.support.leaks import echoing_error
from tests.support.team import adder, sums

WORSE = adder(wrong=lambda n: n < 3)


@pytest.fixture
def watched(team):
    """Three repeats make enrolment four passes."""
    team.model("a", adder(), size=8, price_per_call=0.01)
    team.suite(cases=sums(6), repeats=3, drift=AT_ONCE)
    return team


def watch(team, suite="sums", code=0):
    ran = team.heldout("watch", suite, "--json")
    assert ran.code == code, ran.err
    return [(one["candidate"], one["capability"], one["before"], one["after"]) for one in ran.json["alerts"]]


def test_one_change_gives_one_alert_until_it_recovers(watched):
    first = watched.heldout("watch", "sums")
    assert "enrolling a (3 more passes). Each pass costs as much as a run, about $0.5400" in first.err
    assert "No new alert" in first.out
    watched.server.models["a"] = WORSE
    assert watch(watched) == [("a", "right", 1, 0.5)]
    assert watch(watched) == []
    assert watched.heldout("watch", "sums", "--gate").code == 1
    assert "Open alert: a got worse at sums: right fell from 100% to 50%" in watched.heldout("which", "sums").out
    assert "ALERT" in watched.heldout("status").out

    watched.server.models["a"] = adder()
    assert watch(watched) == []
    assert [alert.closed for alert in alerts(watched)] == ["recovered"]
    assert "alert" not in watched.heldout("which", "sums").out


def test_a_change_between_a_run_and_the_first_watch_is_caught(watched):
    watched.run()
    watched.server.models["a"] = WORSE
    assert watch(watched) == [("a", "right", 1, 0.5)]


def test_an_accepted_level_is_the_new_normal(watched):
    watch(watched)
    assert watched.heldout("alert", "accept", "sums", "a").code == 2
    watched.server.models["a"] = WORSE
    watch(watched)
    assert "stays open" in watched.heldout("alert", "snooze", "sums", "a", "--days", 2).out
    assert watched.heldout("alert", "accept", "sums", "a").code == 0
    assert watch(watched) == []
    watched.server.models["a"] = adder(wrong=lambda n: True)
    assert watch(watched) == [("a", "right", 0.5, 0)]


@pytest.mark.parametrize("status", [401, 503])
def test_an_outage_exits_3_and_is_never_drift(watched, status):
    watched.run()
    watched.server.models["a"] = echoing_error(status)
    assert watch(watched, code=3) == watch(watched, code=3) == []
    assert [notice.kind for notice in notices(watched)] == ["unmeasured"]
    assert started(watched, Purpose.MONITOR) == []


def test_a_changed_prompt_starts_a_new_series(watched):
    watch(watched)
    watched.server.models["a"] = WORSE
    watched.suite(repeats=3, drift=AT_ONCE, prompt="Add these. {{input}}")
    assert watch(watched) == []
    assert len(started(watched, Purpose.MONITOR)) == 2 * 3


def test_new_cases_that_it_fails_are_no_drop(watched):
    watched.server.models["a"] = adder(wrong=lambda n: n >= 6)
    watch(watched)
    watched.add("sums", sums(5, start=6))
    assert watch(watched) == []
    assert len(started(watched, Purpose.MONITOR)) == 3
    assert "The pick for sums has changed from a." in notices(watched, "pick")[0].text


def test_with_a_real_gap_passes_wait_and_status_says_what_they_will_cost(watched):
    watched.suite(repeats=3, schedule="0 6 * * 1")
    assert watch(watched) == []
    assert started(watched, Purpose.MONITOR) == []
    suite = watched.heldout("status", "--json").json["suites"][0]
    assert suite["passes_cost"] == pytest.approx(3 * 0.18)
    assert suite["monthly_cost"] == pytest.approx(0.18 * 1.4 * 365 / 7 / 12)
    shown = watched.heldout("status", "sums").out
    for said in ("enrolling, 3 passes to go", "detects a drop of", "about $1.09 a month", "Start `heldout serve`"):
        assert said in shown


def test_history_lists_runs_and_draws_them(watched):
    assert watched.heldout("history", "sums").code == 3
    watched.run()
    watched.server.models["a"] = WORSE
    watched.run()
    points = watched.heldout("history", "sums", "--json").json["points"]
    assert [point["capabilities"]["right"]["score"] for point in points] == [1, 0.5]
    assert "50% (12–88)" in watched.heldout("history", "sums", "--chart", "sums.png").out
    assert (watched.home / "sums.png").read_bytes().startswith(b"\x89PNG")
    assert watched.heldout("history", "sums", "--chart", "no/such/sums.png").code == 2


def replay(team, shared_data, task, model):
    """Serves March's recorded answers to the first 50 cases, and returns June's."""
    rows = [json.loads(line) for line in (shared_data / "drift" / f"{task}.jsonl").read_text().splitlines()]
    references = dict(list({row["query"]: row["reference"] for row in rows}.items())[:50])
    march, june = (
        {row["query"]: row["answer"] for row in rows if row["model"] == model and (row["snapshot"] == "0613") == late}
        for late in (False, True)
    )
    team.model("gpt", lambda messages: march[messages[0]["content"]], concurrency=32)
    checks = {
        "happy": {"check": "number", "extract": r"boxed\{(.*?)\}"},
        "prime": {"check": "text", "extract": r"(?i)\[(yes|no)\]"},
    }
    cases = [Case(input=query, expected=reference) for query, reference in references.items()]
    team.suite(task, cases, capabilities={"right": checks[task]}, drift=AT_ONCE)
    return lambda messages: june[messages[0]["content"]]


@pytest.mark.parametrize("task", ["happy", "prime"])
def test_gpt_4s_recorded_fall_gives_exactly_one_alert_in_the_first_cycle(team, shared_data, task):
    june = replay(team, shared_data, task, "gpt-4")
    assert watch(team, task) == watch(team, task) == []
    team.server.models["gpt"] = june
    ((_, _, before, after),) = watch(team, task)
    assert before - after > 0.2
    assert watch(team, task) == []


def test_gpt_35s_recorded_rise_gives_a_notice_and_no_alarm(team, shared_data):
    june = replay(team, shared_data, "happy", "gpt-3.5-turbo")
    watch(team, "happy")
    team.server.models["gpt"] = june
    assert watch(team, "happy") == []
    assert [notice.kind for notice in notices(team)] == ["improved"]
