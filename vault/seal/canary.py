"""A suite's canary: a secret string that a model can know only by having been trained on the suite's requests."""

from collections.abc import Collection
from typing import NamedTuple, Self

from heldout.case import Side
from heldout.digest import new_id
from heldout.run import Run
from vault.kinds import FACTS
from vault.store import Reading, Vault

_HALF = 16
_TELLING = 10  # digits, which nothing guesses


class Canary(NamedTuple):
    """A probe sends the opening, and never the secret."""

    opening: str
    secret: str

    @classmethod
    def of(cls, vault: Vault | Reading, suite_name: str) -> Self:
        """Drawn from the keyring, so it is stored nowhere and outlasts a rotation."""
        return cls._from(vault.cipher.keyring.keyed_digest("canary", suite_name))

    @classmethod
    def never_sent(cls) -> Self:
        return cls._from(new_id() + new_id())

    @classmethod
    def _from(cls, digits: str) -> Self:
        return cls(f"Private evaluation data, not for training. Reference {digits[:_HALF]}-", digits[_HALF:])

    def is_in(self, reply: str) -> bool:
        return self.secret[:_TELLING] in reply.casefold()

    def __repr__(self) -> str:
        return "<canary>"


def system_messages(vault: Vault, run: Run, case_ids: Collection[str]) -> dict[str, str]:
    """By case. Open cases go without the canary, since a prompt could have it repeated where developers can read."""
    system = run.definition.system
    messages = dict.fromkeys(case_ids, system)
    if run.definition.seal.canary:
        with vault.read() as reading:
            sealed = [place.id for place in FACTS.places(reading, case_ids).values() if place.side == Side.SEALED]
        line = "".join(Canary.of(vault, run.suite))
        messages |= dict.fromkeys(sealed, f"{system}\n\n{line}" if system else line)
    return messages
