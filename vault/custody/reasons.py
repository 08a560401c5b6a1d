"""The reasons that custodians give. One may name a client, so it is encrypted and the audit log holds its id."""

import re
from collections.abc import Iterable

from heldout.digest import new_id
from heldout.errors import BadInput
from heldout.sealed import Confidential
from vault.cipher import Place
from vault.records import Kind
from vault.store import Reading, Writing

MOST_CHARACTERS = 1000


class Reason(Confidential):
    text: str


REASON = Kind("reason", Reason)


def checked(text: str) -> str:
    if not 0 < len(text.strip()) <= MOST_CHARACTERS:
        raise BadInput(f"This goes on record, so it needs a --reason of 1 to {MOST_CHARACTERS:,} characters.")
    return text


def keep(writing: Writing, text: str) -> str:
    """What to put in the audit entry."""
    reason_id = f"reason/{new_id()}"
    REASON.put(writing, Place(reason_id), Reason(text=text.strip().encode(errors="replace").decode()))
    return reason_id


def is_kept(detail: object) -> bool:
    return isinstance(detail, str) and bool(re.fullmatch(r"reason/[0-9a-f]{16}", detail))


def texts(reading: Reading, details: Iterable[object]) -> dict[str, str]:
    found = REASON.get_many(reading, {str(detail) for detail in details if is_kept(detail)})
    return {reason_id: reason.text for reason_id, reason in found.items()}
