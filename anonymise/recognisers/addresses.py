"""Street addresses and postcodes. A pattern finds the street; the address then grows over its town and region."""

from collections.abc import Iterator

import regex

from anonymise.folding import key
from anonymise.protected import amounts_and_dates
from anonymise.recognisers.rules import Rule, together
from anonymise.spans import Kind, Ranges, Span, merge
from anonymise.vocabulary import Vocabulary, is_never_a_name
from anonymise.word_lists import any_of, country_words, listed

_HOUSE = r"(?<![\w.,/:$£€§-])\d{1,5}[A-Za-z]?(?:[-/](?:\d{1,4}[A-Za-z]?|[A-Z]\d?)| [a-h](?=,|\n))?(?!\w|[.,:]\d)"
_NAME = r"(?:\p{Lu}[\p{L}'-]{0,30}\.?|\d{1,3}(?:st|nd|rd|th))"
_NAMES = rf"{_NAME}(?: (?:{any_of('place joiners')} ){{0,2}}{_NAME}){{0,3}}"
_ANY_NAMES = r"(?:[\p{L}'-]{1,30}\.? ){1,4}"
_OPENING = rf"(?:(?!via )(?i:{any_of('street openings')})\.?\s|C/ ?)(?:{any_of('place joiners')}\s){{0,2}}"
_POST_TOWN = r"(?:(?:[A-Z]{1,2}-)?\d{5} |\d{4} ?[A-Z]{2}\s)\p{Lu}[\p{L}'-]{2,40}"  # as continental Europe writes it
_UNIT = r"(?i:apt|apartment|suite|ste|flat|unit)\.? #?\d{1,5}[A-Za-z]?\b"
_BRITISH_POSTCODE = r"\b[A-PR-UWYZ][A-HK-Y]?\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}\b(?<![GMT]B|\d(?:ST|ND|RD|TH))"
_CUE = (
    r"(?i:\baddress(?:es)?\b[^\n\d:]{0,40}?(?: is|:| to)"
    r"|\b(?:live[sd]?|living|reside[sd]?|residing|located|situated) (?:at|in|on)"
    r"|\b(?:sen[dt]|ship(?:ped)?|deliver(?:ed)?|return(?:ed)?|mail(?:ed)?)\b[^\n\d.]{0,16} to"
    r"|\b(?:meet \w{2,4}|arrived?|is|are) (?:at|on))[\s\"]{1,12}"
)
_DWELLING = r"(?:Cottage|House|Farm|Lodge|Barn|Manor|Hall)"
_LOWER_CASE_ENDINGS = r"(?:street|road|avenue|lane|drive|crescent|terrace|boulevard|rd|ave)"
_STREETS = together(
    *(
        Rule(Kind.ADDRESS, pattern)
        for pattern in (
            rf"{_HOUSE},? {_NAMES} (?=\p{{Lu}})(?i:{any_of('street endings')})\b",
            rf"{_HOUSE},? {_ANY_NAMES}{_LOWER_CASE_ENDINGS}\b",
            rf"(?<=\b(?:at|to|is) ){_HOUSE},? (?:\p{{Ll}}{{3,30}} ){{1,2}}(?:close|gardens|grove|mews)\b",
            rf"\b(?:{_NAME} {_DWELLING}, )?(?:{_NAME} ){{1,2}}(?=\p{{Lu}})(?i:{any_of('street endings')})"
            rf"(?:(?:, |,?\n){_NAMES}){{1,3}},?\s{_BRITISH_POSTCODE}",  # a house with a name and no number
            rf"{_HOUSE},? {_OPENING}[\p{{L}}'-]{{2,30}}",
            rf"\b{_OPENING}{_NAMES},? {_HOUSE}",
            rf"{_HOUSE},? (?:route|place|cours) (?:{any_of('place joiners')}\s){{1,2}}{_NAMES}",
            rf"\b(?i:jalan|jln|lorong|persiaran|lebuh|lingkaran)\.? {_NAME}(?:\d[\w/-]{{0,12}})?",
            rf"\b(?:\p{{Lu}}[\p{{L}}'.-]{{1,30}} ){{0,2}}(?:\p{{Lu}}[\p{{L}}-]{{1,30}} ?|\p{{Ll}}{{4,30}})"
            rf"(?i:{any_of('street joins')})\.? {_HOUSE}",
            rf"\b(?:ул|пер|пр-к?т|улица|проспект|переулок)\.? ?{_NAMES},? (?:(?:д|дом)\.? ?)?{_HOUSE}"
            r"(?:,? (?:корп|стр|кв|квартира|офис)\.? ?\d{1,4}){0,3}",
            r"\b(?i:p\.? ?o\.? box|post office box|postfach|(?:psc|unit) \d{1,5},? box) \d{1,6}\b",
            r"\b(?i:(?:usns|usnv|uss|uscgc) [\p{L}'-]{2,30}\s)?(?i:[adf]po a[aep]) \d{5}\b",
            rf"{_HOUSE} (?:[\p{{L}}'.-]{{1,30}} ){{1,5}}(?:{_HOUSE}\.?)?\W{{0,6}}{_UNIT}",
            rf"{_HOUSE},? {_NAMES}(?:(?:, |,?\n){_NAMES}){{0,3}},?\s{_BRITISH_POSTCODE}",
            rf"\b{_UNIT},? {_HOUSE} {_NAMES}",
            rf"\b(?i:the corner of) (?:{_HOUSE} )?(?:\p{{L}}{{1,3}}\. )?{_NAMES}(?: \p{{Ll}}{{1,8}}\.?)?"
            rf"(?: {_HOUSE}\.?)? and (?:\p{{Ll}}{{2,3}} )?{_NAMES}",
            rf"{_CUE}(?P<it>{_HOUSE},? (?:{_HOUSE} )?{_NAMES}|(?:{_HOUSE} )?{_NAMES} {_HOUSE})",
            rf"(?m)^[^\w\n]{{0,6}}(?P<it>(?=(?i:apt|suite|flat)){_UNIT})$",
            rf"(?m)^[^\w\n]{{0,6}}(?P<it>{_HOUSE} (?=\p{{Lu}}\p{{Ll}}){_NAMES} {_HOUSE})\.?$",
        )
    )
)
# Elsewhere a street need have no word for street, and is known by the town after it.
_BEFORE_A_TOWN = regex.compile(rf"{_HOUSE}(?=(?:, | ?\n)(?P<town>{_POST_TOWN}))")
_STREET_NAME = regex.compile(
    rf"(?r)\b(?P<where>(?:Am|Im|Zu[mr]|(?:An|Auf|In|Hinter|Unter) de[rmn]) )?(?P<name>{_NAME}) "
)
_LABELLED = regex.compile(
    r"(?<!(?i:mail|ip|web|mac|internet)[ -]?)(?i:\b(?:\p{L}{0,12}anschrift|(?:wohn|liefer|post|woon)?add?ress?e|adres"
    r"|domicilio|dirección|siège social|indirizzo|endereço|адрес(?: регистрации| проживания)?|نشانی|آدرس))"
    r"\**\"? ?:\** ?\"?(?=[^\n@]{0,80}\d)(?P<it>[\p{L}\d](?:(?!,? (?i:tel|tél|тел|fax|e-?mail|инн|تلفن)|\p{L}+ ?:)"
    r"(?:[\p{L}\p{M}\d,،/'()ºª°№-]| (?! )"
    r"|(?<!\d)\.(?= ?[\d,])|(?<=\b(?:\p{L}{1,3}|Avda|Ctra|просп))(?<!\d{5} \p{Lu}\p{L}+)\."  # after an abbreviation
    r")){6,150}+)(?<=\p{L}{3}.*)(?![@:])"
)
_LOWER_CASE_WORD = regex.compile(r"(?<![\w'-])\p{Ll}{4,}+(?!\.)")
_LOOSE_END = regex.compile(r"(?:[ ,،.(-]|(?<= )\p{Ll}{2,3}\b)+$")
_REGION_AND_POSTCODE = regex.compile(r" ?\n[\p{L} ,،]{3,50}[,،] ?(?:[\p{L} ]{3,30} )?\d{5,10}(?m:$)")
find_postcodes = together(
    Rule(Kind.POSTCODE, _BRITISH_POSTCODE),
    Rule(Kind.POSTCODE, r"\b[ABCEGHJ-NPRSTVXY]\d[A-Z] \d[A-Z]\d\b"),
    Rule(Kind.POSTCODE, r"\p{Ll}, (?!ID|NO)[A-Z]{2} (?P<it>\d{5}(?:-\d{4})?)\b(?![.,]\d)"),
    Rule(
        Kind.POSTCODE,
        r"(?i:\b(?:zip|post(?:al)?)[ _]?code|\bzip|کد ?پستی)[\s:=\"]{1,6}(?:is )?"
        r"(?P<it>(?i:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2})|\d{3,10}(?:[ -]\d{2,5})?(?: [A-Z]{2})?)\b",
    ),
)

