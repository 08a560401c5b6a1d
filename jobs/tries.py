"""Tries: what a developer may propose, the runs that score it, and what follows them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

from heldout.case import Side
from heldout.config import Config, Model, Suite
from heldout.digest import digest
from heldout.errors import BadInput, CouldNotMeasure
from heldout.run import Planned, Purpose, Run, Status
from heldout.seal.tries import Ration, TryAnswer, prompt_digests
from jobs.running.planning import candidate_problems, plan_run
from jobs.worker import Worker
from jobs.workspace import Workspace
from vault import runs, seal, tries
from vault.tries import PlannedTry, begin_try
from vault.verdicts import verdict

MOST_CHARACTERS = 50_000
MOST_REWORDINGS = 10


class Proposal(NamedTuple):
    """A prompt that a developer offers."""

    prompt: str
    system: str | None = None  # None keeps the suite's
    rewordings: tuple[str, ...] = ()

    @classmethod
    def of(cls, suite: Suite) -> Self:
        return cls(suite.prompt, suite.system, suite.rewordings)

    def check(self) -> None:
        """Refuses a prompt that is empty or over the limits."""
        wordings = (self.prompt, *self.rewordings)
        if not all(wording.strip() for wording in wordings):
            raise BadInput("The prompt is empty. Write it, with {{input}} where the case should go.")
        if sum(map(len, (*wordings, self.system or ""))) > MOST_CHARACTERS:
            raise BadInput(f"The prompt is over the limit of {MOST_CHARACTERS:,} characters in all. Shorten it.")
        if len(self.rewordings) > MOST_REWORDINGS:
            raise BadInput(f"A prompt may have {MOST_REWORDINGS} rewordings at most. Leave some out.")

    def applied_to(self, suite: Suite) -> Suite:
        """The suite with this prompt in place of its own, for every model. Without a system message, each keeps its."""
        worded = suite.worded(self.prompt, suite.system if self.system is None else self.system)
        systems = {name: own.system for name, own in suite.by_model.items() if self.system is None}
        by_model = {name: own.model_copy(update={"system": systems.get(name)}) for name, own in worded.by_model.items()}
        return worded.model_copy(update={"rewordings": self.rewordings, "by_model": by_model})


def callable_model(config: Config, name: str) -> Model:
    """The model of that name, unless it has no API."""
    model = config.model(name)
    if model.imported:
        raise BadInput(f"{name} has no API, so it cannot be sent a prompt. Name another candidate.")
    return model


def refuse_if_blocked(workspace: Workspace, planned: Planned) -> None:
    """Refuses a run in which a model could not be called. This loads litellm."""
    if blocked := candidate_problems(workspace, *planned):
        raise BadInput(f"Nothing was run: {'. Also, '.join(dict.fromkeys(blocked.values()))}.")


def ask_for_try(
    workspace: Workspace,
    suite_name: str,
    actor: str,
    proposal: Proposal,
    candidate: str | None,
    *,
    tell: str | None = None,
    by_custodian: bool = False,
) -> TryAnswer:
    """Plans and begins a try, spending none on a model that cannot be called.

    `tell` is a Slack member who should get the answer.
    """
    planned = plan_try(workspace, suite_name, actor, proposal, candidate)
    if by_custodian:  # the developers' budget does not pay
        plans = (planned.own, *planned.rivals)
        own, *rivals = (Planned(run.model_copy(update={"by_custodian": True}), cases) for run, cases in plans)
        planned = replace(planned, own=own, rivals=rivals)
    if planned.spends:
        refuse_if_blocked(workspace, planned.own)
    return begin_try(workspace.vault, planned, tell)


def plan_try(
    workspace: Workspace, suite_name: str, actor: str, proposal: Proposal, candidate: str | None
) -> PlannedTry:
    """Checks a request for a try and works out its runs. It stores nothing."""
    vault, suite = workspace.vault, workspace.config.suite(suite_name)
    proposal.check()

    def worded_for(name: str) -> Suite:
        return Proposal.of(proposal.applied_to(suite).for_model(name)).applied_to(suite)

    earlier, ration = tries.tries_of(vault, suite_name), tries.ration(vault, suite_name)
    tried = ((one.answer.candidate, one.prompt) for one in earlier)
    before = [name for name, prompt in tried if prompt == prompt_digests(worded_for(name))[0]]
    candidate = candidate or next((name for name in before if name in workspace.config.models), None)
    candidate = candidate or _default_candidate(workspace, suite_name)
    if objection := suite.seal.objection(candidate, callable_model(workspace.config, candidate)):
        raise BadInput(f"Nothing was tried: {objection}.")
    definition = worded_for(candidate)
    prompt = prompt_digests(definition)[0]
    own = _plan(workspace, suite_name, actor, definition, candidate)

    won = tries.winners(earlier)
    standing = _standing_prompt(workspace, suite_name, ration).for_model(candidate)
    champions = [*won[-1:], *[one for one in won if one.answer.candidate == candidate][-1:]]
    to_beat = [*(runs.load_run(vault, one.answer.id).definition for one in champions), standing]
    others = {prompt_digests(one)[0]: one for one in to_beat if prompt_digests(one)[0] != prompt}
    plans = (
        _plan(workspace, suite_name, actor, Proposal.of(one).applied_to(suite), candidate) for one in others.values()
    )
    rivals = [_reusing_a_run(workspace, planned, candidate) for planned in plans]
    in_use = prompt_digests(standing)[0] == prompt
    spends = not in_use and not ration.covers(definition) and ration.allowance.left > 0
    return PlannedTry(own, rivals, _terms(workspace, own.run, candidate), len(won), in_use, spends)


def _plan(workspace: Workspace, suite_name: str, actor: str, definition: Suite, candidate: str) -> Planned:
    run, cases = plan_run(
        workspace, suite_name, actor, purpose=Purpose.TRY, definition=definition, candidates=[candidate]
    )
    sealed = [case for case in cases if case.side == Side.SEALED]
    if not sealed:
        raise CouldNotMeasure(f"{suite_name} has no sealed cases to try a prompt on. Use `heldout run --open`.")
    # Open cases can sway a try only through a critical failure.
    critical = any(capability.critical for capability in definition.capabilities.values())
    return Planned(run.model_copy(update={"variants": False}), cases if critical else sealed)


def _terms(workspace: Workspace, run: Run, candidate: str) -> str:
    setup = run.setups[candidate]
    parameters = run.definition.tuned(candidate, workspace.config.model(candidate)).parameters
    return digest(candidate, setup.model, parameters | run.definition.for_model(candidate).options(), setup.scoring)


def _default_candidate(workspace: Workspace, suite_name: str) -> str:
    """The pick, or else the nearest to meeting the bars, or else the first."""
    config = workspace.config
    names = [name for name in config.suite(suite_name).candidates if not config.model(name).imported]
    if not names:
        raise BadInput(f"{suite_name} has no model to call. Name one with --candidate.")
    found = verdict(workspace.vault, config, suite_name)
    return next(name for name in (found.pick, found.nearest, *names) if name and name in names)


def _standing_prompt(workspace: Workspace, suite_name: str, ration: Ration) -> Suite:
    """The configured one, unless it is still to be paid for: comparing with that would score it for nothing."""
    suite = workspace.config.suite(suite_name)
    if not ration.charges or ration.covers(suite):
        return suite
    adopted = (run for run in runs.runs_of(workspace.vault, suite_name) if run.purpose == Purpose.MEASURE)
    paid = next((run for run in adopted if ration.covers(run.definition)), None)
    with workspace.vault.read() as reading:
        paid = paid or runs.find_run(reading, ration.charges[0].run_id)
    return paid.definition if paid else suite  # a restore keeps a charge, and can lose its run


def _reusing_a_run(workspace: Workspace, planned: Planned, candidate: str) -> Planned:
    failed = []
    for run in _asking_the_same(workspace, planned, candidate):
        if run.status == Status.COMPLETE and tries.still_measures(workspace.vault, run, candidate):
            return planned._replace(run=run)
        if run.status != Status.RUNNING:
            failed.append(run.id)
    # Tries that arrive together think of the same id, and so share one run.
    cases = [case.id for case in planned.cases]
    run_id = digest(planned.run.suite, candidate, planned.run.setups[candidate].model_dump(), cases, failed)[:16]
    return planned._replace(run=planned.run.model_copy(update={"id": run_id}))


def _asking_the_same(workspace: Workspace, planned: Planned, candidate: str) -> Iterator[Run]:
    """Newest first."""
    needed = {case.id for case in planned.cases}
    for run in runs.runs_of(workspace.vault, planned.run.suite):
        if run.purpose in (Purpose.MEASURE, Purpose.TRY) and run.setups.get(candidate) == planned.run.setups[candidate]:
            with workspace.vault.read() as reading:
                covered = needed.issubset(runs.planned_ids(reading, run.id))
            if covered:
                yield run


def answer_tries(worker: Worker, run: Run) -> None:
    """Answers the tries that were waiting for this run."""
    if run.purpose == Purpose.TRY:
        tries.settle_waiting(worker.workspace.vault, run)


def look_for_quotes(worker: Worker, run: Run) -> None:
    """Searches a finished run's prompt for sealed text, and warns the custodians of any."""
    if run.purpose in (Purpose.MEASURE, Purpose.TRY):
        seal.search_prompt(worker.workspace.vault, run, worker.workspace.config.slack.custodians)
