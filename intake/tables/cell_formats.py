"""What a sheet's cell shows, from its stored value and its number format (ECMA-376, section 18.8.31)."""

import math
import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, Self

from pydantic import JsonValue

_TOKEN = re.compile(r'"[^"]*"?|\\.|[_*].|\[[^\]]*\]|general|e[+-]|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "<>": operator.ne,
}
_NAMES = {"dddd": "%A", "ddd": "%a", "mmmm": "%B", "mmm": "%b"}
_PLACES = ("0", "#", "?")
_ROOMY = Context(prec=700, rounding=ROUND_HALF_UP)  # any float, to any number of places that a format can ask for


class Shown(str):
    """A number as its cell shows it. `figure` is the same number with no currency, words or grouping."""

    figure: JsonValue

    @classmethod
    def of(cls, text: str, figure: str) -> Self:
        """As text, 1.234 could be taken for a thousand and more, so such a figure stays a number."""
        shown = cls(text)
        shown.figure = float(figure) if re.fullmatch(r"-?\d{1,3}\.\d{3}", figure) else figure
        return shown


class _Section(NamedTuple):
    tokens: list[str]  # a literal is marked by a quotation mark in front
    condition: tuple[str, float] | None


def shown(value: object, number_format: str) -> JsonValue:
    """A cell as its reader sees it. Dates are written the ISO way, which no locale can misread."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime | date | time | timedelta):
        return _moment(value, "".join(one for one in _sections(number_format)[0].tokens if one[0] != '"').lower())
    if isinstance(value, int | float) and math.isfinite(value):
        return _number(Decimal(f"{value:.15g}"), _sections(number_format))  # Excel keeps no more digits
    text = re.sub(r"(?:_x000D_|\r)\n?", "\n", str(value))
    tokens = _sections(number_format)[-1].tokens
    return "".join(text if one == "@" else one.removeprefix('"') for one in tokens) if "@" in tokens else text


def _moment(value: datetime | date | time | timedelta, code: str) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        length = f"{'-' * (value < timedelta())}{minutes // 60}:{minutes % 60:02}"
        return f"{length}:{seconds:02}" if seconds or "s" in code else length
    if isinstance(value, time):
        return value.isoformat("minutes" if "h" in code and "s" not in code else "seconds")
    if name := _NAMES.get(code):
        return value.strftime(name)
    if isinstance(value, datetime) and "h" in code and "d" not in code and "y" not in code:
        return _moment(value.time(), code)
    if "y" in code and "d" not in code and "h" not in code:
        return value.isoformat()[: 7 if "m" in code else 4]
    if isinstance(value, datetime) and value.time() != time() and ("h" in code or "d" not in code):
        return value.isoformat(" ", "seconds")
    return value.isoformat()[:10]


@lru_cache(maxsize=1024)
def _sections(number_format: str) -> list[_Section]:
    sections = [_Section([], None)]
    for token in _TOKEN.findall(number_format[:255] or "General"):
        if token == ";":
            sections.append(_Section([], None))
        elif condition := _CONDITION.fullmatch(token):
            sections[-1] = sections[-1]._replace(condition=(condition[1], float(condition[2])))
        elif token.startswith("[$"):  # a currency, then its locale
            sections[-1].tokens.append('"' + token[2:-1].partition("-")[0])
        elif token[0] in '"\\':
            sections[-1].tokens.append('"' + (token[1:] if token[0] == "\\" else token.strip('"')))
        elif token[0] not in "[_*":  # colours and padding
            sections[-1].tokens.append("General" if token.lower() == "general" else token)
    return sections


def _section_for(value: Decimal, sections: list[_Section]) -> tuple[list[str], bool]:
    """The part of a format that applies, and whether a minus sign must be added to it."""
    sections = [one for one in sections[:3] if "@" not in one.tokens] or [_Section(["General"], None)]
    if any(one.condition for one in sections):
        fits = (one for one in sections if not one.condition or _COMPARE[one.condition[0]](value, one.condition[1]))
        tokens = next(fits, _Section(["General"], None)).tokens
        return tokens, value < 0 and not {"-", '"-', "(", '"('} & set(tokens)
    if value < 0 and len(sections) > 1:
        return sections[1].tokens, False
    return sections[2 if value == 0 and len(sections) > 2 else 0].tokens, value < 0


def _number(value: Decimal, sections: list[_Section]) -> Shown:
    tokens, minus = _section_for(value, sections)
    percent = "%" * tokens.count("%")
    size, sign = abs(value).scaleb(2 * len(percent)), "-" * (value < 0)
    figure = f"{size.normalize():f}" if size == 0 or 1e-9 < size < 1e15 else f"{float(size):.15g}"
    places = [index for index, token in enumerate(tokens) if token in _PLACES]
    code = "".join(token if token[0] != '"' else " " for token in tokens)
    if not places:
        written = [figure if token == "General" else token for token in tokens]
    elif ratio := re.search(r"([#0?]+ +)?[#0?]+/([#0?]+|\d+)", code):
        end = max(index for index, token in enumerate(tokens) if token in _PLACES or token.isdecimal())
        written = [*tokens[: places[0]], _fraction(size, ratio[2], mixed=bool(ratio[1])), *tokens[end + 1 :]]
    elif power := re.search(r"(?:\.([0#]*))?[eE][+-]", code):
        written = [*tokens[: places[0]], f"{float(size):.{len(power[1] or '')}E}", *tokens[places[-1] + 1 :]]
    else:
        written, size = _fixed(size, tokens, places)
        figure, minus, sign = f"{size:f}", minus and size != 0, sign if size else ""
    text = ("-" * minus + "".join(token.removeprefix('"') for token in written)).strip()
    # A colour alone may be what marks a number as negative.
    text = f"-{text}" if sign and not re.search(r"[-−(▲△▼]|[CD]R\b", text, re.IGNORECASE) and text else text
    return Shown.of(text, text if text.isdecimal() and len(text) > len(figure) else sign + figure + percent)


def _fixed(size: Decimal, tokens: list[str], places: list[int]) -> tuple[list[str], Decimal]:
    """The tokens with digits in their places, and the number as it was rounded."""
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole, decimals = [index for index in places if index < point], [index for index in places if index > point]
    commas = [index for index, token in enumerate(tokens) if token == "," and index > places[0]]
    grouped = any(whole and index < whole[-1] for index in commas)
    thousands = sum(not whole or index > whole[-1] for index in commas)
    rounded = size.scaleb(-3 * thousands).quantize(Decimal(1).scaleb(-len(decimals)), context=_ROOMY)
    digits, _, fraction = f"{rounded:f}".partition(".")
    written = ["" if index in commas else token for index, token in enumerate(tokens)]
    while fraction.endswith("0") and tokens[decimals[len(fraction) - 1]] != "0":
        fraction = fraction[:-1]
    for order, index in enumerate(decimals):
        written[index] = fraction[order : order + 1]
    figure = Decimal(f"{digits}.{fraction or ''}").scaleb(3 * thousands, _ROOMY)
    digits = digits.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole))
    for order, index in enumerate(reversed(whole)):
        end = max(len(digits) - order, 0)
        written[index] = "" if grouped else digits[:end] if index == whole[0] else digits[max(end - 1, 0) : end]
    if grouped:
        written[whole[-1]] = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    if point < len(tokens):
        written[point] = ("" if whole else digits) + ("." if fraction or not decimals else "")
    return written, figure


def _fraction(size: Decimal, below: str, *, mixed: bool) -> str:
    if below.isdecimal() and int(below):
        above, denominator = round(size * int(below)), int(below)
    else:
        above, denominator = Fraction(size).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    whole, rest = divmod(above, denominator) if mixed else (0, above)
    return f"{whole or ''} {rest}/{denominator}".strip() if rest else str(whole)
