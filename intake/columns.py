"""What each column of a table is for."""

import re
from dataclasses import dataclass
from enum import StrEnum

from heldout.errors import BadInput
from heldout.wording import listed
from intake.names import identifier, same_name, words_of
from intake.options import ReadOptions
from intake.tables import Table


class Role(StrEnum):
    INPUT = "input"
    INPUT_NAME = "the input's name in a prompt"
    VARIABLES = "prompt variables"
    CHOICES = "choices"
    FILE = "attached files"
    TRANSCRIPT = "transcript (never sent to a model)"
    REPHRASINGS = "rephrasings"
    ANSWER = "expected answer"
    FIELD = "expected field"
    RUBRIC = "rubric"
    CHECKS = "checks"
    MATTER = "matter"
    TAGS = "tags"
    METADATA = "tags, from its short values"
    SOURCE = "source note"
    KEEP = "terms to keep"
    REDACT = "terms to redact"


@dataclass(frozen=True)
class Use:
    role: Role
    name: str = ""  # of the variable, the field or the tag family

    def __str__(self) -> str:
        if self.role is Role.INPUT:
            return f"input {{{{{self.name}}}}}" if self.name != "input" else "input"
        return f"{self.role} ({self.name})" if self.name else self.role


Layout = dict[str, Use]

_INPUT_WORDS = {"input", "question", "prompt", "text", "query"}
_INPUT_NAMES = {"inputs", "questions", "messages", "context", "passage", "instruction", "body", "clause", "problem"}
# Best first: a file with `reference` and `answer` holds a model's answer in the second.
_ANSWER_WORDS = ("expected", "ideal", "target", "reference", "truth", "gold", "correct", "answer", "answers", "label")
_ANSWER_NAMES = ("fields", "output", "outputs", "response", "completion", "solution")
_FILLER = {*_ANSWER_WORDS, *_ANSWER_NAMES, "the", "ground", "golden", "right", "true", "final", "result", "value"}
# "Question ID" and "answer type" describe the question and the answer; they hold neither.
_BOOKKEEPING = {
    *("id", "ids", "no", "nr", "number", "index", "count", "length", "tokens", "type", "kind", "version", "url"),
    *("not", "is", "has", "by", "author", "date", "score", "start", "end", "language", "category", "notes"),
    *("explanation", "rationale", "reasoning", "actual", "predicted"),
}
_NAMES = {
    Role.INPUT_NAME: ("input name",),
    Role.VARIABLES: ("vars", "variables"),
    Role.CHOICES: ("choices",),
    Role.TRANSCRIPT: ("transcript", "ocr", "ocr text"),
    Role.REPHRASINGS: ("rephrasings", "rephrasing", "paraphrases", "paraphrase"),
    Role.CHECKS: ("checks",),
    Role.MATTER: ("matter", "matter id", "matter name", "matter number", "matter no", "matter ref", "matter reference"),
    Role.METADATA: ("metadata",),
    Role.SOURCE: ("source", "source note"),
    Role.KEEP: ("keep",),
    Role.REDACT: ("redact",),
}
_LAST_WORDS = {
    Role.FILE: {"file", "files", "image", "images", "attachment", "attachments", "scan", "photo", "pdf"},
    Role.RUBRIC: {"rubric", "rubrics", "criteria"},
    Role.TAGS: {"tags", "tag"},
    Role.MATTER: {"matter"},
}
_TAG_FAMILIES = {"slice", "category", "difficulty", "area"}
_LONGEST_PHRASE = 4


def _phrase(column: str) -> tuple[str, ...]:
    """The words of a name, without a remark in brackets or a closing number."""
    words = words_of(re.sub(r"[(\[（].*", "", column))
    words = words[:-1] if len(words) > 1 and words[-1].isdigit() else words
    return words if len(words) <= _LONGEST_PHRASE else ()


def _usual_use(column: str) -> Use | None:
    if family := re.fullmatch(r"tags? ?: ?(.+)", column, re.IGNORECASE):
        return Use(Role.TAGS, identifier(family[1]))
    if not (words := _phrase(column)):
        return None
    name = " ".join(words)
    for role, names in _NAMES.items():
        if name in names:
            return Use(role)
    if name in _TAG_FAMILIES:
        return Use(Role.TAGS, name)
    if words[0] == "expected" and words[-1] not in _LAST_WORDS[Role.RUBRIC]:
        return Use(Role.ANSWER)
    return _use_in_phrase(column, words)


def _use_in_phrase(column: str, words: tuple[str, ...]) -> Use | None:
    subject = words[-2] if len(words) > 1 and words[-1] in ("path", "points") else words[-1]
    for role, last_words in _LAST_WORDS.items():
        if subject in last_words:
            return Use(role)
    if _BOOKKEEPING.intersection(words):
        return None
    if set(words).intersection(_ANSWER_WORDS) or " ".join(words) in _ANSWER_NAMES:
        return Use(Role.ANSWER)
    if _INPUT_WORDS.intersection(words) or " ".join(words) in _INPUT_NAMES:
        return Use(Role.INPUT, identifier(column))
    return None


def is_known(column: str, options: ReadOptions) -> bool:
    named = (*options.input_columns, *options.expected_columns, *options.prompt_variables, *options.fields)
    return column.startswith("__") or _usual_use(column) is not None or same_name(column, named) is not None


