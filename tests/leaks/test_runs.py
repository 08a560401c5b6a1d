import base64
import json

from tests.support.leaks import MARKER, echoing_error, holds_marker, marked_cases
from tests.support.team import number_in


def test_the_search_finds_a_marker_however_it_is_hidden(watch):
    assert holds_marker(base64.b64encode(b"a" + MARKER.encode() + b" and more"))
    (watch.team.home / "stray.txt").write_text(MARKER.upper())
    assert watch.leaks() == [str(watch.team.home / "stray.txt")]


def test_adding_running_and_asking_leak_nothing(watch, connect_slack, tmp_path):
    team = watch.team
    team.model("parrot", lambda messages: f"You said {messages}")
    team.model("broken", echoing_error(500), retries=1)
    team.model("flaky", lambda messages: echoing_error()(messages) if number_in(messages) == 1 else MARKER)
    team.suite(cases=marked_cases(8, attachments=True), capabilities={"right": {"check": "text"}})
    source = tmp_path / "source.jsonl"
    source.write_text(json.dumps({"input": f"What is 99 + 1000? {MARKER}", "expected": MARKER}))

    assert watch.heldout("add", "sums", source, "--yes", "--no-anonymise").code == 0
    source.unlink()
    assert watch.heldout("run", "sums").code == 3
    for command in (["run", "sums", "--estimate"], ["which", "sums"], ["which", "sums", "--json"], ["export", "sums"]):
        assert watch.heldout(*command).code == 0
    slack = connect_slack(team.workspace)
    assert "parrot" in slack.person("U3").command("which model for sums?").text
    watch.also("slack", repr(slack.calls()))

    assert MARKER in json.dumps(team.server.requests[0])
    assert watch.leaks() == []
