"""The one way out for the text of cases and outputs, and the record of who saw it. No audit entry, no read."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Label, Select, case, func, select
from sqlmodel import col

from heldout.case import Case, CaseFacts, Side
from heldout.errors import BadInput
from heldout.result import Output, Reply
from heldout.sealed import Sealed
from heldout.tags import respelled
from heldout.verdict import Summary
from vault import _erasure_list, audit
from vault._erasure_list import Note, Seen
from vault._keys.cipher import Place
from vault._storage.kinds import CASE, FACTS, IMPORTED, OUTPUT
from vault._storage.records import Kind, Value
from vault._storage.store import Reading, Vault, Writing
from vault._storage.tables import ExposureRow, RecordRow

__all__ = [
    "Access",
    "Exposure",
    "Viewer",
    "ledger",
    "open_cases",
    "open_output",
    "read_cases",
    "read_imported",
    "read_outputs",
    "record_sent",
    "sealed_among",
    "seen_by",
]

_KIND: Label[str] = col(ExposureRow.viewer_kind).label("kind")
_KEY = "case_id", "viewer_kind", "viewer"

log = logging.getLogger(__name__)


class Viewer(NamedTuple):
    """Someone who is shown sealed text."""

    kind: Literal["person", "provider"]
    name: str  # an actor, or a model's name in the configuration


class Exposure(Summary):
    """The record that one viewer has seen one sealed case."""

    case: str
    kind: str
    viewer: str
    first_at: datetime
    last_at: datetime
    times: int


class Audience(Summary):
    """One viewer's exposures, added up."""

    kind: str
    viewer: str
    cases: int
    last_at: datetime


def expose(writing: Writing, places: Iterable[Place], viewers: Iterable[Viewer]) -> None:
    """Records that the viewers have seen the sealed cases at these places. A first sight also goes on the erasure list.

    A person who has seen a case has seen its copies in other suites.
    """
    at = writing.now.isoformat()
    sealed = {place.case_id: place.suite for place in places if place.side == Side.SEALED}
    sighting = {"first_at": at, "last_at": at, "times": 1}
    again = {"last_at": at, "times": col(ExposureRow.times) + 1}
    insert = writing.upsert(ExposureRow).on_conflict_do_update(index_elements=_KEY, set_=again)
    news = []
    for kind, name in sorted(set(viewers)) if sealed else ():
        cases = sealed | _copies(writing, sealed) if kind == "person" else sealed
        rows = [
            {"case_id": case_id, "viewer_kind": kind, "viewer": name, "suite": suite, **sighting}
            for case_id, suite in cases.items()
        ]
        stored = writing.connection.execute(insert.returning(col(ExposureRow.case_id), col(ExposureRow.times)), rows)
        if first := tuple(case_id for case_id, times in stored if times == 1):
            news.append(Seen(kind=kind, viewer=name, first_at=at, last_at=at, case_ids=first))
    try:
        if news:
            _erasure_list.append(writing, Note(seen=tuple(news)))
    except BadInput as error:
        if any(one.kind == "person" for one in news):
            raise
        # A worker's keyring may be mounted read-only. The service's list gains these at the next backup.
        log.warning("A provider's exposure is not on the erasure list yet. %s", error)


def inherit(writing: Writing, heirs: Mapping[Place, Iterable[str]], seen: Iterable[Seen]) -> int:
    """Gives each case the exposures of the ids that its input has had. Returns how many the ledger lacked."""
    sights: dict[str, list[Seen]] = defaultdict(list)
    for one in seen:
        for case_id in one.case_ids:
            sights[case_id].append(one)
    rows = []
    for place, ids in heirs.items():
        by_viewer: dict[tuple[str, str], list[Seen]] = defaultdict(list)
        for one in (one for case_id in ids for one in sights.get(case_id, ())):
            by_viewer[one.kind, one.viewer].append(one)
        rows += [_row(place, theirs) for theirs in by_viewer.values()]
    if not rows:
        return 0
    insert, counted = writing.upsert(ExposureRow), select(func.count()).select_from(ExposureRow)
    new, old = insert.excluded, insert.table.columns
    widest = {name: case((new[name] > old[name], new[name]), else_=old[name]) for name in ("last_at", "times")}
    widest["first_at"] = case((new.first_at < old.first_at, new.first_at), else_=old.first_at)
    before = writing.connection.execute(counted).scalar_one()
    writing.connection.execute(insert.on_conflict_do_update(index_elements=_KEY, set_=widest), rows)
    return writing.connection.execute(counted).scalar_one() - before


def _row(place: Place, sights: Sequence[Seen]) -> dict[str, object]:
    return {
        "case_id": place.case_id,
        "viewer_kind": sights[0].kind,
        "viewer": sights[0].viewer,
        "suite": place.suite,
        "first_at": min(one.first_at for one in sights),
        "last_at": max(one.last_at for one in sights),
        "times": max(one.times for one in sights),
    }


def _copies(reading: Reading, case_ids: Collection[str]) -> dict[str, str]:
    ids = {copy for facts in FACTS.get_many(reading, case_ids).values() for copy in facts.copies}
    return {place.id: place.suite for place in FACTS.places(reading, ids).values() if place.side == Side.SEALED}


