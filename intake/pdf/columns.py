"""Which column of its table each cell stands in, so that an empty cell keeps its place."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise
from typing import NamedTuple

from intake.pdf.lines import Box, Line

# In heights of a letter.
_GUTTERS = (1.5, 0.65, 0.42)  # between cells, by how many plain gaps a line has: prose may have wide spaces
_FURTHEST_ROW = 3.5

_MOST_COLUMNS, _MOST_UPRIGHTS = 100, 5_000
_LONGEST_LABEL = 5  # words
_FIGURE = re.compile(r"\W*(?:[A-Z]{3} ?)?\d[\d\W]*(?:[A-Za-z]{1,3})?|[☒☐✓✔✗xX]")


class _Cell(NamedTuple):
    left: float
    right: float
    words: int
    is_figure: bool  # or a tick, which says as little without its heading


class _Row(NamedTuple):
    line: Line
    cells: list[_Cell]
    walls: list[float]  # the upright lines that cross it, from the left


_Span = tuple[float, float]


def align(lines: list[Line], uprights: Sequence[Box]) -> bool:
    """Gives the words of each table their columns. False if some figure's column cannot be told."""
    blocks = list(_blocks(lines, uprights[:_MOST_UPRIGHTS]))
    lines[:] = [row.line for block in blocks for row in block]
    clear = [_align(block) for block in blocks if any(len(row.cells) > 1 for row in block)]
    return all(clear)


def _row(line: Line, uprights: Sequence[Box]) -> _Row:
    middle = line.baseline + line.height / 4
    walls = sorted(one.left for one in uprights if one.bottom < middle < one.top and one.height > 0.8 * line.height)
    letters = [(word.right - word.left) / max(len(word.text) * line.height, 1) for word in line.words]
    space = 1.4 * letters[0] if max(letters) - min(letters) < 0.02 else 0  # a typewriter's is as wide as its letters
    gutter = min(max(_GUTTERS[min(line.text.count("\t"), 2)], space), _GUTTERS[0])
    runs = [line.words[:1]]
    for one, following in pairwise(line.words if line.level else ()):
        is_walled = bisect(walls, one.left + 1) != bisect(walls, following.left + 1)
        is_apart = line.are_apart(one, following, gutter)
        if is_walled or (is_apart and one.text not in "$£€¥"):
            runs.append([])
        runs[-1].append(following)
    cells = [
        _Cell(
            min(word.left for word in run),
            max(word.right for word in run),
            len(run),
            bool(_FIGURE.fullmatch(" ".join(word.text for word in run))),
        )
        for run in runs
    ]
    return _Row(line, cells, walls)


def _under(cell: _Cell, spans: Sequence[_Span]) -> list[int]:
    return [index for index, (left, right) in enumerate(spans) if left < cell.right - 1 and cell.left + 1 < right]


def _blocks(lines: Sequence[Line], uprights: Sequence[Box]) -> Iterator[list[_Row]]:
    """Lines that follow closely, up to a sentence that runs across the columns above it."""
    block: list[_Row] = []
    above: list[_Span] = []
    for last, line in pairwise([*lines[:1], *lines]):
        row = _row(line, uprights)
        is_near = last.level and line.level and abs(last.baseline - line.baseline) < _FURTHEST_ROW * line.height
        first, *others = row.cells
        if not is_near or (not others and first.words > _LONGEST_LABEL and len(_under(first, above)) > 1):
            yield block
            block, above = [], []
        # After a cell that wraps, the rest of its row is drawn further up. PDFium also breaks rows of short cells.
        earlier = range(len(block))[-5 if line.baseline > last.baseline + 1 and (above or others) else -1 :]
        if (start := next((index for index in earlier if _fits(row, block[index])), None)) is None:
            block.append(row)
        else:
            block[start].line.take(line)
            row = block[start] = _row(block[start].line, uprights)
        above = [cell[:2] for cell in row.cells] if 1 < len(row.cells) <= _MOST_COLUMNS else above
    yield block


def _fits(rest: _Row, row: _Row) -> bool:
    taken = [cell[:2] for cell in row.cells]
    return row.line.is_beside(rest.line) and not any(_under(cell, taken) for cell in rest.cells[:_MOST_COLUMNS])


def _align(rows: list[_Row]) -> bool:
    widest = max(rows, key=lambda row: len(row.cells))
    width, start = len(widest.cells), rows.index(widest)
    if not _has_figure(widest) and any(map(_has_figure, rows[:start])):  # headings, under a table of other columns
        return _align(rows[:start]) & _align(rows[start:])
    is_table = width > 2 and sum(map(_has_figure, rows)) > 1
    full = [row.cells for row in rows if len(row.cells) == width]
    if width > _MOST_COLUMNS or not (spans := _ruled(widest, rows) or _shared(full)):
        return not is_table
    is_clear = True
    for line, cells, walls in dropwhile(_is_prose, rows):
        if len(cells) == 1 and len(spans) == 2 and not (walls or cells[0].is_figure):  # a hanging indent
            continue
        if (columns := _columns(cells, spans)) is None:
            is_clear = False
        else:
            line.columns = columns
    return is_clear or not is_table


def _has_figure(row: _Row) -> bool:
    return any(cell.is_figure for cell in row.cells[1:])


def _is_prose(row: _Row) -> bool:
    return len(row.cells) == 1 and not row.cells[0].is_figure and len(row.walls) < 2


def _columns(cells: Sequence[_Cell], spans: Sequence[_Span]) -> list[int] | None:
    """The column of each word in a row. None if a figure stands between columns, or shares one."""
    columns: list[int] = []
    for cell in cells:
        free, under = columns[-1] + 1 if columns else 0, _under(cell, spans)
        if cell.is_figure and (len(under) != 1 or under[0] < free):
            return None
        nearest = min(range(len(spans)), key=lambda index: abs(sum(spans[index]) - cell.left - cell.right))
        columns += [max(under[0] if under else nearest, free)] * cell.words
    return columns


def _ruled(fullest: _Row, rows: Sequence[_Row]) -> list[_Span]:
    """The columns between a table's lines, if these part all the cells of its fullest row."""
    line, cells, walls = fullest
    ends = [x for row in rows if row.walls == walls for cell in row.cells for x in cell[:2]]
    edges = [min(ends) - 2, *walls, max(ends) + 2]
    spans = [(left, right) for left, right in pairwise(edges) if right - left > line.height / 2]
    spans = spans if cells[0].left < cells[-1].left else spans[::-1]
    return spans if len({index for cell in cells for index in _under(cell, spans)[:1]}) == len(cells) else []


def _shared(rows: Sequence[Sequence[_Cell]]) -> list[_Span]:
    """The columns of rows that have as many cells, if they line up. A heading may be aligned another way."""
    columns = list(zip(*rows, strict=True))
    spans = [(min(cell.left for cell in column), max(cell.right for cell in column)) for column in columns]
    figures = ([cell for cell in column[1:] if cell.is_figure] for column in columns)
    stacked = all(max(one.left for one in cells) < min(one.right for one in cells) for cells in figures if cells)
    return spans if stacked and all(one[1] <= following[0] for one, following in pairwise(sorted(spans))) else []
