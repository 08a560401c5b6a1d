"""Answers recorded in March and June 2023 by Chen, Zaharia and Zou (arXiv:2307.09009), on the first 50 cases."""

import asyncio
import json

import pytest

from heldout.case import Case
from heldout.drift.monitor import Event, Monitor
from heldout.drift.scores import scores_of
from heldout.result import Outcome, Reply
from jobs.scoring import score
from tests.support.drift import AT_ONCE, cycle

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


@pytest.mark.parametrize(
    ("task", "model", "event"),
    [("happy", "gpt-4", Event.FELL), ("prime", "gpt-4", Event.FELL), ("happy", "gpt-3.5-turbo", Event.ROSE)],
)
def test_the_monitor_finds_each_recorded_change_once_in_its_first_cycle(team, shared_data, task, model, event):
    cases, *answers = recorded(shared_data, task, model)
    team.suite(task, capabilities={"right": CHECKS[task]})
    suite = team.workspace.config.suite(task)

    async def marks(said):
        replies = ((case, Reply(outcome=Outcome.ANSWERED, text=said[case.input])) for case in cases)
        return [(case.input, (await score(suite, case, reply, None)).scores) for case, reply in replies]

    march, june = (scores_of(asyncio.run(marks(said)), ["right"]) for said in answers)
    monitor = Monitor()
    assert [cycle(monitor, scores)[0] for scores in (march, march, june, june)] == [[], [], [event], []]


def test_watch_gives_exactly_one_alert_for_gpt_4s_fall_on_primes(team, shared_data):
    cases, march, june = recorded(shared_data, "prime", "gpt-4")
    team.model("gpt", lambda messages: march[messages[0]["content"]], concurrency=50)
    team.suite("prime", cases, capabilities={"right": CHECKS["prime"]}, drift=AT_ONCE)
    assert team.heldout("watch", "prime", "--json").json["alerts"] == []
    team.server.models["gpt"] = lambda messages: june[messages[0]["content"]]
    (alert,) = team.heldout("watch", "prime", "--json").json["alerts"]
    assert (alert["candidate"], alert["capability"], alert["cases"]) == ("gpt", "right", 50)
    assert alert["before"] - alert["after"] > 0.2