def sealed_among(reading: Reading, case_ids: Collection[str]) -> dict[str, str]:
    """Gives the suite of each case that is not known to be open, by id. For an id that is no case's, it is empty."""
    places = FACTS.places(reading, case_ids)
    found = (places.get(case_id, Place(case_id)) for case_id in case_ids)
    return {place.id: place.suite for place in found if place.side != Side.OPEN}


def record_sent(writing: Writing, model: str, sealed: Mapping[str, str]) -> None:
    """Records that a model is sent these cases, given as `sealed_among` gives them."""
    places = (Place(case_id, suite, case_id, Side.SEALED) for case_id, suite in sealed.items() if suite)
    expose(writing, places, [Viewer("provider", model)])


def ledger(reading: Reading, suite_name: str) -> list[Exposure]:
    """Lists a suite's exposures, in order of first sight."""
    row = ExposureRow
    columns = (_KIND, row.viewer, row.first_at, row.last_at, row.times)
    query = _of_sealed_cases(suite_name, col(row.case_id).label("case"), *columns)
    ordered = query.order_by(col(row.first_at), col(row.viewer), col(row.case_id))
    return [Exposure(**found) for found in reading.connection.execute(ordered).mappings()]


def audiences(reading: Reading, suite_name: str) -> list[Audience]:
    """Adds up a suite's exposures by viewer: people, then providers."""
    viewer = _KIND, col(ExposureRow.viewer)
    totals = func.count().label("cases"), func.max(ExposureRow.last_at).label("last_at")
    query = _of_sealed_cases(suite_name, *viewer, *totals).group_by(*viewer).order_by(*viewer)
    return [Audience(**found) for found in reading.connection.execute(query).mappings()]


def seen_by(reading: Reading, suite_name: str, viewer: Viewer) -> set[str]:
    """Returns the ids of the suite's sealed cases that the viewer has seen."""
    theirs = col(ExposureRow.viewer_kind) == viewer.kind, col(ExposureRow.viewer) == viewer.name
    return set(reading.connection.scalars(_of_sealed_cases(suite_name, ExposureRow.case_id).where(*theirs)))


def _of_sealed_cases(suite_name: str, *columns: Any) -> Select[Any]:
    """Having seen a case that has since been retired or erased no longer matters."""
    facts = col(RecordRow.kind) == FACTS.name, col(RecordRow.suite) == suite_name, col(RecordRow.side) == Side.SEALED
    still_sealed = col(ExposureRow.case_id).in_(select(col(RecordRow.id)).where(*facts))
    return select(*columns).where(col(ExposureRow.suite) == suite_name, still_sealed)


class Access(NamedTuple):
    """Who reads, what for, and who will be shown the text."""

    actor: str
    reason: str
    viewers: tuple[Viewer, ...] = ()
    models: tuple[str, ...] = ()  # that it may be sent to; the model client records which it is


def read_cases(vault: Vault, case_ids: Collection[str], access: Access) -> Sealed[dict[str, Case]]:
    """Reads cases by id, once the access is on record. A case that has been erased is left out."""
    return read(vault, CASE, case_ids, access)


def read_outputs(vault: Vault, result_ids: Collection[str], access: Access) -> Sealed[dict[str, Output]]:
    """Reads candidates' outputs by result id, once the access is on record."""
    return read(vault, OUTPUT, result_ids, access)


def read_imported(vault: Vault, result_ids: Collection[str], access: Access) -> Sealed[dict[str, Reply]]:
    """Reads the imported replies of a tool with no API by result id, once the access is on record."""
    return read(vault, IMPORTED, result_ids, access)


def open_cases(vault: Vault, suite: str) -> Iterator[tuple[CaseFacts, Case]]:
    """Yields a suite's open cases, oldest first. A sealed record relabelled as open fails to decrypt."""
    with vault.read() as reading:
        listed = sorted(FACTS.find(reading, suite=suite, side=Side.OPEN), key=lambda facts: (facts.added_at, facts.id))
        for facts in respelled(listed):
            for one in CASE.find(reading, id=facts.id, side=Side.OPEN):
                yield facts, one.model_copy(update={"tags": facts.tags})


def open_output(vault: Vault, result_id: str) -> Output | None:
    """Reads an open case's output. None for a sealed case's."""
    with vault.read() as reading:
        return next(OUTPUT.find(reading, id=result_id, side=Side.OPEN), None)


def read(vault: Vault, kind: Kind[Value], ids: Collection[str], access: Access) -> Sealed[dict[str, Value]]:
    """Reads records of any kind that holds text, once the access is on record."""
    with vault.write() as writing:
        places = kind.places(writing, ids)
        if sealed := [place for place in places.values() if place.side != Side.OPEN]:
            if any(viewer.kind == "person" for viewer in access.viewers):
                vault.before_showing()
            audit.append(
                writing,
                access.actor,
                f"read {kind.name}s",
                suite=sealed[0].suite,
                reason=access.reason,
                ids=sorted(place.id for place in sealed),
                shown_to=sorted({*(viewer.name for viewer in access.viewers), *access.models}),
            )
            expose(writing, sealed, access.viewers)
    with vault.read() as reading:
        return Sealed(kind.get_many(reading, places))
