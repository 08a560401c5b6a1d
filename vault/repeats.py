"""Recognising an original that was added before."""

from collections.abc import Sequence

from heldout.case import Case
from vault.kinds import FACTS
from vault.store import Vault


def not_yet_added(vault: Vault, suite_name: str, originals: Sequence[Case]) -> list[Case]:
    """Spares a second review of a file that has grown. `add_cases` still has the last word on repeats."""
    with vault.read() as reading:
        stored = {facts.fingerprint for facts in FACTS.find(reading, suite=suite_name)}
        keyring = reading.cipher.keyring
    if not stored:
        return list(originals)
    return [case for case in originals if keyring.keyed_digest("case", suite_name, case.digest()) not in stored]
