"""One thing a model must do, the check that scores it, and the bar."""

import math
import re
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from heldout.config.section import Section, Share
from heldout.wording import listed

NAMED_BARS = {"low": 0.80, "high": 0.95, "critical": 1.0}
MAX_REPEATS = 100_000

_READING = {"field", "extract"}
# Each check, with the settings that it reads.
SETTINGS: dict[str, set[str]] = {
    "auto": {*_READING, "tolerance"},
    "text": _READING,
    "fuzzy": {*_READING, "threshold"},
    "number": {*_READING, "tolerance"},
    "date": _READING,
    "choice": {*_READING, "choices"},
    "contains": {*_READING, "all_of", "any_of", "none_of"},
    "pattern": {*_READING, "pattern"},
    "json": {*_READING, "json_schema"},
    "list": {*_READING, "measure", "threshold"},
    "grounded": {*_READING, "tolerance"},
    "meaning": _READING,
    "rubric": _READING,
}


def _known_check(name: str) -> str:
    if name not in SETTINGS:
        raise ValueError(f"unknown check {name!r}. Use {listed(get_close_matches(name, SETTINGS) or SETTINGS, 'or')}")
    return name


def _read_bar(bar: object) -> object:
    if isinstance(bar, str) and bar in NAMED_BARS:
        return bar
    if isinstance(bar, int | float) and not isinstance(bar, bool) and 0 <= bar <= 1:
        return bar
    raise ValueError("a bar is low, high, critical, or a number from 0 to 1 such as 0.9")


def repeats_too_often(pattern: str) -> bool:
    """Compiling writes counted repeats out in full, before any time limit applies."""
    counts = [(bool(after), int(count)) for after, count in re.findall(r"(\))?\{(\d{1,12})(?:,\d*)?\}", pattern)]
    of_groups = math.prod(max(count, 1) for is_of_group, count in counts if is_of_group)
    return of_groups * max((count for is_of_group, count in counts if not is_of_group), default=1) > MAX_REPEATS


def _compiles(pattern: str) -> str:
    if repeats_too_often(pattern):
        raise ValueError(f"its counted repeats come to over {MAX_REPEATS:,}. Use + or *")
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError):
        import regex  # slower to load, and also knows forms such as \p{L}

        try:
            regex.compile(pattern)
        except (regex.error, RecursionError, OverflowError) as error:
            raise ValueError(f"this is not a regular expression ({error}). Correct it") from None
    return pattern


def _read_tolerance(tolerance: object) -> str:
    written = format(Decimal(str(tolerance)), "f") if type(tolerance) in (int, float) else str(tolerance)
    if not re.fullmatch(r"\d+(\.\d+)? ?%?", written):
        raise ValueError("write an amount such as 0.01, or a share of the reference such as 2%")
    return written


def _as_words(value: object) -> object:
    """YAML reads a bare yes or no as a truth value, and one phrase needs no brackets."""
    items = value if isinstance(value, list | tuple) else [value]
    return [("yes" if item else "no") if isinstance(item, bool) else item for item in items]


def _known_locale(name: str) -> str:
    import babel

    try:
        return str(babel.Locale.parse(name.replace("-", "_")))
    except (ValueError, babel.UnknownLocaleError):
        raise ValueError("write a language and a country, such as en_GB, en_US, de_DE or fa_IR") from None


def _valid_schema(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    import jsonschema

    try:
        jsonschema.validators.validator_for(schema).check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ValueError(f"this is not a JSON Schema, at {error.json_path}. Correct it") from None
    return schema


Schema = Annotated[dict[str, JsonValue], AfterValidator(_valid_schema)]
Locale = Annotated[str, AfterValidator(_known_locale)]
Pattern = Annotated[str, Field(min_length=1), AfterValidator(_compiles)]
Words = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(_as_words)]


class Capability(Section):
    model_config = Section.model_config | {"serialize_by_alias": True}

    check: Annotated[str, AfterValidator(_known_check)] = "auto"
    bar: Annotated[Share | Literal["low", "high", "critical"], BeforeValidator(_read_bar)] = "low"
    field: str | None = None
    extract: Pattern | None = None

    tolerance: Annotated[str, BeforeValidator(_read_tolerance)] = "0"
    threshold: float = Field(default=0.85, gt=0, le=1)
    choices: Words = ()
    all_of: Words = ()
    any_of: Words = ()
    none_of: Words = ()
    pattern: Pattern | None = None
    json_schema: Schema | None = Field(default=None, alias="schema")
    measure: Literal["f1", "precision", "recall"] = "f1"

    @model_validator(mode="after")
    def _has_only_settings_that_its_check_reads(self) -> Self:
        for name in sorted(self.model_fields_set - SETTINGS[self.check] - {"check", "bar"}):
            field = type(self).model_fields[name]
            if getattr(self, name) != field.default:
                readers = listed((check for check, settings in SETTINGS.items() if name in settings), "or")
                raise ValueError(f"the {self.check} check has no `{field.alias or name}`. Remove it, or use {readers}")
        return self

    @property
    def level(self) -> float:
        return NAMED_BARS[self.bar] if isinstance(self.bar, str) else self.bar

    @property
    def critical(self) -> bool:
        return self.bar == "critical"

    @property
    def judged(self) -> bool:
        """Whether it needs a judge for every case."""
        return self.check in ("meaning", "rubric")

    @property
    def may_be_judged(self) -> bool:
        """Whether it calls the suite's judge for some cases at least."""
        return self.judged or self.check == "auto"

    @property
    def method(self) -> str:
        """Everything that decides a score. Moving the bar leaves stored scores valid; changing this does not."""
        return self.model_dump_json(exclude={"bar"}, exclude_defaults=True)


DEFAULT_CAPABILITIES = {"correct": Capability()}
