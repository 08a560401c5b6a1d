"""A table as cases, one for each row."""

import re
from pathlib import Path
from string import ascii_uppercase

from pydantic import JsonValue

from heldout.case import Case
from heldout.errors import BadInput
from intake import promptfoo
from intake.column_names import identifier, same_name
from intake.columns import Layout, Role, Use, is_known, lay_out
from intake.draft import Draft, answer, checks, items, rubric, tags, tools, unpacked
from intake.files import Unusable, name_places, refuse
from intake.notation import standing
from intake.options import ReadOptions
from intake.tables import Row, read_any_table
from intake.tables.table import as_text

_ABSENT = ("null", "(absent)")

_TOTALS = re.compile(r"(?:grand |sub)?totals?:?", re.IGNORECASE)


def fill(draft: Draft, row: Row, layout: Layout, options: ReadOptions, *, typed: bool) -> None:
    """Fills a case from one row, by what each column is for."""
    fields: dict[str, JsonValue] = {}
    choices: list[str] = []
    for column, use in layout.items():
        value = row.value(column)
        if use.role is not Role.INPUT and isinstance(value, str) and not (typed or options.as_earlier):
            value = standing(value) or None  # a model sees what was struck out, and need not repeat it
        if use.role is Role.INPUT:
            if column in row.cells or not typed:
                _add_input(draft, use.name, value if typed else _chat_or_text(value), options)
        elif use.role is Role.FIELD:
            # A blank says nothing. Only a null says that the right answer is "absent".
            if row.text(column).lower() in _ABSENT or (typed and row.cells.get(column, "") is None):
                fields[use.name] = None
            elif value is not None:
                fields[use.name] = _answer(value, use.name, options, typed=typed)
        elif use.role is Role.ANSWER:
            draft.expected = _answer(value, None, options, typed=typed)
        elif use.role is Role.CHOICES:
            choices = items(value, "|")
        elif value is not None:
            _add_part(draft, use, value)
    if fields:
        whole = {} if draft.expected is None else {"answer": draft.expected}
        draft.expected = (draft.expected if isinstance(draft.expected, dict) else whole) | dict(sorted(fields.items()))
    if choices and draft.inputs:  # lettered, because Inspect's targets are letters
        lettered = "\n".join(f"{letter}) {choice}" for letter, choice in zip(ascii_uppercase, choices, strict=False))
        draft.inputs[max(draft.inputs, key=lambda name: name in ("input", "question"))] += f"\n\n{lettered}"


def _chat_or_text(value: JsonValue) -> JsonValue:
    chat = unpacked(value)
    is_chat = isinstance(chat, list) and chat and all(isinstance(turn, dict) and "role" in turn for turn in chat)
    return chat if is_chat else value


def _add_input(draft: Draft, name: str, value: JsonValue, options: ReadOptions) -> None:
    """An object is a set of variables only if the prompt asks for one of them. Otherwise it is the text to read."""
    if isinstance(value, dict) and any(same_name(key, options.prompt_variables) for key in value):
        for key, member in value.items():
            draft.add_input(same_name(key, options.prompt_variables) or identifier(key), member)
    else:
        draft.add_input(name, value)


def _answer(value: JsonValue, field: str | None, options: ReadOptions, *, typed: bool) -> JsonValue:
    wants_fields = field is None and bool(options.fields)
    if wants_fields or not typed:
        value = unpacked(value)
    if wants_fields and isinstance(value, dict):
        return {same_name(key, options.fields) or key: member for key, member in value.items()}
    return answer(value, number=field in options.number_fields, listing=field in options.list_fields)


