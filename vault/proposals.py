"""Proposed cases: their answer is only what some model said, so they join no run until a grader has confirmed it."""

from heldout.case import Case, CaseFacts, Side
from heldout.errors import Refused
from vault import _rations, audit
from vault._custody import erasure
from vault._storage.kinds import CASE, FACTS, case_place
from vault._storage.store import Reading, Vault
from vault.split import admit

__all__ = ["confirm", "discard", "proposal", "proposed"]


def proposed(vault: Vault, suite_name: str) -> list[CaseFacts]:
    """Lists a suite's proposed cases, oldest first."""
    with vault.read() as reading:
        waiting = (facts for facts in FACTS.find(reading, suite=suite_name) if facts.proposed)
        return sorted(waiting, key=lambda facts: (facts.added_at, facts.id))


def proposal(vault: Vault, case_id: str) -> tuple[str, CaseFacts]:
    """Returns a proposed case's suite and facts, or refuses if it waits no longer."""
    with vault.read() as reading:
        return _proposal(reading, case_id)


def confirm(vault: Vault, case_id: str, corrected: Case | None, actor: str) -> None:
    """Lets a proposed case count, as it stands or with a corrected reference. A sealed one still joins in a batch."""
    with vault.write() as writing:
        suite_name, facts = _proposal(writing, case_id)
        if corrected:
            CASE.put(writing, case_place(suite_name, facts), corrected)
            facts = facts.model_copy(update=corrected.reference_facts)
        is_sealed, stored = facts.side == Side.SEALED, list(FACTS.find(writing, suite=suite_name))
        waiting = is_sealed and admit(writing, suite_name, stored, 1, aside=facts.aside) > 0
        confirmed = facts.model_copy(update={"proposed": False, "answered_by": "", "waiting": waiting})
        FACTS.put(writing, case_place(suite_name, facts), confirmed)
        _rations.earn(writing, suite_name, is_sealed and facts.earns_try)
        audit.append(writing, actor, "confirm case", suite=suite_name, case=case_id, corrected=corrected is not None)


def discard(vault: Vault, case_id: str, actor: str) -> None:
    """Erases a proposed case that is of no use, so that a later import of the same trace skips it."""
    suite_name, _ = proposal(vault, case_id)
    withdrawal = erasure.plan(vault, suite_name, [case_id], (), whole=False, may_return=False).withdrawal
    erasure.erase(vault, withdrawal, actor, "A grader discarded a proposed case", lambda now: _proposal(now, case_id))


def _proposal(reading: Reading, case_id: str) -> tuple[str, CaseFacts]:
    facts = FACTS.get(reading, case_id)
    if facts is None or not facts.proposed:
        raise Refused("That case is not waiting to be confirmed. Someone may have dealt with it meanwhile.")
    return FACTS.places(reading, [case_id])[case_id].suite, facts
