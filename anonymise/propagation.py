"""An identifier found once is replaced wherever it appears in its matter."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import regex

from anonymise import russian
from anonymise.folding import WORD, key
from anonymise.protected import FULL_DATE, amounts_and_dates
from anonymise.spans import Kind, Ranges, Span
from anonymise.surrogates.numbers import date_key, subscriber_digits
from anonymise.terms import Terms
from anonymise.vocabulary import Vocabulary, is_never_a_name, is_particle, joining_particles
from anonymise.word_lists import country_words, is_known_name, listed

_DATE = regex.compile(FULL_DATE)
_DIGIT_RUN = regex.compile(r"(?<![\d,.])\d(?:[ ()-]{0,2}\d){6,14}(?![,.]?\d)")
_WITHIN_A_NUMBER = regex.compile(r"(?<=\d[,./-])|.*?,")
_SENTENCE_START = regex.compile(r"(?<=(?:\A|[.?!] |\n))\p{L}+ (?:you|I|we|they|it|he|she|the|this|that|a|an)\b")
_SHORTEST_CODE = 4
_LONGEST_TERM = 200
_CYRILLIC_NAME = regex.compile(r"\b(?=\p{Lu})\p{Cyrillic}{3,}")
_ARTICLE_BEFORE = regex.compile(r"(?r)\b(?i:de[rmns]|die|eine?[mnrs]?|vom|zum|als|Vorsitzende[rn]?) ")
_OPENS_A_SENTENCE = regex.compile(r"(?<=\A|[.?!:] |\n)\p{L}+ ")


class Originals:
    """The identifiers of one matter. They live only in memory."""

    def __init__(self, found: Iterable[tuple[str, Kind]], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._kinds: dict[str, Kind] = {}
        self._demanded: set[str] = set()
        self._phones: set[str] = set()
        self._stems: set[str] = set()  # of Russian names
        self._birth_dates: set[tuple[int, ...]] = set()
        for text, kind in found:
            self._learn(text, kind)
        self._terms = Terms(self._kinds)

    def _learn(self, text: str, kind: Kind) -> None:
        if kind is Kind.BIRTH_DATE:
            self._birth_dates.add(date_key(text))
            return
        if kind is Kind.PERSON and key(text) in listed("grammar surnames"):  # Mr He is not every "He"
            return
        if kind is Kind.PHONE:
            self._phones.add(subscriber_digits(text))
        if kind is Kind.TERM:
            self._demanded.add(key(text))
        elif len(text) > _LONGEST_TERM or all(len(word) == 1 and word.isascii() for word in WORD.findall(text)):
            return
        self._kinds.setdefault(key(text), kind)
        if kind in (Kind.PERSON, Kind.ORGANISATION, Kind.TERM):
            joining = joining_particles(text)
            for word in WORD.finditer(text):
                is_surname = kind is Kind.PERSON and word.start() not in joining and word[0] != "فرد"
                if (is_surname or not is_particle(word[0])) and self._identifies(word[0], kind):
                    self._kinds.setdefault(key(word[0]), kind)
                    if kind is Kind.PERSON and not word[0].isascii() and (form := russian.declined(word[0])):
                        self._stems.add(form.stem)

    def _identifies(self, word: str, kind: Kind) -> bool:
        if len(word) < 2 or word.isdecimal() or is_never_a_name(word):
            return False
        is_abbreviation = word.isupper() and len(word) <= 3
        if kind is Kind.PERSON:
            return is_known_name(word) or not (is_abbreviation or key(word) in country_words())
        is_generic = key(word) in listed("company forms") or key(word) in country_words()
        return not (is_generic or self._vocabulary.is_ordinary(word))

    def find(self, folded: str) -> Iterator[Span]:
        """Every place in a text where one of them appears, however it is written."""
        text = _Text(folded)
        for start, end, term in self._terms.find(folded):
            span = Span(start, end, self._kinds[term])
            if term in self._demanded or self._is_the_identifier(text, span):
                yield span
        for word in _CYRILLIC_NAME.finditer(folded) if self._stems else ():
            if (form := russian.declined(word[0])) and form.stem in self._stems:
                yield Span(word.start(), word.end(), Kind.PERSON)
        if self._phones:  # the same line, with or without its country code
            for run in _DIGIT_RUN.finditer(folded):
                span = Span(run.start(), run.end(), Kind.PHONE)
                if subscriber_digits(run[0]) in self._phones and not text.figures.cover(span):
                    yield span
        if self._birth_dates:
            for date in _DATE.finditer(folded):
                if date_key(date[0]) in self._birth_dates:
                    yield Span(date.start(), date.end(), Kind.BIRTH_DATE)

    def _is_the_identifier(self, text: "_Text", span: Span) -> bool:
        """Mr May is not the month, Ms Brown is not the colour, and employee 4500 is not 4,500."""
        found = span.of(text.folded)
        is_whole_text = len(text.folded) < len(found) + 4 and key(text.folded) == key(found)
        if key(found).isdecimal():
            if _WITHIN_A_NUMBER.match(text.folded, span.start, span.end):
                return False
            return (is_whole_text or len(found) >= _SHORTEST_CODE) and not text.figures.cover(span)
        if span.kind not in (Kind.PERSON, Kind.ORGANISATION, Kind.TERM) or is_whole_text:
            return True
        words = WORD.findall(found)
        if len(words) > 1 and len(key(found)) < 6 and not (found.istitle() or found.isupper()):
            return False
        if len(words) > 1:
            return not (found.islower() and all(map(self._vocabulary.is_ordinary, words))) or len(key(found)) > 8
        if key(found) in listed("calendar") and text.figures.cover(span):
            return False
        if is_particle(found) and found.isascii():  # Das and Le also open German and French sentences
            is_an_article = self._vocabulary.language != "en" and _OPENS_A_SENTENCE.match(text.folded, span.start)
            return found[0].isupper() and not is_an_article
        if span.kind is Kind.PERSON and key(found) in listed("european roles"):  # Frau Richter is not every judge
            return found[0].isupper() and not _ARTICLE_BEFORE.match(text.folded, 0, span.start)
        if self._vocabulary.is_ordinary(found) or len(found) < 3:
            return found[0].isupper() and not _SENTENCE_START.match(text.folded, span.start)
        return True


class _Text:
    def __init__(self, folded: str) -> None:
        self.folded = folded

    @cached_property
    def figures(self) -> Ranges:
        return Ranges(amounts_and_dates(self.folded))
