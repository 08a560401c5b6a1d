"""Kills, signals, a full disk and a database that goes away. No result may be lost or doubled."""

import asyncio
import base64
import pickle
import signal
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing

import pytest
from dbos import DBOS
from sqlalchemy import event, text

from heldout.errors import StorageUnavailable
from heldout.run import Status
from jobs.health import faults
from jobs.running import follow_ups, workflows
from jobs.running.engine import Engine
from jobs.running.planning import plan_run
from tests.support.databases import needs_postgres, needs_sqlite
from tests.support.team import adder, number_in, request, sums, until
from vault.runs import count_results, load_run, runs_of
from vault.workers import pending_runs


class Stalling:
    """A simulated model that answers so many calls, then holds the rest until it is released."""

    def __init__(self, answers):
        self.answers, self.asked, self.held = answers, Counter(), 0

    async def __call__(self, messages):
        self.asked[number_in(messages)] += 1
        position = self.asked.total()
        self.held += position > self.answers
        while position > self.answers:
            await asyncio.sleep(0.01)
        return adder()(messages)

    def release(self):
        self.answers = float("inf")


@pytest.mark.slow
def test_after_a_kill_the_same_run_is_finished_and_only_calls_in_flight_are_repeated(team):
    team.model("m", model := Stalling(answers=10), concurrency=4)
    team.suite(cases=sums(40))
    process = team.start("run", "sums")
    until(lambda: model.held == 4)
    process.kill()
    process.wait()
    model.release()

    ran = team.heldout("run", "sums", "--json")

    (run,) = runs_of(team.vault, "sums")
    assert (ran.code, ran.json["candidates"][0]["capabilities"]["right"]["cases"]) == (0, 40)
    assert (count_results(team.vault, run.id), model.asked.total()) == (40, 44)


@pytest.mark.slow
def test_on_sigterm_a_worker_stores_its_calls_in_flight_and_starts_no_more(team):
    team.model("m", model := Stalling(answers=3), concurrency=2)
    team.suite(cases=sums(12))
    run = request(team.workspace, plan_run(team.workspace, "sums", "U1"))
    worker = team.start("worker")
    until(lambda: model.held == 2)
    worker.send_signal(signal.SIGTERM)
    until(lambda: "Stopping" in worker.log.read_text())
    time.sleep(0.2)
    model.release()

    assert (worker.wait(60), count_results(team.vault, run.id)) == (0, 5)
    assert team.heldout("run", "sums").code == 0
    assert model.asked.total() == 12


def test_a_hanging_call_does_not_keep_an_engine_from_stopping(team, monkeypatch):
    monkeypatch.setattr("jobs.running.engine._GRACE_SECONDS", 0)
    team.model("m", model := Stalling(answers=0))
    team.suite(cases=sums(1))
    run = request(team.workspace, plan_run(team.workspace, "sums", "U1"))
    with Engine(team.workspace) as engine:
        engine.take_up_runs()
        until(lambda: model.held)
    until(lambda: not any(thread.name.startswith("dbos-executor") for thread in threading.enumerate()), seconds=10)
    model.release()
    assert (load_run(team.vault, run.id).status, count_results(team.vault, run.id)) == (Status.RUNNING, 0)


