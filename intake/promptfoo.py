"""promptfoo's tests: tables with __expected columns, and entries with `vars` and `assert`."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from pydantic import JsonValue

from heldout.case import CaseCheck, RubricPoint
from heldout.errors import BadInput
from intake.column_names import identifier, same_name
from intake.columns import Layout, Role, Use
from intake.draft import Draft, items, tags, unpacked
from intake.files import MAX_ROWS, Unusable, too_many_rows
from intake.options import ReadOptions
from intake.rubric_text import parse_weight
from intake.tables import Row, Table
from intake.tables.structured import Unquoted, parse_yaml
from intake.tables.table import as_text

_CODE = {
    "fn": "javascript",
    "eval": "javascript",
    **{name: name for name in ("javascript", "python", "ruby", "webhook")},
}
_RUBRICS = ("llm-rubric", "grade", "g-eval", "model-graded-closedqa")
_SCHEMAS = {"is-json": "json", "contains-json": "contains_json"}
_COMPARISONS = {
    "equals": "equals",
    "regex": "pattern",
    "starts-with": "starts_with",
    **dict.fromkeys(("contains", "icontains", "contains-all", "icontains-all"), "contains"),
    **dict.fromkeys(("contains-any", "icontains-any"), "contains_any"),
    **dict.fromkeys(("similar", "factuality", "model-graded-factuality"), "meaning"),
}
# Named so that a cell such as "levenshtein(5):Paris" is never taken for a literal answer.
_OTHERS = (
    r"(?:is|contains)-(?:sql|xml|html|refusal|valid-[\w-]+)|context-[\w-]+|answer-relevance|conversation-relevance|"
    r"classifier|cost|latency|levenshtein|perplexity(?:-score)?|rouge-\w|bleu|gleu|meteor|moderation|guardrails|pi|"
    r"select-best|max-score|finish-reason|word-count|search-rubric|tool-call-f1|skill-used|trace-[\w-]+|trajectory"
)
_KINDS = "|".join((*_CODE, *_RUBRICS, *_SCHEMAS, *_COMPARISONS, _OTHERS))
_CELL = re.compile(rf"((?:not-)?(?:{_KINDS}))(?:\([\d.]+\))?(?::(.*))?", re.DOTALL)
_SCRIPT = re.compile(r"(?:file://.*\.(?:[cm]?[jt]s|py|rb)(?::[\w.]+)?|package:\S+)")
_TEMPLATE = re.compile(r"\{\{ *\w+ *[.|\[]|\{%-? *(?:if|for|set) ")  # more than a variable's name
_LISTED = re.compile(r'\s*(?:"((?:[^"\\]|\\.|"")*+)"\s*(?:,|$)|([^,]*),?)', re.DOTALL)
_ENTRY_KEYS = {
    "vars": Use(Role.VARIABLES),
    "assert": Use(Role.CHECKS),
    "metadata": Use(Role.METADATA),
    "description": Use(Role.SOURCE),
}


def is_promptfoo(table: Table) -> bool:
    """Whether the table holds promptfoo's tests."""
    in_columns = any(column.lower().startswith("__expected") for column in table.columns)
    return in_columns or (table.typed and ("assert" in table.columns or "defaultTest" in table.settings))


def looks_like_a_check(answer: JsonValue) -> bool:
    """Whether an answer is written as one of promptfoo's comparisons, such as "contains: Paris"."""
    match = _CELL.fullmatch(answer) if isinstance(answer, str) else None
    return bool(match and match[2] and match[1].removeprefix("not-") in (*_COMPARISONS, "llm-rubric"))


def lay_out(table: Table, options: ReadOptions) -> Layout:
    """Decides what each column of promptfoo's tests is for."""
    if options.expected_columns:
        raise BadInput(f"{table.name} holds promptfoo tests, which name their own checks. Leave out --expected.")
    if any(column.lower().startswith("__expected") for column in table.columns):
        return {column: use for column in table.columns if (use := _use(column, table, options))}
    return {column: use for column, use in _ENTRY_KEYS.items() if column in (*table.columns, "vars")}


def _use(column: str, table: Table, options: ReadOptions) -> Use | None:
    name = column.lower()
    if name.startswith("__expected"):
        return Use(Role.CHECKS)
    if name.startswith("__metadata:"):
        family = name.removeprefix("__metadata:").removesuffix("[]").strip()
        return Use(Role.MATTER) if family == "matter" else Use(Role.TAGS, "" if family == "tags" else family)
    if name.startswith("__"):
        return Use(Role.SOURCE) if name == "__description" else None
    if column == (table.column(options.matter_column) if options.matter_column else table.find("matter")):
        return Use(Role.MATTER)
    if options.input_columns and column not in map(table.column, options.input_columns):
        return None
    return Use(Role.INPUT, same_name(column, options.prompt_variables) or identifier(column))


