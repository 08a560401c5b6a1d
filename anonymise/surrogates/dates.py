"""Birth dates: another day and month of the same year, so that ages hold to within a year."""

import calendar
from random import Random

import regex

from anonymise.folding import WORD

_PERSIAN_MONTHS = (
    "فروردین",
    "اردیبهشت",
    "خرداد",
    "تیر",
    "مرداد",
    "شهریور",
    "مهر",
    "آبان",
    "آذر",
    "دی",
    "بهمن",
    "اسفند",
)
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name} | {
    name: number for number, name in enumerate(_PERSIAN_MONTHS, 1)
}
_ORDINAL = regex.compile(r"(?i)st|nd|rd|th")


def _month(word: str) -> int | None:
    return _MONTHS.get(word) or _MONTHS.get(word[:3].lower())


def date_key(date: str) -> tuple[int, ...]:
    """Equal for 03/04/1984, 1984-04-03 and 3 April 1984."""
    numbers = (int(word) % 100 if word.isdecimal() else _month(word) for word in WORD.findall(date))
    return tuple(sorted(number for number in numbers if number is not None))


def other_date(words: list[str], random: Random) -> list[str]:
    """Days and months move by one rule, so the order in which a date is written does not matter."""
    shift = random.choice((1, 2, 3, 4, 5, 7, 8, 9, 10, 11))  # six would turn 01/07 into 07/01

    def moved(number: int) -> int:
        return (number - 1 + shift) % 12 + 1 if number <= 12 else (number - 13 + shift) % 16 + 13

    has_long_year = any(len(word) == 4 and word.isdecimal() for word in words)
    changed: list[str] = []
    for index, word in enumerate(words):
        is_year = len(word) == 4 or (not has_long_year and index == len(words) - 1)
        if word.isdecimal() and not is_year:
            changed.append(str(moved(int(word))).zfill(len(word) if all(map(str.isdecimal, words)) else 1))
        elif month := _month(word):
            english = calendar.month_abbr if len(word) == 3 and word.lower() != "may" else calendar.month_name
            name = english[moved(month)] if word.isascii() else _PERSIAN_MONTHS[moved(month) - 1]
            changed.append(name.upper() if word.isupper() else name)
        elif _ORDINAL.fullmatch(word):
            day = int(changed[-1])
            changed.append("th" if day in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th"))
        else:
            changed.append(word)
    return changed
