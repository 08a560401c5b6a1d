"""The text of a Word document, piece by piece, with what we tracked and commented on (ECMA-376, section 17.13)."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

_NOTE_MARK = re.compile(r"\[\^\w+\]:?")


@dataclass(frozen=True, repr=False, slots=True)
class Piece:
    """A run of text with one state of tracking, and the comments on it."""

    text: str = ""
    inserted: bool = False
    deleted: bool = False
    moved: bool = False
    comments: tuple[str, ...] = ()  # ids

    @property
    def changed(self) -> bool:
        return self.inserted or self.deleted


def before(pieces: Iterable[Piece]) -> str:
    """The text with the changes rejected."""
    return "".join(piece.text for piece in pieces if not piece.inserted)


def after(pieces: Iterable[Piece]) -> str:
    """The text with the changes accepted."""
    return "".join(piece.text for piece in pieces if not piece.deleted)


@dataclass(repr=False)
class Paragraph:
    """One paragraph, piece by piece."""

    pieces: list[Piece]
    mark: Piece  # what ends it, which is tracked like any other character
    ends_cell: bool = False  # and more cells follow in its row
    indent: int = 0  # tabs that keep it in its table's column
    # Word's own number or bullet, with our changes rejected and accepted. A rubric quotes a clause without it.
    number_before: str = ""
    number_after: str = ""
    level: int = 0  # in its list
    heading: bool = False
    bold: bool = False  # all of it, or large
    in_table: bool = False
    ends_row: bool = False
    superseded: bool = False  # the input has another version of it


@dataclass(repr=False)
class WordFile:
    """A Word document. Only our changes are tracked in it: other people's have been accepted."""

    body: list[Paragraph]
    margins: list[list[Paragraph]]  # each note, header and footer
    comments: dict[str, str]  # ours, by id
    authors: set[str]  # of any change or comment
    their_comments: list[str] = field(default_factory=list)  # each as a line of the text
    unread: list[str] = field(default_factory=list)  # sentences that count what the text lacks
    in_rows: bool = True  # 0.1 gave each cell of a received draft its own line

    @property
    def paragraphs(self) -> list[Paragraph]:
        """Those of the body, and then of the margins."""
        return [*self.body, *(paragraph for margin in self.margins for paragraph in margin)]

    @property
    def is_redline(self) -> bool:
        """Whether it has tracked changes or comments of ours."""
        return bool(self.comments) or has_changes(self.paragraphs)

    def as_received(self) -> str:
        """The document with our changes rejected."""
        return "\n".join([*_lines(self.paragraphs, accepted=False, in_rows=self.in_rows), *self.their_comments])

    def as_it_stands(self) -> str:
        """The document with every change accepted."""
        return "\n".join([*_lines(self.paragraphs, accepted=True), *self.their_comments])

    def wording(self, *, accepted: bool) -> str:
        """The body's words alone, by which another copy of this draft is known."""
        return bare_words("\n".join(_lines(self.body, accepted=accepted)))


def bare_words(text: str) -> str:
    """A text without its spacing and the marks of its notes."""
    return " ".join(_NOTE_MARK.sub("", text).split())


def _lines(paragraphs: Sequence[Paragraph], *, accepted: bool, in_rows: bool = True) -> list[str]:
    """A line for each paragraph, or for each row of a table."""
    view = after if accepted else before
    texts, text = [], ""
    for paragraph in paragraphs:
        text += view(paragraph.pieces)
        # Paragraphs that run together take the number of the last, as its mark is the one that remains.
        if end := "\t" if in_rows and paragraph.ends_cell else view([paragraph.mark]):
            number = paragraph.number_after if accepted else paragraph.number_before
            shown = number and (text.strip() or any(map(str.isalnum, number)))
            texts += ["\t" * paragraph.indent, f"{number} {text.lstrip()}".rstrip(" ") if shown else text, end]
            text = ""
    return [line for line in "".join([*texts, text]).split("\n") if line.strip()]


def has_changes(paragraphs: Iterable[Paragraph]) -> bool:
    """Whether any text or paragraph break was inserted or deleted."""
    return any(piece.changed and piece.text for one in paragraphs for piece in (*one.pieces, one.mark))
