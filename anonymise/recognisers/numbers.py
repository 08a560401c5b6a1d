"""Contact details and numbers: known by their shape, or by the label before them."""

from collections.abc import Iterator

import phonenumbers
import regex

from anonymise.checksums import iban_check_digits, is_iranian_national_code, passes_luhn
from anonymise.dictionaries import is_common_word
from anonymise.protected import FULL_DATE, amounts_and_dates
from anonymise.recognisers import labels
from anonymise.recognisers.labels import GAP
from anonymise.recognisers.rules import Rule, together
from anonymise.spans import Kind, Ranges, Span

_START = r"(?<![\w+]|\d[.,/-])"
_END = r"(?!\w|[.,/-]\d)"
CODE = (
    r"(?:\d(?: \d\b){4,19}"  # read out digit by digit
    r"|(?:[A-Z]{1,4} (?=\d\d))?(?=[A-Za-z/_-]{0,16}\d)[A-Za-z\d]{1,64}"
    r"(?:(?:[-/:_]|\.(?=\d{3}|\d\d\.\d{3}))[A-Za-z\d]{1,24}){0,6}"
    r"(?:(?<=\b[A-Z]{0,4}\d{2,5}) (?:№ ?)?\d{2,7}(?![.,/]?\d)){0,5}(?:(?<= \d\d) [A-D]\b|(?<=\d{4} \d{5}) \d\b)?)"
)
DIALLED = (
    r"(?:\+ ?\d{1,3}[ .-]{0,2}|8 ?(?=\(\d{3}\)))?(?:\(\+?\d{1,5}\)[ .-]?|0[1-9]\d{1,4} ?/ ?(?=\d\d ?\d))?\d{1,14}"
    r"(?:(?:\.\d\d){3,4}|(?:[ .-]|- | - )\d{1,10}(?![.,]\d\d\b(?![.-])|[/:]\d)){0,6}"
    r"(?: ?(?:x|ext\.? ?)\d{1,6})?"
)
_REGIONS = ("GB", "IR", "DE", "FR", "AU", "MY", "NL")  # where a leading 0 and a valid number are evidence enough
_COMPANY_NUMBER = (
    # VAT numbers, which begin with their country.
    r"ATU ?\d{8}|BE ?[01]\d{3}\.?\d{3}\.?\d{3}|(?:DE|EE|EL|PT) ?\d{3} ?\d{3} ?\d{3}|ES ?[A-Z\d]\d{7}[A-Z\d]"
    r"|FR ?[A-Z\d]{2} ?\d{3} ?\d{3} ?\d{3}|(?:GB|XI) ?\d{3} ?\d{4} ?\d\d(?:\d{3})?|NL ?\d{9} ?B\d\d|IE ?\d{7}[A-Z]{1,2}"
    r"|(?:DK|FI|HU|LU|MT|SI)\d{8}|(?:BG|CZ|RO)\d{8,10}|(?:PL|SK)\d{10}|(?:HR|IT|LV)\d{11}|LT\d{9}(?:\d{3})?|SE\d{10}01"
    r"|CY\d{8}[A-Z]|CHE-\d{3}\.\d{3}\.\d{3}|NO ?\d{3} ?\d{3} ?\d{3} ?MVA"
    r"|\d\d[A-Z]{5}\d{4}[A-Z][A-Z\d]Z[A-Z\d]|[LU]\d{5}[A-Z]{2}\d{4}[A-Z]{3}\d{6}"  # India
    r"|\d\d\.\d{3}\.\d{3}/\d{4}-\d\d|\d{9} ?R[TPC] ?\d{4}"  # Brazil, Canada
    r"|[34]0\d{3}(?:810|840|978)\d{12}"  # a Russian bank account
)
_NATIONAL_NUMBER = (
    r"\d{3}-\d\d-\d{4}|\d{6}-\d\d-\d{4}|784-\d{4}-\d{7}-\d|\d{3}\.\d{3}\.\d{3}-\d\d"  # US, Malaysia, UAE, Brazil
    r"|[12] \d\d [01]\d \d[\dAB] \d{3} \d{3}(?: \d\d)?|\d\d ?[0-3]\d[01]\d{3} ?[A-Z] ?\d{3}"  # France, Germany
    r"|756\.\d{4}\.\d{4}\.\d\d|\d{3}-\d{3}-\d{3} \d\d"  # Switzerland, Russia
)
_ROUND = regex.compile(r"[1-9]\d*000|\+?[1-9]\d{0,2}(?:[ .]\d{3})*[ .]000")  # as amounts are, and few identifiers
_DATE_OR_QUANTITY = regex.compile(
    rf"{FULL_DATE}|\d+ (?i:gross|net|brutto|netto|hours|days|weeks|months|units)\b(?!:| \d)"
)
_TWO_DIGITS = regex.compile(r"\d\D{0,12}\d")
_BREAK = regex.compile(r"(?<=[\dA-Z@./-]|\d\)|@[\w.-]{1,40}) {0,4}\n[ >]{0,8}(?=\w)|(?<=\w)\n(?=[@.]\w)")
_REACH = 70  # characters on each side of a line break
_YEARS = regex.compile(r"(?:19|20)\d\d(?:[ ./-]{1,3}(?:19|20)\d\d)*(?:[ ./-]{1,3}\d\d)?")


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _is_code(text: str) -> bool:
    return len(_digits(text)) >= 2 and len(text) >= 3 and not _YEARS.fullmatch(text)


