"""Dates that have lost their format, and show the number of days that a spreadsheet counts them by."""

import re
from collections.abc import Mapping
from datetime import date, timedelta

from pydantic import JsonValue

from intake.column_names import words_of
from intake.files import name_places

WINDOWS_EPOCH = date(1899, 12, 30)

_LIKELY = range(18_264, 73_051)  # the years 1950 to 2099
_NEAR = range(-2, 3)  # years from one of the dates
_SERIAL = re.compile(r"(\d{5})(?:\.\d+)?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){{1,2}}|\d\d?[ -]{_MONTH}[ -](?:\d\d){{1,2}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})(?:[ T][\d:]+)?",
    re.IGNORECASE,
)


def restored_dates(heading: str, cells: Mapping[int, JsonValue], epoch: date = WINDOWS_EPOCH) -> dict[int, str]:
    """By row, the dates that the bare numbers in a column stand for, if it is a column of dates.

    It is one if dates are most of it and it holds no other numbers, if it holds only dates and numbers that fall near
    them, or if its heading says so. A column of mixed answers may hold both a date and an amount.
    """
    texts = {row: text for row, cell in cells.items() if cell is not None and (text := str(cell).strip())}
    days = {row: int(found[1]) for row, text in texts.items() if (found := _SERIAL.fullmatch(text))}
    years = {text[:4] for text in texts.values() if _DATE.fullmatch(text)} if days else set()
    near = {
        row
        for row, number in days.items()
        if any(str((epoch + timedelta(number)).year + step) in years for step in _NEAR)
    }
    if not (days := {row: number for row, number in days.items() if number in _LIKELY or row in near}):
        return {}
    others = [text for row, text in texts.items() if row not in days and not _DATE.fullmatch(text)]
    dates = len(texts) - len(days) - len(others)
    is_named = words_of(heading)[-1:] in (("date",), ("dates",)) and "to" not in words_of(heading)
    if any(re.fullmatch(r"\W*[\d.,]+\W*", text) for text in others) or len(others) > max(dates, 1):
        return {}
    is_close = not others and near == days.keys()
    if not (is_named or is_close) and (dates < len(days) or dates <= len(others)):
        return {}
    return {row: (epoch + timedelta(number)).isoformat() for row, number in days.items()}


def say_restored(places: list[str]) -> list[str]:
    """The warning for these places, if there are any."""
    return [f"{name_places(places)}: a bare serial number among dates was read as a date."] if places else []
