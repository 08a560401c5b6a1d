import pytest
from aiohttp import web
from sqlalchemy import update

from heldout.errors import Refused
from heldout.run import Purpose
from jobs.running.planning import plan_run
from tests.support.prompts import coached, level, prompt_file
from tests.support.team import number_in, request, sums
from vault import gate, outbox
from vault._storage.tables import RecordRow
from vault.corrections import replace_case
from vault.tries import ration


@pytest.fixture
def suite(team):
    team.model("a", coached)
    team.suite(cases=sums(10))
    return team.settings["suites"]["sums"]


def try_(team, prompt, *options):
    return team.heldout("try", "sums", "--prompt", prompt_file(team.home, prompt), *options)


def answer(team, prompt, *options):
    return try_(team, prompt, "--json", *options).json


def ask_for_a_run(team, purpose=Purpose.MEASURE, **changes):
    """As the scheduler and `watch` do. No engine takes it up."""
    team.settings["suites"]["sums"] |= changes
    team.save()
    return request(team.workspace, plan_run(team.workspace, "sums", "U1", purpose=purpose))


def left(team):
    return ration(team.vault, "sums").allowance.left


def use_up_tries(team):
    for number in range(left(team)):
        ask_for_a_run(team, prompt=level(0, number))


def test_only_a_prompt_that_beats_the_best_so_far_gets_its_score(team, suite, monkeypatch):
    team.run()
    monkeypatch.setenv("HELDOUT_USER", "U3")
    better = try_(team, level(8))
    assert better.code == 0
    assert "Better than the best so far for sums on a: 80% (44–97) on 10 sealed cases." in better.out
    assert "4 tries left." in better.out
    assert "had seen" not in better.out

    # It beats the suite's own prompt, but not the try before it.
    worse = answer(team, level(7))
    assert (worse["outcome"], worse["tries_left"]) == ("not_clearly_better", 3)
    assert [worse[key] for key in ("score", "low", "high", "cases")] == [None] * 4
    assert len(team.server.requests) == 30
    assert team.heldout("which", "sums", "--json").json["candidates"][0]["capabilities"]["right"]["score"] == 0.4
    assert [post.recipient for post in outbox.posts(team.vault, "try")] == [None]
    assert "better: 80%" in team.heldout("tries", "list", "sums").out


def test_the_same_prompt_however_it_was_saved_gets_the_stored_answer(team, suite):
    team.run()
    first, calls = answer(team, "Level 8.\n{{input}}"), len(team.server.requests)
    for saved in ("Level 8.\n{{input}}\n", "\ufeffLevel 8.\r\n{{input}}\r\n\r\n"):
        assert answer(team, saved) == first | {"repeated": True}
    assert len(team.server.requests) == calls
    assert answer(team, "Level 8.\n\n{{input}}")["tries_left"] == first["tries_left"] - 1


def test_with_none_left_a_new_prompt_is_refused_and_no_model_is_called(team, suite):
    ask_for_a_run(team)
    use_up_tries(team)
    refused = try_(team, level(9))
    assert (refused.code, refused.out) == (1, "")
    assert "no tries left" in refused.err

    suite["prompt"] = level(9)
    team.save()
    for command, code in (("run", 1), ("watch", 3)):
        ran = team.heldout(command, "sums")
        assert (ran.code, "no tries left" in ran.err) == (code, True)
    assert team.server.requests == []


@pytest.mark.parametrize("purpose", [Purpose.MEASURE, Purpose.MONITOR])
@pytest.mark.parametrize(
    "change", [{"prompt": "{{input}} ?"}, {"system": "Be careful."}, {"rewordings": ["A {{input}}", "B {{input}}"]}]
)
def test_any_change_to_the_words_costs_one_try_on_every_route(team, suite, purpose, change):
    ask_for_a_run(team)
    for _ in range(2):
        ask_for_a_run(team, purpose, **change)
    assert left(team) == 4


