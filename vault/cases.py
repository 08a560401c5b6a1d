"""What a suite holds, without its text."""

from collections import Counter

from heldout.case import CaseFacts, Side
from heldout.tags import respelled
from heldout.verdict import Summary
from vault._storage.kinds import FACTS
from vault._storage.store import Reading, Vault

__all__ = ["Census", "Headcount", "active_cases", "case_facts", "census"]


class Headcount(Summary):
    """How many cases are on each side."""

    open: int
    sealed: int


class Census(Summary):
    """A suite's cases, counted by side and by tag."""

    open: int
    sealed: int
    waiting: int  # of the sealed ones
    proposed: int  # on neither count above, nor under any tag
    matters: int
    not_anonymised: int
    tags: dict[str, Headcount]


def case_facts(vault: Vault, suite_name: str) -> dict[str, CaseFacts]:
    """Returns the facts of each of a suite's cases, by id."""
    with vault.read() as reading:
        return {facts.id: facts for facts in respelled(FACTS.find(reading, suite=suite_name))}


def active_cases(reading: Reading, suite_name: str) -> list[CaseFacts]:
    """Lists the cases that a run covers, sealed ones first."""
    cases = (facts for facts in FACTS.find(reading, suite=suite_name) if facts.is_run)
    return sorted(cases, key=lambda facts: (facts.side == Side.OPEN, facts.id))


def census(vault: Vault, suite_name: str) -> Census:
    """Counts a suite's cases."""
    held = case_facts(vault, suite_name).values()
    cases = [case for case in held if not case.proposed]
    sides = Counter(case.side for case in cases)
    tagged = Counter((tag, case.side) for case in cases for tag in set(case.tags))
    return Census(
        open=sides[Side.OPEN],
        sealed=sides[Side.SEALED],
        waiting=sum(case.waiting for case in cases),
        proposed=len(held) - len(cases),
        matters=len({case.matter for case in cases}),
        not_anonymised=sum(not case.anonymised for case in cases),
        tags={
            tag: Headcount(open=tagged[tag, Side.OPEN], sealed=tagged[tag, Side.SEALED]) for tag, _ in sorted(tagged)
        },
    )