def expanded(table: Table, folder: Path) -> Iterator[Row]:
    """The tests as promptfoo runs them: one for each combination of the values of variables that list several."""
    defaults = table.settings.get("defaultTest")
    defaults = defaults if isinstance(defaults, dict) else {}
    shared, total = defaults.get("vars") or {}, 0
    for row in table.rows:
        own = (row.cells.get("vars") or {}) if table.typed else row.cells
        if not (isinstance(own, dict) and isinstance(shared, dict)) or _keeps_lists(row.cells, defaults):
            yield row
            continue
        several = {name: values for name, value in (shared | own).items() if (values := _values(name, value, folder))}
        total += math.prod(map(len, several.values()))
        if total > MAX_ROWS:
            raise too_many_rows(f"{table.name}, with a test for each value of a list,")
        for combination in product(*several.values()):
            chosen = own | dict(zip(several, combination, strict=True))
            yield Row(row.place, row.cells | ({"vars": chosen} if table.typed else chosen))


def _keeps_lists(*tests: dict[str, JsonValue]) -> bool:
    options = (test.get("options") for test in tests)
    said = (one["disableVarExpansion"] for one in options if isinstance(one, dict) and "disableVarExpansion" in one)
    return as_text(next(said, None)).lower() == "true"


def _values(name: str, value: JsonValue, folder: Path) -> list[JsonValue]:
    """The values that a variable takes in turn: those of a list that begins with text, or the files of a pattern."""
    if isinstance(value, list) and value and isinstance(value[0], str) and not isinstance(value[0], Unquoted):
        return value
    if isinstance(value, str) and re.match(r"file://(?!/|.*\.\.).*[*?]", value) and not name.startswith("__"):
        with suppress(ValueError, OSError):
            files = sorted(filter(Path.is_file, folder.glob(value.removeprefix("file://"))))
            return [f"file://{file.relative_to(folder).as_posix()}" for file in files]
    return []


def fill(draft: Draft, row: Row, layout: Layout, table: Table) -> None:
    """Fills a case from one test, noting each assertion that cannot be imported."""
    defaults = table.settings.get("defaultTest") or {}
    if not isinstance(defaults, dict):
        raise Unusable("its defaultTest is in another file. Copy it into this one.")
    shared, own = defaults.get("vars") or {}, row.cells.get("vars")
    if isinstance(shared, dict) and isinstance(own, dict):
        shared = {name: value for name, value in shared.items() if name not in own}
    _add_variables(draft, shared)
    assertions = _as_list(defaults.get("assert"))
    for column, use in layout.items():
        value = row.value(column)
        if use.role is Role.INPUT:
            _add_variables(draft, {use.name: value})
        elif value is None:
            continue
        elif use.role is Role.VARIABLES:
            _add_variables(draft, value)
        elif use.role is Role.CHECKS:
            assertions += _as_list(value) if column == "assert" else [_assertion_in(row.text(column))]
        elif use.role is Role.TAGS:
            members = re.split(r"(?<!\\),", row.text(column)) if column.endswith("[]") else [row.text(column)]
            draft.tags += tags([member.replace("\\,", ",") for member in members], use.name)
        elif use.role is Role.METADATA:
            draft.add_metadata(value)
        elif use.role is Role.MATTER:
            draft.matter = row.text(column)
        else:
            draft.source = row.text(column)
    # A transform is code that rewrites the output, so the assertions after it describe something else.
    transformed = any(_has_transform(test.get("options")) for test in (defaults, row.cells))
    for assertion in assertions:
        _add_assertion(draft, assertion, transformed=transformed)


def _as_list(value: JsonValue) -> list[JsonValue]:
    return list(value) if isinstance(value, list) else [] if value is None else [value]


def _has_transform(settings: JsonValue) -> bool:
    return isinstance(settings, dict) and bool(settings.get("transform") or settings.get("postprocess"))


def _add_variables(draft: Draft, variables: JsonValue) -> None:
    if not isinstance(variables, dict):
        raise Unusable("its vars are in another file. Copy them into this one.")
    for name, value in variables.items():
        if isinstance(value, str) and _SCRIPT.fullmatch(value):
            raise Unusable("a variable comes from a script, and code is never run. Write its value instead.")
        if isinstance(value, str) and value.startswith("file://"):
            document = draft.read(value)
            draft.attachments += document.attachments
            value = document.text
        draft.add_input(name, value)


