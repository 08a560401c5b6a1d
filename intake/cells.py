"""The parts of a case, from the forms that they take in a cell. A wrong form raises Unusable, with the remedy."""

import re
from contextlib import suppress

from pydantic import JsonValue, ValidationError

from heldout.case import CaseCheck, RubricPoint
from heldout.errors import BadInput
from intake.files import Unusable
from intake.rubric_text import parse_point, parse_rubric, parse_weight
from intake.tables.structured import parse_json
from intake.tables.table import as_text

_DECIMAL_COMMA = re.compile(r"-?(?:\d+|\d{1,3}(?:[. \xa0\u202f]\d{3})+),\d{1,2}")
_LONGEST_TAG = 40


def unpacked(value: JsonValue) -> JsonValue:
    """The list or object that a cell holds as JSON; otherwise the cell as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(BadInput):
            return parse_json(value, "")
    return value


def items(value: JsonValue, separators: str = "") -> list[str]:
    """A list, or text with one item a line or between separators."""
    value = unpacked(value)
    parts = map(as_text, value) if isinstance(value, list) else re.split(f"[\n{separators}]", as_text(value))
    return [part.strip() for part in parts if part.strip()]


def answer(value: JsonValue, *, number: bool, listing: bool) -> JsonValue:
    if not isinstance(value, str):
        return value
    text = value.strip()
    if number and _DECIMAL_COMMA.fullmatch(text):
        return re.sub(r"[^\d,-]", "", text).replace(",", ".")
    if listing and "\n" in text:
        return [point.text for point in parse_rubric(text)]
    return text


def tags(value: JsonValue, family: str = "") -> list[str]:
    if isinstance(value, dict):
        return [tag for name, member in value.items() for tag in tags(member, name)]
    found = items(value) if family else items(value, ",;|")
    return [f"{family}:{tag}" if family else re.sub(r"\s*:\s*", ":", tag, count=1) for tag in found]


def metadata_tags(metadata: dict[str, JsonValue]) -> list[str]:
    """Other tools keep whole explanations in metadata. Those are no way to group cases."""
    found: list[str] = []
    for family, member in metadata.items():
        members = member if isinstance(member, list) else [member]
        texts = [as_text(one).strip() for one in members if not isinstance(one, dict | list)]
        short = [text for text in texts if len(text) <= _LONGEST_TAG and "\n" not in text]
        found += tags(list(short), "" if family == "tags" else family)
    return found


def rubric(value: JsonValue) -> list[RubricPoint]:
    value = unpacked(value)
    if isinstance(value, dict):
        value = [value]
    if not isinstance(value, list):
        return list(parse_rubric(as_text(value)))
    points = (_point(entry) if isinstance(entry, dict) else parse_point(as_text(entry)) for entry in value)
    return [point for point in points if point]


def _point(entry: dict[str, JsonValue]) -> RubricPoint:
    text = next((entry[key] for key in ("text", "point", "criterion", "criteria") if entry.get(key)), None)
    weight = parse_weight(as_text(entry.get("weight", entry.get("points", 1))))
    try:
        return RubricPoint.model_validate({**entry, "text": text, "weight": weight})
    except ValidationError:
        raise Unusable('a rubric point is not like {"text": "…", "weight": 2, "decisive": true}. Correct it.') from None


def checks(value: JsonValue) -> list[CaseCheck]:
    entries = unpacked(value)
    try:
        return [CaseCheck.model_validate(entry) for entry in (entries if isinstance(entries, list) else [entries])]
    except ValidationError:
        raise Unusable('a check is not like {"check": "contains", "value": "…"}. Correct it.') from None
