"""The one way out for the text of cases and outputs. For sealed text: no audit entry, no read."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from heldout.case import Case, Side
from heldout.facts import CaseFacts
from heldout.result import Output, Reply
from heldout.sealed import Sealed
from vault import audit
from vault.exposures import Viewer, expose
from vault.kinds import CASE, FACTS, IMPORTED, OUTPUT
from vault.records import Kind, Value
from vault.store import Vault


class Access(NamedTuple):
    """Who reads, what for, and who will be shown the text."""

    actor: str
    reason: str
    viewers: tuple[Viewer, ...] = ()


def read_cases(vault: Vault, case_ids: Collection[str], access: Access) -> Sealed[dict[str, Case]]:
    """By id. A case that has been erased is left out."""
    return _read(vault, CASE, case_ids, access)


def read_outputs(vault: Vault, result_ids: Collection[str], access: Access) -> Sealed[dict[str, Output]]:
    return _read(vault, OUTPUT, result_ids, access)


def read_imported(vault: Vault, result_ids: Collection[str], access: Access) -> Sealed[dict[str, Reply]]:
    return _read(vault, IMPORTED, result_ids, access)


def open_cases(vault: Vault, suite: str) -> Iterator[tuple[CaseFacts, Case]]:
    """Oldest first. A sealed record relabelled as open fails to decrypt."""
    with vault.read() as reading:
        listed = sorted(FACTS.find(reading, suite=suite, side=Side.OPEN), key=lambda facts: (facts.added_at, facts.id))
        for facts in listed:
            yield from ((facts, case) for case in CASE.find(reading, id=facts.id, side=Side.OPEN))


def open_output(vault: Vault, result_id: str) -> Output | None:
    """None for a sealed case's output."""
    with vault.read() as reading:
        return next(OUTPUT.find(reading, id=result_id, side=Side.OPEN), None)


def _read(vault: Vault, kind: Kind[Value], ids: Collection[str], access: Access) -> Sealed[dict[str, Value]]:
    with vault.write() as writing:
        places = kind.places(writing, ids)
        if sealed := [place for place in places.values() if place.side != Side.OPEN]:
            audit.append(
                writing,
                access.actor,
                f"read {kind.name}s",
                suite=sealed[0].suite,
                reason=access.reason,
                ids=sorted(place.id for place in sealed),
                shown_to=sorted({viewer.name for viewer in access.viewers}),
            )
            expose(writing, sealed, access.viewers)
    with vault.read() as reading:
        return Sealed(kind.get_many(reading, places))
