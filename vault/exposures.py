"""The ledger of which person and which provider saw which sealed case, and when."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Label, Select, func, select
from sqlmodel import col

from heldout.case import Side
from heldout.verdict import Summary
from vault.cipher import Place
from vault.kinds import FACTS
from vault.store import Reading, Writing
from vault.tables import ExposureRow, RecordRow

_KIND: Label[str] = col(ExposureRow.viewer_kind).label("kind")


class Viewer(NamedTuple):
    kind: Literal["person", "provider"]
    name: str  # an actor, or a model's name in the configuration


class Exposure(Summary):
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
    at = writing.now.isoformat()
    sealed = {place.case_id: place.suite for place in places if place.side == Side.SEALED}
    sighting = {"first_at": at, "last_at": at, "times": 1}
    rows = [
        {"case_id": case_id, "viewer_kind": viewer.kind, "viewer": viewer.name, "suite": suite, **sighting}
        for viewer in set(viewers)
        for case_id, suite in sealed.items()
    ]
    if rows:
        again = {"last_at": at, "times": col(ExposureRow.times) + 1}
        key = ["case_id", "viewer_kind", "viewer"]
        writing.connection.execute(
            writing.upsert(ExposureRow).on_conflict_do_update(index_elements=key, set_=again), rows
        )


def ledger(reading: Reading, suite_name: str) -> list[Exposure]:
    """In order of first sight."""
    row = ExposureRow
    columns = (_KIND, row.viewer, row.first_at, row.last_at, row.times)
    query = _of_sealed_cases(suite_name, col(row.case_id).label("case"), *columns)
    ordered = query.order_by(col(row.first_at), col(row.viewer), col(row.case_id))
    return [Exposure(**found) for found in reading.connection.execute(ordered).mappings()]


def audiences(reading: Reading, suite_name: str) -> list[Audience]:
    """People, then providers."""
    viewer = _KIND, col(ExposureRow.viewer)
    totals = func.count().label("cases"), func.max(ExposureRow.last_at).label("last_at")
    query = _of_sealed_cases(suite_name, *viewer, *totals).group_by(*viewer).order_by(*viewer)
    return [Audience(**found) for found in reading.connection.execute(query).mappings()]


def seen_by(reading: Reading, suite_name: str, viewer: Viewer) -> set[str]:
    theirs = col(ExposureRow.viewer_kind) == viewer.kind, col(ExposureRow.viewer) == viewer.name
    return set(reading.connection.scalars(_of_sealed_cases(suite_name, ExposureRow.case_id).where(*theirs)))


def _of_sealed_cases(suite_name: str, *columns: Any) -> Select[Any]:
    """Having seen a case that has since been retired or erased no longer matters."""
    facts = col(RecordRow.kind) == FACTS.name, col(RecordRow.suite) == suite_name, col(RecordRow.side) == Side.SEALED
    still_sealed = col(ExposureRow.case_id).in_(select(col(RecordRow.id)).where(*facts))
    return select(*columns).where(col(ExposureRow.suite) == suite_name, still_sealed)
