"""A Word redline as a case."""

from pathlib import Path

from intake.draft import Draft
from intake.files import read_bytes
from intake.word import WORD_SUFFIXES, WordFile, read_word, rubric_of
from intake.word.markup import has_changes


def open_redline(path: Path) -> WordFile | None:
    """None for any file but a Word document with tracked changes or comments."""
    if path.suffix.lower() not in WORD_SUFFIXES:
        return None
    document = read_word(path.name, read_bytes(path))
    return document if document.is_redline else None


def add_redline(draft: Draft, name: str, redline: WordFile, warnings: list[str]) -> None:
    """Adds the rubric. The caller adds the draft as received, which it may have already."""
    draft.rubric += rubric_of(redline)
    received = set(redline.as_received().split("\n"))
    draft.revised += [line for line in redline.as_it_stands().split("\n") if line not in received]
    # Authors are never copied, but a comment may address one or be signed.
    remarks = " ".join(redline.comments.values())
    draft.redact += sorted(author for author in redline.authors if " " in author.strip() and author in remarks)
    if has_changes(redline.margins):
        warnings.append(f"{name}: changes in notes, headers and footers are left out. Only the body is read.")
