"""Reading the audit log."""

import json
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from pydantic import JsonValue
from sqlalchemy import Row, Select, select
from sqlmodel import col

from heldout.errors import VerificationFailed
from heldout.verdict import Summary
from vault.custody import reasons
from vault.custody.sweeping import streamed
from vault.store import Reading, Vault
from vault.tables import AuditRow


class Entry(Summary):
    number: int
    at: datetime
    actor: str
    action: str
    details: dict[str, JsonValue]


@dataclass(frozen=True)
class Wanted:
    actor: str | None = None
    action: str | None = None  # or a part of one
    suite: str | None = None
    case: str | None = None
    since: datetime | None = None


def entries(vault: Vault, wanted: Wanted, limit: int | None = None) -> list[Entry]:
    """The newest that match, oldest first, with their reasons spelt out."""
    with vault.read() as reading:
        with closing(streamed(reading, _query(wanted))) as rows:
            matching = (one for one in map(entry_of, rows) if wanted.suite in (None, one.details.get("suite")))
            found = list(islice(matching, limit))
        texts = reasons.texts(reading, (entry.details.get("reason") for entry in found))
    for entry in found:
        if text := texts.get(str(entry.details.get("reason"))):
            entry.details["reason"] = text
    return found[::-1]


def entries_of(reading: Reading, *actions: str) -> list[Entry]:
    query = select(AuditRow).where(col(AuditRow.action).in_(actions)).order_by(col(AuditRow.number))
    return [entry_of(row) for row in reading.connection.execute(query)]


def entry_of(row: Row[Any]) -> Entry:
    try:
        return Entry(number=row.number, at=row.at, actor=row.actor, action=row.action, details=json.loads(row.details))
    except (ValueError, TypeError):
        raise VerificationFailed(f"Audit entry {row.number} was altered. Run `heldout audit verify`.") from None


def _query(wanted: Wanted) -> Select[Any]:
    query = select(AuditRow).order_by(col(AuditRow.number).desc())
    if wanted.actor:
        query = query.where(col(AuditRow.actor) == wanted.actor)
    if wanted.action:
        query = query.where(col(AuditRow.action).contains(wanted.action.lower(), autoescape=True))
    if wanted.case:
        query = query.where(col(AuditRow.details).contains(wanted.case.lower(), autoescape=True))
    if wanted.since:
        query = query.where(col(AuditRow.at) >= wanted.since.astimezone(UTC).isoformat())
    return query
