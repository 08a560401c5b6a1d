"""Words with their places on a page, and the order in which a reader takes them."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from intake import notation


class Box(NamedTuple):
    """A place on the page as it is shown, in points, with y upwards."""

    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, points: Iterable[tuple[float, float]]) -> "Box":
        """The smallest box that holds the points."""
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    def holds(self, point: tuple[float, float]) -> bool:
        """Whether the point lies in the box."""
        return self.left <= point[0] <= self.right and self.bottom <= point[1] <= self.top

    def meets(self, other: "Box", within: float = 0) -> bool:
        """Whether the two overlap, or are no further apart than this."""
        across = self.left - within <= other.right and other.left - within <= self.right
        return across and self.bottom - within <= other.top and other.bottom - within <= self.top

    def joined(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        return Box.around((self[:2], self[2:], other[:2], other[2:]))


class Letter(NamedTuple):
    """One character, where it is drawn."""

    text: str
    left: float
    right: float
    baseline: float
    height: float
    number: int  # among the page's

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


class Word(NamedTuple):
    """Letters with no space between them."""

    text: str
    left: float
    right: float


@dataclass(repr=False, eq=False)
class Line:
    """Words on one baseline."""

    words: list[Word]
    baseline: float
    height: float
    level: bool = True  # it runs across the page, so that its place can be compared with others'
    columns: Sequence[int] = ()  # of each word, in a table

    @property
    def text(self) -> str:
        joints = ["", *("\t" if self.level and self.are_apart(a, b) else " " for a, b in pairwise(self.words))]
        for index, (start, end) in enumerate(pairwise([0, *self.columns])):
            joints[index] = "\t" * (end - start) or " " * bool(index)
        return notation.joined("".join(joint + word.text for joint, word in zip(joints, self.words, strict=True)))

    def are_apart(self, one: Word, other: Word, heights: float = 1.5) -> bool:
        """Whether so wide a gap parts two words. Where the script changes direction, others may lie between."""
        start, end = min(one.right, other.right), max(one.left, other.left)
        return end - start > heights * self.height and not any(
            start < word.left and word.right < end for word in self.words
        )

    def places(self) -> Iterator[tuple[Word, Box]]:
        """Each word, with the box of its small letters."""
        for word in self.words:
            yield word, Box(word.left, self.baseline, word.right, self.baseline + self.height / 2)

    def is_beside(self, other: "Line", within: float = 0.3) -> bool:
        """Whether the two stand at one height, give or take this share of a letter's."""
        return self.level and other.level and abs(self.baseline - other.baseline) <= within * self.height

    def take(self, other: "Line") -> None:
        """Puts another line's words among these, by where they stand."""
        first, backwards = other.words[0], any(is_right_to_left(word.text[0]) for word in self.words)
        later = (word.right < first.right if backwards else word.left > first.left + 1 for word in self.words)
        index = next((index for index, is_later in enumerate(later) if is_later), len(self.words))
        self.words[index:index] = other.words


def place(lines: list[Line], text: str, box: Box) -> None:
    """Puts an answer, a note or a tick box in the line that it stands beside, or else on a line of its own."""
    added = Line([Word(text, box.left, box.right)], max(box.bottom + 2, box.top - 14), 12)
    if beside := [one for one in lines if one.level and box.bottom - one.height / 2 <= one.baseline <= box.top - 2]:
        level = min(beside, key=lambda line: abs(line.baseline - added.baseline))
        # On a page in columns, several lines stand at that height.
        alike = (line for line in beside if line.is_beside(level))
        min(alike, key=lambda line: max(line.words[0].left - box.right, box.left - line.words[-1].right)).take(added)
    else:
        _insert_by_height(lines, added)


def is_right_to_left(letter: str) -> bool:
    """Whether the letter is Arabic, Hebrew or the like."""
    return letter > "\u058f" and unicodedata.bidirectional(letter) in ("R", "AL")


def in_rows(lines: list[Line]) -> list[Line]:
    """Joins what was drawn a column at a time into rows. Columns of running text stay apart."""
    starts = [0, *(index for index, (a, b) in enumerate(pairwise(lines), 1) if b.baseline > a.baseline + 1), len(lines)]
    rows: list[Line] = []
    by_height: dict[int, list[Line]] = {}
    for column in (lines[start:end] for start, end in pairwise(starts)):
        partners = {line: row for line in column if (row := _row_beside(line, by_height))}
        is_table = _is_table(partners)
        lowest = min((row.baseline for row in partners.values()), default=0)
        cell = None
        for line in column:
            if is_table and line in partners:
                partners[line].take(cell := line)
                continue
            if is_table and cell and line.words[0].text[0].islower():  # the rest of a cell that wraps
                words = partners[cell].words
                end = words.index(cell.words[-1])
                words[end] = cell.words[-1] = words[end]._replace(text=f"{words[end].text} {line.text}")
                continue
            cell = None
            by_height.setdefault(round(line.baseline), []).append(line)
            if is_table and line.baseline > lowest:
                _insert_by_height(rows, line)
            else:
                rows.append(line)
    return rows


def _row_beside(line: Line, by_height: dict[int, list[Line]]) -> Line | None:
    near = (row for height in range(-3, 4) for row in by_height.get(round(line.baseline) + height, ())[-5:])
    return next((row for row in near if row.is_beside(line)), None)


def _is_table(partners: dict[Line, Line]) -> bool:
    """Whether lines that stand side by side are cells, as they are unless both sides are running text."""
    sides = [[line.text for line in side] for side in (partners.keys(), partners.values())]
    if len(partners) < 2:  # a column may hold a single figure
        return any(len(text.split()) <= 2 and any(map(str.isdigit, text)) for text in sides[0])
    return not (any if len(partners) == 2 else all)(map(_runs_on, sides))


def _runs_on(lines: Sequence[str]) -> bool:
    words = fmean(len(line.rpartition("\t")[2].split()) for line in lines)
    continued = fmean(not (line[0].isupper() or line[0].isdigit()) and line[0].isalpha() for line in lines)
    return words >= 7 or (words >= 2.5 and continued >= 0.4) or (continued >= 0.4 and fmean(map(len, lines)) > 20)


def _insert_by_height(rows: list[Line], line: Line) -> None:
    above = [index for index, row in enumerate(rows) if row.baseline >= line.baseline]
    rows.insert(min(reversed(above), key=lambda index: rows[index].baseline) + 1 if above else 0, line)
