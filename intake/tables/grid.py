"""From the cells of a sheet or a CSV file to a table: finding the header, and naming each cell."""

from collections.abc import Callable, Sequence
from itertools import islice

from pydantic import JsonValue

from heldout.errors import BadInput
from heldout.wording import count
from intake.names import words_of
from intake.tables.table import Row, Table, as_text

Grid = Sequence[Sequence[JsonValue]]

HEADER_WITHIN = 20
MAX_COLUMNS = 1_000
_LONGEST_NAME = 80


def _filled(cells: Sequence[JsonValue]) -> list[str]:
    return [text for cell in cells if (text := as_text(cell).strip())]


def find_header(grid: Grid, is_known: Callable[[str], bool]) -> tuple[int, int]:
    """The index of the first row that most resembles a header, and how many known names it holds."""

    def likeness(index: int) -> tuple[int, bool]:
        names = _filled(grid[index])
        if names[0].startswith("# ") or any(len(name) > _LONGEST_NAME for name in names):
            return 0, False
        return min(sum(map(is_known, names)), 2), len(names) > 1

    leading = list(islice((index for index, cells in enumerate(grid) if _filled(cells)), HEADER_WITHIN))
    if not leading:
        return 0, 0
    # Further into the table, known names are only words in the data, unless a gap sets them apart.
    width = max(len(_filled(grid[index])) for index in leading)
    first_full = next(index for index in leading if len(_filled(grid[index])) == width)
    below = [index for index in leading if index == first_full + 1 or index - 1 not in leading]
    candidates = [index for index in leading if index <= first_full or (index in below and likeness(index)[0] == 2)]
    best = max(candidates, key=likeness)
    return best, likeness(best)[0]


def table_of(name: str, grid: Grid, is_known: Callable[[str], bool]) -> Table:
    header_index, known = find_header(grid, is_known)
    header = _column_names(f"{name}, row {header_index + 1}", grid[header_index] if grid else [], quotable=known > 0)
    rows = []
    for number, cells in enumerate(grid[header_index + 1 :], header_index + 2):
        if not _filled(cells):
            continue
        place = f"{name}, row {number}"
        if _filled(cells[len(header) :]):
            raise BadInput(
                f"{place} has more cells than the header has names. "
                "Name every column, and put quotes round a cell that holds the separator."
            )
        if list(cells[: len(header)]) == header:
            raise BadInput(f"{place} repeats the header. Remove that row.")
        rows.append(Row(place, dict(zip(header, cells, strict=False))))
    above = sum(bool(_filled(cells)) for cells in grid[:header_index])
    warnings = [f"{name}: passed over {count(above, 'row')} above the header in row {header_index + 1}."]
    return Table(name, header, rows, has_header=known > 0, warnings=warnings if above else [])


def _column_names(place: str, cells: Sequence[JsonValue], *, quotable: bool) -> list[str]:
    names = [" ".join(as_text(cell).split()) for cell in cells]
    while names and not names[-1]:
        names.pop()
    if len(names) > MAX_COLUMNS:
        raise BadInput(f"{place} has over the limit of {MAX_COLUMNS:,} columns. Remove those that are not needed.")
    names = [name or f"column {number}" for number, name in enumerate(names, 1)]
    seen: dict[object, int] = {}
    for number, name in enumerate(names, 1):
        first = seen.setdefault((name.startswith("__"), words_of(name) or name), number)
        if first != number:
            shared = f"are both named {name!r}" if quotable else "have the same name"
            raise BadInput(f"{place}: columns {first} and {number} {shared}. Rename one.")
    return names