def _is_long_code(text: str) -> bool:
    digits = len(_digits(text))
    return _is_code(text) and not _ROUND.fullmatch(text) and (digits >= 7 or (text.isupper() and len(text) >= 8))


def _is_lei(text: str) -> bool:
    return not text.isdecimal() and int("".join(str(int(character, 36)) for character in text)) % 97 == 1


def _is_phone_length(text: str) -> bool:
    if not 7 <= len(_digits(text.partition("x")[0])) <= 15 or _YEARS.fullmatch(text):
        return False
    if regex.fullmatch(r"\+\d{1,3}(?: \d{3})+", text):  # or a gain, in thousands
        return len(_digits(text)) >= 10
    return not _ROUND.fullmatch(text) or len(_digits(text)) == 10


def _is_national_phone(text: str) -> bool:
    digits = _digits(text)
    if not 9 <= len(digits) <= 12:
        return False
    if regex.fullmatch(r"0\d{1,4}(?:[ .-]\d{2,8}){1,4}", text) and len(digits) >= 10:
        return True
    return any(phonenumbers.is_valid_number(phonenumbers.parse(digits, region)) for region in _REGIONS)


def _after(label: str, value: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?<={label}{GAP}){value}{_END}")


def _phone_after(cue: str) -> Rule:
    numbers = rf"(?P<it>{DIALLED})(?:(?: ?/ ?|, ?| or )(?P<it>{DIALLED})){{0,3}}"
    return Rule(
        Kind.PHONE, rf"(?=[\d+(][\d ()+./-]{{6}}){_START}(?<={labels.START}(?i:{cue})){numbers}(?!\w)", _is_phone_length
    )


_CODES = rf"(?P<it>{CODE})(?:(?:, | and |, and )(?P<it>\d{{3,6}}/\d\d)){{0,100}}"
# Looking back from each number for its label is many times quicker than trying every label at every letter.
_CODE_START = regex.compile(r"(?<![\p{L}\d])(?=(?:[A-Z]{1,4} )?[A-Za-z/_-]{0,16}\d)|(?<!\d)(?=\d)")
_LABELLED = (
    (Kind.NATIONAL_ID, _after(labels.NATIONAL, _CODES), _is_code),
    (Kind.NATIONAL_ID, _after(labels.NATIONAL_INITIALS, _CODES), _is_long_code),
    (Kind.NUMBER, _after(labels.REFERENCE, _CODES), _is_code),
    (Kind.NUMBER, _after(labels.ANY_OWNER, _CODES), lambda it: _is_code(it) and len(_digits(it)) >= 5),
    (Kind.NUMBER, _after(labels.REFERENCE_INITIALS, _CODES), _is_long_code),
    (Kind.NUMBER, _after(labels.TAX, rf"(?=(?:[A-Z ]{{0,4}}\d){{8}}){_CODES}"), _is_long_code),
    (
        Kind.NUMBER,
        _after(labels.ACCOUNT, r"(?P<it>[A-Z]{1,3}-?\d{3,}|\d{8,20}|(?=[\d-]{12})\d{1,9}(?:-\d{1,9}){2,4})"),
        _is_code,
    ),
    (Kind.NUMBER, _after(r"\b(?:Aktenzeichen|Az\.)", r"(?P<it>\d{1,3} [A-Za-z]{1,4} \d{1,5}/\d\d)"), _is_code),
)


