"""A seeded fault run on SQLite, then PostgreSQL: python -m benchmarks.faults [SEED]

Two workers are given one run. The older is killed and replaced twenty times, and a tenth of all requests fail.
"""

import asyncio
import random
import subprocess
import sys
import time
from collections import Counter

from aiohttp import web

from benchmarks.rig import report, scratch_team
from heldout.result import Outcome
from heldout.run import Status
from jobs.running.planning import plan_run
from tests.support.databases import Postgres
from tests.support.team import PROGRAM, adder, request, sums, until
from vault import runs

CASES, KILLS, EACH_AT_ONCE = 1000, 20, 4
LIMIT_SECONDS = 900


class Unreliable:
    def __init__(self, chance):
        self.chance, self.answered, self.errors, self.latency = chance, 0, 0, 1
        self.retry_after = 1

    async def __call__(self, messages):
        await asyncio.sleep(self.latency)
        if self.chance.random() >= 0.1:
            self.answered += 1
            return adder()(messages)
        self.errors += 1
        status = self.chance.choice([429, 500, 503, 200])  # the 200 is not a completion
        return web.Response(text="<html>Busy</html>", status=status, headers={"Retry-After": str(self.retry_after)})


def kill_twenty_times(database_url, seed):
    chance, model = random.Random(seed), Unreliable(random.Random(seed + 1))
    with scratch_team(database_url) as team:
        team.model("m", model, concurrency=2 * EACH_AT_ONCE, retries=6)
        team.suite(cases=sums(CASES))
        workers = [team.start("worker", "--concurrency", str(EACH_AT_ONCE)) for _ in range(2)]
        run = request(team.workspace, plan_run(team.workspace, "sums", "U1"))
        kills = 0
        for _ in range(KILLS):
            so_far = model.answered
            until(lambda so_far=so_far: model.answered >= min(so_far + 6, CASES), LIMIT_SECONDS)
            time.sleep(chance.uniform(0, 1.5))
            kills += runs.load_run(team.vault, run.id).status == Status.RUNNING
            victim = workers.pop(0)  # the newer may still be starting
            victim.kill()
            victim.wait()
            workers.append(team.start("worker", "--concurrency", str(EACH_AT_ONCE)))
        model.latency, model.retry_after = 0.01, 0
        until(lambda: runs.load_run(team.vault, run.id).status == Status.COMPLETE, LIMIT_SECONDS)

        results = runs.results_of(team.vault, run.id)
        right = Counter(result.case_id for result in results if result.outcome == Outcome.ANSWERED)
        once = sum(right[case_id] == 1 for case_id in team.case_ids())
        audit = subprocess.run([PROGRAM, "audit", "verify"], capture_output=True, text=True)
    repeated, errors = model.answered - CASES, model.errors / (model.errors + model.answered)
    checks = [
        ("Kills during the run", f"{kills}, with {errors:.1%} errors", KILLS, kills == KILLS),
        ("Results present exactly once", f"{once} of {len(results)}", CASES, once == len(results) == CASES),
        ("Answers paid for twice", repeated, f"≤ {KILLS * EACH_AT_ONCE}", repeated <= KILLS * EACH_AT_ONCE),
        ("heldout audit verify", f"exit {audit.returncode}", "exit 0", audit.returncode == 0),
    ]
    for check in checks:
        report(*check)
    return all(met for *_, met in checks)


def main(seed):
    print("SQLite", flush=True)
    met = kill_twenty_times(None, seed)
    print("PostgreSQL", flush=True)
    with Postgres() as postgres:
        return not (kill_twenty_times(postgres.new_database(), seed) and met)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1))
