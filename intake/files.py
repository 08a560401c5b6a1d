"""Opening a person's file, within stated limits."""

import codecs
import io
import zipfile
from pathlib import Path

from heldout.errors import BadInput

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 100 * MEGABYTE
MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_DEPTH = 50

# Office wraps an encrypted file in the container of its older formats.
_OFFICE_CONTAINER = bytes.fromhex("d0cf11e0a1b11ae1")


class Unusable(Exception):
    """Why one case cannot be made, and the remedy. Whoever catches it adds the place."""


def is_file(path: Path) -> bool:
    """Also for a path made from a cell, which may be far too long to be one."""
    try:
        return path.is_file()
    except OSError:
        return False


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise BadInput(f"{path.name} is over the limit of {limit // MEGABYTE} MB. Split it, or save it smaller.")
    return data


def read_text(path: Path, encoding: str) -> str:
    return decode(path.name, read_bytes(path), encoding)


def decode(name: str, data: bytes, encoding: str) -> str:
    """With every line ending as \\n, and no byte-order mark."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except LookupError:
        raise BadInput(f"--encoding {encoding} is not a known encoding. Try cp1252 or utf-16.") from None
    except UnicodeError:
        raise _wrong_encoding(name, encoding) from None
    if "\0" in text:
        raise _wrong_encoding(name, encoding)
    return text.removeprefix("\ufeff")


def _wrong_encoding(name: str, encoding: str) -> BadInput:
    return BadInput(
        f"{name} is not {codecs.lookup(encoding).name.upper()} text. Save it as UTF-8, "
        "or name its encoding, as in --encoding cp1252 or --encoding utf-16."
    )


def open_package(name: str, data: bytes) -> zipfile.ZipFile:
    """A Word or Excel file, which is a zip archive. zipfile never unpacks more than an entry declares."""
    if data.startswith(_OFFICE_CONTAINER):
        raise BadInput(f"{name} is password-protected or in an old Office format. Save a copy with no password.")
    try:
        package = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise damaged(name) from None
    if sum(entry.file_size for entry in package.infolist()) > MAX_UNPACKED_BYTES:
        raise BadInput(f"{name} unpacks to over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB. Split it.")
    return package


def damaged(name: str) -> BadInput:
    return BadInput(f"{name} is damaged, or is not what its name says. Open it and save a fresh copy.")


def too_deep(place: str) -> BadInput:
    return BadInput(f"{place} nests deeper than the limit of {MAX_DEPTH} levels. Flatten it.")
