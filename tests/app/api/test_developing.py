"""The developer's day, from a laptop, against the real API and an engine."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app import runs
from tests.support.prompts import coached, level, prompt_file
from tests.support.team import number_in, sums
from vault.runs import runs_of
from vault.tries import ration


@pytest.fixture
def token(team, api, monkeypatch):
    """Sums 0 to 4 are open, and 5 to 9 sealed."""
    monkeypatch.setattr(runs, "POLL_SECONDS", 0.1)
    team.model("a", coached)
    team.suite(cases=sums(5), sealed_share=0)
    team.suite(cases=sums(5, start=5))
    return api.token("developer")


def test_an_open_run_gates_a_pull_request_without_a_try_or_a_sealed_case(team, api, token):
    api.start_engine()
    gate = ("run", "sums", "--open", "--gate", "--json", "--prompt")
    weak, strong = (api.heldout(token, *gate, prompt_file(api.laptop, level(number))) for number in (2, 5))
    assert (weak.code, weak.json["pick"], strong.code, strong.json["pick"]) == (1, None, 0, "a")
    assert weak.json["candidates"][0]["capabilities"]["right"]["score"] == 0.4
    assert {number_in(request["messages"]) for request in team.server.requests} == set(range(5))
    assert ration(team.vault, "sums").allowance.spent == 0

    suggested = weak.err.split("`")[1].split()[1:]
    assert api.heldout(token, *suggested, "--json").json["failed_cases"] == 3
    assert api.heldout(token, "which", "sums").code == 3


def test_an_open_run_on_the_host_needs_no_service(team, token):
    team.model("b", coached)
    ran = team.heldout("run", "sums", "--open", "--candidate", "b", "--json")
    assert (ran.code, ran.json["pick"], ran.json["side"]) == (0, "b", "open")


def test_a_prompt_without_open_is_pointed_to_try(team, api, token):
    ran = api.heldout(token, "run", "sums", "--prompt", prompt_file(api.laptop, level(9)))
    assert (ran.code, "heldout try" in ran.err) == (2, True)


def test_a_try_from_a_laptop_gives_its_answer_and_opens_no_other_door(team, api, token):
    api.start_engine()
    tried = api.heldout(token, "try", "sums", "--prompt", prompt_file(api.laptop, level(9)), "--json")
    assert (tried.code, tried.json["score"], tried.json["author"]) == (0, 0.8, "U3")
    for run in runs_of(team.vault, "sums"):
        assert api.post(token, "open-run-state", {"id": run.id})[0] == 400
        assert api.heldout(token, "failures", "sums", "--run", run.id).code != 0
    assert "%" not in "".join(api.heldout(token, command, "sums").out for command in ("history", "failures", "seal"))


def test_twenty_simultaneous_tries_spend_five(team, api, token):
    def send(number):
        return api.post(token, "try", {"suite": "sums", "prompt": level(9, number)})

    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(send, range(20)))
    assert sorted(status for status, _ in replies) == [200] * 5 + [409] * 15
    assert len(runs_of(team.vault, "sums")) == 5 + 1  # they share one run of the prompt to beat

    api.start_engine()
    accepted = [prompt_file(api.laptop, level(9, n)) for n, (status, _) in enumerate(replies) if status == 200]
    outcomes = [api.heldout(token, "try", "sums", "--prompt", path, "--json").json["outcome"] for path in accepted]
    assert sorted(outcomes) == ["better"] + ["not_clearly_better"] * 4
    assert (len(team.server.requests), ration(team.vault, "sums").allowance.left) == (6 * 5, 0)


def test_one_prompt_sent_ten_times_at_once_is_one_try(team, api, token):
    with ThreadPoolExecutor(10) as pool:
        replies = list(pool.map(lambda _: api.post(token, "try", {"suite": "sums", "prompt": level(9)}), range(10)))
    assert len({body["id"] for _, body in replies}) == 1
    assert ration(team.vault, "sums").allowance.spent == 1


def test_a_prompt_by_someone_who_has_seen_sealed_cases_is_kept_from_other_developers(team, api, token):
    contributor, other = api.token("developer", "U1"), api.token("developer", "U7")
    blind, sighted = (
        {"id": api.post(author, "try", {"suite": "sums", "prompt": level(9, remark)})[1]["id"]}
        for author, remark in ((token, "a"), (contributor, "b"))
    )
    assert [api.post(other, "try-prompt", tried)[0] for tried in (blind, sighted)] == [200, 403]
    assert [api.post(one, "try-prompt", sighted)[0] for one in (contributor, api.token("custodian", "U8"))] == [200] * 2
