"""Planning a run: checking the request, finding what would stop a candidate, and listing the calls that it lacks."""

from collections.abc import Mapping, Sequence

from heldout.case import CaseFacts, Side
from heldout.config import Config, Suite
from heldout.digest import new_id
from heldout.errors import BadInput, CouldNotMeasure
from heldout.prompt import unfilled, variables_in
from heldout.result import Result, result_id
from heldout.run import Call, Planned, Purpose, Run, Setup
from heldout.shortlist import Progress, next_step
from heldout.spending import Account
from heldout.wording import count, listed
from jobs.calls.approval import objection
from jobs.calls.models import missing_price, model_problems
from jobs.scorers import missing_programs
from jobs.workspace import Workspace
from vault import runs
from vault.cases import active_cases
from vault.evidence import latest_evidence

Wave = Mapping[str, Sequence[Call]]  # by candidate


def plan_run(
    workspace: Workspace,
    suite_name: str,
    actor: str,
    *,
    purpose: Purpose = Purpose.MEASURE,
    definition: Suite | None = None,
    candidates: Sequence[str] | None = None,
    run_id: str | None = None,
    shortlist: bool = False,
) -> Planned:
    """Checks the request and stores nothing. `definition` stands in for the configured suite, as with a new prompt."""
    config = workspace.config
    suite = definition or config.suite(suite_name)
    names = candidates or [name for name in suite.candidates if not config.model(name).imported]
    if not names:
        raise BadInput(f"{suite_name} has no model to call. List some under its `candidates` in heldout.yaml.")
    with workspace.vault.read() as reading:
        cases = [
            case for case in active_cases(reading, suite_name) if purpose != Purpose.OPEN or case.side == Side.OPEN
        ]
    if not cases:
        kind = "open cases" if purpose == Purpose.OPEN else "cases"
        raise CouldNotMeasure(f"{suite_name} has no {kind}. Add some with `heldout add {suite_name} FILE`.")
    for wording in suite.wordings():
        _check_prompts(suite_name, wording, cases)
    run = Run(
        id=run_id or new_id(),
        suite=suite_name,
        purpose=purpose,
        actor=actor,
        definition=suite.model_copy(update={"anonymise": Suite().anonymise}),  # its lists can name clients
        setups=_setups(names, suite, config),
        variants=purpose != Purpose.MONITOR,
        shortlist=shortlist,
        started_at=workspace.now(),
    )
    return Planned(run, cases)


def next_wave(workspace: Workspace, run_id: str) -> tuple[Wave, int]:
    """Gives the calls to make next, and how many the run plans for each candidate.

    They are all that lack a result, except in a shortlist, which asks a few at a time and drops candidates between.
    """
    vault = workspace.vault
    run, cases = runs.load_run(vault, run_id), runs.planned_cases(vault, run_id)
    calls, stored = list(run.calls(cases)), runs.stored_result_ids(vault, run_id)
    wave = {name: [call for call in calls if result_id(run_id, name, *call) not in stored] for name in run.in_play}
    return _shortlisted(workspace, run, cases, wave) if run.shortlist else wave, len(calls)


def _shortlisted(workspace: Workspace, run: Run, cases: list[CaseFacts], wave: Wave) -> Wave:
    vault, config = workspace.vault, workspace.config
    results: dict[str, list[Result]] = {name: [] for name in run.setups}
    for result in runs.results_of(vault, run.id):
        results[result.candidate].append(result)
    # A flawless run would not make the pick of a candidate with a confirmed critical failure.
    measurements = latest_evidence(vault, config, run.suite).measurements
    ruled_out = {name for name, measurement in measurements.items() if measurement.confirmed_failures}
    progress = {
        name: Progress(config.model(name).size, results[name], calls, name in ruled_out) for name, calls in wave.items()
    }
    counted = {case.id for case in cases if case.side == Side.SEALED and not case.aside}
    step = next_step(progress, run.definition, counted)
    if step.dropped:
        runs.set_aside(vault, run.id, stopped={}, dropped=step.dropped)
    return step.calls


def _setups(names: Sequence[str], suite: Suite, config: Config) -> dict[str, Setup]:
    return {name: Setup.of(name, suite, config) for name in names}


def _check_prompts(suite_name: str, suite: Suite, cases: list[CaseFacts]) -> None:
    for prompt in (suite.prompt, *suite.rewordings):
        whole = f"{suite.system}\n{prompt}"
        if not variables_in(whole) and not all(case.media_types for case in cases):
            raise BadInput(f"A prompt of {suite_name} leaves the case out. Put {{{{input}}}} where it should go.")
        for variables in {case.variables for case in cases}:
            if missing := unfilled(whole, variables):
                affected = count(sum(case.variables == variables for case in cases), "case")
                raise BadInput(
                    f"A prompt of {suite_name} uses {{{{{missing[0]}}}}}, which is not in {affected}. "
                    f"Use {listed(variables, 'or')}."
                )


def candidate_problems(workspace: Workspace, run: Run, cases: Sequence[CaseFacts]) -> dict[str, str]:
    """Says what would stop each candidate of a run, as a clause with its remedy. This loads litellm.

    The client refuses the same calls one by one. Asking first means that no try and no money is spent on half a run.
    """
    config = workspace.config
    judging = [problem for judge in run.definition.judges for problem in model_problems(workspace, judge)]
    judging += missing_programs(run.definition)
    sealed = any(case.side == Side.SEALED for case in cases)
    found = {}
    for name in run.in_play:
        called = [one for one in (name, *run.definition.judges) if one in config.models]
        barred = [objection(config, run.suite, one) for one in called if sealed]
        barred += [missing_price(config, one, developers=Account.of(run).developers) for one in called]
        if problems := [*model_problems(workspace, name, cases), *judging, *filter(None, barred)]:
            found[name] = problems[0]
    return found
