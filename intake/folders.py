"""Listing a person's folders, within stated limits."""

from pathlib import Path

from heldout.errors import BadInput

MAX_FILES = 5_000
MAX_FOLDER_DEPTH = 20

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def entries(folder: Path) -> list[Path]:
    """In order, without what the system or an open Office window leaves there."""
    try:
        found = [
            path
            for path in sorted(folder.iterdir())
            if not path.name.startswith((".", "~$")) and path.name.lower() not in _CLUTTER
        ]
    except OSError as error:
        raise BadInput(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    if odd := next((path for path in found if path.is_symlink() or not (path.is_file() or path.is_dir())), None):
        raise BadInput(f"{odd} is a link or a device, and is not followed. Put a copy there, or remove it.")
    return found


def files_under(path: Path, depth: int = 0) -> list[Path]:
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
