"""CSV and TSV, with whichever separator the spreadsheet chose."""

import csv
import io
import re
from collections.abc import Callable
from itertools import islice

from heldout.errors import BadInput
from intake.files import MAX_FILE_BYTES
from intake.tables.grid import HEADER_WITHIN, find_header, table_of
from intake.tables.table import Table

csv.field_size_limit(MAX_FILE_BYTES)


def read_delimited(name: str, text: str, is_known: Callable[[str], bool]) -> Table:
    if hint := re.match(r"sep=([,;\t|]) *\n", text):  # Excel's own way to name the separator
        text, separators = text[hint.end() :], hint[1]
    else:
        separators = ",;\t|" if name.lower().endswith(".csv") else "\t,;|"
    headers = {separator: _header(text, separator, is_known) for separator in separators}
    separator = max(separators, key=lambda separator: headers[separator][:2])
    # Spaces round the header's names show that those round the cells are layout too.
    padded = any(column != column.strip(" ") for column in headers[separator][2])
    return table_of(name, _split(name, text, separator, padded=padded), is_known)


def _header(text: str, separator: str, is_known: Callable[[str], bool]) -> tuple[int, int, list[str]]:
    """With this separator: how many columns the header would have, how many of them known, and their names."""
    sample = list(islice(csv.reader(io.StringIO(text[:1_000_000]), delimiter=separator), 2 * HEADER_WITHIN))
    index, known = find_header(sample, is_known)
    names = sample[index] if sample else []
    return (known if len(names) > 1 or not re.search(r"[,;\t|]", "".join(names)) else 0), len(names), names


def _split(name: str, text: str, separator: str, *, padded: bool) -> list[list[str]]:
    if padded:
        text = re.sub(r'" +$', '"', text, flags=re.MULTILINE)
    grid: list[list[str]] = []
    try:
        for cells in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=padded, strict=True):
            grid.append([_unwrapped(cell.strip(" ") if padded else cell) for cell in cells])
    except csv.Error:
        # Many programs write TSV with no quoting at all, so that a quotation mark is only text.
        lines = [line.split("\t") for line in text.split("\n")]
        if separator == "\t" and len({len(cells) for cells in lines if any(cells)}) == 1:
            return lines
        raise BadInput(
            f"{name}, row {len(grid) + 1}: a quotation mark is not closed, or text follows it. "
            'Put the whole cell in quotes, and write a quotation mark inside it as "".'
        ) from None
    return grid


def _unwrapped(cell: str) -> str:
    """Exporters write ="007" so that Excel keeps the zeros."""
    return cell[2:-1] if cell.startswith('="') and re.fullmatch(r'="[^"]*"', cell) else cell
