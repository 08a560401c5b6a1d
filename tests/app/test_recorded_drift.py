"""Answers recorded in March and June 2023 by Chen, Zaharia and Zou (arXiv:2307.09009), on the first 50 cases."""

import json

import pytest

from heldout.case import Case
from tests.support.drift import AT_ONCE, notices

CHECKS = {
    "happy": {"check": "number", "extract": r"boxed\{(.*?)\}"},
    "prime": {"check": "text", "extract": r"(?i)\[(yes|no)\]"},
}


def recorded(shared_data, task, model):
    """The cases, and March's and June's answers by input."""
    rows = [json.loads(line) for line in (shared_data / "drift" / f"{task}.jsonl").read_text().splitlines()]
    references = list({row["query"]: row["reference"] for row in rows}.items())[:50]
    march, june = (
        {row["query"]: row["answer"] for row in rows if row["model"] == model and (row["snapshot"] == "0613") == late}
        for late in (False, True)
    )
    return [Case(input=query, expected=reference) for query, reference in references], march, june


def watch_march_then_june(team, shared_data, task, model):
    """The alerts of the first cycle after June's model takes over. March's give none, and nor does the next."""
    cases, march, june = recorded(shared_data, task, model)
    team.model("gpt", lambda messages: march[messages[0]["content"]], concurrency=50)
    team.suite(task, cases, capabilities={"right": CHECKS[task]}, drift=AT_ONCE)
    for _ in range(2):
        assert team.heldout("watch", task, "--json").json["alerts"] == []
    assert notices(team, "improved") == []
    team.server.models["gpt"] = lambda messages: june[messages[0]["content"]]
    alerts, rises = team.heldout("watch", task, "--json").json["alerts"], notices(team, "improved")
    assert team.heldout("watch", task, "--json").json["alerts"] == []
    assert notices(team, "improved") == rises
    return alerts


@pytest.mark.parametrize("task", CHECKS)
def test_gpt_4s_fall_gives_exactly_one_alert_in_its_first_cycle(team, shared_data, task):
    (alert,) = watch_march_then_june(team, shared_data, task, "gpt-4")
    assert (alert["candidate"], alert["capability"], alert["cases"]) == ("gpt", "right", 50)
    assert alert["before"] - alert["after"] > 0.2
    assert notices(team, "improved") == []


def test_gpt_35s_rise_gives_a_notice_and_no_alert(team, shared_data):
    assert watch_march_then_june(team, shared_data, "happy", "gpt-3.5-turbo") == []
    assert len(notices(team, "improved")) == 1
