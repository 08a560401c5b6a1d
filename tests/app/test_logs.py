"""Cases from logs, from `add` to the verdict, and what `cases` says to add next."""

import json

from heldout.case import Case, Logged, Side
from heldout.seal.tries import CASES_PER_TRY
from jobs.drift.monitor import begin_monitoring
from tests.support.grading import verdict_of
from tests.support.leaks import MARKER
from tests.support.team import adder, sums
from vault import proposals, tries
from vault.cases import case_facts
from vault.drift import history, read_monitor, read_series

PLAINLY = ("--yes", "--no-anonymise", "--json")


def log(path, numbers, more=""):
    rows = [
        {"trace_id": f"t{n}", "type": "GENERATION", "model": "old-1", "input": f"What is {n} + 1000? {more}"}
        | {"output": str(n + 1000)}
        for n in numbers
    ]
    path.write_text("\n".join(map(json.dumps, [*rows, rows[0] | {"level": "ERROR"}])))
    return path


def test_proposed_cases_join_no_run_until_confirmed_and_then_in_a_batch(team, watch, tmp_path_factory):
    team.model("mid", adder())
    team.suite(cases=sums(9))
    path = log(tmp_path_factory.mktemp("logs") / "log.jsonl", range(20, 25), MARKER)
    ran = watch.heldout("add", "sums", path, *PLAINLY)
    assert (ran.json["proposed"], ran.json["skipped"], ran.json["skipped_traces"]) == (5, 1, {"an error": 1})
    assert "Whoever can read the logs" in ran.err
    team.run()
    assert (len(team.server.requests), verdict_of(team, "sums").provisional) == (9, True)
    assert "right for mid, by 5 more sealed cases" in watch.heldout("cases", "sums").out
    assert "anyone who reads the logs" in watch.heldout("seal", "sums").out
    assert watch.leaks() == []

    before = tries.ration(team.vault, "sums").allowance.left
    team.heldout("grade", stdin="yes\n" * 4)
    assert sum(facts.is_run for facts in case_facts(team.vault, "sums").values()) == 9
    team.heldout("grade", stdin="yes\n")
    team.run()
    found = verdict_of(team, "sums")
    assert (found.sealed_cases, found.provisional, found.warnings) == (14, False, ())
    assert tries.ration(team.vault, "sums").allowance.left == before + 5 // CASES_PER_TRY
    assert team.heldout("add", "sums", path, *PLAINLY).json["added"] == 0


def test_trusted_outputs_are_on_record_and_the_verdict_names_their_model(team):
    team.model("mid", adder())
    team.suite()
    added = team.heldout("add", "sums", log(team.home / "log.jsonl", range(5)), "--trust-outputs", *PLAINLY).json
    assert (added["added"], added["proposed"]) == (5, 0)
    team.run()
    assert "5 sealed cases came from a model (old-1)" in verdict_of(team, "sums").warnings[0]
    assert '"trusted_outputs":5' in team.heldout("audit", "show", "--json").out.replace(" ", "")
    sources = team.heldout("inventory", "sums", "--sources", "--json").json["cases"]
    assert sorted(case["source"] for case in sources) == [f"log.jsonl, line {n}" for n in range(1, 6)]


def test_thumbs_down_cases_are_a_slice_and_no_part_of_the_total(team):
    team.model("mid", adder(wrong=lambda n: n >= 50))
    team.suite(cases=[*sums(6), *sums(5, start=50, logged=Logged(model="old-1", aside=True))])
    for facts in proposals.proposed(team.vault, "sums"):
        proposals.confirm(team.vault, facts.id, None, "U2")
    team.run()
    found = verdict_of(team, "sums")
    total, (aside,) = found.candidate("mid").capabilities["right"], found.slices
    assert (total.score, total.cases) == (1, 6)
    assert (aside.name, aside.cases, aside.scores["mid"]["right"].score) == ("thumbs-down", 5, 0)
    (point,) = history(team.vault, team.workspace.config, "sums").points
    assert (point.capabilities["right"].score, point.capabilities["right"].cases) == (1, 6)

    begin_monitoring(team.workspace, "sums")
    cases = case_facts(team.vault, "sums")
    with team.vault.read() as reading:
        monitor = read_monitor(reading, "mid", read_series(reading, "sums", ("mid",))["mid"], cases)
    assert [cases[case].aside for case in monitor.baseline["right"]] == [False] * 6


def test_a_developer_is_never_shown_a_sealed_proposal(team, monkeypatch):
    team.settings["slack"]["graders"].append("U3")
    team.suite(cases=[Case(input="What is 1 + 1000?", expected="1001", logged=Logged(model="old-1"))])
    monkeypatch.setenv("HELDOUT_USER", "U3")
    assert "What is" not in team.heldout("grade", stdin="yes\n").out


def test_cases_says_which_tell_nothing_and_how_old_they_are(team):
    team.model("small", adder(wrong=lambda n: n % 10 < 3))
    team.model("mid", adder(wrong=lambda n: n % 10 == 0))
    team.clock.advance(days=-400)
    team.suite(cases=sums(2, start=10), sealed_share=0)
    team.clock.time = None
    team.suite(cases=sums(8))
    team.run()
    health = team.heldout("cases", "sums", "--json").json["health"]
    assert (health["all_pass"], health["all_fail"]["sealed"], health["stale"]) == ({"open": [], "sealed": 5}, 1, 2)
    assert len(set(health["all_fail"]["open"]) & set(team.case_ids(side=Side.OPEN))) == 1