_BEFORE = regex.compile(
    rf"(?r)(?:\b(?:{_UNIT}|(?i:no|lot)[.:]? ?{_HOUSE}|(?i:no|lot)\.?)[\s,]{{1,2}}|{_HOUSE},? |{_HOUSE} ?& ?){{1,4}}"
)
_PART = regex.compile(r"(?P<gap>\.?[ ,>()]{0,4}(?:\n[^\w\n]{0,6})?)(?P<word>[\p{L}\d∆][\p{L}\p{M}\d∆'/&-]{0,40})")
_CLAUSE_NUMBER = regex.compile(r"\d{1,2}(?:(?:\.\d{1,2}){1,3}\.?|[.)])[ \t]+\p{L}")
_REST_OF_LINE = regex.compile(r"[^\n]{0,80}")
_LABEL = regex.compile(r"\.? ?(?:\p{L}{2,8}\.? ?)?[:@]|(?<=\b\p{Lu}{3,6}) \d{7}")
_ABBREVIATION = regex.compile(r"(?r)\b(?i:apt|ste|no|u|ul|rkp|krt|str|\p{L})")
_UNIT_AHEAD = regex.compile(rf"\W{{1,6}}{_UNIT}")
_JOINED_STREET = regex.compile(r"\p{Lu}[\p{L}-]{2,30}(?i:stra(?:ße|sse|at)|str|gasse|allee|laan|gracht)\b")
_TOWN_AHEAD = regex.compile(rf"(?:,? |,? ?\n){_POST_TOWN}")
_UP_TO_POSTCODE = regex.compile(r"(?:,\s?[\p{Lu}\d][\w/-]*(?: [\p{Lu}\d][\w/-]*){0,3}){1,2},\s?\d{5}(?= \p{Lu})")
_MOST_PARTS = 16


