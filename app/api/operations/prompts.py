"""A developer's open runs and tries, and the health of the seal."""

from pydantic import Field

from app.api.errors import NotAllowed
from app.api.operation import Caller, OfSuite, Request, operation
from heldout.config.slack import Role
from heldout.errors import BadInput
from heldout.no_worse import RERUNS, PromptComparison
from heldout.run import Planned, Purpose, Run, Status
from heldout.seal.tries import Allowance, TryAnswer
from heldout.verdict import Summary, Verdict
from jobs.running.planning import plan_run
from jobs.tries import Proposal, ask_for_try, callable_model, refuse_if_blocked
from vault import failures, runs, tries
from vault.gate import Exposure, ledger
from vault.runs import resume_or_begin
from vault.seal import SealHealth, seal_health
from vault.verdicts import open_verdict


class OpenRun(Request):
    """A run on open cases, with any prompt and candidates in place of the suite's."""

    suite: str
    prompt: str | None = None  # by default, the suite's
    system: str | None = None
    rewordings: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    recheck: tuple[str, ...] = ()  # the ids of open cases to ask several times, in place of all once


class OfRun(Request):
    """An open run, by its id."""

    id: str


class OpenRunState(Summary):
    """How far an open run has got."""

    id: str
    status: Status
    done: int
    calls: int
    pause_reason: str = ""
    verdict: Verdict | None = None  # once it is complete


@operation("open-run", Role.DEVELOPER)
def open_run(caller: Caller, asked: OpenRun) -> OpenRunState:
    """Begins a run on open cases alone, or goes on with the same one if it is unfinished."""
    planned = _plan(caller, asked)
    refuse_if_blocked(caller.workspace, planned)
    return _state(caller, resume_or_begin(caller.workspace.vault, planned))


@operation("open-run-state", Role.DEVELOPER)
def open_run_state(caller: Caller, asked: OfRun) -> OpenRunState:
    """How far an open run has got, with its verdict once it is complete."""
    with caller.workspace.vault.read() as reading:
        run = runs.find_run(reading, asked.id)
    if run is None or run.purpose != Purpose.OPEN:
        raise BadInput("There is no open run with that id. Start one with `heldout run SUITE --open`.")
    return _state(caller, run)


class TwoPrompts(Request):
    """The ids of two open runs, with the suite's own prompt and then a new one, and of their rechecks once made."""

    runs: tuple[str, str]
    rechecks: tuple[str, str] | None = None


@operation("compare-prompts", Role.DEVELOPER)
def compare_prompts(caller: Caller, asked: TwoPrompts) -> PromptComparison:
    """Whether the new prompt is worse, or which cases must be rechecked to tell."""
    return failures.compare_prompts(caller.workspace.vault, asked.runs, asked.rechecks)


def _plan(caller: Caller, asked: OpenRun) -> Planned:
    config = caller.workspace.config
    suite = config.suite(asked.suite)
    if asked.prompt is None:
        proposal = Proposal(suite.prompt, asked.system, asked.rewordings or suite.rewordings)
    else:
        proposal = Proposal(asked.prompt, asked.system, asked.rewordings)
    proposal.check()
    names = [name for name in dict.fromkeys(asked.candidates) if callable_model(config, name)]
    definition = proposal.applied_to(suite)
    if asked.prompt is None:  # a model with a prompt of its own keeps it
        own = {name: suite.by_model[name].stated("prompt") for name in suite.by_model}
        by_model = {name: one.model_copy(update=own[name]) for name, one in definition.by_model.items()}
        definition = definition.model_copy(update={"by_model": by_model})
    if asked.recheck:
        definition = definition.model_copy(update={"repeats": RERUNS})
    run, cases = plan_run(
        caller.workspace, asked.suite, caller.actor, purpose=Purpose.OPEN, definition=definition, candidates=names
    )
    if only := set(asked.recheck):
        if len(cases := [case for case in cases if case.id in only]) < len(only):
            raise BadInput("Not all of those are open cases of this suite. `heldout export` lists them.")
        run = run.model_copy(update={"only": tuple(sorted(only)), "variants": False})
    return Planned(run.model_copy(update={"by_custodian": caller.holds(Role.CUSTODIAN)}), cases)


