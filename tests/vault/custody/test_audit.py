"""Reading and verifying the audit log, and the head that goes to Slack."""

import re
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from heldout.case import Side
from heldout.run import Purpose
from jobs.running.follow_ups import post_daily_head, post_head
from tests.support.custody import execute, fails, problems, succeeds
from tests.support.team import adder, sums
from vault import audit, outbox


@pytest.fixture
def logged(team):
    """Entry 1 adds four cases. Entries 2 to 6 are plain."""
    team.suite(cases=sums(4), sealed_share=0.5)
    for number in range(5):
        audit.record(team.vault, f"U{number}", "test step", suite="other", step=number)
    return team


def head_of(team):
    return succeeds(team.heldout("audit", "verify", "--json")).json["head"]


def after_run(team, run_id, purpose=Purpose.MEASURE):
    audit.record(team.vault, "U1", "run complete")
    post_head(SimpleNamespace(workspace=team.workspace), SimpleNamespace(id=run_id, purpose=purpose))


def test_a_new_vault_and_a_used_one_verify(team):
    assert problems(team, "--head", head_of(team)) == []
    team.model("m", adder())
    team.suite(cases=sums(2))
    run = team.run()
    assert problems(team) == []
    execute(team, "DELETE FROM record WHERE kind = 'run'")
    assert problems(team) == [f"The run record {run.id} is missing."]


@pytest.mark.parametrize(
    "change",
    ["actor = 'U9'", "action = 'x'", "at = 'noon'", "details = '{}'", "details = '['", "signature = 'zz'"],
)
def test_an_edited_entry_is_named_and_its_neighbours_are_not(logged, change):
    execute(logged, f"UPDATE audit SET {change} WHERE number = 3")
    assert problems(logged) == ["Audit entry 3 was altered, moved or forged."]


def test_an_edit_that_repairs_the_hashes_fails_on_the_signature(logged):
    ((previous,),) = execute(logged, "SELECT hash FROM audit WHERE number = 5")
    ((at, details),) = execute(logged, "SELECT at, details FROM audit WHERE number = 6")
    link = audit.entry_hash(previous, 6, at, "U9", "test step", details)
    execute(logged, "UPDATE audit SET actor = 'U9', hash = :link WHERE number = 6", link=link)
    audit.record(logged.vault, "U1", "test step")
    assert problems(logged) == ["Audit entry 6 was altered, moved or forged."]


def test_reordered_entries_are_named(logged):
    for old, new in ((3, 99), (4, 3), (99, 4)):
        execute(logged, f"UPDATE audit SET number = {new} WHERE number = {old}")
    assert problems(logged)[:2] == [f"Audit entry {number} was altered, moved or forged." for number in (3, 4)]


def test_entries_taken_from_the_middle_are_missed(logged):
    execute(logged, "DELETE FROM audit WHERE number IN (3, 4)")
    ran = logged.heldout("audit", "verify")
    fails(ran, 1, "Found 1 problem")
    assert ran.out == "Audit entries 3 to 4 are missing.\n"


@pytest.mark.parametrize(("regrown", "fate"), [(0, "is gone"), (3, "differs")])
def test_a_log_cut_short_is_caught_only_by_a_head_from_before(logged, regrown, fate):
    head = head_of(logged)
    execute(logged, "DELETE FROM audit WHERE number > 4")
    for _ in range(regrown):
        audit.record(logged.vault, "U1", "test step")
    assert problems(logged) == []
    (problem,) = problems(logged, "--head", head)
    assert problem.startswith(f"Audit entry 6 {fate}")


def test_a_head_may_be_pasted_loosely_but_not_changed(logged):
    head = head_of(logged)
    audit.record(logged.vault, "U1", "test step")
    assert problems(logged, "--head", f" `heldout audit verify --head {head[:50]}\n{head[50:]}` ") == []
    assert "not signed by this vault" in problems(logged, "--head", f"5{head[1:]}")[0]
    for broken in (head[:-1], ""):
        fails(logged.heldout("audit", "verify", "--head", broken), 2, "not a whole head")


def test_every_altered_record_is_named(logged):
    ids = logged.case_ids()
    execute(logged, "UPDATE record SET blob = :blob WHERE kind = 'case' AND side = 'sealed'", blob=b"x" * 40)
    assert sorted(problems(logged)) == [f"The case record {one} was altered or moved." for one in ids]


@pytest.mark.parametrize("side", Side)
def test_a_case_that_vanishes_without_a_trace_is_noticed(logged, side):
    execute(logged, "DELETE FROM record WHERE case_id = :one", one=logged.case_ids(side=side)[0])
    execute(logged, "DELETE FROM exposure")
    assert problems(logged) == ["By the log, sums has 4 cases. The vault holds 3."]


def test_a_vanished_case_is_named_where_anything_remembers_it(logged):
    one = logged.case_ids()[0]
    execute(logged, "DELETE FROM record WHERE kind = 'case' AND id = :one", one=one)
    assert problems(logged) == [f"Case {one} has vanished, and left no tombstone."]


def test_show_filters_the_log(logged):
    def numbers(*options):
        return [entry["number"] for entry in logged.heldout("audit", "show", "--json", *options).json["entries"]]

    assert numbers() == numbers("--limit", "0") == numbers("--since", "2001-01-01") == [1, 2, 3, 4, 5, 6]
    assert numbers("--limit", "2") == [5, 6]
    assert numbers("--suite", "sums", "--limit", "1") == numbers("--action", "add") == [1]
    assert numbers("--actor", "U3") == [5]
    assert numbers("--action", "%") == numbers("--since", "2999-01-01") == []
    assert re.search(r"1  \S+ \S+  U1  add cases  added=4", logged.heldout("audit", "show").out)


def test_the_heads_of_every_day_and_run_share_one_thread(logged, connect_slack):
    logged.clock.time = datetime(2099, 6, 1, tzinfo=UTC)
    slack = connect_slack(logged.workspace)
    for _ in range(2):
        with logged.vault.write() as writing:
            post_daily_head(logged.workspace, writing)
    for run_id in ("first", "first", "second"):
        logged.clock.advance(days=run_id == "second")
        after_run(logged, run_id)
        slack.settle()
    daily, *replies = slack.posts
    assert (slack.thread(daily), len(replies)) == (replies, 2)
    assert problems(logged, "--head", replies[-1].text) == []
    execute(logged, "DELETE FROM audit WHERE number > 6")
    assert problems(logged, "--head", daily.text) == []
    assert problems(logged, "--head", replies[-1].text)


def test_an_enrolment_does_not_post_twelve_heads(logged):
    logged.clock.advance(seconds=0)
    after_run(logged, "measure")
    for number in range(12):
        after_run(logged, f"pass {number}", Purpose.MONITOR)
    assert len(outbox.posts(logged.vault, audit.HEAD_POST)) == 2


def test_of_a_backlog_only_the_newest_heads_are_sent_and_none_is_ever_edited(logged, connect_slack):
    logged.clock.time = datetime(2099, 6, 1, tzinfo=UTC)
    for day in range(3):
        logged.clock.advance(days=1)
        for run in range(3):
            after_run(logged, f"{day} {run}")
    slack = connect_slack(logged.workspace)
    slack.settle()
    daily, reply = slack.posts
    assert slack.thread(daily) == [reply]
    execute(logged, "UPDATE post SET revision = revision + 1")
    slack.settle()
    assert slack.calls("chat.update") == []
