"""Making a backup: the rows of one moment, in a form that either database can load."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import IO, Any

from sqlalchemy import LargeBinary, Table, select
from sqlmodel import SQLModel

from heldout.digest import new_id
from vault import audit, database
from vault.custody import archive, withdrawals
from vault.custody.rotation import BACKUP
from vault.custody.sweeping import epochs_in_use, snapshot, streamed
from vault.keyring import FORMAT
from vault.store import Reading, Vault

Rows = list[dict[str, Any]]

# A restore writes the first afresh, and the others describe processes that are gone by then.
_LEFT_OUT = ("vault", "worker", "lease")
_FRAME_BYTES = 1 << 20


def back_up(vault: Vault, file: IO[bytes], actor: str) -> archive.Header:
    backup_id = new_id()
    with vault.write() as writing:
        withdrawals.update_list(writing)  # a restore insists on the list, even an empty one
        audit.append(writing, actor, BACKUP, backup=backup_id, epochs=" ".join(map(str, epochs_in_use(writing))))
    with snapshot(vault) as reading:
        epochs = tuple(filter(vault.cipher.has, epochs_in_use(reading)))
        header = archive.Header(
            format=FORMAT,
            backup=backup_id,
            vault=vault.cipher.keyring.vault_id,
            epochs=epochs,
            revision=database.REVISIONS[-1],
            at=vault.clock(),
            entries=audit.head(reading)[0],
        )
        tables = (table for table in SQLModel.metadata.sorted_tables if table.name not in _LEFT_OUT)
        archive.write(file, vault.cipher.keyring, header, (one for table in tables for one in _frames(reading, table)))
    return header


def rows_in(frame: bytes) -> tuple[Table, Rows]:
    (name, columns), *lines = map(json.loads, frame.splitlines())
    table = SQLModel.metadata.tables[name]
    rows = [dict(zip(columns, line, strict=True)) for line in lines]
    for column in (column.name for column in table.columns if isinstance(column.type, LargeBinary)):
        for row in rows:
            row[column] = b64decode(row[column])
    return table, rows


def _frames(reading: Reading, table: Table) -> Iterator[bytes]:
    """JSON Lines: the table and its columns, then a row a line."""
    heading = json.dumps([table.name, table.columns.keys()])
    encode = json.JSONEncoder(default=lambda blob: b64encode(blob).decode(), separators=(",", ":")).encode
    lines, size = [], 0
    for row in streamed(reading, select(table).order_by(*table.primary_key)):
        lines.append(encode(tuple(row)))
        size += len(lines[-1])
        if size >= _FRAME_BYTES:
            yield "\n".join([heading, *lines]).encode()
            lines, size = [], 0
    if lines:
        yield "\n".join([heading, *lines]).encode()
