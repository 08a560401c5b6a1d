import pytest

from jobs.running.engine import Engine
from tests.support.prompts import coached, level
from tests.support.team import sums
from vault.tries import ration
from vault.workers import available_runs


@pytest.fixture
def slack(team, connect_slack):
    team.model("a", coached)
    team.suite(cases=sums(10))
    return connect_slack(team.workspace)


def send(person, prompt):
    person.command("try sums")
    return person.submit(prompt=prompt)


def finish_runs(team, slack):
    with Engine(team.workspace) as engine:
        for run_id in available_runs(team.vault, engine.worker.id):
            engine.finish(run_id)
    slack.settle()


def test_a_try_is_taken_in_a_modal_and_answered_by_direct_message(team, slack):
    developer = slack.person("U3")
    assert "5 tries left" in developer.command("try sums").text
    assert "direct message" in developer.submit(prompt=level(8)).text
    send(developer, level(2))
    finish_runs(team, slack)

    answers = sorted(message.text for message in slack.direct_messages("U3"))
    assert ["80%" in answers[0], "Not clearly better" in answers[1], "%" in answers[1]] == [True, True, False]
    assert ["80%" in post.text for post in slack.posts if "best so far" in post.text] == [True]
    assert "already tried" in send(developer, level(8)).text
    assert ration(team.vault, "sums").allowance.left == 3


def test_a_mistake_or_an_empty_ration_keeps_the_form_open_with_its_prompt(team, slack):
    developer = slack.person("U3")
    assert "leaves the case out" in send(developer, "Be good.").errors["prompt"]
    for number in range(5):
        send(developer, level(number))
    assert "no tries left" in send(developer, level(9)).errors["prompt"]
    assert "Try a prompt" not in developer.command("seal sums").buttons
    assert team.server.requests == []


def test_no_try_is_spent_on_a_model_whose_key_is_missing(team, slack):
    team.model("a", coached, api_key_env="MISSING_KEY")
    developer = slack.person("U3")
    assert "MISSING_KEY" in send(developer, level(8)).errors["prompt"]
    assert ration(team.vault, "sums").allowance.left == 5


def test_the_seals_health_shows_tries_exposures_age_and_the_last_probe(team, slack):
    team.run()
    team.clock.advance(days=40)
    team.add("sums", sums(2, start=20))
    shown = slack.person("U9").command("seal sums").text
    expected = ("10 sealed cases, added 40 days ago", "2 more will count", "5 tries left", "No model has been probed")
    assert all(words in shown for words in expected)
    assert "(person): 12, last just now" in shown
    assert "a (provider, on loopback): 10, last 40 days ago" in shown


def test_custodians_alone_learn_that_a_prompt_quotes_a_sealed_case(team, slack, api):
    team.add("sums", [sums(1)[0].model_copy(update={"input": "What is 55 apples and a thousand pears together?"})])
    developer, custodian = slack.person("U3"), slack.person("U1")
    send(developer, "{{input}} For example: what is 55 apples and a thousand pears together?")
    finish_runs(team, slack)

    assert ["quotes 1 sealed case" in message.text for message in slack.direct_messages("U1")] == [True]
    assert "quotes" in custodian.command("seal sums").text
    assert "quotes" in team.heldout("seal", "sums").err
    for_others = [developer.command("seal sums"), *slack.direct_messages("U3"), *slack.posts]
    assert "quotes" not in " ".join(screen.text for screen in for_others)
    assert api.post(api.token("developer"), "seal", {"suite": "sums"})[1]["quotations"] == []
