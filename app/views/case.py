"""Showing a custodian the whole of a case."""

import json
import mimetypes
from pathlib import Path
from textwrap import indent

from app.terminal import say
from heldout.case import Case


def show_case(case: Case, name: str, folder: Path | None) -> None:
    """With a folder, its attachments are written there under `name`."""
    show_part("Input", case.text)
    show_part("Rephrasings", "\n".join(case.rephrasings))
    saved = save_attachments(case, name, folder) if folder else None
    sizes = [f"{one.name} ({one.media_type}, {len(one.data):,} bytes; --save writes it)" for one in case.attachments]
    show_part("Attachments", "\n".join(map(str, saved or sizes)))
    show_part("Transcript", case.transcript)
    if case.expected is not None:
        plain = isinstance(case.expected, str)
        show_part("Expected", str(case.expected) if plain else json.dumps(case.expected, ensure_ascii=False))
    show_part("Rubric", "\n".join(f"- {point.text}" for point in case.rubric))
    show_part("Checks", "\n".join(check.model_dump_json(exclude_defaults=True) for check in case.checks))
    show_part("Tags", ", ".join(case.tags))
    show_part("Source", case.source)


def show_part(title: str, text: str) -> None:
    """Indented, so that no text can pass for a heading of ours."""
    if text:
        say(title, style="dim")
        say(indent(text, "  "))


def save_attachments(case: Case, name: str, folder: Path) -> list[Path]:
    """Under our own names, since an attachment's could be a path."""
    paths = []
    for number, attachment in enumerate(case.attachments, 1):
        is_scan = attachment.media_type.startswith("image/") or attachment.media_type == "application/pdf"
        suffix = mimetypes.guess_extension(attachment.media_type) if is_scan else None
        paths.append(folder / f"{name}-{number}{suffix or '.bin'}")
        paths[-1].write_bytes(attachment.data)
    return paths
