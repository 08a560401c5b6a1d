"""Excel workbooks, read as the person sees them."""

import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from itertools import pairwise
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import fromstring, iterparse

import openpyxl
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.styles.colors import COLOR_INDEX
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel
from pydantic import JsonValue

from heldout.errors import BadInput
from heldout.wording import listed, suggest
from intake.column_names import same_name
from intake.files import MAX_VALUES, OFFICE_CONTAINER, damaged, open_package, protected, too_many_values
from intake.notation import BLACK, TINIEST, WHITE, blends, lowered, not_read, raised, struck
from intake.tables.cell_formats import shown
from intake.tables.serial_dates import restored_dates, say_restored
from intake.tables.table import MAX_COLUMNS, Table, as_text, find_header, table_of

Show = Callable[[object, str], JsonValue]

_STRICT = b"http://purl.oclc.org/ooxml/"
_XLS = ("Workbook\0", "Book\0")  # the stream that holds it; an encrypted .xlsx has the same container
_NOT_READ = {"xl/media/": "picture", "xl/charts/chart": "chart", "xl/embeddings/": "embedded object"}
_SHOW_NOTHING = ";;;"
_XLS_SCRIPTS = {1: "superscript", 2: "subscript"}
# These built-in formats have no one form: Excel shows them in the currency of the computer that opens the file.
_LOCAL_CURRENCY = (5, 6, 7, 8, 42, 44)


class _Look(NamedTuple):
    """What a cell's style means for its value."""

    code: str = ""  # its number format
    struck: bool = False
    faint: bool = False  # too small, or in the colour of its ground


