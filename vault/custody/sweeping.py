"""Going over rows of every kind, however many there are."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Row, Select, select
from sqlmodel import col

from vault.cipher import Cipher
from vault.records import place_of
from vault.store import Reading, Vault
from vault.tables import RecordRow, VaultRow

_ROWS_AT_ONCE = 50  # a record can hold a scan


@contextmanager
def snapshot(vault: Vault) -> Iterator[Reading]:
    """Every query sees the same moment, and no writer has to wait."""
    with vault.read() as reading:
        if vault.file:
            reading.connection.exec_driver_sql("BEGIN")
        else:
            reading.connection.execution_options(isolation_level="REPEATABLE READ")
        yield reading


def streamed(reading: Reading, query: Select[Any]) -> Generator[Row[Any], None, None]:
    with reading.connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
        yield from rows


def content_of(cipher: Cipher, row: Row[Any]) -> bytes:
    return cipher.decrypt(row.epoch, row.kind, place_of(row), row.blob)


def current_epoch(reading: Reading) -> int:
    return reading.connection.execute(select(col(VaultRow.epoch))).scalar_one()


def epochs_in_use(reading: Reading) -> list[int]:
    return sorted({current_epoch(reading), *reading.connection.scalars(select(col(RecordRow.epoch)).distinct())})


def scrub(vault: Vault) -> bool:
    """Whether deleted bytes are now off the disk. SQLite keeps them in its log, and PostgreSQL out of our reach."""
    if not vault.file:
        return False
    with vault.read() as reading:
        busy, _, _ = reading.connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
    return not busy
