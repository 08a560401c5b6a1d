from app.api.operation import Caller, Request, operation
from heldout.config.slack import Role
from heldout.errors import BadInput
from heldout.pairing import find_pairing
from heldout.verdict import HeadToHead
from heldout.wording import listed
from vault.release.verdicts import comparison


class Compare(Request):
    words: str


@operation("compare", Role.MEMBER)
def compare(caller: Caller, asked: Compare) -> HeadToHead:
    config = caller.workspace.config
    first, second, found = find_pairing(asked.words, config)
    if not found.suite:
        raise BadInput(f"Name the suite to compare {first} and {second} on: {listed(found.maybe, 'or')}.")
    return comparison(caller.workspace.vault, config, found.suite, first, second)
