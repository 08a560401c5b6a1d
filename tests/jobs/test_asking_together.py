"""Whoever asks for a run at the same moment shares one. Calls are counted at the provider."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from heldout.run import Purpose
from jobs.drift.notices import ask_for_run
from jobs.drift.schedule import run_newcomers, run_on_schedule
from jobs.running.engine import Engine
from jobs.running.planning import plan_run
from tests.support.grading import verdict_of
from tests.support.team import adder, sums
from vault.drift import watch_of
from vault.runs import resume_or_begin
from vault.workers import pending_runs


def terminal(workspace):
    resume_or_begin(workspace.vault, plan_run(workspace, "sums", "U1"))


def slack(workspace):
    ask_for_run(workspace, "sums", "U1", thread="1.1")


def schedule(workspace):
    run_on_schedule(workspace, "sums")


def newcomers(workspace):
    run_newcomers(workspace, "sums")


def api(workspace):
    resume_or_begin(workspace.vault, plan_run(workspace, "sums", "U3", purpose=Purpose.OPEN))


def together(team, first, second):
    """Both have read all that they read before either writes, and `first` then writes first."""
    write, here = team.vault.write, threading.local()
    both_have_read, first_is_done = threading.Barrier(2), threading.Event()

    @contextmanager
    def held_back():
        if not vars(here).get("has_waited"):
            here.has_waited = True
            with suppress(threading.BrokenBarrierError):
                both_have_read.wait(10)
            assert here.is_first or first_is_done.wait(10)
        with write() as writing:
            yield writing

    def ask(asker, is_first):
        here.is_first = is_first
        try:
            asker(team.workspace)
        finally:
            first_is_done.set()

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(team.vault, "write", held_back)
        list(pool.map(ask, (first, second), (True, False)))


def calls_paid_for(team):
    with Engine(team.workspace) as engine:
        for run_id in pending_runs(team.vault):
            engine.finish(run_id)
    return len(team.server.requests)


@pytest.mark.parametrize(("first", "second"), [(terminal, terminal), (slack, schedule), (schedule, slack), (api, api)])
def test_two_who_ask_at_once_pay_once(team, first, second):
    team.model("m", adder())
    team.suite(cases=sums(3), schedule="0 6 * * *", sealed_share=0 if first is api else 1)
    schedule(team.workspace)
    team.clock.advance(days=1)

    together(team, first, second)

    threads = [asked.thread for asked in watch_of(team.vault, "sums").errands.values()]
    assert threads == (["1.1"] if slack in (first, second) else [])
    assert calls_paid_for(team) == 3


def test_a_new_candidate_is_not_also_run_by_itself_when_a_person_has_just_asked(team):
    team.model("m", adder())
    team.suite(cases=sums(3))
    team.run()
    team.model("new", adder())
    team.suite()
    verdict_of(team, "sums")  # or storing it would be the scheduler's first write

    together(team, terminal, newcomers)

    assert calls_paid_for(team) == 3 + 6


def test_a_command_that_was_slow_to_start_takes_the_run_that_ended_meanwhile(team):
    team.model("m", adder())
    team.suite(cases=sums(3))
    slow = plan_run(team.workspace, "sums", "U1")
    quick = team.run()

    assert resume_or_begin(team.workspace.vault, slow).id == quick.id
    assert calls_paid_for(team) == 3
    terminal(team.workspace)
    assert calls_paid_for(team) == 6
