"""Taking turns at the outbox. One post at a time is leased for each destination, which keeps order and pace.

Leases go by the wall clock, because Slack's limits and its history do.
"""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Row, or_, select, update
from sqlalchemy.orm import aliased
from sqlmodel import col

from vault.outbox import OWED, SET_ASIDE, Post, post_of
from vault.store import Reading, Vault
from vault.tables import PostRow

_Parent = aliased(PostRow)


class Address(NamedTuple):
    channel: str
    ts: str


@dataclass(frozen=True)
class Delivery:
    id: str
    post: Post
    revision: int
    address: Address | None  # where it already is, when this is an edit
    thread: Address | None
    unsure_since: float | None  # when an earlier attempt began that may have reached Slack


def lease_next(vault: Vault, seconds: float) -> Delivery | None:
    """Records the attempt before it is made, so that whoever follows a crash knows to look in Slack first."""
    with vault.read() as reading:
        if _next(reading) is None:  # the usual answer, found without taking the write lock
            return None
    with vault.write() as writing:
        if (row := _next(writing)) is None:
            return None
        lease = {"leased_until": time.time() + seconds, "first_attempt_at": row.first_attempt_at or time.time()}
        writing.connection.execute(update(PostRow).where(col(PostRow.id) == row.id).values(lease))
    address = Address(row.channel, row.ts) if row.ts else None
    thread = Address(row.parent_channel, row.parent_ts) if row.parent_ts else None
    return Delivery(row.id, post_of(row), row.revision, address, thread, None if address else row.first_attempt_at)


def extend_lease(vault: Vault, delivery: Delivery, seconds: float) -> None:
    _change(vault, delivery, leased_until=time.time() + seconds)


def record_delivery(vault: Vault, delivery: Delivery, address: Address | None, revision: int, pause: float) -> None:
    """With no address, the post is dropped. The next for its destination waits for `pause` seconds."""
    place = address._asdict() if address else {}
    _change(vault, delivery, delivered_revision=revision, error="", leased_until=time.time() + pause, **place)


def record_failure(vault: Vault, delivery: Delivery, error: str, *, wait: float, sure: bool, set_aside: bool) -> None:
    """`sure` means that this attempt is known to have posted nothing."""
    attempt = {"first_attempt_at": delivery.unsure_since} if sure else {}
    _change(vault, delivery, error=SET_ASIDE * set_aside + error, leased_until=time.time() + wait, **attempt)


def _change(vault: Vault, delivery: Delivery, **changes: Any) -> None:
    with vault.write() as writing:
        writing.connection.execute(update(PostRow).where(col(PostRow.id) == delivery.id).values(changes))


def _next(reading: Reading) -> Row[Any] | None:
    now = time.time()
    parent_owed = col(_Parent.delivered_revision) == 0
    query: Any = (
        select(PostRow, parent_owed.label("parent_owed"))
        .add_columns(col(_Parent.channel).label("parent_channel"), col(_Parent.ts).label("parent_ts"))
        .outerjoin(_Parent, col(_Parent.key) == col(PostRow.parent))
        .where(or_(OWED, col(PostRow.leased_until) > now))
        .order_by(col(PostRow.number))
    )
    rows = reading.connection.execute(query).all()
    busy = {row.recipient for row in rows if row.leased_until > now and not row.error.startswith(SET_ASIDE)}
    ready = (row for row in rows if row.leased_until <= now and row.recipient not in busy and not row.parent_owed)
    return next(ready, None)