@dataclass(repr=False)
class _Sheet:
    """A sheet's cells. Rows and columns are counted from 0."""

    grid: list[list[JsonValue]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    struck: set[tuple[int, int]] = field(default_factory=set)
    faint: set[tuple[int, int]] = field(default_factory=set)

    def strike(self, *, drop_rows: bool) -> int:
        """Writes out the struck cells. Among cases, a row with nothing else is withdrawn: it is dropped and counted."""
        dropped = 0
        for row in {row for row, _ in self.struck} - self.hidden_rows:
            cells = self.grid[row]
            if drop_rows and all((row, column) in self.struck for column, cell in enumerate(cells) if cell):
                dropped += any(cells)
                cells.clear()
            cells[:] = [struck(as_text(one)) if (row, at) in self.struck else one for at, one in enumerate(cells)]
        return dropped

    def fill(self, name: str, rows: Iterable[Iterable[tuple[object, _Look]]], show: Show) -> None:
        """Takes each cell's value and look."""
        size = 0
        for cells in map(list, rows):
            for column, (value, look) in enumerate(cells):
                if value is not None and look.struck:
                    self.struck.add((len(self.grid), column))
                if value is not None and (look.faint or look.code == _SHOW_NOTHING):
                    self.faint.add((len(self.grid), column))
            self.grid.append([None if value is None else show(value, look.code) for value, look in cells])
            size += len(self.grid[-1]) + 1
            if size > MAX_VALUES:
                raise too_many_values(name)

    def write(self, row: int, column: int, text: str) -> None:
        """Replaces a cell whose parts differ in their look by its text, written out."""
        self.grid[row][column] = text
        self.struck.discard((row, column))

    def spare(self, ranges: str) -> None:
        """Keeps the faint cells in these ranges, to which a table's style or a rule may give another ground."""
        for left, top, right, bottom in map(range_boundaries, ranges.split() if self.faint else ()):
            rows, columns = range((top or 1) - 1, bottom or MAX_VALUES), range((left or 1) - 1, right or MAX_VALUES)
            self.faint = {(row, column) for row, column in self.faint if row not in rows or column not in columns}

    def drop_faint(self) -> int:
        """Blanks the cells that show nothing, and counts them."""
        for row, column in self.faint:
            self.grid[row][column] = None
        return sum(row not in self.hidden_rows and column not in self.hidden_columns for row, column in self.faint)

    def merge(self, top: int, bottom: int, column: int) -> None:
        """Gives a cell's value to each row that it was merged over."""
        if top < len(self.grid) and column < len(self.grid[top]):
            for cells in filter(any, self.grid[top + 1 : bottom + 1]):
                cells.extend([None] * (column + 1 - len(cells)))
                cells[column] = self.grid[top][column]

    def restore_dates(self, epoch: datetime, header: int) -> list[str]:
        """Reads as a date each bare number in a column of dates under this row, and returns their addresses."""
        restored = []
        for column, heading in enumerate(self.grid[header][:MAX_COLUMNS] if self.grid else ()):
            below = {row: cells[column] for row, cells in enumerate(self.grid) if row > header and len(cells) > column}
            shown_rows = {row: cell for row, cell in below.items() if row not in self.hidden_rows}
            for row, day in restored_dates(as_text(heading), shown_rows, epoch.date()).items():
                self.grid[row][column] = day
                restored.append(f"{get_column_letter(column + 1)}{row + 1}")
        return restored

    def drop_hidden(self) -> Counter[str]:
        """Blanks the hidden rows and columns, so that other rows keep their numbers. Counts those in use."""
        rows = [self.grid[row] for row in self.hidden_rows if 0 <= row < len(self.grid) and any(self.grid[row])]
        for cells in rows:
            cells.clear()
        columns = set()
        for cells in self.grid if self.hidden_columns else ():
            columns |= {column for column, cell in enumerate(cells) if cell and column in self.hidden_columns}
            cells[:] = [cell for column, cell in enumerate(cells) if column not in self.hidden_columns]
        return Counter({"hidden row": len(rows), "hidden column": len(columns)})


@dataclass(repr=False)
class _Book:
    sheets: dict[str, _Sheet] = field(default_factory=dict)
    epoch: datetime = WINDOWS_EPOCH
    unread: Counter[str] = field(default_factory=Counter)

    def choose(self, name: str, visible: dict[str, bool], wanted: str | None) -> list[str]:
        """The titles of the sheets to read."""
        if not wanted:
            self.unread["hidden sheet"] = list(visible.values()).count(False)
            return [title for title in visible if visible[title]]
        if not (title := same_name(wanted, visible)):
            raise BadInput(f"{name} has no sheet named {wanted!r}. {suggest(wanted, visible, 'sheets')}")
        return [title]

    def as_seen(
        self, name: str, titles: Iterable[str], is_known: Callable[[str], bool], *, of_cases: bool
    ) -> list[str]:
        """Leaves these sheets as their reader takes them, and says what that changed and what was not read."""
        notes = []
        for sheet in map(self.sheets.__getitem__, titles):
            self.unread["hidden cell"] += sheet.drop_faint()
            restored = sheet.restore_dates(self.epoch, find_header(sheet.grid, is_known)[0])
            notes += say_restored([f"{name}, cell {address}" for address in restored])
            self.unread["struck-out row"] += sheet.strike(drop_rows=of_cases)
            self.unread += sheet.drop_hidden()
        return [*not_read(name, self.unread), *notes]


def read_workbook(
    name: str, data: bytes, sheet: str | None, is_known: Callable[[str], bool], as_earlier: bool = False
) -> Table:
    """Reads the named sheet, or else the one sheet that holds a table."""
    book = _read(name, data, sheet, as_earlier)
    grids = {title: one.grid for title, one in book.sheets.items()}
    known = {title: find_header(grid, is_known)[1] for title, grid in grids.items() if any(map(any, grid))}
    best = [title for title in known if known[title] == max(known.values())]
    if len(best) > 1:
        raise BadInput(f"{name} has a table on the sheets {listed(map(repr, best))}. Choose one with --sheet.")
    name = f"{name}, sheet {best[0]}" if len(known) > 1 else name
    notes = [] if as_earlier else book.as_seen(name, best, is_known, of_cases=True)
    table = table_of(name, grids[best[0]] if best else [], is_known)
    return replace(table, warnings=[*table.warnings, *notes])


def workbook_text(name: str, data: bytes, as_earlier: bool = False) -> tuple[str, list[str]]:
    """The text of every visible sheet, for a workbook that is part of an input, and what was not read."""
    book = _read(name, data, None, as_earlier)
    notes = [] if as_earlier else book.as_seen(name, book.sheets, lambda _: False, of_cases=False)
    lines = []
    for title, sheet in book.sheets.items():
        rows = ["\t".join(map(as_text, cells)).rstrip() for cells in sheet.grid if any(cells)]
        lines += [f"Sheet: {title}", *rows] if rows else []
    return "\n".join(lines), notes


def _read(name: str, data: bytes, wanted: str | None, as_earlier: bool) -> _Book:
    from intake.earlier import cell_text

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            if data.startswith(OFFICE_CONTAINER) and any(stream.encode("utf-16-le") in data for stream in _XLS):
                return _read_xls(name, data, wanted)
            return _read_xlsx(name, data, wanted, cell_text if as_earlier else shown)
    except BadInput:
        raise
    except Exception as error:  # the libraries raise whatever their parsers do, and the message may quote a cell
        if str(error) == "Workbook is encrypted":
            raise protected(name) from None
        raise damaged(name) from None


def _read_xlsx(name: str, data: bytes, wanted: str | None, show: Show) -> _Book:
    package = open_package(name, data)
    if _STRICT in package.read("_rels/.rels"):
        package = open_package(name, data := _as_transitional(package))
    opened: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    formatted = _formatted_strings(package) if show is shown else None
    sheets: dict[str, Any] = {sheet.title: sheet for sheet in opened.worksheets}
    book, looks = _Book(epoch=opened.epoch), dict[int, _Look]()

    def look_of(cell: Any) -> _Look:
        if cell.value is not None and cell._style_id not in looks:
            looks[cell._style_id] = _Look(_format_of(cell), bool(cell.font.strike), _is_faint(cell))
        return _Look() if cell.value is None else looks[cell._style_id]

    for title in book.choose(name, {title: one.sheet_state == "visible" for title, one in sheets.items()}, wanted):
        sheets[title].reset_dimensions()  # many programs state them wrongly
        book.sheets[title] = _Sheet()
        rows = (((cell.value, look_of(cell)) for cell in row) for row in sheets[title].iter_rows())
        book.sheets[title].fill(name, rows, show)
        _complete(book.sheets[title], package.open(sheets[title]._worksheet_path), formatted)
        for ranges in _styled_tables(package, sheets[title]._worksheet_path):
            book.sheets[title].spare(ranges)
    for path in package.namelist():
        book.unread.update(noun for start, noun in _NOT_READ.items() if path.startswith(start) and "." in path)
        if re.fullmatch(r"xl/comments[\w/]*\.xml", path):
            book.unread["comment"] += package.read(path).count(b"<comment ")
        elif re.fullmatch(r"xl/drawings/\w+\.xml", path):
            book.unread["text box"] += package.read(path).count(b"<xdr:txBody>")
    return book


def _styled_tables(package: zipfile.ZipFile, sheet_path: str) -> Iterator[str]:
    """The ranges that were formatted as tables."""
    if (links := get_rels_path(sheet_path)) in package.namelist():  # type: ignore[no-untyped-call]
        for link in get_dependents(package, links):
            if link.Type.endswith("/table"):
                yield fromstring(package.read(link.target)).get("ref", "")


def _is_faint(cell: Any) -> bool:
    pattern = getattr(cell.fill, "patternType", "gradient")
    ground = WHITE if pattern is None else _colour(cell.fill.fgColor) if pattern == "solid" else ""
    is_same = pattern == "solid" and cell.font.color == cell.fill.fgColor
    is_lost = is_same or blends(_colour(cell.font.color), ground)
    # A number format may give a colour of its own.
    return 0 < (cell.font.sz or 0) <= TINIEST or (is_lost and not re.search(r"\[[A-Za-z]{3}", cell.number_format))


def _colour(colour: Any) -> str:
    """Empty for one that is not known. Every theme begins with its white and its black."""
    if colour is None or colour.type == "auto" or colour.tint:
        return ""
    known = {"theme": (WHITE, BLACK), "indexed": COLOR_INDEX[:10]}.get(colour.type)
    return str(colour.rgb if known is None else dict(enumerate(known)).get(colour.value, ""))[-6:]


def _format_of(cell: Any) -> str:
    code = str(cell.number_format)
    return code.replace("$", "") if "$" in code and cell.style_array.numFmtId in _LOCAL_CURRENCY else code


def _as_transitional(package: zipfile.ZipFile) -> bytes:
    """Strict Open XML differs, for what is read here, only in its namespaces, which openpyxl does not know."""
    usual = io.BytesIO()
    with zipfile.ZipFile(usual, "w") as copy:
        for path in package.namelist():
            renamed = rb"http://schemas.openxmlformats.org/\1/2006/"
            copy.writestr(path, re.sub(re.escape(_STRICT) + rb"(\w+)/", renamed, package.read(path)))
    return usual.getvalue()


def _formatted_strings(package: zipfile.ZipFile) -> dict[str, str]:
    """The shared strings that have raised, lowered or struck parts, written out, by their number."""
    path = "xl/sharedStrings.xml"
    if path not in package.namelist() or not re.search(rb"strike|script", data := package.read(path)):
        return {}
    strings = (one for _, one in iterparse(io.BytesIO(data)) if one.tag.endswith("}si"))
    return {str(number): text for number, string in enumerate(strings) if (text := _formatted(string))}


def _formatted(string: Any) -> str:
    """Empty for a string whose look says nothing."""
    plain = written = ""
    for run in string.iterfind("{*}r"):
        text, script, line = run.findtext("{*}t", ""), run.find("*/{*}vertAlign"), run.find("*/{*}strike")
        plain += text
        is_struck = line is not None and line.get("val") not in ("0", "false")
        written += _written(text, None if script is None else script.get("val"), is_struck)
    string.clear()
    return written if written != plain else ""


def _written(text: str, script: str | None, is_struck: bool) -> str:
    text = raised(text) if script == "superscript" else lowered(text) if script == "subscript" else text
    return struck(text) if is_struck else text


def _complete(sheet: _Sheet, sheet_xml: IO[bytes], formatted: dict[str, str] | None) -> None:
    """Adds what openpyxl's streaming reader omits: merged, hidden and formatted cells, and unsaved formulas."""
    number = 0
    for _, element in iterparse(sheet_xml):
        kind = element.tag.rpartition("}")[2]
        if kind == "c" and element.find("{*}f") is not None:
            if not element.findtext("{*}v") and element.get("t") != "str":
                row, column = coordinate_to_tuple(element.attrib["r"])
                sheet.grid[row - 1][column - 1] = "#N/A"
        elif kind == "c" and formatted is not None and element.get("t") in ("s", "inlineStr") and element.get("r"):
            inline = element.find("{*}is")
            if text := formatted.get(element.findtext("{*}v", "")) if inline is None else _formatted(inline):
                row, column = coordinate_to_tuple(element.attrib["r"])
                sheet.write(row - 1, column - 1, text)
        elif kind == "mergeCell":
            first, _, last = element.attrib["ref"].partition(":")
            (top, column), (bottom, _) = coordinate_to_tuple(first), coordinate_to_tuple(last or first)
            sheet.merge(top - 1, bottom - 1, column - 1)
        elif kind == "conditionalFormatting":
            sheet.spare(element.get("sqref") or element.findtext("{*}sqref", ""))
        elif kind == "col" and _is_hidden(element, "width"):
            sheet.hidden_columns.update(range(int(element.attrib["min"]) - 1, MAX_COLUMNS * 17)[: _span(element)])
        elif kind == "row":
            number = int(element.get("r", number + 1))
            if _is_hidden(element, "ht"):
                sheet.hidden_rows.add(number - 1)
            element.clear()


def _span(columns: Any) -> int:
    return int(columns.attrib["max"]) - int(columns.attrib["min"]) + 1


def _is_hidden(element: Any, size: str) -> bool:
    return element.get("hidden") in ("1", "true") or element.get(size) in ("0", "0.0")


def _read_xls(name: str, data: bytes, wanted: str | None) -> _Book:
    import xlrd

    opened = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    book = _Book(epoch=MAC_EPOCH if opened.datemode else WINDOWS_EPOCH)

    @cache
    def look_of(style: int) -> _Look:
        xf = opened.xf_list[style]
        code = opened.format_map[xf.format_key].format_str or "General"
        if not opened.font_list:
            return _Look(code)
        font, fill = opened.font_list[xf.font_index], xf.background
        ink, ground = (
            bytes(opened.colour_map.get(index) or ()).hex() for index in (font.colour_index, fill.pattern_colour_index)
        )
        is_lost = blends(ink, {0: WHITE, 1: ground}.get(fill.fill_pattern, ""))
        return _Look(code, bool(font.struck_out), is_lost or 0 < font.height <= 20 * TINIEST)

    def values(cells: Iterable[Any]) -> Iterator[tuple[object, _Look]]:
        for cell in cells:
            look = look_of(cell.xf_index)
            if cell.ctype == xlrd.XL_CELL_DATE:
                yield from_excel(cell.value, book.epoch, timedelta=is_timedelta_format(look.code)), look
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                yield xlrd.error_text_from_code[cell.value], look
            else:
                value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
                yield None if value == "" else value, look

    for title in book.choose(name, {one.name: not one.visibility for one in opened.sheets()}, wanted):
        source = opened.sheet_by_name(title)
        sheet = book.sheets[title] = _Sheet(
            hidden_rows={row for row, about in source.rowinfo_map.items() if about.hidden},
            hidden_columns={column for column, about in source.colinfo_map.items() if about.hidden},
        )
        sheet.fill(name, map(values, source.get_rows()), shown)
        for (row, column), runs in source.rich_text_runlist_map.items():
            text, first = source.cell_value(row, column), opened.xf_list[source.cell_xf_index(row, column)].font_index
            parts = pairwise([(0, first), *runs, (len(text), first)])
            fonts = [(text[start:end], opened.font_list[font]) for (start, font), (end, _) in parts]
            if any(font.struck_out or font.escapement for _, font in fonts):
                written = (_written(part, _XLS_SCRIPTS.get(font.escapement), font.struck_out) for part, font in fonts)
                sheet.write(row, column, "".join(written))
        for top, below, column, _ in source.merged_cells:
            sheet.merge(top, below - 1, column)
        book.unread["comment"] += len(source.cell_note_map)
    return book
