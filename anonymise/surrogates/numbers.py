"""Numbers and codes: the same shape, and a valid check digit where the original had one."""

import string
from random import Random

import regex

from anonymise.checksums import iban_check_digits, is_iranian_national_code, is_nhs_number, passes_luhn
from anonymise.spans import Kind

SUBSCRIBER_DIGITS = 7
_IBAN = regex.compile(r"[a-z]{2}\d\d[a-z\d]{8,30}")
_CHECKS = {
    Kind.CARD: (passes_luhn,),
    Kind.NATIONAL_ID: (is_iranian_national_code, is_nhs_number, passes_luhn),
}


def subscriber_digits(phone: str) -> str:
    """The end of a phone number, which is the same in its national and international forms."""
    return "".join(filter(str.isdecimal, regex.split(r"(?i)e?x", phone)[0]))[-SUBSCRIBER_DIGITS:]


def other_code(code: str, kind: Kind, random: Random) -> str:
    """Takes and gives a key: digits and lower-case letters alone."""
    if kind is Kind.IBAN and _IBAN.fullmatch(code):
        account = other_digits(code[4:], random)
        return code[:2] + iban_check_digits(code[:2], account) + account
    if kind is Kind.IBAN and code.isdecimal():  # a Sheba number without its IR
        return other_code(f"ir{code}", kind, random)[2:]
    if not any(map(str.isdecimal, code)):
        return "".join(random.choices(string.ascii_lowercase, k=len(code)))
    network = 1 if kind is Kind.CARD and len(code) > 4 else 0
    checks = [check for check in _CHECKS.get(kind, ()) if code.isdecimal() and check(code)]
    while True:
        other = code[:network] + other_digits(code[network:], random)
        if not checks or checks[0](other):
            return other


def other_digits(code: str, random: Random) -> str:
    """Letters stay. So does a leading zero, or the lack of one, because a spreadsheet or JSON would drop it."""
    if not any(map(str.isdecimal, code.removeprefix("0"))):
        return code.replace("0", random.choice("123456789"))
    other = "".join(random.choice(string.digits) if character.isdecimal() else character for character in code)
    if code[0].isdecimal():
        return ("0" if code[0] == "0" else random.choice("123456789")) + other[1:]
    return other


def other_ip_address(words: list[str], random: Random) -> list[str]:
    if len(words) == 4 and all(map(str.isdecimal, words)):
        return [str(random.randint(30, 223)) for _ in words]
    return ["".join(random.choices("123456789" if word.isdecimal() else "abcdef", k=len(word))) for word in words]