@needs_sqlite
def test_a_full_disk_holds_results_back_until_there_is_room(team):
    full = threading.Event()

    @event.listens_for(team.vault._engine, "checkout")
    def limit_size(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {1 if full.is_set() else 10**9}")

    def filling(messages):
        if number_in(messages) == 0:
            full.set()
            threading.Timer(1, full.clear).start()
        return f"{adder()(messages)}{' ' * 50_000}"

    refusals = []
    event.listen(team.vault._engine, "handle_error", lambda context: refusals.append(context.original_exception))
    team.model("m", filling)
    team.suite(cases=sums(6))

    run = team.run()

    assert "disk is full" in str(refusals[0])
    assert (run.status, count_results(team.vault, run.id), len(team.server.requests)) == (Status.COMPLETE, 6, 6)


@needs_sqlite
def test_a_pickle_planted_in_the_queue_is_never_loaded(team):
    class Planted:
        def __reduce__(self):
            return (team.home / "unpickled").touch, ()

    team.model("m", adder())
    team.suite(cases=sums(1))
    run = team.run()
    with sqlite3.connect(team.home / "heldout-queue.db") as queue:
        planted = base64.b64encode(pickle.dumps(Planted())).decode()
        for (table,) in queue.execute("SELECT name FROM sqlite_master WHERE name LIKE 'workflow_%' AND type = 'table'"):
            columns = {row[1] for row in queue.execute(f"PRAGMA table_info({table})")}
            for column, value in (("output", planted), ("serialization", "py_pickle")):
                if column in columns:
                    queue.execute(f"UPDATE {table} SET {column} = ?", [value])
    with Engine(team.workspace):
        (workflow,) = DBOS.list_workflows(workflow_id_prefix=run.id)
    assert workflow.output == planted
    assert not (team.home / "unpickled").exists()


@needs_sqlite
def test_a_run_goes_on_without_its_queue_file(team, monkeypatch):
    monkeypatch.setattr("jobs.running.engine._GRACE_SECONDS", 0)
    team.model("m", model := Stalling(answers=3), concurrency=1)
    team.suite(cases=sums(6))
    run = request(team.workspace, plan_run(team.workspace, "sums", "U1"))
    with Engine(team.workspace) as engine:
        engine.take_up_runs()
        until(lambda: model.held)
    model.release()
    (team.home / "heldout-queue.db").unlink()

    assert team.heldout("run", "sums").code == 0
    assert (count_results(team.vault, run.id), model.asked.total()) == (6, 7)


@needs_sqlite
def test_a_vault_put_back_goes_on_though_the_queue_holds_the_run_as_done(team):
    team.model("m", adder())
    team.suite(cases=sums(2))
    run = request(team.workspace, plan_run(team.workspace, "sums", "U1"))
    with closing(sqlite3.connect(team.vault.file)) as live, closing(sqlite3.connect(":memory:")) as earlier:
        live.backup(earlier)
        with Engine(team.workspace) as engine:
            engine.finish(run.id)
            earlier.backup(live)
            assert count_results(team.vault, run.id) == 0
            assert engine.finish(run.id).status == Status.COMPLETE
    assert count_results(team.vault, run.id) == 2


@needs_sqlite
def test_a_run_goes_on_though_the_end_of_its_workflow_was_never_recorded(team, monkeypatch):
    monkeypatch.setattr("jobs.running.engine._ABANDONED_SECONDS", 0.4)
    team.model("m", adder())
    team.suite(cases=sums(1))
    run = request(team.workspace, plan_run(team.workspace, "sums", "U1"))
    with Engine(team.workspace) as engine:
        DBOS.enqueue_workflow(workflows.RUNS, workflows.run_workflow, run.id).get_result()  # unwanted, so it just ends
        with closing(sqlite3.connect(team.home / "heldout-queue.db")) as queue, queue:
            queue.execute("UPDATE workflow_status SET status = 'PENDING', deduplication_id = ?", [run.id])
        assert engine.finish(run.id).status == Status.COMPLETE


def test_a_command_performs_no_run_but_its_own(team):
    team.model("m", adder())
    team.suite("other", cases=sums(5, start=50))
    team.suite(cases=sums(2))
    other = request(team.workspace, plan_run(team.workspace, "other", "U1"))
    with Engine(team.workspace) as engine:
        DBOS.enqueue_workflow(workflows.RUNS, workflows.run_workflow, other.id)  # as a service does
        engine.finish(request(team.workspace, plan_run(team.workspace, "sums", "U1")).id)

    assert (len(team.server.requests), pending_runs(team.vault)) == (2, {other.id})


def test_a_follow_up_that_fails_is_tried_again_and_its_error_is_not_stored(team, monkeypatch):
    done = []

    def flaky(worker, run):
        done.append("flaky")
        if len(done) == 1:
            raise ValueError("What is 0 + 1000?")

    monkeypatch.setattr(follow_ups, "FOLLOW_UPS", (flaky, lambda *_: done.append("next")))
    team.model("m", adder())
    team.suite(cases=sums(1))
    with Engine(team.workspace) as engine:
        engine.finish(request(team.workspace, plan_run(team.workspace, "sums", "U1")).id)
        (workflow,) = DBOS.list_workflows(name="run")
        assert "What is" not in repr(DBOS.list_workflow_steps(workflow.workflow_id))

    assert (done, pending_runs(team.vault)) == (["flaky", "flaky", "next"], set())


def test_with_no_scheduler_the_next_run_retries_only_the_follow_up_that_failed(team, monkeypatch):
    done = []

    def broken(worker, run):
        done.append(("broken", run.id))
        assert len(done) > 5

    monkeypatch.setattr("dbos._core.time.sleep", lambda seconds, sleep=time.sleep: sleep(min(seconds, 0.02)))
    monkeypatch.setattr(follow_ups, "FOLLOW_UPS", (broken, lambda _, run: done.append(("sound", run.id))))
    team.model("m", adder())
    team.suite(cases=sums(1))
    first, second = team.run().id, team.run().id
    assert done[4:] == [("sound", first), ("broken", first), ("broken", second), ("sound", second)]


@needs_sqlite
def test_a_disk_that_stays_full_ends_a_command_with_the_cause_and_fails_the_health_check(team, monkeypatch):
    monkeypatch.setattr("jobs.running.recording.PATIENCE_SECONDS", 0)
    pages = [10**9]
    event.listen(team.vault._engine, "checkout", lambda db, *_: db.execute(f"PRAGMA max_page_count = {pages[0]}"))
    team.model("m", lambda messages: pages.insert(0, 1) or " " * 200_000, concurrency=1)
    team.suite(cases=sums(3))
    with pytest.raises(StorageUnavailable, match="disk is full"):
        team.run()
    assert len(team.server.requests) == 1
    assert [fault.part for fault in faults(team.workspace, None, schedules=True, posts=True)] == ["database"]


def test_an_altered_case_stops_the_run_with_its_name(team):
    team.model("m", adder())
    team.suite(cases=sums(2))
    altered = team.case_ids()[0]
    with team.vault.write() as writing:
        change = text("UPDATE record SET blob = :blob WHERE kind = 'case' AND id = :id")
        writing.connection.execute(change, {"blob": b"x" * 540, "id": altered})
    ran = team.heldout("run", "sums")
    assert (ran.code, ran.out) == (1, "")
    assert altered in ran.err


@needs_postgres
def test_a_run_rides_out_a_restarted_database(team, postgres):
    def restarting(messages):
        if len(team.server.requests) == 5:
            postgres.crash()
            threading.Timer(1, postgres.start).start()
        return adder()(messages)

    team.model("m", restarting, concurrency=2)
    team.suite(cases=sums(20))
    run = team.run()
    assert (run.status, count_results(team.vault, run.id), len(team.server.requests)) == (Status.COMPLETE, 20, 20)


@needs_postgres
@pytest.mark.parametrize("victim", [0, 1])
def test_two_workers_share_a_run_and_the_survivor_finishes_it(team, victim):
    team.model("m", model := Stalling(answers=10), concurrency=4)
    team.suite(cases=sums(150))
    workers = [team.start("worker", "--concurrency", "2") for _ in range(2)]
    until(lambda: all("Working" in worker.log.read_text() for worker in workers))
    run = request(team.workspace, plan_run(team.workspace, "sums", "U1"))
    until(lambda: model.held == 4)  # more than either may have open
    workers[victim].kill()
    workers[victim].wait()
    model.release()

    until(lambda: load_run(team.vault, run.id).status == Status.COMPLETE)
    assert (count_results(team.vault, run.id), model.asked.total()) == (150, 152)
