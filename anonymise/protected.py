"""What looks like an identifier and must stay: amounts, dates and the parties to cited cases."""

from collections.abc import Iterator

import regex

from anonymise.word_lists import any_of

MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?|فروردین|اردیبهشت|خرداد|تیر|مرداد|شهریور|مهر|آبان|آذر|دی|بهمن|اسفند)"
)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_YEAR = r"(?:1[3-9]|20)\d\d"
FULL_DATE = (
    rf"(?<![\w/.-])(?i:{_YEAR}(?P<a>[-/.]){_DAY}(?P=a){_DAY}|{_DAY}(?P<b>[-/.]){_DAY}(?P=b)(?:{_YEAR}|\d\d)"
    rf"|{_DAY}(?:st|nd|rd|th)?(?: of |[ -]){MONTH}(?: ماه)?[ ,.-]{{1,2}}{_YEAR}"
    rf"|{MONTH}\.? {_DAY}(?:st|nd|rd|th)?,? {_YEAR})(?!\d|[-/.]\d)"
)
_PART_OF_DATE = rf"\b(?i:{_DAY}(?:st|nd|rd|th)? (?:of )?{MONTH}|{MONTH}\.?,? (?:{_YEAR}|{_DAY}(?:st|nd|rd|th)?))\b"
_CURRENCY = rf"(?:\p{{Sc}}|(?<!\p{{L}})(?i:{any_of('currencies')})(?!\p{{L}}))"
_FIGURE = r"\d{1,20}(?:[,.' ]\d{3}(?!\d)){0,6}(?:[.,]\d{1,2}(?!\d))?"
_AMOUNT = (
    rf"{_CURRENCY} ?{_FIGURE}(?![\d-])|(?<![\d-]){_FIGURE} ?(?:{_CURRENCY}(?! ?\d)|%)"
    r"|(?<![\d.,])(?:\d{1,3}(?:,\d{3}){1,6}(?:\.\d{1,2})?|\d{1,15}\.\d\d)(?![.,-]?\d)"
)
_LABELLED_AMOUNT = (
    r"\b(?i:total|amount|balance|gross|net|net[ _]pay|salary|مبلغ|پرداختی|دریافتی|حقوق|جمع|مانده)"
    r"\"?[ :=\t\"]{1,8}\K\d{1,15}\b(?![ -]\d)"
)
_FIGURES = regex.compile(f"{FULL_DATE}|{_PART_OF_DATE}|{_AMOUNT}|{_LABELLED_AMOUNT}")

_PARTY_WORD = r"(?!(?:Mrs?|Ms|Miss|Dr)\b)\p{Lu}[\p{L}'&-]{0,30}\.?"
_PARTY = rf"{_PARTY_WORD}(?:,? (?:(?:and|of|the|&|de|van|ex rel\.) ){{0,2}}{_PARTY_WORD}){{0,5}}"
_LOWER_CASE_PARTY = r"[\p{L}'&-]{1,30}\.?(?: [\p{L}'&-]{1,30}\.?){0,2}"
_VOLUME_AND_PAGE = rf"\d{{1,4}} (?!(?i:{MONTH})\b)\p{{L}}[\p{{L}}\d.' ]{{0,16}} \d{{1,5}}"
_REPORT = (
    rf"(?: \(dec\.\)| \(no\. \d\)| \[GC\]){{0,3}},? ?(?:[\[(]\d{{4}}[\])]|{_VOLUME_AND_PAGE}|supra|cited above"
    r"|\(?(?:\(dec\.\), )?nos?\. \d{3,5}/\d\d(?:(?:, | and )\d{3,5}/\d\d){0,20})"
)
_SHORT_FORM = regex.compile(
    r"\b[\p{L}'-]{2,30}, (?:supra\b|cited above|\d{1,4} \p{L}{1,6}\.[\p{L}\d. ]{0,12} (?:at )?\d)"
)
_EPONYM = regex.compile(rf"\b\p{{Lu}}[\p{{L}}-]{{2,40}}(?:'s?)?(?i: little| last)? (?i:{any_of('eponyms')})\b")
_STATUTE = regex.compile(
    r"\b(?:\p{Lu}\p{L}{1,20}-[\p{L}-]{2,40}(?: \p{Lu}\p{Ll}{2,20}){1,4}|\p{Lu}[\p{L}-]{2,40}) Act\b"
)
_TERM_OF_ART = regex.compile(rf"\b(?i:{any_of('terms of art')})\b")
_PRECEDENT = regex.compile(
    r"(?<=\b(?i:overrul(?:e[sd]?|ing)|disapprov(?:e[sd]?|ing)|recede from|(?:decision|holding|opinion|held) in) )"
    r"[\p{L}'-]{2,30}(?:(?:, and|,| and) [\p{L}'-]{2,30}){0,4}"
)
_VERSUS = regex.compile(r" (?:v|vs|V)\.? |\b(?i:in re|ex parte) ")
_CLAIMANT = regex.compile(rf"(?r)\b{_PARTY}")
_ANY_CLAIMANT = regex.compile(rf"(?r)\b{_LOWER_CASE_PARTY}")
_DEFENDANT = regex.compile(rf"(?:the )?{_PARTY}(?P<report>{_REPORT})?|{_LOWER_CASE_PARTY}(?P<report>{_REPORT})?")


def amounts_and_dates(text: str) -> list[tuple[int, int]]:
    """The start and end of each amount and date in a text."""
    return [match.span() for match in _FIGURES.finditer(text)]


def citations(text: str) -> Iterator[tuple[int, int, bool]]:
    """Each "A v B", "Sherman Act" or the like, and whether it is plainly public. If not, it may be the team's own."""
    for pattern in (_SHORT_FORM, _EPONYM, _STATUTE, _TERM_OF_ART, _PRECEDENT):
        yield from ((match.start(), match.end(), pattern is not _PRECEDENT) for match in pattern.finditer(text))
    for versus in _VERSUS.finditer(text):
        if defendant := _DEFENDANT.match(text, versus.end()):
            before = (text, max(0, versus.start() - 200), versus.start())
            claimant = _CLAIMANT.match(*before) or _ANY_CLAIMANT.match(*before)
            yield (claimant or versus).start(), defendant.end(), bool(defendant["report"])