def _assertion_in(cell: str) -> JsonValue:
    if not (match := _CELL.fullmatch(cell)):
        return {"type": "equals", "value": cell}
    return {"type": match[1], "value": (match[2] or "").strip()}


def _add_assertion(draft: Draft, assertion: JsonValue, *, transformed: bool) -> None:
    if not isinstance(assertion, dict) or not ("type" in assertion or "$ref" in assertion):
        raise Unusable("an assertion has no type. Give it one.")
    name = as_text(assertion.get("type", "$ref"))
    name = name if draft.as_earlier else name.strip().lower()
    kind, negate = name.removeprefix("not-"), name.startswith("not-")
    value = assertion.get("value")
    if as_text(assertion.get("weight")) == "0":  # recorded by promptfoo, and never a failure
        return
    if kind in _CODE:
        draft.left_out.append(_CODE[kind] if kind == _CODE[kind] else f"{_CODE[kind]} ({kind}:)")
    elif isinstance(value, str) and _SCRIPT.fullmatch(value):
        draft.left_out.append("script (file://)")
    elif transformed or _has_transform(assertion):
        draft.left_out.append("transform")
    elif kind == "assert-set" and "threshold" not in assertion:
        for member in _as_list(assertion.get("assert")):
            _add_assertion(draft, member, transformed=False)
    elif kind in _SCHEMAS:
        draft.checks.append(CaseCheck(check=_SCHEMAS[kind], value=_schema(draft, value), negate=negate))
    elif kind in _RUBRICS or kind in _COMPARISONS:
        _add_comparison(draft, kind, assertion, negate=negate)
    else:
        draft.left_out.append(name if re.fullmatch(r"[\w$:-]{1,40}", name) else "unknown")


def _add_comparison(draft: Draft, kind: str, assertion: dict[str, JsonValue], *, negate: bool) -> None:
    value = assertion.get("value")
    if isinstance(value, str) and kind.endswith(("-all", "-any")):
        value = list(items(value, ",") if draft.as_earlier or isinstance(unpacked(value), list) else _listed(value))
    texts = [_filled_in(draft, as_text(member)) for member in _as_list(value)]
    if not texts or not all(texts):
        raise Unusable(f"its {kind} check has no value. Give it one.")
    if not draft.as_earlier and any(map(_TEMPLATE.search, map(as_text, _as_list(value)))):
        draft.left_out.append("template")
        return
    if kind in _RUBRICS:
        weight = parse_weight(as_text(assertion.get("weight", 1)))
        lead = "This is not true of the answer: " if negate else ""
        draft.rubric += [RubricPoint(text=lead + text, weight=weight) for text in texts]
        return
    check = _COMPARISONS[kind]
    values: list[JsonValue] = [list(texts)] if kind.endswith(("-all", "-any")) else list(texts)
    if check == "equals" and not isinstance(value, str):
        values = [_retyped(value)]
    draft.checks += [CaseCheck(check=check, value=one, negate=negate, ignore_case=kind[0] == "i") for one in values]
    if check in ("equals", "meaning") and not negate and draft.expected is None:
        draft.expected = values[0]


def _listed(text: str) -> list[str]:
    """The values between commas. In quotation marks, one keeps its commas, and writes such a mark as "" or \\"."""
    pairs = _LISTED.findall(text)
    values = (re.sub(r'\\(["\\])|"(")', r"\1\2", quoted) or bare.strip() for quoted, bare in pairs)
    return list(filter(None, values))


def _filled_in(draft: Draft, text: str) -> str:
    """promptfoo treats an assertion as a template over the test's variables."""
    if text.startswith("file://"):
        text = draft.read(text).text
    return re.sub(
        r"\{\{\s*(\w+)\s*\}\}", lambda name: draft.inputs.get(same_name(name[1], draft.inputs) or "", name[0]), text
    ).strip()


def _schema(draft: Draft, value: JsonValue) -> JsonValue:
    if isinstance(value, str):
        text = draft.read(value).text if value.startswith("file://") else value
        value = next(iter(parse_yaml(text, draft.origin)), None)
    return _retyped(value)


def _retyped(schema: JsonValue) -> JsonValue:
    """YAML is read as text, but a schema needs its numbers and booleans."""
    if isinstance(schema, dict):
        return {key: member if key in ("pattern", "required") else _retyped(member) for key, member in schema.items()}
    if isinstance(schema, list):
        return [_retyped(member) for member in schema]
    if isinstance(schema, str) and re.fullmatch(r"true|false|-?(?:0|[1-9]\d{0,15})(?:\.\d+)?", schema):
        return schema == "true" if schema.isalpha() else float(schema) if "." in schema else int(schema)
    return schema
