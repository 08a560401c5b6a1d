import re

import pytest

from heldout.drift.summaries import Alert
from heldout.run import Setup
from jobs.drift.alerts import announcing, open_alerts
from jobs.running.planning import plan_run
from tests.support.drift import AT_ONCE, MONDAYS, serving
from tests.support.team import adder, request, sums
from vault import outbox
from vault.drift import Series, save_series

NAME = "<!channel> $a^"


def news(slack):
    """Without audit heads, prices, or a loopback model's latency, which follows this machine's load."""
    return [post for post in slack.posts if not re.search("audit verify|Enrolling|latency", post.text)]


@pytest.fixture
def service(team):
    """With an alert for the smaller candidate waiting in the outbox."""
    team.model("small", adder(), size=8)
    team.model("large", adder(), size=70)
    capabilities = {NAME: {"check": "number", "bar": "low"}}
    team.suite(cases=sums(5), capabilities=capabilities, schedule=MONDAYS, drift=AT_ONCE)
    with serving(team) as running:
        running.at("2027-01-04 06:00")
        team.server.models["small"] = adder(wrong=lambda n: True)
        running.after(days=7)
        yield running


@pytest.mark.slow
def test_an_alert_is_one_message_with_its_story_in_the_thread(team, service, connect_slack):
    outbox.lease_next(team.vault, 0)  # by a server that was killed before it could post
    slack = connect_slack(team.workspace)
    slack.settle()
    (alert,) = news(slack)
    for said in (
        f"small got worse at sums: {NAME} fell from 100% to 0%.",
        "since 11 Jan 2027",
        "on the same 5 cases. Chance does that less than once in 1,000,000.",
        f"It now misses the bar for {NAME} (80%). Use large instead",
        "small, the bar]",
        "5 cases newly fail, none newly passes.",
        "@U1, this one needs a decision.",
    ):
        assert said in alert.text
    assert set(slack.api.pinged) == {"U1"}

    custodian, developer = slack.person("U1"), slack.person("U3")
    assert "ALERT" in developer.command("status").text
    assert "small got worse" in developer.home().text
    assert "[chart: The scores of small and large" in developer.command("history sums").text

    custodian.click(alert, "Rerun now")
    service.settle()
    custodian.click(alert, "Snooze for a week")
    assert "Snoozed by @U1 until 18 Jan 2027" in alert.text
    team.server.versions["small"] = "small-2"
    service.engine.finish(request(team.workspace, plan_run(team.workspace, "sums", "U1")).id)
    assert "now served as small-2" in developer.command("status").text  # and not in the snoozed thread
    service.after(days=7)
    team.server.models["small"] = adder()
    service.after(days=7)
    slack.settle()

    openings = ["The run of sums is done.", "The snooze is over", "small has recovered"]
    thread = [post.text for post in slack.thread(alert) if post in news(slack)]
    assert [text[: len(opening)] for text, opening in zip(thread, openings, strict=True)] == openings
    assert "Closed: it recovered." in alert.text
    assert not alert.buttons


def test_a_mere_change_mentions_nobody_and_a_custodian_alone_accepts_it(team, connect_slack):
    team.model("a", adder())
    team.suite()
    config, now = team.workspace.config, team.clock()
    fall = {"capability": "right", "before": 1, "after": 0.5, "cases": 2, "chance": 0.001, "missed_bars": {}}
    raised = Alert(id="alert", kind="changed", suite="sums", candidate="a", since=now, raised_at=now, **fall)
    with team.vault.write() as writing, announcing(writing, "sums") as announcer:
        save_series(writing, "sums", "a", Series(setup=Setup.of("a", config.suite("sums"), config), alert=raised))
        announcer.alert(raised)
    slack = connect_slack(team.workspace)
    slack.settle()
    (alert,) = news(slack)
    assert not slack.api.pinged
    slack.person("U3").click(alert, "Accept as the new normal")
    assert alert.buttons
    slack.person("U1").click(alert, "Accept as the new normal")
    assert "Accepted as the new normal by @U1." in alert.text
    assert not alert.buttons
    assert open_alerts(team.workspace, "sums") == []


def test_a_run_asked_for_twice_is_made_and_reported_once(team, connect_slack):
    team.model("a", adder())
    team.suite(cases=sums(2))
    slack = connect_slack(team.workspace)
    for _ in range(2):
        assert "Running sums" in slack.person("U1").command("run sums").text
    with serving(team, f"{team.clock():%F %T}"):
        slack.settle()
    assert ["Use a for sums" in post.text for post in news(slack)] == [True]
    assert len(team.server.requests) == 2


def test_the_digest_comes_each_monday_for_suites_that_want_it(team, connect_slack):
    team.model("a", adder())
    team.suite(drift={"digest": True})
    team.suite("unlisted")
    slack = connect_slack(team.workspace)
    with serving(team, "2027-01-04 09:00") as service:
        for moment, digests in (("2027-01-10 23:00", 1), ("2027-01-11 08:59", 1), ("2027-01-11 09:00", 2)):
            slack.settle()
            service.at(moment)
            slack.settle()
            assert len(news(slack)) == digests
    assert "sums" in news(slack)[1].text
    assert "unlisted" not in news(slack)[1].text


def test_status_says_why_posts_are_waiting(team, connect_slack):
    team.suite(schedule=MONDAYS)
    slack = connect_slack(team.workspace)
    slack.api.barred_channels["C1"] = "not_in_channel"
    with serving(team) as service:
        service.at("2027-01-04 06:00")
    slack.settle()
    assert "waiting: Slack delivery failed (not_in_channel)" in team.heldout("status").out
