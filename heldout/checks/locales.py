"""What a suite's locale says about numbers and dates."""

from functools import cache

from babel import Locale


def parsed(locale: str) -> Locale:
    return Locale.parse(locale.replace("-", "_"))


@cache
def decimal_mark(locale: str | None) -> str:
    return "." if locale is None else str(parsed(locale).number_symbols["latn"]["decimal"])


@cache
def date_order(locale: str) -> str:
    """Such as "dmy"."""
    pattern = str(parsed(locale).date_formats["short"].pattern).lower()
    return "".join(sorted("dmy", key=pattern.index))
