from pydantic import Field

from app.api.operation import Caller, Request, operation
from heldout.config.slack import Role
from heldout.failures import Failures
from vault.release.failures import Selection, open_failures


class WhichFailures(Request):
    suite: str
    candidate: str | None = None
    capability: str | None = None
    run: str | None = None
    limit: int = Field(default=20, ge=1)


@operation("failures", Role.DEVELOPER)
def failures(caller: Caller, asked: WhichFailures) -> Failures:
    selection = Selection(asked.limit, asked.candidate, asked.capability, asked.run)
    return open_failures(caller.workspace.vault, caller.workspace.config, asked.suite, selection)
