"""A row as a case, given what each column is for."""

from string import ascii_uppercase

from pydantic import JsonValue

from intake import cells
from intake.columns import Layout, Role, Use
from intake.draft import Draft
from intake.files import Unusable
from intake.names import identifier, same_name
from intake.options import ReadOptions
from intake.tables import Row
from intake.tables.table import as_text

_ABSENT = ("null", "(absent)")


def fill(draft: Draft, row: Row, layout: Layout, options: ReadOptions, *, typed: bool) -> None:
    fields: dict[str, JsonValue] = {}
    choices: list[str] = []
    for column, use in layout.items():
        value = row.value(column)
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
            choices = cells.items(value, "|")
        elif value is not None:
            _add_part(draft, use, value)
    if fields:
        whole = {} if draft.expected is None else {"answer": draft.expected}
        draft.expected = (draft.expected if isinstance(draft.expected, dict) else whole) | dict(sorted(fields.items()))
    if choices and draft.inputs:  # lettered, because Inspect's targets are letters
        lettered = "\n".join(f"{letter}) {choice}" for letter, choice in zip(ascii_uppercase, choices, strict=False))
        draft.inputs[max(draft.inputs, key=lambda name: name in ("input", "question"))] += f"\n\n{lettered}"


def _chat_or_text(value: JsonValue) -> JsonValue:
    chat = cells.unpacked(value)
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
        value = cells.unpacked(value)
    if wants_fields and isinstance(value, dict):
        return {same_name(key, options.fields) or key: member for key, member in value.items()}
    return cells.answer(value, number=field in options.number_fields, listing=field in options.list_fields)


def _add_part(draft: Draft, use: Use, value: JsonValue) -> None:
    match use.role:
        case Role.INPUT_NAME:
            draft.input_name = as_text(value)
        case Role.VARIABLES:
            if not isinstance(variables := cells.unpacked(value), dict):
                raise Unusable('the variables are not like {"name": "value"}. Correct them.')
            draft.inputs |= {name: as_text(member) for name, member in variables.items()}
        case Role.FILE:
            references = list(value.values()) if isinstance(value, dict) else value
            for reference in cells.items(references, "" if as_text(value).startswith("data:") else ";|"):
                draft.attach(reference)
        case Role.TRANSCRIPT:
            draft.transcript = as_text(value)
        case Role.REPHRASINGS:
            several = cells.unpacked(value)
            draft.rephrasings += cells.items(several) if isinstance(several, list) else [as_text(value).strip()]
        case Role.RUBRIC:
            draft.rubric += cells.rubric(value)
        case Role.CHECKS:
            draft.checks += cells.checks(value) if value else []
        case Role.MATTER:
            draft.matter = draft.matter or as_text(value).strip()
        case Role.TAGS:
            draft.tags += cells.tags(value, use.name)
        case Role.METADATA:
            draft.add_metadata(value)
        case Role.SOURCE:
            draft.source = as_text(value).strip()
        case Role.KEEP:
            draft.keep += cells.items(value, ";|")
        case Role.REDACT:
            draft.redact += cells.items(value, ";|")
