"""Numbers and codes keep their shape and a valid check digit. Birth dates keep their year, so that ages hold."""

import calendar
import string
from random import Random

import regex

from anonymise.checksums import iban_check_digits, is_iranian_national_code, is_nhs_number, passes_luhn
from anonymise.folding import WORD
from anonymise.spans import Kind

SUBSCRIBER_DIGITS = 7
_IBAN = regex.compile(r"[a-z]{2}\d\d[a-z\d]{8,30}")
_KEY_PREFIX = regex.compile(r"[sr]k|gh[pousr]|xox[a-z]|hf|glpat|npm|SG")
_CHECKS = {
    Kind.CARD: (passes_luhn,),
    Kind.NATIONAL_ID: (is_iranian_national_code, is_nhs_number, passes_luhn),
}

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


def subscriber_digits(phone: str) -> str:
    """The end of a phone number, which is the same in its national and international forms."""
    return "".join(filter(str.isdecimal, regex.split(r"(?i)e?x", phone)[0]))[-SUBSCRIBER_DIGITS:]


def other_code(code: str, kind: Kind, random: Random) -> str:
    """Another code of the same shape, with a valid check digit. Both are keys: digits and lower-case letters alone."""
    if kind is Kind.IBAN and _IBAN.fullmatch(code):
        account = other_digits(code[4:], random)
        return code[:2] + iban_check_digits(code[:2], account) + account
    if kind is Kind.IBAN and code.isdecimal():  # a Sheba number without its IR
        return other_code(f"ir{code}", kind, random)[2:]
    if not any(map(str.isdecimal, code)):
        return "".join(random.choices(string.ascii_lowercase, k=len(code)))
    if _is_told_by_its_letters(code, kind):
        code = "".join(random.choice(string.ascii_lowercase) if it in string.ascii_lowercase else it for it in code)
    network = 1 if kind is Kind.CARD and len(code) > 4 else 0
    checks = [check for check in _CHECKS.get(kind, ()) if code.isdecimal() and check(code)]
    while True:
        other = code[:network] + other_digits(code[network:], random)
        if not checks or checks[0](other):
            return other


def _is_told_by_its_letters(code: str, kind: Kind) -> bool:
    """An Italian or Mexican tax code spells its owner's name, and a booking code is mostly letters. EMP is a prefix."""
    letters = sum(map(str.isalpha, code))
    if kind is Kind.NATIONAL_ID:
        return letters > 3
    return kind is Kind.NUMBER and 2 * letters >= len(code) > 4 and bool(regex.search(r"\d\D", code))


def other_digits(code: str, random: Random) -> str:
    """Draws a code's digits afresh.

    Letters stay, and so does a leading zero or the lack of one, because a spreadsheet or JSON would drop it.
    """
    if not any(map(str.isdecimal, code.removeprefix("0"))):
        return code.replace("0", random.choice("123456789"))
    other = "".join(random.choice(string.digits) if character.isdecimal() else character for character in code)
    if code[0].isdecimal():
        return ("0" if code[0] == "0" else random.choice("123456789")) + other[1:]
    return other


def other_secret(words: list[str], random: Random) -> list[str]:
    """A key or password of the same shape. A long key keeps a prefix such as ghp_, which names its service."""
    whole = "".join(words)
    letters = "abcdef" if regex.fullmatch(r"(?i)[\da-f]+", whole) else string.ascii_lowercase

    def other(character: str) -> str:
        drawn = random.choice("123456789" if character.isdecimal() else letters)
        return drawn.upper() if character.isupper() else drawn

    kept = int(len(whole) > 20 and bool(_KEY_PREFIX.fullmatch(words[0])))
    return [*words[:kept], *("".join(map(other, word)) for word in words[kept:])]


def other_ip_address(words: list[str], random: Random) -> list[str]:
    """The parts of another IP address of the same form."""
    if len(words) == 4 and all(map(str.isdecimal, words)):
        return [str(random.randint(30, 223)) for _ in words]
    return ["".join(random.choices("123456789" if word.isdecimal() else "abcdef", k=len(word))) for word in words]


def _month(word: str) -> int | None:
    return _MONTHS.get(word) or _MONTHS.get(word[:3].lower())


def date_key(date: str) -> tuple[int, ...]:
    """A key that is equal for 03/04/1984, 1984-04-03 and 3 April 1984."""
    numbers = (int(word) % 100 if word.isdecimal() else _month(word) for word in WORD.findall(date))
    return tuple(sorted(number for number in numbers if number is not None))


def other_date(words: list[str], random: Random) -> list[str]:
    """Another date in the same year. Days and months move by one rule, so the order of writing does not matter."""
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
