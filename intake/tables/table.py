"""A table, whatever format it came from."""

import json
from dataclasses import dataclass, field
from difflib import get_close_matches

from pydantic import JsonValue

from heldout.errors import BadInput
from heldout.wording import listed
from intake.names import same_name

_SPREADSHEET_ERRORS = frozenset({"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"})


@dataclass(frozen=True, repr=False, slots=True)
class Row:
    place: str  # such as "slips.csv, row 4"
    cells: dict[str, JsonValue]

    def value(self, column: str) -> JsonValue:
        """None for a blank cell."""
        cell = self.cells.get(column)
        if not isinstance(cell, str):
            return cell
        if cell in _SPREADSHEET_ERRORS:
            raise self.problem(f"{column!r} holds a spreadsheet error. Fix its formula, or type the value.")
        return cell if cell.strip() else None

    def text(self, column: str) -> str:
        return as_text(self.value(column)).strip()

    def problem(self, cause_and_remedy: str) -> BadInput:
        return BadInput(f"{self.place}: {cause_and_remedy}")


@dataclass(frozen=True, repr=False)
class Table:
    name: str
    columns: list[str]
    rows: list[Row]
    typed: bool = False  # lists and objects arrive as such, so text that resembles them is only text
    # False when the first row may be data, whose cells no message may quote as column names.
    has_header: bool = True
    settings: dict[str, JsonValue] = field(default_factory=dict)  # what stands beside the rows in JSON or YAML
    warnings: list[str] = field(default_factory=list)

    def find(self, name: str) -> str | None:
        return same_name(name, self.columns)

    def column(self, name: str) -> str:
        if found := self.find(name):
            return found
        nearest = get_close_matches(name, self.columns, n=1, cutoff=0.75)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else self.describe_columns()
        raise BadInput(f"{self.name} has no column named {name!r}. {hint}")

    def describe_columns(self) -> str:
        if not self.has_header:
            return "Check that its first row names the columns."
        return f"Its columns are {listed(map(repr, self.columns[:20]))}."


def as_text(value: JsonValue) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
