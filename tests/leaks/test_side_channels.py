"""A try answers in one word. Neither /metrics nor the sizes in a dump may say more."""

import json

from prometheus_client import REGISTRY

from heldout.case import Case
from tests.support.custody import execute, succeeds
from tests.support.prompts import prompt_file


def try_(team, prompt):
    succeeds(team.heldout("try", "sums", "--prompt", prompt_file(team.home, prompt)))


def test_the_metrics_do_not_count_a_trys_misses(team):
    team.model("a", lambda messages: "blue" if "Guess" in repr(messages) else "green")
    team.model("umpire", lambda _: json.dumps({"reason": "No.", "verdict": "fail", "sure": True}))
    cases = [Case(input=f"Colour {n}?", expected="green") for n in range(3)]
    team.suite(cases=cases, candidates=["a"], judge="umpire", capabilities={"right": {"check": "auto"}})
    before = REGISTRY.get_sample_value("heldout_calls_total", {"model": "umpire"}) or 0
    try_(team, "Guess. {{input}}")
    assert sum(request["model"] == "umpire" for request in team.server.requests) == 3
    assert (REGISTRY.get_sample_value("heldout_calls_total", {"model": "umpire"}) or 0) == before


def test_a_tried_prompt_cannot_signal_through_the_size_of_its_outputs(team):
    team.model("a", lambda messages: "word " * (2000 if "Signal. Colour 1" in repr(messages) else 1))
    cases = [Case(input=f"Colour {n}?", expected="green") for n in range(3)]
    team.suite(cases=cases, capabilities={"right": {"check": "text"}})
    try_(team, "Signal. {{input}}")
    sizes = "SELECT SUM(LENGTH(blob)) FROM record WHERE case_id != '' AND run_id != '' GROUP BY case_id"
    assert len(set(execute(team, sizes))) == 1
