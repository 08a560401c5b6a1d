from datetime import UTC, datetime

import pytest
from sqlalchemy import text

from bot.health import HealthWatch
from heldout.errors import StorageUnavailable
from jobs import health
from jobs.drift.schedule import run_on_schedule
from tests.support.drift import MONDAYS
from tests.support.leaks import MARKER, marked_cases


def test_word_of_a_failed_write_and_a_stopped_schedule_quotes_no_case(watch, connect_slack, monkeypatch):
    team = watch.team
    monkeypatch.setattr("bot.health.LASTING_SECONDS", 0)
    team.model("parrot", lambda messages: f"You said {messages}")
    team.suite(cases=marked_cases(1), capabilities={"right": {"check": "text"}}, schedule=MONDAYS)
    team.clock.time = datetime(2027, 1, 1, tzinfo=UTC)
    run_on_schedule(team.workspace, "sums")
    team.clock.advance(days=4)
    slack = connect_slack(team.workspace)
    ((loopback, bot),) = slack.servers.running
    with pytest.raises(StorageUnavailable), team.vault.write() as writing:  # SQLAlchemy's errors can quote values
        writing.connection.execute(text("UPDATE worker SET absent = :value"), {"value": MARKER})
    service = HealthWatch(
        team.workspace, lambda: health.faults(team.workspace, None, schedules=True, posts=True), bot.post_now
    )
    loopback.run(service.look())
    team.vault.failed_write = None
    loopback.run(service.look())
    slack.settle()
    posted = "\n".join(post.text for post in slack.posts)
    watch.also("Slack", posted)
    assert ("database" in posted, "Monitoring of sums has stopped" in posted) == (True, True)
    assert watch.leaks() == []
