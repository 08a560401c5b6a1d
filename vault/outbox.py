"""The outbox: messages that Slack is owed. A post holds ids and released figures, and is worded when it is sent."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import BaseModel
from sqlalchemy import Row, select, update
from sqlmodel import col

from heldout.sealed import Confidential
from heldout.slack_remedies import remedy
from heldout.verdict import Summary
from heldout.wording import count
from vault.store import Vault, Writing
from vault.tables import PostRow

Data = TypeVar("Data", bound=BaseModel)

OWED = col(PostRow.delivered_revision) < col(PostRow.revision)
SET_ASIDE = "set aside: "  # starts the error of a post that fails for a reason of its own, and holds up no other


@dataclass(frozen=True)
class Post:
    key: str
    kind: str
    data: str
    parent: str | None
    recipient: str | None
    queued_at: datetime
    delivered: bool

    def read(self, shape: type[Data]) -> Data:
        return shape.model_validate_json(self.data)


class Backlog(Summary):
    waiting: int
    since: datetime | None
    error: str  # Slack's code for the oldest failure, if any

    @property
    def warning(self) -> str | None:
        if not self.error:
            return None
        return f"{count(self.waiting, 'message')} waiting: Slack delivery failed ({self.error}). {remedy(self.error)}"


def queue(
    writing: Writing, key: str, kind: str, data: BaseModel, *, parent: str | None = None, recipient: str | None = None
) -> bool:
    """False where `key` was queued before. It goes to the team's channel, the thread of `parent`, or one person."""
    post = {"id": secrets.token_hex(12), "key": key, "kind": kind, "data": _stored(data)}
    place = {"parent": parent, "recipient": recipient, "queued_at": writing.now.timestamp()}
    progress = {"revision": 1, "delivered_revision": 0, "leased_until": 0, "error": ""}
    adding = writing.upsert(PostRow).values(**post, **place, **progress).on_conflict_do_nothing()
    return writing.connection.execute(adding.returning(PostRow.key)).first() is not None


def refresh(writing: Writing, key: str, data: BaseModel | None = None) -> None:
    """Has the post worded again, and its message edited in place."""
    changes = {"revision": PostRow.revision + 1} | ({"data": _stored(data)} if data else {})
    writing.connection.execute(update(PostRow).where(col(PostRow.key) == key).values(changes))


def posts(vault: Vault, kind: str) -> list[Post]:
    """Oldest first."""
    with vault.read() as reading:
        query = select(PostRow).where(col(PostRow.kind) == kind).order_by(col(PostRow.number))
        return [post_of(row) for row in reading.connection.execute(query)]


def post_at(vault: Vault, channel: str, ts: str) -> Post | None:
    with vault.read() as reading:
        query = select(PostRow).where(col(PostRow.ts) == ts, col(PostRow.channel) == channel)
        row = reading.connection.execute(query).first()
    return post_of(row) if row else None


def backlog(vault: Vault) -> Backlog:
    with vault.read() as reading:
        query = select(col(PostRow.queued_at), col(PostRow.error)).where(OWED).order_by(col(PostRow.number))
        rows = reading.connection.execute(query).all()
    since = datetime.fromtimestamp(rows[0].queued_at, UTC) if rows else None
    error = next((row.error.removeprefix(SET_ASIDE) for row in rows if row.error), "")
    return Backlog(waiting=len(rows), since=since, error=error)


def post_of(row: Row[Any]) -> Post:
    queued_at = datetime.fromtimestamp(row.queued_at, UTC)
    return Post(row.key, row.kind, row.data, row.parent, row.recipient, queued_at, delivered=row.ts is not None)


def _stored(data: BaseModel) -> str:
    if isinstance(data, Confidential):
        raise TypeError("The outbox is not encrypted. Queue the id instead.")
    return data.model_dump_json()
