"""The ledger of which person and which provider saw which sealed case, and when."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from sqlmodel import col

from heldout.case import Side
from vault.cipher import Place
from vault.store import Writing
from vault.tables import ExposureRow


class Viewer(NamedTuple):
    kind: Literal["person", "provider"]
    name: str  # an actor, or a model's name in the configuration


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
        writing.connection.execute(writing.upsert(ExposureRow).on_conflict_do_update(key, set_=again), rows)