def test_reruns_new_models_and_going_back_are_free_but_promoting_a_rewording_is_not(team, suite):
    ask_for_a_run(team, rewordings=["A {{input}}", "B {{input}}"])
    use_up_tries(team)
    team.model("b", coached)
    ask_for_a_run(team, prompt="{{input}}\n", candidates=["a", "b"], rewordings=["B {{input}}"], repeats=2)
    with pytest.raises(Refused):
        ask_for_a_run(team, prompt="A {{input}}")


def test_adopting_costs_a_try_unless_the_prompt_was_tried(team, suite):
    team.run()
    tried = answer(team, level(8), "--rewording", prompt_file(team.home, level(8, "!")))
    (team.home / "adopted.txt").write_text(team.heldout("tries", "show", tried["id"]).out)
    suite |= {"prompt_file": "adopted.txt", "rewordings": [level(8, "!")]}
    team.save()
    adopted = team.heldout("run", "sums")
    assert "author had seen 10 sealed cases" in adopted.out
    assert left(team) == 4

    (team.home / "adopted.txt").write_text(level(9))
    assert "spent a try. 3 tries left." in team.heldout("run", "sums").err


def test_on_a_suite_never_run_its_own_prompt_is_scored_free_to_compare_with(team, suite):
    assert answer(team, "{{input}}")["outcome"] == "in_use"
    assert team.server.requests == []
    assert answer(team, level(5))["outcome"] == "not_clearly_better"
    assert len(team.server.requests) == 20
    assert team.heldout("which", "sums").code == 3
    team.run()
    assert left(team) == 4


def test_an_unpaid_prompt_in_the_configuration_is_not_the_one_to_beat(team, suite):
    team.run()
    suite["prompt"] = level(10)
    team.save()
    assert answer(team, level(8))["outcome"] == "better"
    assert "Level 10" not in repr(team.server.requests)


def test_a_try_is_judged_on_the_pick_and_on_another_model_for_free(team, suite):
    team.model("b", lambda messages: coached([{"content": "Level 9"}, *messages]))
    team.model("c", coached)
    suite["candidates"] = ["a", "b"]
    team.save()
    team.run()
    assert answer(team, level(10))["candidate"] == "b"
    on_a = answer(team, level(10), "--candidate", "a")
    assert (on_a["outcome"], on_a["tries_left"]) == ("better", 4)
    # Neither the suite's prompt nor that better one was ever scored on c.
    assert answer(team, level(8), "--candidate", "c")["outcome"] == "not_clearly_better"
    assert sum(request["model"] == "c" for request in team.server.requests) == 30


def test_the_best_so_far_is_scored_again_when_fresh_cases_have_joined(team, suite):
    team.run()
    team.add("sums", sums(5, start=10))
    tried = answer(team, level(15))
    assert (tried["score"], tried["cases"], tried["tries_left"]) == (1, 15, 5)
    assert len(team.server.requests) == 10 + 15 + 15


def test_the_best_so_far_is_scored_again_when_a_reference_has_been_corrected(team):
    team.model("a", coached)
    team.suite(cases=[case.model_copy(update={"expected": "0"}) for case in sums(3)] + sums(7, start=3))
    assert answer(team, level(10))["score"] == 0.7
    cases = gate.read_cases(team.vault, team.case_ids(), gate.Access("U1", "correct")).unseal()
    with team.vault.write() as writing:
        for case_id, case in cases.items():
            if case.expected == "0":
                replace_case(writing, "sums", case_id, 0, sums(1, number_in([{"content": case.input}]))[0], "U1")
    assert answer(team, level(10, " Please."))["outcome"] == "not_clearly_better"


def test_a_new_critical_failure_on_an_open_case_denies_a_better_prompt(team):
    def invents(messages):
        return "no number" if "Level" in repr(messages) and number_in(messages) == 20 else coached(messages)

    team.model("a", invents)
    capabilities = {"right": {"check": "number"}, "form": {"check": "pattern", "pattern": r"^\d+$", "bar": "critical"}}
    team.suite(cases=sums(1, start=20), sealed_share=0)
    team.suite(cases=sums(10), capabilities=capabilities)
    assert answer(team, level(10))["outcome"] == "not_clearly_better"


