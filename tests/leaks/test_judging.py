import json

from tests.support.leaks import MARKER, echoing_error, marked_cases


def test_judging_and_checks_that_cannot_be_applied_leak_nothing(watch):
    team = watch.team
    team.model("parrot", lambda messages: f"You said {messages}")
    team.model("judge", lambda messages: json.dumps({"reason": str(messages), "verdict": "pass", "sure": False}))
    team.model("second", echoing_error())
    checks = ("rubric", "meaning", "auto", "number", "date", "grounded", "list", "json", "pattern")
    capabilities = {check: {"check": check} for check in checks}
    team.suite(
        cases=marked_cases(5), candidates=["parrot"], judge="judge", second_judge="second", capabilities=capabilities
    )

    watch.heldout("run", "sums")
    [candidate] = watch.heldout("which", "sums", "--json").json["candidates"]

    assert candidate["capabilities"]["rubric"]["cases"] == 5
    assert any(MARKER in json.dumps(request) for request in team.server.requests if request["model"] == "second")
    assert watch.leaks() == []
