"""From the paths that a person names to cases, with an account of how each was read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import JsonValue

from heldout.case import Case
from heldout.errors import BadInput
from heldout.wording import count
from intake import matters, promptfoo, rows
from intake.documents import read_document
from intake.draft import Draft
from intake.files import Unusable, read_text
from intake.folders import entries, files_under
from intake.layout import is_known, lay_out
from intake.options import ReadOptions
from intake.redlines import add_redline, open_redline
from intake.tables import TABLE_SUFFIXES, read_any_table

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
        if path.is_dir():
            if not files_under(path):  # which also holds it to the limits
                raise BadInput(f"{path} is an empty folder. Check the path.")
            _read_folder(path, options, reading, matter="")
        else:
            _read_file(path, options, reading, matter="")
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


def _read_folder(folder: Path, options: ReadOptions, reading: Reading, matter: str) -> None:
    if found := matters.find_matter(folder):
        draft = Draft(folder.resolve().name, folder, options.encoding)
        with _refusing(draft):
            parts = matters.fill(draft, found, options, reading.warnings)
            reading.add(draft.origin, [draft.finish(require_answer=options.require_answers)], parts)
        return
    for path in entries(folder):
        if path.is_dir():
            _read_folder(path, options, reading, matter=path.name)
        elif path.stem.lower() == "readme":
            reading.warnings.append(f"Passed over {path}.")
        else:
            _read_file(path, options, reading, matter)


def _read_file(path: Path, options: ReadOptions, reading: Reading, matter: str) -> None:
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES or (suffix == ".txt" and _holds_table(path, options)):
        _read_table(path, options, reading)
        return
    draft = Draft(f"{matter}/{path.name}" if matter else path.name, path.parent, options.encoding, matter=matter)
    name = draft.origin
    if redline := open_redline(path):
        draft.documents.append(redline.as_received())
        add_redline(draft, name, redline, reading.warnings)
        kept = sum(point.leave_alone for point in draft.rubric)
        name += f" (a redline: {count(len(draft.rubric) - kept, 'point')} to make, {kept} to leave alone)"
    else:
        draft.include(read_document(path, options.encoding))
        if options.require_answers:
            raise BadInput(
                f"{name}: there is nothing to check, as it has no tracked changes or comments. "
                "Put it in a folder for its matter, with what went out in a folder named `out` beside it."
            )
    with _refusing(draft):
        reading.add(name, [draft.finish(require_answer=options.require_answers)], {})


def _holds_table(path: Path, options: ReadOptions) -> bool:
    names = read_text(path, options.encoding).partition("\n")[0].split("\t")
    return bool(options.input_columns) or sum(is_known(name, options) for name in names) > 1


@contextmanager
def _refusing(draft: Draft) -> Iterator[None]:
    try:
        yield
    except Unusable as problem:
        raise BadInput(f"{draft.origin}: {problem}") from None


def _read_table(path: Path, options: ReadOptions, reading: Reading) -> None:
    table = read_any_table(path, lambda name: is_known(name, options), options.encoding, options.sheet)
    reading.warnings += table.warnings
    from_promptfoo = promptfoo.is_promptfoo(table)
    layout = (
        promptfoo.lay_out(table, options) if from_promptfoo else lay_out(table, path.parent, options, reading.warnings)
    )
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
        except Unusable as problem:
            problems.append((row.place, str(problem)))
        for name in dict.fromkeys(draft.left_out):
            left_out.setdefault(name, []).append(row.place)
    refuse(problems)
    for name, places in left_out.items():
        reading.warnings.append(f"Left out the {name} check, which Heldout does not run, in {name_places(places)}.")
    if re.fullmatch(r"(?:grand |sub)?totals?:?", cases[-1].input.strip(), re.IGNORECASE):
        reading.warnings.append(f"{cases[-1].origin} looks like a row of totals. Remove it if it is not a case.")
    named = table.columns if table.has_header else list(layout)
    parts = {column: str(layout.get(column, "not used")) for column in named}
    unread = [key for key in ("prompts", "providers", "scenarios") if key in table.settings]
    reading.add(table.name, cases, parts | dict.fromkeys(unread, "not used"))
