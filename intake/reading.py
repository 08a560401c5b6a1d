"""From the paths that a person names to cases, with an account of how each was read."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import JsonValue

from heldout.case import Case
from heldout.errors import BadInput
from intake import columns, promptfoo, rows
from intake.draft import Draft
from intake.options import ReadOptions
from intake.tables import read_any_table

_PLACES_NAMED = 5


@dataclass(frozen=True)
class Account:
    """How one file or folder was read. It holds names, never the text of a case."""

    name: str
    cases: int
    parts: dict[str, str]  # each column, or other part, and what it was read as


@dataclass(repr=False)
class Reading:
    cases: list[Case] = field(default_factory=list)
    accounts: list[Account] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, name: str, cases: list[Case], parts: dict[str, str]) -> None:
        self.cases += cases
        self.accounts.append(Account(name, len(cases), parts))

    def summary(self) -> dict[str, JsonValue]:
        files: list[JsonValue] = [asdict(account) for account in self.accounts]
        return {"cases": len(self.cases), "files": files, "warnings": list(self.warnings)}


def read_cases(paths: Iterable[Path], options: ReadOptions) -> Reading:
    reading = Reading()
    for path in paths:
        _read_table(path, options, reading)
    return reading


def refuse(problems: Sequence[tuple[str, str]]) -> None:
    """Given places and their problems: the first in full, and where the others are, on one line."""
    if not problems:
        return
    first, problem = problems[0]
    others = list(dict.fromkeys(place for place, _ in problems if place != first))
    raise BadInput(f"{first}: {problem}" + (f" Also check {name_places(others)}." if others else ""))


def name_places(places: Sequence[str]) -> str:
    file = places[0].rpartition(", ")[0] + ", "
    named = [places[0], *(place.removeprefix(file) for place in places[1:_PLACES_NAMED])]
    return ", ".join(named) + (f" and {len(places) - len(named):,} more" if len(places) > len(named) else "")


def _read_table(path: Path, options: ReadOptions, reading: Reading) -> None:
    table = read_any_table(path, lambda name: columns.is_known(name, options), options.encoding, options.sheet)
    reading.warnings += table.warnings
    from_promptfoo = promptfoo.is_promptfoo(table)
    layout = promptfoo.lay_out(table, options) if from_promptfoo else columns.lay_out(table, options, reading.warnings)
    cases: list[Case] = []
    problems: list[tuple[str, str]] = []
    left_out: dict[str, list[str]] = {}
    folder = path.parent
    for row in table.rows:
        draft = Draft(row.place, folder, options.encoding)
        try:
            if from_promptfoo:
                promptfoo.fill(draft, row, layout, table)
            else:
                rows.fill(draft, row, layout, options, typed=table.typed)
            cases.append(draft.finish(require_answer=options.require_answers))
        except ValueError as problem:
            problems.append((row.place, str(problem)))
        for name in dict.fromkeys(draft.left_out):
            left_out.setdefault(name, []).append(row.place)
    refuse(problems)
    for name, places in left_out.items():
        reading.warnings.append(f"Left out the {name} check, which Heldout does not run, in {name_places(places)}.")
    if re.fullmatch(r"(?:grand |sub)?totals?:?", cases[-1].input.strip(), re.IGNORECASE):
        reading.warnings.append(f"{cases[-1].origin} looks like a row of totals. Remove it if it is not a case.")
    named = table.columns if table.has_header else list(layout)
    reading.add(table.name, cases, {column: str(layout.get(column, "not used")) for column in named})