def lay_out(table: Table, options: ReadOptions, warnings: list[str]) -> Layout:
    """Options outrank the suite's prompt and fields, which outrank the usual names."""
    layout = _named_in_options(table, options)
    usual = {column: use for column in table.columns if column not in layout and (use := _usual_use(column))}
    if not options.input_columns:
        prompted = {table.find(name): name for name in options.prompt_variables if name != "input"}
        layout = {column: Use(Role.INPUT, name) for column, name in prompted.items() if column} | layout
    if not options.expected_columns:
        answers = [column for column, use in usual.items() if use.role is Role.ANSWER and column not in layout]
        layout = _answers(table, answers, layout, options, warnings) | layout
    settled = {
        Role.ANSWER,
        Role.INPUT if options.input_columns else None,
        Role.MATTER if options.matter_column else None,
    }
    layout = {column: use for column, use in usual.items() if use.role not in settled} | layout
    _settle_doubts(table, layout, options, warnings)
    _require_input_and_answer(table, layout, options)
    return {column: layout[column] for column in table.columns if column in layout}


def _named_in_options(table: Table, options: ReadOptions) -> Layout:
    layout = {table.column(options.matter_column): Use(Role.MATTER)} if options.matter_column else {}
    for column in map(table.column, options.input_columns):
        usual = _usual_use(column)
        name = same_name(column, options.prompt_variables) or identifier(column)
        layout[column] = usual if usual and usual.role is Role.FILE else Use(Role.INPUT, name)
    for column in map(table.column, options.expected_columns):
        if column in layout:
            raise BadInput(f"{table.name}: {column!r} cannot be the answer and the input or matter too. Name it once.")
        field = _suite_field(column, options)
        several = len(options.expected_columns) > 1
        layout[column] = Use(Role.FIELD, field or identifier(column)) if field or several else Use(Role.ANSWER)
    return layout


def _subject(column: str) -> str:
    """ "net_pay" for "Expected net pay", and nothing for "Expected answer"."""
    words = [word for word in words_of(re.sub(r"[(\[（].*", "", column)) if word not in _FILLER]
    return "" if words == ["text"] else identifier(column) if "".join(words).isdigit() else "_".join(words)


def _suite_field(column: str, options: ReadOptions) -> str | None:
    marked = set(words_of(column)).intersection(_ANSWER_WORDS)
    return same_name(column, options.fields) or (same_name(_subject(column), options.fields) if marked else None)


def _answers(table: Table, usual: list[str], taken: Layout, options: ReadOptions, warnings: list[str]) -> Layout:
    ranking = (*_ANSWER_WORDS, *_ANSWER_NAMES)

    def rank(column: str) -> int:
        return min((ranking.index(word) for word in words_of(column) if word in ranking), default=len(ranking))

    by_field = {
        field: column
        for column in sorted(table.columns, key=rank, reverse=True)  # so that "expected total" displaces "total"
        if column not in taken and (field := _suite_field(column, options))
    }
    layout = {column: Use(Role.FIELD, field) for field, column in by_field.items()}
    rest = sorted((column for column in usual if column not in layout), key=rank)
    whole = [column for column in rest if not _subject(column)] or (rest if len(rest) == 1 and not layout else [])
    if not whole:
        return {
            column: Use(Role.FIELD, _subject(column)) for column in rest if not _suite_field(column, options)
        } | layout
    if others := [column for column in rest if column != whole[0]]:
        warnings.append(
            f"{table.name}: the expected answer is read from {whole[0]!r}, not {listed(map(repr, others), 'or')}. "
            "Use --expected to choose."
        )
    return layout | {whole[0]: Use(Role.ANSWER)}


def _columns(layout: Layout, *roles: Role) -> list[str]:
    return [column for column, use in layout.items() if use.role in roles]


def _settle_doubts(table: Table, layout: Layout, options: ReadOptions, warnings: list[str]) -> None:
    """Names that mean something only beside certain others."""
    if not _columns(layout, Role.MATTER) and (document := table.find("document name")):
        layout.setdefault(document, Use(Role.MATTER))
    text = table.find("text")
    beside_files = text in _columns(layout, Role.INPUT) and _columns(layout, Role.FILE)
    asked_for = options.input_columns or "text" in options.prompt_variables
    if text and beside_files and not asked_for and all("\n" in row.text(text) for row in table.rows):
        layout[text] = Use(Role.TRANSCRIPT)
        warnings.append(f"{table.name}: {text!r} is read as what the files say. To send it too, use --input {text}.")
    if table.has_header and not _columns(layout, Role.INPUT, Role.VARIABLES, Role.FILE):
        unused = [column for column in table.columns if column not in layout]
        left = _columns(layout, Role.TRANSCRIPT) or [name for name in unused if not _is_bookkeeping(name)]
        if len(left) == 1:
            layout[left[0]] = Use(Role.INPUT, identifier(left[0]))


def _is_bookkeeping(column: str) -> bool:
    words = set(words_of(column))
    return bool(words & (_BOOKKEEPING | _FILLER | {"remarks", "comments", "column"})) or not words


def _require_input_and_answer(table: Table, layout: Layout, options: ReadOptions) -> None:
    if not _columns(layout, Role.INPUT, Role.VARIABLES, Role.FILE):
        raise BadInput(
            f"{table.name}: cannot tell which column is the input. Name it with --input. {table.describe_columns()}"
        )
    if options.require_answers and not _columns(layout, Role.ANSWER, Role.FIELD, Role.RUBRIC, Role.CHECKS):
        raise BadInput(
            f"{table.rows[0].place}: there is nothing to check, as no column holds an expected answer or a rubric. "
            f"Add one, or name it with --expected. {table.describe_columns()}"
        )
