"""Small phrases that every surface words the same way."""

from collections.abc import Iterable
from datetime import timedelta
from difflib import get_close_matches


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(words: Iterable[str], joiner: str = "and") -> str:
    *leading, last = list(words) or [""]
    return f"{', '.join(leading)} {joiner} {last}" if leading else last


def suggest(given: str, known: Iterable[str], plural: str) -> str:
    choices = list(known)
    if nearest := get_close_matches(given, choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"The known {plural} are {listed(choices)}." if choices else f"Add it under `{plural}`."


def percent(share: float) -> str:
    """Whole points, except that only a perfect score reads 100 and only nothing reads 0."""
    points = round(share * 100)
    return f"{min(max(points, 1), 99) if 0 < share < 1 else points}%"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    if 0 < dollars < 0.0001:
        return "<$0.0001"
    return f"${dollars:,.4f}" if 0 < dollars < 1 else f"${dollars:,.2f}"


def seconds(latency: float | None) -> str:
    if latency is None:
        return "unknown"
    return f"{latency:.1f} s" if latency >= 0.1 else f"{latency * 1000:.0f} ms"


def ago(age: timedelta) -> str:
    for unit, length in (("day", timedelta(days=1)), ("hour", timedelta(hours=1)), ("minute", timedelta(minutes=1))):
        if age >= length:
            return f"{count(age // length, unit)} ago"
    return "just now"