def _labelled(text: str) -> Iterator[Span]:
    for place in _CODE_START.finditer(text):
        for kind, pattern, accept in _LABELLED:
            if match := pattern.match(text, place.start()):
                spans = (Span(start, end, kind) for start, end in match.spans("it"))
                yield from (_trimmed(text, span) for span in spans if accept(span.of(text)))


def _trimmed(text: str, span: Span) -> Span:
    """In "No. 4471 12 March 2024" and "No. 4471 2500 gross", the last group is no part of the number."""
    last = text.rfind(" ", span.start, span.end)
    is_apart = last > 0 and text[last - 1].isdecimal() and _DATE_OR_QUANTITY.match(text, last + 1)
    return span._replace(end=last) if is_apart else span


_ONLINE = together(
    Rule(
        Kind.EMAIL,
        r"(?<![\w.%+-]|://\w{1,40}:|://(?=\w{20}))\w[\w.%+'-]{0,63}"
        r"@[\w-]{1,63}(?:\.[\w-]{1,63}){0,6}\.\p{L}{2,24}(?!\p{L})",
    ),
    Rule(Kind.EMAIL, r"\b\w{1,30}(?: dot \w{1,30}){0,2} [\[(]?at[\])]? \w{2,30}(?: [\[(]?dot[\])]? \w{2,6}){1,2}\b"),
    Rule(
        Kind.HANDLE, r"(?i:\b(?:linkedin\.com/in|(?:facebook|instagram|twitter|x)\.com|t\.me)/)(?P<it>\w[\w.-]{1,60}\w)"
    ),
    Rule(Kind.HANDLE, rf"(?i:\b(?:user[ _]?name|login)|نام کاربری)\"? ?[:=] ?\"?(?P<it>\w[\w.-]{{1,60}}\w){_END}"),
)
_MAY_BE_ONLINE = regex.compile(r"[@/:=]|dot")
_CERTAIN = together(
    Rule(Kind.IBAN, r"\b(?i:IR) ?\d\d(?:[ -]?\d){22}(?!\d)"),
    Rule(Kind.IBAN, rf"(?i:\biban|\bsheba|شبا){GAP}(?P<it>\d(?:[ -]?\d){{23}})(?!\d)"),
    # These fail their checksum, as a mistyped or misread one does.
    Rule(Kind.IBAN, r"(?i)\b[A-Z]{2}\d\d ?[A-Z\d]{4}(?:(?: \d{4}){2,6}(?: \d{1,3}(?![.,]?\d))?|\d{8,22})\b"),
    Rule(Kind.CARD, rf"{_START}[2-6]\d{{3}}(?P<gap>[ -])\d{{4}}(?P=gap)\d{{4}}(?P=gap)\d{{4}}(?!\d)", _is_code),
    Rule(Kind.CARD, rf"{_START}3\d{{3}}[ -]\d{{6}}[ -]\d{{4,5}}{_END}"),
    Rule(Kind.CARD, r"(?<![\w*])(?:\d{4,6}[ -]?)?(?:[*xX•]{4,12}[ -]?){1,3}\d{4}(?![.,]?\d)"),
    Rule(
        Kind.CARD,
        rf"{_START}[2-6]\d{{3}}(?:[ -]?\n?\d{{4}}){{3}}{_END}",
        lambda it: "\n" in it and " " in it and passes_luhn(_digits(it)),
    ),
    Rule(Kind.NATIONAL_ID, rf"{_START}(?:{_NATIONAL_NUMBER}){_END}"),
    Rule(Kind.NUMBER, rf"\b(?=[A-Z\d])(?:{_COMPANY_NUMBER}){_END}"),
    Rule(Kind.NUMBER, r"\b[A-Z\d]{18}\d\d\b", _is_lei),
)
_UNLESS_AN_AMOUNT = together(
    Rule(
        Kind.CARD,
        rf"{_START}(?<![+*×÷^] ?)(?:(?!20)[2-6]\d{{13,18}}|4\d{{12}}|(?:1800|2131)\d{{11}}){_END}(?! ?[+×÷^=]| \* )",
        passes_luhn,
    ),
    Rule(Kind.CARD, rf"(?i:\b(?:card|cc|visa|mastercard|amex)\b|کارت)[^\d\n]{{0,30}}(?P<it>\d{{12,19}}){_END}"),
    Rule(
        Kind.NATIONAL_ID,
        rf"{_START}(?:0\d{{9}}|\d{{3}}-\d{{6}}-\d){_END}",
        lambda it: is_iranian_national_code(_digits(it)),
    ),
    _labelled,
    Rule(
        Kind.NUMBER,
        rf"{labels.OUR_REFERENCE}{GAP}(?P<it>{CODE}{_END}|\w{{1,24}}(?:[./-]\w{{1,24}}){{1,6}})",
        _is_code,
    ),
    Rule(Kind.NUMBER, rf"{_START}(?!{FULL_DATE})(?P<it>\d\d-\d\d-\d\d)[ ,/]{{1,3}}(?P<it>\d{{8}}){_END}"),  # sort code
    Rule(Kind.NUMBER, rf"{_START}\d:\d\d-(?i:cv|cr|bk|mc|md)-\d{{3,6}}(?:-[A-Z]{{2,4}}){{0,2}}"),
    Rule(
        Kind.NUMBER,
        r"(?=\d{3,5}/)(?<!(?i:regulation|directive|decision|law|decree|act|order)s?(?: \(\w{2,7}\))? (?i:nos?)\.? )"
        rf"{_START}(?:\d{{5}}|(?<=(?i:\bnos?)\.? )(?!19|20)\d{{3,4}})/\d\d{_END}"
        r"(?<=(?is:(?:\bnos?\b|applica|\bcase).{0,300}))",
    ),
    Rule(
        Kind.PHONE, rf"{_START}(?=\+ ?[1-9]|00[1-9]\d?[ -]\d|\(\d{{2,5}}\) ?\d{{3}}){DIALLED}(?!\w)", _is_phone_length
    ),
    Rule(Kind.PHONE, rf"{_START}(?:0{{0,2}}1[.-])?\d{{3}}(?P<gap>[.-])\d{{3}}(?P=gap)\d{{4}}(?:x\d{{1,6}})?{_END}"),
    Rule(Kind.PHONE, rf"{_START}(?<!\d )(?=0[1-9]){DIALLED}(?!\w)", _is_national_phone),
    _phone_after(
        rf"{labels.PHONE}(?!\p{{L}})[^\d\n]{{0,30}}?(?:\n:)?\n?"
        r"|(?:cell|desk|office|home|work|direct|contact|[tmf])(?: no\.?| number)? ?:\s?"
    ),
    # These words have other uses, so the number must follow closely or be laid out as a phone number is.
    _phone_after(
        r"(?:call(?:ed|ing|s)?|dial|ring|sms|text|messages?|reach(?:ed)?|contact|answering|my (?:\w{1,12} )?number)\b"
        r"(?:[^\d\n]{0,24}? (?:on|at|to|is))? |(?:call|contact)\b[^\d\n]{0,30}?(?=\d{2,5}[ .-]\d|[0(])"
        r"|(?:messages?|sms) (?:on|to) my [^\d\n]{0,24}?"
    ),
    Rule(
        Kind.PHONE,
        rf"{_START}(?P<it>{DIALLED})[ (-]{{1,2}}(?i:office|fax|mobile|cell|home|work)\b(?! \p{{Ll}})",
        _is_phone_length,
    ),
)

