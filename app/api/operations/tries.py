from pydantic import Field

from app.api.operation import Caller, OfSuite, Request, operation
from app.api.statuses import NotAllowed
from heldout.config.slack import Role
from heldout.seal.tries import Allowance, TryAnswer
from heldout.verdict import Summary
from jobs.seal.proposal import Proposal
from jobs.seal.trying import ask_for_try
from vault import runs
from vault.seal import ration, tries


class NewPrompt(Request):
    suite: str
    prompt: str
    system: str | None = None
    rewordings: tuple[str, ...] = ()
    candidate: str | None = None


class OfTry(Request):
    id: str


class Grant(OfSuite):
    tries: int = Field(ge=1, le=100)
    reason: str


class Tries(Summary):
    allowance: Allowance
    tries: tuple[TryAnswer, ...]


class TriedPrompt(Summary):
    prompt: str
    system: str
    rewordings: tuple[str, ...]


@operation("try", Role.DEVELOPER)
def try_prompt(caller: Caller, asked: NewPrompt) -> TryAnswer:
    proposal = Proposal(asked.prompt, asked.system, asked.rewordings)
    return ask_for_try(caller.workspace, asked.suite, caller.actor, proposal, asked.candidate)


@operation("try-answer", Role.DEVELOPER)
def try_answer(caller: Caller, asked: OfTry) -> TryAnswer:
    return tries.answer_of(caller.workspace.vault, asked.id)


@operation("try-prompt", Role.DEVELOPER)
def tried_prompt(caller: Caller, asked: OfTry) -> TriedPrompt:
    vault = caller.workspace.vault
    tried = tries.load_try(vault, asked.id).answer
    # Whether it does quote one must make no difference here, or a prompt would be a way to test guesses.
    if tried.author_has_seen and tried.author != caller.actor and not caller.holds(Role.CUSTODIAN):
        raise NotAllowed("Its author had seen sealed cases, which the prompt may quote. Ask a custodian for it.")
    suite = runs.load_run(vault, tried.id).definition
    return TriedPrompt(prompt=suite.prompt, system=suite.system, rewordings=suite.rewordings)


@operation("tries", Role.DEVELOPER)
def list_tries(caller: Caller, asked: OfSuite) -> Tries:
    vault = caller.workspace.vault
    caller.workspace.config.suite(asked.suite)
    with vault.read() as reading:
        made = tries.tries_of(reading, asked.suite)
    answers = tuple(tries.answer_of(vault, one.answer.id) for one in made)
    return Tries(allowance=ration.allowance(vault, asked.suite), tries=answers)


@operation("grant-tries", Role.CUSTODIAN)
def grant_tries(caller: Caller, asked: Grant) -> Allowance:
    caller.workspace.config.suite(asked.suite)
    return ration.grant(caller.workspace.vault, asked.suite, asked.tries, caller.actor, asked.reason)
