"""A table as cases, one for each row."""

import re
from pathlib import Path

from heldout.case import Case
from heldout.errors import BadInput
from intake import promptfoo, rows
from intake.draft import Draft
from intake.files import Unusable
from intake.layout import is_known, lay_out
from intake.options import ReadOptions
from intake.places import name_places, refuse
from intake.tables import read_any_table
from intake.tables.table import as_text

_TOTALS = re.compile(r"(?:grand |sub)?totals?:?", re.IGNORECASE)


def table_cases(
    path: Path, name: str, options: ReadOptions, warnings: list[str]
) -> tuple[str, list[Case], dict[str, str]]:
    """The table's name, its cases, and what each column was read as."""
    folder = path.parent
    table = read_any_table(path, name, lambda column: is_known(column, options), options.encoding, options.sheet)
    warnings += table.warnings
    from_promptfoo = promptfoo.is_promptfoo(table)
    layout = promptfoo.lay_out(table, options) if from_promptfoo else lay_out(table, folder, options, warnings)
    cases: list[Case] = []
    problems: list[tuple[str, str]] = []
    left_out: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}  # "Hard" and "hard" are one tag
    for row in table.rows:
        draft = Draft(row.place, folder, options.encoding)
        try:
            if from_promptfoo:
                promptfoo.fill(draft, row, layout, table)
            else:
                rows.fill(draft, row, layout, options, typed=table.typed)
            draft.tags = [spellings.setdefault(tag.casefold(), tag) for tag in draft.tags]
            cases.append(draft.finish(require_answer=options.require_answers))
        except Unusable as problem:
            problems.append((row.place, str(problem)))
        for check in dict.fromkeys(draft.left_out):
            left_out.setdefault(check, []).append(row.place)
    refuse(problems)
    _refuse_totals(cases)
    for check, places in left_out.items():
        warnings.append(f"Left out the {check} check, which Heldout does not run, in {name_places(places)}.")
    named = table.columns if table.has_header else list(layout)
    named = [*named, *(key for key in ("prompts", "providers", "scenarios") if key in table.settings)]
    return table.name, cases, {column: str(layout.get(column, "not used")) for column in named}


def _refuse_totals(cases: list[Case]) -> None:
    last = cases[-1]
    if len(cases) > 1 and _TOTALS.fullmatch(last.input.strip()) and re.search(r"\d", as_text(last.expected)):
        raise BadInput(f"{last.origin} looks like a row of totals. Remove it, or move it up if it is a case.")