find_birth_dates = Rule(
    Kind.BIRTH_DATE,
    rf"(?i:\bborn\b|birth|\bd\.?o\.?b\b|geb(?:oren|urts|oorte)|naissance|nacimiento|рождения|تولد|متولد)[^\d\n]{{0,30}}\n?(?P<it>{FULL_DATE})"
    rf"(?:(?:,| and) (?P<it>{FULL_DATE})){{0,9}}",
)


def find_numbers(text: str) -> Iterator[Span]:
    """Finds contact details, card and account numbers and other codes, leaving amounts and dates alone."""
    if _MAY_BE_ONLINE.search(text):
        yield from _ONLINE(text)
    if not _TWO_DIGITS.search(text):
        return
    yield from _CERTAIN(text)
    if candidates := list(_UNLESS_AN_AMOUNT(text)):
        figures = Ranges(amounts_and_dates(text))
        for span in candidates:
            is_sort_code = text[max(0, span.start - 16) : span.start].lower().count("sort")  # 20-11-08 reads as a date
            if is_sort_code or not figures.touch(span._replace(end=span.start + 1)):
                yield span


def find_broken_numbers(text: str) -> Iterator[Span]:
    """Finds an identifier that a line break cuts in two, where a check digit or its shape shows that it is one."""
    for gap in _BREAK.finditer(text):
        left, right = text[max(0, gap.start() - _REACH) : gap.start()], text[gap.end() : gap.end() + _REACH]
        above, _, left = left.rpartition("\n")
        left, right = f"{above}\n{left}" if above.endswith(":") else left, right.partition("\n")[0]
        if not regex.search(
            r"[\d@]", left[-20:] + right.partition(" ")[0] * left.endswith((".", "_", "-")) + right[:1]
        ) or not regex.search(r"^\S*[\d@]|^[\w.]+\b", right):
            continue
        for joiner in (" ", "") if (left[-1:].isalnum() or left.endswith(")")) and right[0].isalnum() else ("",):
            for span in find_numbers(left + joiner + right):
                before, after = left[span.start :], right[: max(0, span.end - len(left + joiner))]
                if before and after and _is_one(left[: span.start], before, after, span.kind):
                    yield span._replace(start=gap.start() - len(before), end=gap.end() + len(after))


