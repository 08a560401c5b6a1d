"""People and organisations, as the name model sees them."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from anonymise.folding import key
from anonymise.model.tagger import NameModel, Tagged
from anonymise.recognisers.cues import is_company
from anonymise.spans import REPLACE_FROM, Kind, Span
from anonymise.vocabulary import Vocabulary, is_never_a_name, is_particle
from anonymise.words import any_of, country_words, is_given_name, is_known_name, listed

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_SENTENCE_END = regex.compile(r"(?<=[\p{Ll}\d)\"]{3}[.?!;]) +|\n+")
_WITHIN_A_NAME = regex.compile(r"[ '-]|(?<=\b\p{L})\.[ -]?")
_COMPANY_FORM = rf"(?=\p{{Lu}})(?i:{any_of('company forms')})\b"
_COMPANY = regex.compile(rf"\b(?:\p{{Lu}}[\p{{L}}'-]{{1,30}},? (?:& )?){{1,4}}{_COMPANY_FORM}")
_WORTH_A_LOOK = 0.15
_BY_WORD_LIST = 0.6


class Names:
    def __init__(self, model: NameModel, vocabulary: Vocabulary, *, organisations: bool) -> None:
        self._model, self._vocabulary, self._organisations = model, vocabulary, organisations

    def __call__(self, text: str) -> Iterator[Span]:
        recased = self._recased(text)
        for start, end in self._passages(recased):
            tagged = [
                word._replace(start=start + word.start, end=start + word.end)
                for word in self._model.tag(recased[start:end])
            ]
            for run in self._runs(recased, tagged):
                yield from self._people(text, run)
                if self._organisations:
                    yield from self._organisation(text, run)
        if self._organisations:
            for company in _COMPANY.finditer(text):
                if any(self._vocabulary.could_be_a_name(word) for word in _WORD.findall(company[0])[:-1]):
                    yield Span(*company.span(), Kind.ORGANISATION, 0.8)

    def _recased(self, text: str) -> str:
        """The model leans on capitals, so give "NADIA FERRANTI" and "priya raman" the ones it expects."""
        name_ends_at = -2

        def recase(match: regex.Match[str]) -> str:
            nonlocal name_ends_at
            word, recased = match[0], match[0]
            if word.isupper() and len(word) > 1:
                recased = word.title() if self._vocabulary.could_be_a_name(word) else word.lower()
            elif word.islower() and len(word) > 2 and not self._vocabulary.is_ordinary(word):
                if is_known_name(word) or match.start() - name_ends_at in (1, 3, 4):  # perhaps past an initial
                    recased, name_ends_at = word.title(), match.end()
            return str(recased if len(recased) == len(word) else word)

        return str(_WORD.sub(recase, text))

    def _passages(self, text: str) -> list[tuple[int, int]]:
        """The sentences that could hold a name. Skipping the others saves the model much of its work."""
        passages: list[tuple[int, int]] = []
        for start, end in pairwise([0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]):
            if any(map(self._is_candidate, _WORD.findall(text, start, end))):
                joins = passages and passages[-1][1] == start and text[start - 1] != "\n"
                passages.append((passages.pop()[0] if joins else start, end))
        return passages

    def _is_candidate(self, word: str) -> bool:
        if word.islower() or len(word) > 40 or key(word) in listed("calendar"):
            return False
        if not word[0].isupper():  # a script without capitals
            return self._model.reads(word)
        return len(word) > 1 and (self._organisations or self._vocabulary.could_be_a_name(word))

    def _runs(self, text: str, tagged: list[Tagged]) -> Iterator[list[Tagged]]:
        """Neighbouring words that could make up one name."""
        run: list[Tagged] = []
        for word in tagged:
            spelling = text[word.start : word.end]
            fits = self._fits_in_a_name(spelling, word)
            if run and not (fits and _WITHIN_A_NAME.fullmatch(text, run[-1].end, word.start)):
                yield run
                run = []
            if fits:
                run.append(word)
        if run:
            yield run

    def _fits_in_a_name(self, spelling: str, word: Tagged) -> bool:
        named = word.person + word.organisation + word.place
        if len(spelling) == 1:
            return spelling.isupper() and named > _WORTH_A_LOOK
        if is_particle(spelling):
            return True
        if is_never_a_name(spelling):
            return False
        if spelling.islower():
            return word.person > REPLACE_FROM and not self._vocabulary.is_ordinary(spelling)
        if not spelling[0].isupper():
            return named > REPLACE_FROM and self._model.reads(spelling)
        return named > REPLACE_FROM or not (
            self._vocabulary.is_ordinary(spelling) or key(spelling) in listed("calendar")
        )

    def _people(self, text: str, run: list[Tagged]) -> Iterator[Span]:
        def is_filler(word: Tagged) -> bool:
            spelling = text[word.start : word.end]
            return word.person < REPLACE_FROM and (
                is_particle(spelling) or not self._vocabulary.could_be_a_name(spelling)
            )

        core = [word for word in run if not is_filler(word)]
        spellings = [text[word.start : word.end] for word in core]
        full_words = [word for word, it in zip(core, spellings, strict=True) if len(it) > 1 and not is_particle(it)]
        if not full_words or is_company(text, core[-1].end) or key(spellings[-1]) in listed("company forms"):
            return
        score = max(word.person for word in full_words)
        if len(full_words) == 1 and not self._stands_alone(text[full_words[0].start : full_words[0].end]):
            score = min(score, _WORTH_A_LOOK) if score > 0.9 else 0
        elif len(core) == len(run) and self._reads_as_a_full_name(spellings, run):
            score = max(score, _BY_WORD_LIST)
        if score >= _WORTH_A_LOOK:
            yield Span(core[0].start, core[-1].end, Kind.PERSON, score)

    def _stands_alone(self, word: str) -> bool:
        """Alone, an abbreviation or an ordinary word is a name only if somebody is known to bear it."""
        if key(word) in country_words() and not is_given_name(word):
            return False
        return is_known_name(word) or not (word.isupper() or self._vocabulary.is_ordinary(word))

    def _reads_as_a_full_name(self, spellings: list[str], run: list[Tagged]) -> bool:
        """A given name, then words that are not ordinary: a person, even where the model guesses a firm."""
        return (
            2 <= len(spellings) <= 4
            and is_given_name(spellings[0])
            and len(spellings[-1]) > 2
            and not any(len(it) > 1 and self._vocabulary.is_ordinary(it) for it in spellings)
            and min(word.place for word in run) < 0.6
        )

    def _organisation(self, text: str, run: list[Tagged]) -> Iterator[Span]:
        """Bodies such as "Supreme Court", named only in ordinary words, identify nobody."""
        words = [word for word in run if word.organisation >= REPLACE_FROM]
        if any(not self._vocabulary.is_ordinary(text[word.start : word.end]) for word in words):
            yield Span(words[0].start, words[-1].end, Kind.ORGANISATION, max(word.organisation for word in words))