def _state(caller: Caller, run: Run) -> OpenRunState:
    vault, config = caller.workspace.vault, caller.workspace.config
    complete = run.status == Status.COMPLETE
    return OpenRunState(
        id=run.id,
        status=run.status,
        done=runs.count_results(vault, run.id),
        calls=len(run.setups) * sum(1 for _ in run.calls(runs.planned_cases(vault, run.id))),
        pause_reason=run.pause_reason,
        verdict=open_verdict(vault, config, run) if complete else None,
    )


class NewPrompt(Request):
    """A prompt to try on the sealed cases."""

    suite: str
    prompt: str
    system: str | None = None
    rewordings: tuple[str, ...] = ()
    candidate: str | None = None


class OfTry(Request):
    """A try, by its id."""

    id: str


class Grant(OfSuite):
    """More tries for a suite, and why."""

    tries: int = Field(ge=1, le=100)
    reason: str


class Tries(Summary):
    """A suite's allowance, and the tries that have been made."""

    allowance: Allowance
    tries: tuple[TryAnswer, ...]


class TriedPrompt(Summary):
    """The words that a try sent."""

    prompt: str
    system: str
    rewordings: tuple[str, ...]


@operation("try", Role.DEVELOPER)
def try_prompt(caller: Caller, asked: NewPrompt) -> TryAnswer:
    """Begins a try, or gives the stored answer for a prompt that has been tried."""
    proposal = Proposal(asked.prompt, asked.system, asked.rewordings)
    custodian = caller.holds(Role.CUSTODIAN)
    return ask_for_try(caller.workspace, asked.suite, caller.actor, proposal, asked.candidate, by_custodian=custodian)


@operation("try-answer", Role.DEVELOPER)
def try_answer(caller: Caller, asked: OfTry) -> TryAnswer:
    """A try's answer as it now stands."""
    return tries.answer_of(caller.workspace.vault, asked.id)


@operation("try-prompt", Role.DEVELOPER)
def tried_prompt(caller: Caller, asked: OfTry) -> TriedPrompt:
    """The prompt of a try. If its author had seen sealed cases, only they or a custodian may have it."""
    vault = caller.workspace.vault
    tried = tries.load_try(vault, asked.id).answer
    # Whether it does quote one must make no difference here, or a prompt would be a way to test guesses.
    if tried.author_has_seen and tried.author != caller.actor and not caller.holds(Role.CUSTODIAN):
        raise NotAllowed("Its author had seen sealed cases, which the prompt may quote. Ask a custodian for it.")
    suite = runs.load_run(vault, tried.id).definition
    return TriedPrompt(prompt=suite.prompt, system=suite.system, rewordings=suite.rewordings)


@operation("tries", Role.DEVELOPER)
def list_tries(caller: Caller, asked: OfSuite) -> Tries:
    """A suite's tries, and how many are left."""
    vault = caller.workspace.vault
    caller.workspace.config.suite(asked.suite)
    answers = tuple(tries.answer_of(vault, one.answer.id) for one in tries.tries_of(vault, asked.suite))
    return Tries(allowance=tries.ration(vault, asked.suite).allowance, tries=answers)


@operation("grant-tries", Role.CUSTODIAN)
def grant_tries(caller: Caller, asked: Grant) -> Allowance:
    """Adds tries to a suite, with the reason on record."""
    caller.workspace.config.suite(asked.suite)
    return tries.grant(caller.workspace.vault, asked.suite, asked.tries, caller.actor, asked.reason)


@operation("seal", Role.MEMBER)
def seal(caller: Caller, asked: OfSuite) -> SealHealth:
    """The health of a suite's seal, in more detail for a custodian."""
    workspace = caller.workspace
    return seal_health(workspace.vault, workspace.config, asked.suite, for_custodian=caller.holds(Role.CUSTODIAN))


@operation("exposures", Role.CUSTODIAN)
def exposures(caller: Caller, asked: OfSuite) -> list[Exposure]:
    """Who has seen which of a suite's sealed cases, and when."""
    caller.workspace.config.suite(asked.suite)
    with caller.workspace.vault.read() as reading:
        return ledger(reading, asked.suite)