def _labelled(text: str) -> Iterator[Span]:
    """What follows "Anschrift:" and the like, where no English word marks the street."""
    for match in _LABELLED.finditer(text):
        frame = listed("street openings", "street endings", "street joins", "address words", "units")
        prose = (it.start() for it in _LOWER_CASE_WORD.finditer(match["it"]) if key(it[0]) not in frame)
        value = _LOOSE_END.sub("", match["it"][: next(prose, None)])
        if regex.search(r"\d", value):
            end = match.start("it") + len(value)
            last_line = _REGION_AND_POSTCODE.match(text, end)
            yield Span(match.start("it"), last_line.end() if last_line else end, Kind.ADDRESS)


class Addresses:
    """Finds street addresses."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def __call__(self, text: str) -> Iterator[Span]:
        streets = [street for street in _STREETS(text) if self._names_a_street(text, street)]
        streets += _labelled(text)
        if self._vocabulary.language != "en":
            streets += self._before_towns(text)
        figures = Ranges(amounts_and_dates(text) if streets else [])
        for street in merge(street for street in streets if not figures.touch(street)):
            before = _BEFORE.match(text, max(0, street.start - 60), street.start)
            start = (
                before.start()
                if before and not figures.touch(Span(before.start(), before.end(), street.kind))
                else street.start
            )
            yield street._replace(start=start, end=self._end(text, street, figures))

    def _names_a_street(self, text: str, street: Span) -> bool:
        """Rules out "3 High Court", "2 hours by road" and "Article 5"."""
        found = street.of(text)
        words = [word for word in regex.findall(r"\p{L}{2,}", found) if key(word) not in ("the", "corner", "of", "and")]
        if any(key(word) in listed("not streets") for word in words):
            return False
        if any(word.islower() and key(word) in listed("grammar") - listed("place joiners") for word in words):
            return False
        # German's dictionary takes Goethestraße and Marktplatz for ordinary compounds.
        if _JOINED_STREET.search(found) or self._town_after(text, street.end):
            return True
        marks_a_street = listed("street endings", "street openings", "units") - {"court", "way", "point", "view", "no"}
        return any(key(word) in marks_a_street or not self._vocabulary.is_ordinary(word) for word in words)

    def _before_towns(self, text: str) -> Iterator[Span]:
        """Rules out "Position 12, 45000 Schrauben"."""
        for house in _BEFORE_A_TOWN.finditer(text):
            if street := _STREET_NAME.match(text, max(0, house.start() - 50), house.start()):
                names = (street["name"], house["town"].split()[-1])
                if (
                    street["where"]
                    or not house["town"][4].isdecimal()
                    or not all(map(self._vocabulary.is_ordinary, names))
                ):
                    yield Span(street.start(), house.end("town"), Kind.ADDRESS)

    def _town_after(self, text: str, position: int) -> regex.Match[str] | None:
        """In English, what looks like a postcode and its town is more often "25000 Shares"."""
        return _TOWN_AHEAD.match(text, position) if self._vocabulary.language != "en" else None

    def _end(self, text: str, street: Span, figures: Ranges) -> int:
        end, in_lower_case = street.end, street.of(text).islower()
        position = end
        for _ in range(_MOST_PARTS):
            town = self._town_after(text, position) or _UP_TO_POSTCODE.match(text, position)
            if town and not figures.touch(Span(town.start(), town.end(), street.kind)):
                position = end = town.end()
            part = _PART.match(text, position)
            if (
                not part
                or figures.touch(Span(part.start("word"), part.end(), street.kind))
                or not self._joins(text, part)
            ):
                break
            position = part.end()
            if part["word"] in listed("place joiners"):
                continue
            is_listed = "," in part["gap"] or bool(_UNIT_AHEAD.match(text, position))
            if not self._is_place(part["word"], in_lower_case, is_listed):
                break
            end = position
        return end

    def _joins(self, text: str, part: regex.Match[str]) -> bool:
        """Whether this part continues the address, and does not start a sentence, a label or an unrelated line."""
        if not part["gap"] or (_LABEL.match(text, part.end()) and not part["word"].isdecimal()):
            return False
        if "\n" in part["gap"] and _CLAUSE_NUMBER.match(text, part.start("word")):
            return False
        is_unit = key(part["word"]) in listed("units") - {"no"}
        is_ordinal = text[part.start() - 1].isdecimal() and "\n" in part["gap"]  # as Hungarians write a house number
        carries_on = is_unit or is_ordinal or part["word"][0].isdecimal() or "," in part["gap"]
        if part["gap"].startswith(".") and not carries_on:
            return bool(_ABBREVIATION.match(text, max(0, part.start() - 8), part.start())) and "\n" not in part["gap"]
        if "\n" not in part["gap"] or is_unit:
            return True
        line = _REST_OF_LINE.match(text, part.start("word"))[0]
        words = regex.findall(r"[\p{L}\d]+", regex.split(r"[.?!](?: |$)| (?:after|in|last|for|by) ", line)[0])
        has_a_label = ":" in line or ".-Nr" in line
        return len(words) <= 8 and not has_a_label and all(self._is_place(word, True, False) for word in words)

    def _is_place(self, word: str, in_lower_case: bool, is_listed: bool) -> bool:
        if any(map(str.isdecimal, word)):
            return sum(map(str.isdecimal, word)) <= 6 or bool(regex.fullmatch(r"\d{5}-\d{3,4}", word))
        if word == "nan" or (
            len(word) <= 2 and word.isupper() and word != "I"
        ):  # an empty cell, as pandas writes it; a state
            return True
        if word.islower() and not in_lower_case:
            return False
        if key(word) in listed("place words", "units", "street endings", "place joiners") | country_words():
            return True
        if is_never_a_name(word) or key(word) in listed("calendar", "company forms"):
            return False
        return not self._vocabulary.is_ordinary(word) or (is_listed and word.istitle())