def _add_part(draft: Draft, use: Use, value: JsonValue) -> None:
    match use.role:
        case Role.INPUT_NAME:
            draft.input_name = as_text(value)
        case Role.VARIABLES:
            if not isinstance(variables := unpacked(value), dict):
                raise Unusable('the variables are not like {"name": "value"}. Correct them.')
            draft.inputs |= {name: as_text(member) for name, member in variables.items()}
        case Role.FILE:
            references = list(value.values()) if isinstance(value, dict) else value
            for reference in items(references, "" if as_text(value).startswith("data:") else ";|"):
                draft.attach(reference)
        case Role.TRANSCRIPT:
            draft.transcript = as_text(value)
        case Role.REPHRASINGS:
            several = unpacked(value)
            draft.rephrasings += items(several) if isinstance(several, list) else [as_text(value).strip()]
        case Role.RUBRIC:
            draft.rubric += rubric(value)
        case Role.CHECKS:
            draft.checks += checks(value) if value else []
        case Role.TOOLS:
            draft.tools += tools(value) if value else []
        case Role.MATTER:
            draft.matter = draft.matter or as_text(value).strip()
        case Role.TAGS:
            draft.tags += tags(value, use.name)
        case Role.METADATA:
            draft.add_metadata(value)
        case Role.SOURCE:
            draft.source = as_text(value).strip()
        case Role.KEEP:
            draft.keep += items(value, ";|")
        case Role.REDACT:
            draft.redact += items(value, ";|")


def table_cases(
    path: Path, name: str, options: ReadOptions, warnings: list[str]
) -> tuple[str, list[Case], dict[str, str]]:
    """Reads a table, and returns its name, its cases and what each column was read as."""
    folder = path.parent
    table = read_any_table(
        path, name, lambda column: is_known(column, options), options.encoding, options.sheet, options.as_earlier
    )
    warnings += table.warnings
    from_promptfoo = promptfoo.is_promptfoo(table)
    layout = promptfoo.lay_out(table, options) if from_promptfoo else lay_out(table, folder, options, warnings)
    cases: list[Case] = []
    problems: list[tuple[str, str]] = []
    left_out: dict[str, list[str]] = {}
    answered: list[str] = []
    spellings: dict[str, str] = {}  # "Hard" and "hard" are one tag
    for row in promptfoo.expanded(table, folder) if from_promptfoo else table.rows:
        draft = Draft(row.place, folder, options.encoding, as_earlier=options.as_earlier)
        try:
            if from_promptfoo:
                promptfoo.fill(draft, row, layout, table)
            else:
                fill(draft, row, layout, options, typed=table.typed)
            draft.tags = [spellings.setdefault(tag.casefold(), tag) for tag in draft.tags]
            warnings += draft.unread
            cases.append(draft.finish(require_answer=options.require_answers, input_will_do=options.suite_scores_any))
        except Unusable as problem:
            problems.append((row.place, str(problem)))
        answered += [row.place] * draft.closing_turn_unused
        for check in dict.fromkeys(draft.left_out):
            left_out.setdefault(check, []).append(row.place)
    refuse(problems)
    _refuse_totals(cases)
    if not from_promptfoo and (literal := [it.origin for it in cases if promptfoo.looks_like_a_check(it.expected)]):
        remedy = "If it is promptfoo's check, name its column __expected."
        warnings.append(f"The answer in {name_places(literal)} is read word for word. {remedy}")
    if answered:
        warnings.append(f"Left out the assistant's closing turn, which is an answer, in {name_places(answered)}.")
    for check, places in left_out.items():
        warnings.append(f"Left out the {check} check, which Heldout does not run, in {name_places(places)}.")
    named = table.columns if table.has_header else list(layout)
    named = [*named, *(key for key in ("prompts", "providers", "scenarios") if key in table.settings)]
    return table.name, cases, {column: str(layout.get(column, "not used")) for column in named}


def _refuse_totals(cases: list[Case]) -> None:
    last = cases[-1]
    if len(cases) > 1 and _TOTALS.fullmatch(last.input.strip()) and re.search(r"\d", as_text(last.expected)):
        raise BadInput(f"{last.origin} looks like a row of totals. Remove it, or move it up if it is a case.")
