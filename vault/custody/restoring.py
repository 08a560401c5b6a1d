"""Restoring a backup, in one transaction that also declares the restore and reapplies later erasures."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, delete, func, insert, select, update
from sqlmodel import SQLModel, col

from heldout.digest import new_id
from heldout.errors import BadInput, Refused, VerificationFailed
from heldout.verdict import Summary
from vault import audit, database
from vault.cipher import Cipher
from vault.custody import archive, erasing, heads, retiring, withdrawals
from vault.custody.backups import rows_in
from vault.custody.rotation import encrypt_again
from vault.custody.sweeping import scrub
from vault.custody.verifying import RESTORE, Progress
from vault.custody.withdrawals import TOMBSTONE, Withdrawal
from vault.keyring import FORMAT
from vault.seal import tokens
from vault.store import Reading, Vault, Writing, system_clock
from vault.tables import AuditRow, PostRow, RecordRow, VaultRow, WorkerRow
from vault.workers import SILENCE_SECONDS


@dataclass(frozen=True)
class Terms:
    replace: bool = False  # whether a vault that holds something may be overwritten
    erasure_list: Path | None = None  # besides the one beside the keyring
    no_erasure_list: bool = False
    keep_tokens: bool = False  # a backup cannot know which have been revoked since


class Restored(Summary):
    backup_at: datetime
    records: int
    erased: int  # cases that the backup held, and that have been erased since
    retired: int
    revoked: int  # tokens


def restore(
    file: IO[bytes], database_url: str, keyring_path: Path, actor: str, terms: Terms, advance: Progress
) -> Restored:
    cipher = Cipher(keyring_path)
    header, frames = archive.read(file, cipher.keyring)
    listed = _listed(cipher, terms)
    with _transaction(database_url) as connection:
        writing = Writing(connection, cipher, max(cipher.keyring.epochs), system_clock())
        replaced, tombstones = _clear(writing, terms)
        records = _load(writing, frames)
        audit.append(
            writing,
            actor,
            RESTORE,
            backup=header.backup,
            backup_at=header.at.isoformat(),
            replaced_entries=replaced,
            erasure_list=listed is not None,
        )
        erased, retired = _reapply(writing, withdrawals.merged(listed or (), tombstones), actor)
        revoked = [] if terms.keep_tokens else tokens.revoke_all(writing, actor)
        withdrawals.update_list(writing)
        heads.post_restore(writing, new_id())
    vault = Vault(database_url, keyring_path)
    try:
        encrypt_again(vault, advance)  # an old backup must not undo a rotation
        scrub(vault)
    finally:
        vault.close()
    return Restored(backup_at=header.at, records=records, erased=erased, retired=retired, revoked=len(revoked))


def _listed(cipher: Cipher, terms: Terms) -> list[Withdrawal] | None:
    usual = withdrawals.list_path(cipher.keyring_path)
    paths = [path for path in (usual if usual.exists() else None, terms.erasure_list) if path]
    if not paths and not terms.no_erasure_list:
        raise BadInput(
            f"There is no erasure list at {usual}, so erased cases could come back. "
            "Name its newest copy with --erasure-list, or if it is lost, add --no-erasure-list."
        )
    return withdrawals.merged(*(withdrawals.read_list(path, cipher.keyring) for path in paths)) if paths else None


@contextmanager
def _transaction(database_url: str) -> Iterator[Connection]:
    url = database.parse_url(database_url)
    engine, file = database.connect(url), database.sqlite_file(url)
    unwanted = file if file and not file.exists() else None
    try:
        with database.plain_errors(), engine.begin() as connection:
            if file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # Python's driver would commit each CREATE by itself
            yield connection
        unwanted = None
    finally:
        engine.dispose()
        if unwanted:
            unwanted.unlink(missing_ok=True)


def _clear(writing: Writing, terms: Terms) -> tuple[int, list[Withdrawal]]:
    """Leaves empty tables. Returns the length of the log that was there, and the tombstones."""
    connection, keyring = writing.connection, writing.cipher.keyring
    if database.revision(connection) not in (None, *database.REVISIONS):
        raise BadInput("The database holds a vault of a newer Heldout. Restore into an empty database.")
    database.migrate(connection)
    there = connection.scalar(update(VaultRow).values(epoch=VaultRow.epoch).returning(col(VaultRow.id)))
    if any(connection.execute(select(table).limit(1)).first() for table in (RecordRow, AuditRow)):
        if there not in (None, keyring.vault_id):
            raise Refused("The database holds another vault, which was left as it is. Check HELDOUT_DATABASE_URL.")
        if not terms.replace:
            raise Refused(
                "The database holds a vault, which was left as it is. Restore into an empty database, "
                "or add --replace to lose all that happened since the backup."
            )
    if connection.execute(select(WorkerRow).where(col(WorkerRow.seen_at) > time.time() - SILENCE_SECONDS)).first():
        raise Refused(f"A service or a run used this database in the last {SILENCE_SECONDS} s. Stop it, then restore.")
    found = audit.head(writing)[0], list(_sound_tombstones(writing))
    for table in SQLModel.metadata.sorted_tables:
        connection.execute(delete(table))
    row = {"id": keyring.vault_id, "format": FORMAT, "epoch": writing.epoch}
    connection.execute(insert(VaultRow), row | {"key_check": keyring.key_check(writing.epoch)})
    return found


def _sound_tombstones(reading: Reading) -> Iterator[Withdrawal]:
    """The vault that is being replaced may well be damaged."""
    for one in TOMBSTONE.ids(reading):
        with suppress(VerificationFailed):
            yield from TOMBSTONE.find(reading, id=one)


def _load(writing: Writing, frames: Iterable[bytes]) -> int:
    for table, rows in map(rows_in, frames):
        if table.name == PostRow.__tablename__:
            for row in rows:
                del row["number"]  # they come in order, and PostgreSQL's counter must do the numbering
                row["first_attempt_at"] = row["first_attempt_at"] or row["queued_at"]  # it may have been sent since
        writing.connection.execute(insert(table), rows)
    return writing.connection.execute(select(func.count()).select_from(RecordRow)).scalar_one()


def _reapply(writing: Writing, listed: list[Withdrawal], actor: str) -> tuple[int, int]:
    applied, erased, retired = TOMBSTONE.ids(writing), 0, 0
    for one in (one for one in listed if one.id not in applied):
        if one.action == "erase":
            erased += len(erasing.apply(writing, one, actor, "reapplied by a restore").cases)
        else:
            retired += retiring.apply(writing, one, actor, "reapplied by a restore")
    return erased, retired
