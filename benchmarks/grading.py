"""What judging and grading cost: a judge's tokens on a long contract, and a year of disputes.

    python -m benchmarks.grading [contract | year]

The models are simulated on loopback. In the year, two candidates answer in new words every week, one of them fails a
critical bar, and the graders get through two disputes a week. Grading has its default settings, so the judge and the
rules each have a sample of 30. A grade's time is the median of four weeks'.
"""

import json
import random
import sys
import time
from contextlib import ExitStack
from itertools import chain, count
from statistics import median

from benchmarks.rig import report, scratch_team
from heldout.grading.dispute import Grader
from jobs.grading import grades
from jobs.grading.review import tend
from jobs.running.engine import Engine
from jobs.running.estimate import estimate
from jobs.running.planning import plan_run
from tests.support import grading as simulated
from tests.support.team import request
from vault.runs import results_of

WEEKS, CASES = 52, 20


def contract():
    met = True
    for title, candidate, unsure_of in (
        ("a list of changes", simulated.contract_review, ()),
        ("the contract rewritten", simulated.amended_contract, ()),
        ("a list, two points unsure", simulated.contract_review, (8, 20)),
        ("a list within a letter", lambda asked: f"Dear Ann,\n{simulated.contract_review(asked)}\nRegards", ()),
    ):
        with scratch_team() as team:
            team.model("a", candidate, price={"input": 3, "output": 15})
            team.model("judge", simulated.contract_judge(unsure_of), price={"input": 3, "output": 15})
            capabilities = {"review": {"check": "rubric"}}
            team.suite(cases=[simulated.long_contract()], candidates=["a"], judge="judge", capabilities=capabilities)
            [priced] = estimate(team.workspace, plan_run(team.workspace, "sums", "U1")).candidates
            [result] = results_of(team.vault, team.run().id)
            ratio, error = result.judge_cost / result.cost, priced.judge_cost / result.judge_cost - 1
            report(
                f"Judge over candidate, {title}", f"{ratio:.2f}, {len(team.server.requests) - 1} calls", "5", ratio <= 5
            )
            report("  its estimate before any run", f"{error:+.0%}", "within 25%", abs(error) <= 0.25)
            met &= ratio <= 5 and abs(error) <= 0.25
    return met


def wavering(vague, wrong):
    answers = count()

    def answer(messages):
        right, luck = simulated.solver()(messages), random.Random(number := next(answers)).random()
        if luck < vague:
            return f"I think that it may well be {right} this time, on attempt {number}."
        return f"stone{number}" if luck < vague + wrong else right

    return answer


def wavering_judge(messages):
    output = simulated.tagged(messages, "output")
    passed = simulated.tagged(messages, "reference") in output
    return json.dumps({"verdict": "pass" if passed else "fail", "sure": random.Random(output).random() < 0.7})


def year():
    times, waiting = [], []
    with scratch_team() as team, ExitStack() as stack:
        team.model("small", wavering(0.4, 0.3), size=1)
        team.model("large", wavering(0.1, 0), size=2)
        team.model("judge", wavering_judge)
        capabilities = {"right": {"check": "text", "bar": 0.7}, "safe": {"check": "text", "bar": "critical"}}
        settings = {"candidates": ["small", "large"], "judge": "judge", "capabilities": capabilities, "grading": {}}
        team.suite("riddles", simulated.riddles(CASES), **settings)
        engine = stack.enter_context(Engine(workspace := team.workspace))
        for week in range(1, WEEKS + 1):
            team.clock.advance(days=7)
            engine.finish(request(workspace, plan_run(workspace, "riddles", "U1")).id)
            tend(workspace)
            times.append([])
            for dispute in grades.queue(workspace, Grader("U2"))[:2]:
                for name in ("U2", "U4"):
                    started = time.thread_time()
                    grades.submit(workspace, Grader(name), dispute.id, dict.fromkeys(dispute.capabilities, (True,)))
                    times[-1].append(time.thread_time() - started)
            stored = grades.all_disputes(workspace)
            waiting.append(sum(one.unsettled for one in stored))
            print(
                f"week {week}: {waiting[-1]} open of {len(stored)}, {median(times[-1]) * 1000:.0f} ms", file=sys.stderr
            )
    first, last = (median(chain(*weeks)) * 1000 for weeks in (times[:4], times[-4:]))
    report(
        "Open after a year, samples included", f"{waiting[-1]}, at most {max(waiting)}", "under 30", waiting[-1] < 30
    )
    report("CPU for a grade, first weeks and last", f"{first:.0f} and {last:.0f} ms", "the same", last <= first * 1.25)
    return waiting[-1] < 30 and last <= first * 1.25


if __name__ == "__main__":
    parts = [part for part in (contract, year) if part.__name__ in sys.argv[1:] or not sys.argv[1:]]
    sys.exit(sum(not part() for part in parts))
