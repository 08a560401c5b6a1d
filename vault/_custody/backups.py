"""Backups, in a form that either database can load, and restoring one in a single transaction."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from sqlalchemy import Connection, LargeBinary, Table, delete, func, insert, select, update
from sqlmodel import SQLModel, col

from heldout.case import Side
from heldout.digest import new_id
from heldout.errors import BadInput, Refused
from heldout.verdict import Summary
from vault import _erasure_list, _rations, audit, gate, spending, tokens
from vault._custody import erasure, retirement
from vault._custody.verification import RESTORE, Progress
from vault._erasure_list import TOMBSTONE, History, Withdrawal, sound
from vault._keys import archive
from vault._keys.cipher import Cipher
from vault._keys.keyring import FORMAT
from vault._sides import Sides
from vault._storage import database
from vault._storage.kinds import FACTS, case_place
from vault._storage.records import epochs_in_use, scrub, snapshot, streamed
from vault._storage.store import Reading, Vault, Writing, system_clock
from vault._storage.tables import AuditRow, PostRow, RecordRow, VaultRow
from vault.keys import BACKUP, encrypt_again
from vault.workers import SILENCE_SECONDS, heard_lately

Rows = list[dict[str, Any]]

# A restore writes the first afresh, and the others describe processes that are gone by then.
_LEFT_OUT = ("vault", "worker", "lease")
_FRAME_BYTES = 1 << 20


def back_up(vault: Vault, file: IO[bytes], actor: str) -> archive.Header:
    """Writes one moment of the vault to a file, and brings the erasure list up to date."""
    backup_id = new_id()
    with vault.write() as writing:
        _erasure_list.update(writing)  # a restore insists on the list, even an empty one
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
    """Reads one frame of a backup as a table's rows."""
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


@dataclass(frozen=True)
class Terms:
    """What the custodian allows a restore to do."""

    replace: bool = False  # whether a vault that holds something may be overwritten
    erasure_list: Path | None = None  # besides the one beside the keyring
    no_erasure_list: bool = False
    keep_tokens: bool = False  # a backup cannot know which have been revoked since


class Restored(Summary):
    """What a restore did."""

    backup_at: datetime
    records: int
    erased: int  # cases that the backup held, and that have been erased since
    retired: int
    revoked: int  # tokens
    tries: int  # spent since the backup, and still spent
    exposures: int  # made since the backup, and still on record
    list_cut_short: bool


def restore(
    file: IO[bytes], database_url: str, keyring_path: Path, actor: str, terms: Terms, advance: Progress
) -> Restored:
    """Loads a backup, then reapplies what the erasure list and any overwritten vault say has happened since."""
    cipher = Cipher(keyring_path)
    header, frames = archive.read(file, cipher.keyring)
    listed = _listed(cipher, terms)
    with _transaction(database_url) as connection:
        writing = Writing(connection, cipher, max(cipher.keyring.epochs), system_clock())
        replaced, overwritten, money = _clear(writing, terms)
        records = _load(writing, frames)
        spending.carry_over(writing, money)
        audit.append(
            writing,
            actor,
            RESTORE,
            backup=header.backup,
            backup_at=header.at.isoformat(),
            replaced_entries=replaced,
            erasure_list=listed is not None,
        )
        history = _erasure_list.merged(listed or History(), overwritten)
        erased, retired = _reapply(writing, history.withdrawals, actor)
        spent = _rations.reapply(writing, history.note.rations)
        _erasure_list.update(writing, history)
        exposures = _reapply_exposures(writing, _erasure_list.listed(writing))
        revoked = [] if terms.keep_tokens else tokens.revoke_all(writing, actor)
        audit.post_restored_head(writing, new_id())
    vault = Vault(database_url, keyring_path)
    try:
        encrypt_again(vault, advance)  # an old backup must not undo a rotation
        scrub(vault)
    finally:
        vault.close()
    return Restored(
        backup_at=header.at,
        records=records,
        erased=erased,
        retired=retired,
        revoked=len(revoked),
        tries=spent,
        exposures=exposures,
        list_cut_short=history.cut_short,
    )


def _listed(cipher: Cipher, terms: Terms) -> History | None:
    usual = _erasure_list.list_path(cipher.keyring_path)
    paths = [path for path in (usual if usual.exists() else None, terms.erasure_list) if path]
    if not paths and not terms.no_erasure_list:
        raise BadInput(
            f"There is no erasure list at {usual}, so erased cases could come back, and spent tries with them. "
            "Name its newest copy with --erasure-list, or if it is lost, add --no-erasure-list."
        )
    return _erasure_list.merged(*(_erasure_list.read(path, cipher) for path in paths)) if paths else None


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


def _clear(writing: Writing, terms: Terms) -> tuple[int, History, spending.CarriedOver]:
    """Leaves empty tables. Returns the length of the log that was there, and what must outlast it."""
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
    if connection.execute(heard_lately()).first():
        raise Refused(f"A service or a run used this database in the last {SILENCE_SECONDS} s. Stop it, then restore.")
    found = audit.head(writing)[0], _erasure_list.held(writing), spending.carried_over(writing)
    for table in SQLModel.metadata.sorted_tables:
        connection.execute(delete(table))
    row = {"id": keyring.vault_id, "format": FORMAT, "epoch": writing.epoch}
    connection.execute(insert(VaultRow), row | {"key_check": keyring.key_check(writing.epoch)})
    return found


def _load(writing: Writing, frames: Iterable[bytes]) -> int:
    for table, rows in map(rows_in, frames):
        if table.name == PostRow.__tablename__:
            for row in rows:
                del row["number"]  # they come in order, and PostgreSQL's counter must do the numbering
                row["first_attempt_at"] = row["first_attempt_at"] or row["queued_at"]  # it may have been sent since
        writing.connection.execute(insert(table), rows)
    return writing.connection.execute(select(func.count()).select_from(RecordRow)).scalar_one()


def _reapply(writing: Writing, listed: Iterable[Withdrawal], actor: str) -> tuple[int, int]:
    applied, erased, retired = TOMBSTONE.ids(writing), 0, 0
    for one in (_with_earlier_ids(writing, one) for one in listed if one.id not in applied):
        if one.action == "erase":
            erased += len(erasure.apply(writing, one, actor, "reapplied by a restore").cases)
        else:
            retired += retirement.apply(writing, one, actor, "reapplied by a restore")
    return erased, retired


def _with_earlier_ids(reading: Reading, one: Withdrawal) -> Withdrawal:
    """The backup may hold the same cases under other ids, if a restore lost them and they were added again."""
    same = {*one.fingerprints, *(one.whole_matters if one.action == "erase" else one.open_matters)}
    earlier = (facts for facts in sound(reading, FACTS, suite=one.suite) if facts.added_at <= one.at)
    ids = {facts.id for facts in earlier if facts.fingerprint in same or facts.matter in same}
    return one.model_copy(update={"case_ids": tuple(sorted(ids.union(one.case_ids)))})


def _reapply_exposures(writing: Writing, history: History) -> int:
    known = Sides(history)
    heirs = {
        case_place(suite, facts): known.ids_of(facts, suite)
        for suite in _erasure_list.suites_with_cases(writing)
        for facts in sound(writing, FACTS, suite=suite, side=Side.SEALED)
    }
    return gate.inherit(writing, heirs, history.note.seen)
