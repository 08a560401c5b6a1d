"""Writing the audit log: numbered, hash-chained and signed entries that hold ids, never the text of a case."""

import hashlib
import json

from sqlalchemy import insert, select
from sqlmodel import col

from vault.store import Reading, Vault, Writing
from vault.tables import AuditRow

Detail = str | int | bool | list[str] | None


def record(vault: Vault, actor: str, action: str, **details: Detail) -> None:
    with vault.write() as writing:
        append(writing, actor, action, **details)


def append(writing: Writing, actor: str, action: str, **details: Detail) -> None:
    last, previous_hash = head(writing)
    number, at, encoded = last + 1, writing.now.isoformat(), json.dumps(details, sort_keys=True)
    link = entry_hash(previous_hash, number, at, actor, action, encoded)
    signature = writing.cipher.keyring.audit_key.sign(link.encode()).hex()
    entry = {"number": number, "at": at, "actor": actor, "action": action, "details": encoded}
    writing.connection.execute(insert(AuditRow), {**entry, "hash": link, "signature": signature})


def head(reading: Reading) -> tuple[int, str]:
    """The last entry's number and hash. The chain starts from the vault's id."""
    newest = select(col(AuditRow.number), col(AuditRow.hash)).order_by(col(AuditRow.number).desc()).limit(1)
    row = reading.connection.execute(newest).first()
    return (row.number, row.hash) if row else (0, reading.cipher.keyring.vault_id)


def entry_hash(previous_hash: str, number: int, at: str, actor: str, action: str, details: str) -> str:
    return hashlib.sha256(json.dumps([previous_hash, number, at, actor, action, details]).encode()).hexdigest()