def test_a_failed_try_stays_spent_says_nothing_of_why_and_may_be_sent_again(team, suite):
    team.run()
    team.server.models["a"] = lambda messages: (
        coached(messages) if number_in(messages) > 2 else web.Response(status=400)
    )
    failed = try_(team, level(8))
    assert (failed.code, left(team)) == (3, 4)
    assert not any(character.isdigit() for character in failed.out + failed.err)

    team.server.models["a"] = coached
    assert answer(team, level(8))["outcome"] == "better"
    assert left(team) == 4


@pytest.mark.slow
def test_failed_calls_never_decide_a_try(team, suite):
    team.run()
    team.server.models["a"] = lambda messages: coached(messages) if number_in(messages) else web.Response(status=400)
    assert answer(team, level(6))["outcome"] == "unmeasured"  # two cases gained, and one that it may have lost
    better = try_(team, level(10))
    assert "Calls failed on 1 more case. It is better even if it missed them all." in better.out


def test_a_try_stopped_by_a_refused_key_ends_and_may_be_sent_again(team, suite):
    team.server.models["a"] = lambda _: web.Response(status=401)
    assert try_(team, level(8)).code == 3
    team.server.models["a"] = coached
    assert (answer(team, level(8))["outcome"], left(team)) == ("better", 4)


def test_a_try_paused_at_a_spending_cap_goes_on_for_free(team, suite):
    team.run()
    team.model("a", coached, price_per_call=1)
    team.settings["spending"] = {"per_run": 3}
    team.save()
    paused = try_(team, level(8))
    assert (paused.code, "$" in paused.err) == (3, False)
    del team.settings["spending"]
    team.save()
    finished = try_(team, level(8))
    assert "80%" in finished.out
    assert (left(team), len(team.server.requests)) == (4, 20)


def test_a_try_by_someone_who_has_seen_sealed_cases_is_labelled(team, suite):
    assert "had seen 10 sealed cases" in try_(team, level(8)).out


def test_a_grant_is_recorded_and_shown_with_the_score(team, suite):
    team.run()
    assert team.heldout("tries", "grant", "sums", "2").code == 2
    assert "7 tries left" in team.heldout("tries", "grant", "sums", "2", "--reason", "A new layout").out
    [entry] = team.heldout("audit", "show", "--action", "grant", "--json").json["entries"]
    assert (entry["actor"], entry["details"]) == ("U1", {"suite": "sums", "tries": 2, "reason": "A new layout"})
    assert "granted 2 extra tries" in team.heldout("which", "sums").out
    assert "granted 2 extra" in try_(team, level(8)).out


@pytest.mark.parametrize(
    ("prompt", "options", "cause"),
    [
        (" \n", (), "empty"),
        ("No case here", (), "leaves the case out"),
        ("{{client}}", (), "{{client}}"),
        ("{{input}}".encode("utf-16"), (), "not UTF-8"),
        ("{{input}}".encode("utf-16-le"), (), "not UTF-8"),
        ("{{input}}" + "x" * 50_000, (), "limit of 50,000"),
        (level(8), ("--candidate", "http://127.0.0.1/v1"), "no model named"),
        (level(8), ("--candidate", "tool"), "no API"),
        (level(8), ("--candidate", "keyless"), "MISSING_KEY"),
        (level(8), ("--system", "absent.txt"), "Cannot read"),
    ],
    ids=range(10),
)
def test_a_mistake_gets_one_line_and_spends_nothing(team, suite, prompt, options, cause):
    team.settings["models"]["tool"] = {"imported": True, "no_training": True}
    team.model("keyless", coached, api_key_env="MISSING_KEY")
    ask_for_a_run(team)
    ran = try_(team, prompt, *options)
    assert (ran.code, ran.err.count("\n"), left(team)) == (2, 1, 5)
    assert cause in ran.err


@pytest.mark.parametrize("kind", ["ration", "result"])
def test_an_altered_record_is_named_and_gives_no_answer(team, suite, kind):
    team.run()
    with team.vault.write() as writing:
        writing.connection.execute(update(RecordRow).where(RecordRow.kind == kind).values(blob=bytes(600)))
    ran = try_(team, level(8))
    assert (ran.code, ran.out, f"The {kind} record" in ran.err) == (1, "", True)
