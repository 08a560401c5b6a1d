"""Naming cases without reading them: by id, by matter, or by who has seen them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime

from sqlalchemy import select
from sqlmodel import col

from heldout.case import Side, matter_digest
from heldout.errors import BadInput
from heldout.facts import CaseFacts
from heldout.verdict import Summary
from heldout.wording import suggest
from vault.exposures import ledger
from vault.kinds import FACTS
from vault.placing.repeats import matter_id
from vault.store import Reading, Vault
from vault.tables import RecordRow

_SHORTEST_ID = 6
_MATTER_SHOWN = 8


class Item(Summary):
    id: str
    side: Side
    matter: str  # the same for cases of one matter, and otherwise meaningless
    tags: tuple[str, ...]
    added_at: datetime
    waiting: bool
    people: tuple[str, ...]  # who has seen it, while it is sealed
    providers: tuple[str, ...]


def inventory(vault: Vault, suite_name: str) -> list[Item]:
    """The most worn first, with each matter's cases together."""
    seen: dict[tuple[str, str], list[str]] = defaultdict(list)
    with vault.read() as reading:
        refuse_unknown_suite(reading, suite_name)
        cases = list(FACTS.find(reading, suite=suite_name))
        for exposure in ledger(reading, suite_name):
            seen[exposure.case, exposure.kind].append(exposure.viewer)
    wear: dict[str, int] = defaultdict(int)
    for case in cases:
        wear[case.matter] = max(wear[case.matter], len(seen[case.id, "person"]))
    cases.sort(key=lambda case: (case.side == Side.OPEN, -wear[case.matter], case.matter, case.id))
    return [
        Item(
            **case.model_dump(include={"id", "side", "tags", "added_at", "waiting"}),
            matter=case.matter[:_MATTER_SHOWN],
            people=tuple(seen[case.id, "person"]),
            providers=tuple(seen[case.id, "provider"]),
        )
        for case in cases
    ]


def suites_held(reading: Reading) -> list[str]:
    """A suite that has left heldout.yaml still has cases to erase."""
    return sorted(set(reading.connection.scalars(select(col(RecordRow.suite)).distinct())) - {""})


def refuse_unknown_suite(reading: Reading, suite_name: str) -> None:
    if suite_name not in (held := suites_held(reading)):
        advice = suggest(suite_name, held, "suites") if held else "Add some with `heldout add`."
        raise BadInput(f"The vault has no cases for {suite_name!r}. {advice}")


def whole_ids(given: Iterable[str], known: Iterable[str], noun: str, listing: str) -> list[str]:
    """An id may be cut short, as a commit's is."""
    choices, found = list(known), []
    for typed in given:
        start = typed.strip().lower().removeprefix("case-")
        matching = [one for one in choices if one.startswith(start)] if len(start) >= _SHORTEST_ID else []
        if len(matching) != 1:
            how_many = "Several" if matching else "No"
            raise BadInput(f"{how_many} {noun}s have the id {typed[:20]!r}. `{listing}` lists the ids.")
        found.append(matching[0])
    return list(dict.fromkeys(found))


def case_ids(reading: Reading, suite_name: str, given: Iterable[str]) -> list[str]:
    """By the rows' labels, so that a case whose records are damaged can still be named."""
    refuse_unknown_suite(reading, suite_name)
    labelled = select(col(RecordRow.case_id)).where(col(RecordRow.suite) == suite_name).distinct()
    return whole_ids(given, reading.connection.scalars(labelled), "case", f"heldout inventory {suite_name}")


def matter_named(reading: Reading, suite_name: str, name: str) -> str:
    return matter_id(reading, suite_name, matter_digest(name))


def no_such_matter(suite_name: str) -> BadInput:
    return BadInput(
        f"{suite_name} has no matter of that name. Spell it as the import did, or give the id of one of its cases."
    )


def of_matters(cases: Mapping[str, CaseFacts], matters: set[str]) -> set[str]:
    return {case.id for case in cases.values() if case.matter in matters}
