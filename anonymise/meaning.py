"""Words that the models take for people, and that the case itself shows to be none."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import regex

from anonymise.folding import WORD, key
from anonymise.languages import ENGLISH
from anonymise.spans import REPLACE_FROM, Kind, Span
from anonymise.vocabulary import Vocabulary
from anonymise.word_lists import is_given_name, is_known_name, listed

_TERM = r"[\"„«] ?(?P<term>\p{Lu}[\p{L} '-]{1,60}?) ?[\"»]"
_DEFINED = regex.compile(
    rf"\((?:[^()\"\n]{{0,40}} )?{_TERM} ?\)|{_TERM},? (?:shall )?(?:means?|ha(?:s|ve) the meaning|refers to|genannt)\b"
    rf"|(?i:hereinafter|referred to as|nachfolgend|ci-après|en adelante|hierna|далее)[^\"„«\n]{{0,24}}{_TERM}"
)
_IN_LOWER_CASE = regex.compile(r"(?<![\w@./-])\p{Ll}{2,}(?![\w@]|\.\w)")
_LETTERED = regex.compile(r"(?m)^[A-Z]\. \p{L}+")  # as in "B. Imposition of the penalty"
_ROLE = regex.compile(r"(?P<verb>\p{L}{5,})(?:er|or|ee)s?")  # one who does it, as in Arranger and Indemnitee
_BEFORE_A_HEADING = regex.compile(r"(?<=\A|\n|\d\.? |\p{Ll}{3}\. |\([a-z]\) )")
_DETERMINER = regex.compile(r"(?r)\b(?i:the|an?|any|each|such|no|every|this|its) ")


class Usage:
    """How one case uses its words."""

    def __init__(self, texts: Sequence[str], vocabulary: Vocabulary) -> None:
        self._texts, self._vocabulary = texts, vocabulary

    @cached_property
    def _defined(self) -> set[str]:
        return {key(match["term"]) for text in self._texts for match in _DEFINED.finditer(text)}

    @cached_property
    def _in_lower_case(self) -> set[str]:
        return {word for text in self._texts for word in _IN_LOWER_CASE.findall(text)}

    def screened(self, text: str, spans: Iterable[Span]) -> list[Span]:
        """The spans, with defined terms, headings and the case's own common words no more than doubtful."""
        return [
            span._replace(score=min(span.score, REPLACE_FROM / 2))
            if span.kind is Kind.PERSON and self._is_no_person(text, span)
            else span
            for span in spans
        ]

    def _is_no_person(self, text: str, span: Span) -> bool:
        words = WORD.findall(text, span.start, span.end)
        if (heading := _LETTERED.match(text, span.start)) and heading.end() >= span.end:
            return self._vocabulary.is_in_dictionary(words[-1]) and not is_known_name(words[-1])
        if span.of(text).isupper() and key(span.of(text)) in listed("acronyms"):
            return True
        if is_given_name(words[0]) or any(len(word) == 1 for word in words):
            return False  # Will may well write "will"
        if len(words) == 1 and (role := _ROLE.fullmatch(words[0])) and not is_known_name(words[0]):
            verbs = (role["verb"], f"{role['verb']}e")
            if self._vocabulary.language == ENGLISH and any(map(self._vocabulary.is_ordinary, verbs)):
                return True
        are_common = all(map(self._vocabulary.is_in_dictionary, words))
        if key(span.of(text)) in self._defined:
            return are_common or not any(map(is_known_name, words))
        if not are_common:
            return False
        if all(word.lower() in self._in_lower_case and not word.islower() for word in words):
            return True
        is_a_thing = bool(_DETERMINER.match(text, max(0, span.start - 8), span.start))
        is_a_heading = _BEFORE_A_HEADING.match(text, span.start) and text.startswith(".", span.end)
        return not any(map(is_known_name, words)) and (is_a_thing or bool(is_a_heading) or span.of(text).isupper())
