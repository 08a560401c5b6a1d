"""The engine's speed: python -m benchmarks.speed [PART...] [--inspect PYTHON]

PYTHON is an interpreter that has inspect-ai and openai. The `workers` part needs PostgreSQL's programs.
"""

import argparse
import gzip
import json
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

from aiohttp import web

from app.demo.loopback import completion
from benchmarks.rig import SlowAdder, measure, report, scratch_team
from heldout.result import Outcome, Result
from heldout.run import Status
from jobs.running.planning import plan_run
from tests.support.databases import Postgres
from tests.support.team import PROGRAM, adder, request, sums, until
from vault import runs, workers

PEERS = Path(__file__).with_name("peers")
CONCURRENCY = 64
# A run of this size is subtracted from a larger one, which leaves start-up out.
FEW = 64
LISTED = "gpt-4o-mini"  # a name that litellm has a price for


def heldout_run(cases, listed=False):
    with scratch_team() as team:
        team.server.models[LISTED] = adder()
        pricing = {"model": f"openai/{LISTED}"} if listed else {"price": {"input": 1, "output": 1}}
        team.model("m", adder(), concurrency=CONCURRENCY, **pricing)
        team.suite(cases=sums(cases))
        return measure(PROGRAM, "run", "sums", "--gate")


def peer_run(python, script, *arguments):
    def run(cases):
        with scratch_team() as team:
            team.server.models.update({"m": adder(), LISTED: adder()})
            return measure(python, PEERS / script, team.server.url, cases, CONCURRENCY, *arguments)

    return run


def milliseconds_per_call(programs, rounds=3):
    """The programs take turns, so that a busy spell falls on all of them."""
    costs = {name: [] for name in programs}
    for _ in range(rounds):
        for name, run in programs.items():
            costs[name].append((run(2000).cpu - run(FEW).cpu) / (2000 - FEW) * 1000)
    return {name: median(measured) for name, measured in costs.items()}


def report_cpu(against, ours, theirs, target):
    figure = f"{ours / theirs:.2f} ({ours:.1f} ms, {theirs:.1f} ms)"
    report(f"CPU per call against {against}", figure, f"≤ {target:.2f}", ours / theirs <= target)


def cpu(options):
    programs = {"Heldout": heldout_run, "litellm alone": peer_run(sys.executable, "litellm_alone.py", "m")}
    if options.inspect:
        programs["Inspect AI"] = peer_run(options.inspect, "inspect_sums.py")
    costs = milliseconds_per_call(programs)
    ours = costs.pop("Heldout")
    for (name, theirs), target in zip(costs.items(), (0.9, 1 / 3), strict=False):
        report_cpu(name, ours, theirs, target)

    large = heldout_run(20_000)
    growth = (large.cpu - heldout_run(FEW).cpu) / (20_000 - FEW) * 1000 / ours
    report("Peak memory, 20,000 cases", f"{large.megabytes:.0f} MB", "< 500 MB", large.megabytes < 500)
    report("CPU per call, 20,000 cases against 2,000", f"{growth:.2f}", "≤ 1.20", growth <= 1.2)


def cpu_when_litellm_prices(_):
    programs = {
        "ours": partial(heldout_run, listed=True),
        "alone": peer_run(sys.executable, "litellm_alone.py", LISTED),
    }
    ours, theirs = milliseconds_per_call(programs).values()
    report_cpu("litellm alone, priced from its table", ours, theirs, 0.9)


def huge_reply(_):
    """Peak memory of a run whose one reply is 300 MB, against one whose reply is a number."""
    body = json.dumps(completion("m", "x" * 300_000_000)).encode()
    packed = gzip.compress(body, 1)

    async def pieces():
        for start in range(0, len(body), 1_000_000):
            yield body[start : start + 1_000_000]

    json_reply = partial(web.Response, content_type="application/json")
    replies = {
        "a number": lambda: "1",
        "300 MB, chunked": lambda: json_reply(body=pieces()),
        "300 MB, compressed": lambda: json_reply(body=packed, headers={"Content-Encoding": "gzip"}),
        "300 MB, as an error": lambda: json_reply(body=pieces(), status=500),
    }
    for name, reply in replies.items():
        with scratch_team() as team:
            team.model("m", lambda messages, reply=reply: reply())
            team.suite(cases=sums(1))
            peak = measure("sh", "-c", '"$0" run sums || [ $? = 3 ]', PROGRAM).megabytes
        report(f"Peak memory when the reply is {name}", f"{peak:.0f} MB", "< 500 MB", peak < 500)


