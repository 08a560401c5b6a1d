"""A simulated legal team with three measured suites and four models. The results are written, not called for."""

from heldout.case import Case
from heldout.result import Outcome, Result
from heldout.run import Status
from jobs.running.planning import plan_run
from tests.support.evidence import Field
from tests.support.team import request
from vault import runs, workers

ABOUT = {
    "contracts": "Review a contract and flag the risky clauses",
    "tickets": "Route a support ticket to the right team",
    "payslips": "Read the net pay from a pay slip",
}
MODELS = {"small": (0.001, 3), "mid": (0.004, 3), "swift": (0.008, 0.01), "large": (0.02, 3)}  # price and seconds


def kind_of(n):
    return "nda" if n < 40 else "lease" if n < 57 else "loan"


def is_wrong(model, suite, n):
    if suite == "contracts" and model in ("mid", "swift"):
        return kind_of(n) == "lease" if model == "mid" else n % 10 == 0
    return model == "small" and suite != "tickets" and n % 2 == 1


def legal_verdict(suite, wrong=is_wrong):
    """The suite's verdict, without a vault."""
    tags = (lambda n: {"tags": (f"type:{kind_of(n)}",)}) if suite == "contracts" else (lambda n: {})
    field = Field(60, bars={"right": 0.7}, each=tags)
    for name, (cost, latency) in MODELS.items():
        field.model(name, cost=cost, latency=latency, right=[int(not wrong(name, suite, n)) for n in range(60)])
    return field.verdict().model_copy(update={"suite": suite})


def measure_legal_team(team, suites=tuple(ABOUT), capability="right", **settings):
    for name, (cost, _) in MODELS.items():
        team.model(name, None, price_per_call=cost)
    for suite in suites:
        tags = [(f"n:{n}", *[f"type:{kind_of(n)}"] * (suite == "contracts")) for n in range(60)]
        cases = [Case(input=f"What is {n} + 1000 in {suite}?", expected="1", tags=tags[n]) for n in range(60)]
        team.suite(
            suite, cases, about=ABOUT[suite], capabilities={capability: {"check": "number", "bar": 0.7}}, **settings
        )
        planned = plan_run(team.workspace, suite, "U1")
        run = request(team.workspace, planned)
        numbers = {case.id: int(next(tag[2:] for tag in case.tags if tag.startswith("n:"))) for case in planned.cases}
        call = {"run_id": run.id, "outcome": Outcome.ANSWERED, "at": run.started_at}
        results = [
            Result(
                candidate=name,
                case_id=case,
                scores={capability: 1 - is_wrong(name, suite, n)},
                cost=cost,
                latency=took,
                **call,
            )
            for name, (cost, took) in MODELS.items()
            for case, n in numbers.items()
        ]
        runs.store_results(team.vault, [(result, None) for result in results])
        runs.set_status(team.vault, run.id, Status.COMPLETE)
        with team.vault.write() as writing:
            workers.end_pending(writing, suite, run.id)


def holds(answer, want):
    """Whether `which --json` has what is wanted of it."""
    texts = {"headline_has": answer["headline"], "ignored_has": " ".join(answer["ignored"])}
    return all(value in texts[key] if key in texts else answer.get(key) == value for key, value in want.items())
