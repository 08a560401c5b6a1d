from pydantic import BaseModel

from app.api.operation import Caller, Request, operation
from heldout.config.slack import Role
from vault.custody.contributions import receive
from vault.custody.envelopes import Envelope


class Contribute(Request):
    envelope: Envelope


class Receipt(BaseModel):
    """The same whatever the vault holds, so that it answers no question about sealed cases."""

    id: str


@operation("contribute", Role.MEMBER, most_bytes=16 << 20)
def contribute(caller: Caller, asked: Contribute) -> Receipt:
    receive(caller.workspace.vault, caller.workspace.config, asked.envelope, caller.actor, by_token=True)
    return Receipt(id=asked.envelope.id)
