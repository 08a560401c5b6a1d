"""Links to a scan that work once, for five minutes. Only the digest of a link is stored."""

import hashlib
import secrets
from datetime import datetime, timedelta

from heldout.sealed import Confidential
from vault.cipher import Place
from vault.records import Kind
from vault.store import Vault

LIFETIME = timedelta(minutes=5)


class ScanLink(Confidential):
    id: str
    dispute: str
    attachment: int
    grader: str
    expires_at: datetime


_LINK = Kind("scan link", ScanLink)


def issue(vault: Vault, dispute_id: str, attachments: int, grader: str) -> list[str]:
    """A token for each attachment."""
    tokens = [secrets.token_urlsafe(32) for _ in range(attachments)]
    with vault.write() as writing:
        for expired in [link for link in _LINK.find(writing) if link.expires_at <= writing.now]:
            _LINK.delete(writing, id=expired.id)
        for place, token in enumerate(tokens):
            expiry = writing.now + LIFETIME
            link = ScanLink(id=_digest(token), dispute=dispute_id, attachment=place, grader=grader, expires_at=expiry)
            _LINK.put(writing, Place(link.id), link)
    return tokens


def redeem(vault: Vault, token: str) -> ScanLink | None:
    with vault.read() as reading:  # anyone can send a guess, and a guess must not take the write lock
        if _LINK.get(reading, _digest(token)) is None:
            return None
    with vault.write() as writing:
        link = _LINK.get(writing, _digest(token))
        _LINK.delete(writing, id=_digest(token))
        return link if link and writing.now < link.expires_at else None


def _digest(token: str) -> str:
    return hashlib.sha256(ascii(token).encode()).hexdigest()
