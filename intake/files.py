"""Opening a person's files and folders within stated limits, and naming places in them."""

import codecs
import io
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import webencodings

from heldout.errors import BadInput

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 100 * MEGABYTE
MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_DEPTH = 50
MAX_ROWS = 150_000
MAX_VALUES = 5_000_000  # in one JSON value, YAML file or sheet
MAX_CASE_CHARACTERS = 5_000_000
MAX_LINE_CHARACTERS = 60_000_000  # a line of JSON Lines can hold scans as well as text

# Office wraps an encrypted file in the container of its older formats.
OFFICE_CONTAINER = bytes.fromhex("d0cf11e0a1b11ae1")

MAX_FILES = 5_000
MAX_FOLDER_DEPTH = 20

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}

_PLACES_NAMED = 5


class Unusable(Exception):
    """Why one case cannot be made, and the remedy. Whoever catches it adds the place."""


class Unreadable(BadInput):
    """A file that is damaged, under a password or in another encoding. It is no reason to refuse one that holds it."""


def is_file(path: Path) -> bool:
    """Whether it is a file. Unlike Path.is_file, it takes a path made from a cell, which may be far too long."""
    try:
        return path.is_file()
    except OSError:
        return False


def check_size(path: Path) -> None:
    """Refuses a file over the limit, without reading it."""
    if is_file(path) and path.stat().st_size > MAX_FILE_BYTES:
        raise _too_large(path)


def read_bytes(path: Path) -> bytes:
    """Reads a file, refusing one over the limit."""
    check_size(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)  # a pipe states no size
    except OSError as error:
        raise _unreadable(path, error) from None
    if len(data) > MAX_FILE_BYTES:
        raise _too_large(path)
    return data


def _too_large(path: Path) -> BadInput:
    return BadInput(f"{path.name} is over the limit of {MAX_FILE_BYTES // MEGABYTE} MB. Split it, or save it smaller.")


def read_text(path: Path, encoding: str) -> str:
    """Reads and decodes a text file, refusing one over the limit."""
    return decode(path.name, read_bytes(path), encoding)


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yields a text file's lines one at a time, so that the file may be of any size."""
    try:
        with path.open(encoding=encoding) as file:
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise BadInput(f"{path.name} has a line over the limit of {MAX_LINE_CHARACTERS:,} characters.")
                if "\0" in line:
                    raise UnicodeError
                yield line.removeprefix("\ufeff").removesuffix("\n")
    except OSError as error:
        raise _unreadable(path, error) from None
    except LookupError:
        raise _unknown_encoding(encoding) from None
    except UnicodeError:
        raise _wrong_encoding(path.name, encoding) from None


def decode(name: str, data: bytes, encoding: str, charset: str = "") -> str:
    """Decodes text, with every line ending as \\n and no byte-order mark. A charset that came with it comes first."""
    if (declared := decode_declared(data, charset)) is not None:
        return declared
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except LookupError:
        raise _unknown_encoding(encoding) from None
    except UnicodeError:
        raise _wrong_encoding(name, encoding) from None
    if "\0" in text:
        raise _wrong_encoding(name, encoding)
    return text.removeprefix("\ufeff")


def decode_declared(data: bytes, charset: str) -> str | None:
    """Decodes text that names its charset, as browsers do, whose "latin1" has a €. None for an unknown name."""
    if (known := webencodings.lookup(charset)) is None:
        return None
    return str(webencodings.decode(data, known)[0]).replace("\r\n", "\n")


def _unreadable(path: Path, error: OSError) -> BadInput:
    return BadInput(f"Cannot read {path}: {error.strerror}. Check the path.")


def _unknown_encoding(encoding: str) -> BadInput:
    return BadInput(f"--encoding {encoding} is not a known encoding. Try cp1252 or utf-16.")