def _is_one(lead: str, before: str, after: str, kind: Kind) -> bool:
    whole = regex.sub(r"[\W_]", "", before + after).upper()
    if kind is Kind.EMAIL:
        if "@" not in before + after[0]:  # or the line ends a sentence, and the next opens with an address
            return before[-1] in "._-" and before.islower() and not is_common_word(before[:-1], "en")
        return not any(_ONLINE(before))
    if kind is Kind.IBAN:
        return bool(whole.isascii() and iban_check_digits(whole[:2], whole[4:]) == whole[2:4])
    if kind is Kind.CARD:
        return whole.isdecimal() and passes_luhn(whole)
    if kind is Kind.PHONE:
        so_far = len(_digits(before.lstrip("0"))) - 2 * before.startswith(("+", "00"))
        is_a_group = len(_digits(after)) > 2 and not _YEARS.fullmatch(after)
        is_unfinished = so_far < 7 + (before[0] == "0") or (so_far < 9 and is_a_group)
        return before[-1] == "-" or (is_unfinished and len(_digits(after)) > 1 and len(_digits(whole)) <= 15)
    # A short first part that is already in groups, as in "86 095", is unlikely to be the whole.
    # Nor is one in the middle of a sentence, where a form would start another field.
    is_unfinished = " " in before or (len(before) < 7 and bool(regex.search(r"\p{Ll} (?:is|was|ist|es|est) $", lead)))
    return before[-1] in "-/" or (is_unfinished and len(_digits(before)) < 9 and len(_digits(after)) > 1)
