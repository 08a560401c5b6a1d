"""Zip archives of matters or documents, unpacked within limits."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from stat import S_ISLNK

from heldout.errors import BadInput
from intake.files import (
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_FOLDER_DEPTH,
    MEGABYTE,
    damaged,
    is_clutter,
    open_package,
    protected,
)

MAX_ARCHIVE_BYTES = 500 * MEGABYTE
MAX_ARCHIVE_DEPTH = 3

_ENCRYPTED = 1


@dataclass
class Allowance:
    """What may yet be unpacked from one file, through all the archives inside it."""

    size: int = MAX_ARCHIVE_BYTES
    files: int = MAX_FILES


def members(name: str, data: bytes, allowance: Allowance) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Each file's path and content, in order of path. The limits are checked before anything is unpacked."""
    archive = open_package(name, data, MAX_ARCHIVE_BYTES)
    listed = [(PurePosixPath(entry.filename.replace("\\", "/")), entry) for entry in archive.infolist()]
    if any(path.is_absolute() or ".." in path.parts or S_ISLNK(entry.external_attr >> 16) for path, entry in listed):
        raise BadInput(f"{name} holds a link, or a path that leads out of it. Zip the folder afresh.")
    files = [(path, entry) for path, entry in listed if not entry.filename.endswith(("/", "\\")) and path.parts]
    files = sorted((one for one in files if not any(map(is_clutter, one[0].parts))), key=lambda one: one[0])
    allowance.size -= sum(entry.file_size for _, entry in files)
    allowance.files -= len(files)
    if allowance.size < 0 or allowance.files < 0:
        raise BadInput(
            f"{name} unpacks to over the limit of {MAX_ARCHIVE_BYTES // MEGABYTE} MB or {MAX_FILES:,} files. Split it."
        )
    if any(entry.file_size > MAX_FILE_BYTES or len(path.parts) > MAX_FOLDER_DEPTH for path, entry in files):
        raise BadInput(
            f"{name} holds a file over the limit of {MAX_FILE_BYTES // MEGABYTE} MB, or over the limit of "
            f"{MAX_FOLDER_DEPTH} folders deep. Leave it out."
        )
    if any(entry.flag_bits & _ENCRYPTED for _, entry in files):
        raise protected(name)
    for path, entry in files:
        try:
            with archive.open(entry) as member:
                content = member.read(entry.file_size)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError):
            raise damaged(name) from None
        yield path, content


def check_depth(name: str, depth: int) -> None:
    """Refuses an archive that lies inside too many others."""
    if depth >= MAX_ARCHIVE_DEPTH:
        raise BadInput(f"{name} nests over the limit of {MAX_ARCHIVE_DEPTH} archives. Unpack the inner ones.")


@contextmanager
def unpacked(name: str, data: bytes, allowance: Allowance) -> Iterator[Path]:
    """The folder that was zipped, in a private place that is removed afterwards."""
    with tempfile.TemporaryDirectory() as private:
        folder = Path(private, Path(name).stem.strip(". ") or "archive")
        try:
            folder.mkdir()
            for path, content in members(name, data, allowance):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                with (folder / path).open("xb") as file:
                    file.write(content)
        except OSError as error:
            raise BadInput(f"Cannot unpack {name}: {error.strerror}. Unpack it, and add the folder.") from None
        inside = list(folder.iterdir())
        if not inside:
            raise BadInput(f"{name} holds no files. Check that it is the right one.")
        yield inside[0] if len(inside) == 1 and inside[0].is_dir() else folder