def _wrong_encoding(name: str, encoding: str) -> BadInput:
    return Unreadable(
        f"{name} is not {codecs.lookup(encoding).name.upper()} text. Save it as UTF-8, "
        "or name its encoding, as in --encoding cp1252 or --encoding utf-16."
    )


def open_package(name: str, data: bytes, limit: int | None = None) -> zipfile.ZipFile:
    """Opens a zip archive, such as a Word or Excel file. zipfile never unpacks more than an entry declares."""
    if data.startswith(OFFICE_CONTAINER):
        raise Unreadable(f"{name} is password-protected or in an old Office format. Save a copy with no password.")
    try:
        package = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise damaged(name) from None
    if sum(entry.file_size for entry in package.infolist()) > (limit := limit or MAX_UNPACKED_BYTES):
        raise BadInput(f"{name} unpacks to over the limit of {limit // MEGABYTE} MB. Split it.")
    return package


def damaged(name: str) -> BadInput:
    """The error for a file that cannot be parsed."""
    return Unreadable(f"{name} is damaged, or is not what its name says. Open it and save a fresh copy.")


def protected(name: str) -> BadInput:
    """The error for a file that is encrypted."""
    return Unreadable(f"{name} is password-protected. Save a copy with no password.")


def too_deep(place: str) -> BadInput:
    """The error for a value that nests past the limit."""
    return BadInput(f"{place} nests deeper than the limit of {MAX_DEPTH} levels. Flatten it.")


def too_many_rows(name: str) -> BadInput:
    """The error for a table that is longer than the limit."""
    return BadInput(f"{name} has over the limit of {MAX_ROWS:,} rows. Split it, and add the parts one at a time.")


def too_many_values(place: str) -> BadInput:
    """The error for more cells or values than the limit."""
    return BadInput(f"{place} holds over the limit of {MAX_VALUES:,} values. Split it.")


def too_long(place: str) -> BadInput:
    """The error for more text than one case may hold."""
    return BadInput(f"{place} is over the limit of {MAX_CASE_CHARACTERS:,} characters for one case. Shorten it.")


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name is one that the system or an open Office window leaves behind."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def entries(folder: Path) -> list[Path]:
    """A folder's entries in order, without clutter."""
    try:
        found = [path for path in sorted(folder.iterdir()) if not is_clutter(path.name)]
    except OSError as error:
        raise _unreadable(folder, error) from None
    if odd := next((path for path in found if path.is_symlink() or not (path.is_file() or path.is_dir())), None):
        raise BadInput(f"{odd} is a link or a device, and is not followed. Put a copy there, or remove it.")
    return found


def files_under(path: Path, depth: int = 0) -> list[Path]:
    """Every file at or under a path, within the limits of depth and number."""
    if path.is_file():
        return [path]
    if depth > MAX_FOLDER_DEPTH:
        raise BadInput(f"{path} lies deeper than the limit of {MAX_FOLDER_DEPTH} folders. Move its files up.")
    files: list[Path] = []
    for entry in entries(path):
        files += files_under(entry, depth + 1)
        if len(files) > MAX_FILES:
            raise BadInput(f"{path} holds over the limit of {MAX_FILES:,} files. Add its folders one at a time.")
    return files


def refuse(problems: Sequence[tuple[str, str]]) -> None:
    """Raises BadInput if there are problems: the first in full, and where the others are, on one line."""
    if not problems:
        return
    first, problem = problems[0]
    others = list(dict.fromkeys(place for place, _ in problems if place != first))
    raise BadInput(f"{first}: {problem}" + (f" Also check {name_places(others)}." if others else ""))


def name_places(places: Sequence[str]) -> str:
    """Names the first few places, such as "slips.csv, row 4, row 9 and 12 more"."""
    file = places[0].rpartition(", ")[0] + ", "
    named = [places[0], *(place.removeprefix(file) for place in places[1:_PLACES_NAMED])]
    return ", ".join(named) + (f" and {len(places) - len(named):,} more" if len(places) > len(named) else "")