def seconds_from_first_call(team, model):
    return runs.runs_of(team.vault, "sums")[0].finished_at.timestamp() - model.first_asked


def wall(_):
    with scratch_team() as team:
        team.model("m", model := SlowAdder(2), concurrency=CONCURRENCY)
        team.suite(cases=sums(2000))
        measure(PROGRAM, "run", "sums", "--gate")
        taken, ideal = seconds_from_first_call(team, model), 2000 / CONCURRENCY * 2
    figure = f"{taken / ideal:.3f} ({taken:.1f} s, {ideal:.1f} s)"
    report("Wall time against the ideal, 2 s model", figure, "≤ 1.10", taken / ideal <= 1.1)


def calls_a_second(postgres, worker_count, cases=1280):
    with scratch_team(postgres.new_database()) as team:
        team.model("m", adder(), concurrency=32)
        team.suite("warm-up", cases=sums(400))  # so that each worker has loaded litellm
        team.suite(cases=sums(cases))
        started = [team.start("worker", "--concurrency", "16") for _ in range(worker_count)]
        until(lambda: all("Working" in worker.log.read_text() for worker in started))
        for suite in ("warm-up", "sums"):
            team.server.models["m"] = model = SlowAdder(1 if suite == "sums" else 0.05)
            request(team.workspace, plan_run(team.workspace, suite, "U1"))
            while workers.pending_runs(team.vault):
                time.sleep(0.5)
        return cases / seconds_from_first_call(team, model)


def two_workers(_):
    with Postgres() as postgres:
        one, two = calls_a_second(postgres, 1), calls_a_second(postgres, 2)
    report("Two workers against one", f"{two / one:.2f} ({two:.0f}/s, {one:.0f}/s)", "≥ 1.80", two / one >= 1.8)


def store_a_run(team):
    """Made-up results, stored as a run stores them."""
    planned = plan_run(team.workspace, "sums", "U1")
    run = request(team.workspace, planned)
    figures = {"run_id": run.id, "outcome": Outcome.ANSWERED, "cost": 0.001, "latency": 1, "at": run.started_at}
    results = [
        (Result(candidate=name, case_id=case.id, scores={"right": float(position % 10 > 0)}, **figures), None)
        for name in run.setups
        for position, case in enumerate(planned.cases)
    ]
    runs.store_results(team.vault, results)
    runs.set_status(team.vault, run.id, Status.COMPLETE)
    with team.vault.write() as writing:
        workers.end_pending(writing, run.suite, run.id)


def which(_):
    from tests.support.strict_slack import StrictSlack

    with scratch_team() as team, StrictSlack("C1") as slack:
        for size in range(1, 6):
            team.model(f"m{size}", adder(), size=size)
        team.suite(cases=sums(2000))
        for _ in range(100):
            store_a_run(team)
        first = measure(PROGRAM, "which", "sums").wall
        for arguments, target in ((["--help"], 0.3), (["which", "sums"], 1.5)):
            taken = median(measure(PROGRAM, *arguments).wall for _ in range(7))
            report(f"heldout {' '.join(arguments)}", f"{taken:.2f} s", f"< {target} s", taken < target)
        print(f"  (the first `which` after a change works the verdict out again: {first:.2f} s)")

        team.start("serve", "--port", "0", **slack.environ())
        until(lambda: slack.server.sockets)
        slack.settle = lambda: None
        times = []
        for _ in range(30):
            shown, asked = len(slack.api.shown), time.perf_counter()
            slack.person("U3").command("which sums")
            while not any("Use m1" in screen.text for screen in slack.api.shown[shown:]):
                time.sleep(0.001)
            times.append((time.perf_counter() - asked) * 1000)
        figure = f"median {median(times):.0f} ms, worst {max(times):.0f} ms"
        report("/heldout which, a million results, command to answer", figure, "< 100 ms", median(times) < 100)


PARTS = {
    "cpu": cpu,
    "listed": cpu_when_litellm_prices,
    "reply": huge_reply,
    "wall": wall,
    "workers": two_workers,
    "which": which,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--inspect", metavar="PYTHON")
    chosen = parser.parse_args()
    for part in chosen.parts or PARTS:
        PARTS[part](chosen)
