"""What a column's name says that it is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from intake.names import identifier, same_name, words_of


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
_TAG_FAMILIES = {"slice", "category", "difficulty", "area", "subject matter"}
_LONGEST_PHRASE = 4


def _unbracketed(column: str) -> tuple[str, ...]:
    return words_of(re.sub(r"[(\[（].*", "", column))


def _phrase(column: str) -> tuple[str, ...]:
    """The words of a name, without a remark in brackets or a closing number."""
    words = _unbracketed(column)
    words = words[:-1] if len(words) > 1 and words[-1].isdigit() else words
    return words if len(words) <= _LONGEST_PHRASE else ()


def usual_use(column: str) -> Use | None:
    if family := re.fullmatch(r"tags? ?: ?(.+)", column, re.IGNORECASE):
        return Use(Role.TAGS, identifier(family[1]))
    if not (words := _phrase(column)):
        return None
    name = " ".join(words)
    for role, names in _NAMES.items():
        if name in names:
            return Use(role)
    if name in _TAG_FAMILIES:
        return Use(Role.TAGS, "_".join(words))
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


def answer_rank(column: str) -> int:
    """Lower for a name that more surely means the right answer."""
    ranking = (*_ANSWER_WORDS, *_ANSWER_NAMES)
    return min((ranking.index(word) for word in words_of(column) if word in ranking), default=len(ranking))


def answer_subject(column: str) -> str:
    """What the answer is about: net_pay for "Expected net pay", and nothing for "Expected answer"."""
    words = [word for word in _unbracketed(column) if word not in _FILLER]
    if "".join(words).isdigit():
        return identifier(column)
    return "" if words == ["text"] else "_".join(words)


def field_named(column: str, fields: Sequence[str]) -> str | None:
    marked = not set(words_of(column)).isdisjoint(_ANSWER_WORDS)
    return same_name(column, fields) or (same_name(answer_subject(column), fields) if marked else None)


def is_bookkeeping(column: str) -> bool:
    words = set(words_of(column))
    return not words or not words.isdisjoint({*_BOOKKEEPING, *_FILLER, "remarks", "comments", "column", "unnamed"})
