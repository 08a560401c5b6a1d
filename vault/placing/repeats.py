"""Recognising an original, or its matter, from keyed digests."""

from collections.abc import Iterable, Sequence

from heldout.case import Case, Incoming
from heldout.facts import CaseFacts
from vault.custody.withdrawals import barred_fingerprints
from vault.kinds import FACTS
from vault.store import Reading, Vault


def fingerprint(reading: Reading, suite_name: str, original_digest: str) -> str:
    return reading.cipher.keyring.keyed_digest("case", suite_name, original_digest)


def matter_id(reading: Reading, suite_name: str, digest: str) -> str:
    return reading.cipher.keyring.keyed_digest("matter", suite_name, digest)


def matter_of(reading: Reading, suite_name: str, item: Incoming) -> str:
    """A case that names no matter is one by itself."""
    return matter_id(reading, suite_name, item.matter_digest or item.original_digest)


def known_fingerprints(reading: Reading, suite_name: str, stored: Iterable[CaseFacts]) -> set[str]:
    """Of the cases that the suite holds, and of those erased for good."""
    return {facts.fingerprint for facts in stored} | barred_fingerprints(reading, suite_name)


def not_yet_added(vault: Vault, suite_name: str, originals: Sequence[Case]) -> list[Case]:
    """Spares a repeat a second review, and an erased case a trip to the judge. `add_cases` has the last word."""
    with vault.read() as reading:
        known = known_fingerprints(reading, suite_name, FACTS.find(reading, suite=suite_name))
        return [case for case in originals if not known or fingerprint(reading, suite_name, case.digest()) not in known]
