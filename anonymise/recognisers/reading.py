"""What the name model is shown: the sentences that could hold a name, with the capitals that it expects."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from anonymise.folding import key
from anonymise.model.tagger import NameModel, Tagged
from anonymise.vocabulary import Vocabulary, has_an_english_ending
from anonymise.words import is_known_name, listed

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_SENTENCE_END = regex.compile(r"(?<=[\p{Ll}\d)\"]{3}[.?!;]) +|\n+")
_OPTIONS = regex.compile(
    r"(?sm)(?<=^ {0,8}|[?:] )(?P<letter>A)\. .{1,200}?\s(?P<letter>B)\. (?:.{1,200}?\s(?P<letter>[C-H])\. ){0,6}"
)
_LITTLE_CONTEXT = 50  # characters


class Reading(NamedTuple):
    recased: str  # as long as the text, so that offsets hold
    words: list[Tagged]


def _without_option_letters(options: regex.Match[str]) -> str:
    """In a multiple-choice question, "B. London" is not somebody's initial and name."""
    letters = set(options.starts("letter"))
    return "".join("1" if at in letters else it for at, it in enumerate(options[0], options.start()))


class Reader:
    def __init__(self, model: NameModel, vocabulary: Vocabulary, *, organisations: bool) -> None:
        self._model, self._vocabulary, self._organisations = model, vocabulary, organisations

    def read(self, texts: Sequence[str]) -> list[Reading]:
        readings = [Reading(self._recased(text), []) for text in texts]
        passages = [(reading, *passage) for reading in readings for passage in self._passages(reading.recased)]
        tagged = self._model.tag([reading.recased[start:end] for reading, start, end in passages])
        for (reading, start, _), words in zip(passages, tagged, strict=True):
            reading.words.extend(word._replace(start=start + word.start, end=start + word.end) for word in words)
        return readings

    def _recased(self, text: str) -> str:
        """The model leans on capitals, so give "NADIA FERRANTI" and "priya raman" the ones it expects."""
        name_ends_at = -2

        def recase(match: regex.Match[str]) -> str:
            nonlocal name_ends_at
            word, recased = match[0], match[0]
            if word.isupper() and len(word) > 1:
                recased = word.title() if self._vocabulary.could_be_a_name(word) else word.lower()
            elif len(word) == 1 and word != "a" and match.start() == name_ends_at + 1 and text[name_ends_at] == " ":
                recased = word.upper()
            elif word.islower() and len(word) > 2 and not self._vocabulary.is_ordinary(word):
                follows_a_name = match.start() - name_ends_at in (1, 3, 4)  # perhaps past an initial
                if (follows_a_name and not has_an_english_ending(word)) or is_known_name(word):
                    recased, name_ends_at = word.title(), match.end()
            return str(recased if len(recased) == len(word) else word)

        return str(_WORD.sub(recase, _OPTIONS.sub(_without_option_letters, text)))

    def _passages(self, text: str) -> list[tuple[int, int]]:
        """The sentences that could hold a name. Skipping the others saves the model much of its work."""
        passages: list[tuple[int, int]] = []
        for start, end in pairwise([0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]):
            joins = passages and passages[-1][1] == start and text[start - 1] != "\n"
            gives_context = joins and start - passages[-1][0] < _LITTLE_CONTEXT
            if gives_context or any(map(self._is_candidate, _WORD.findall(text, start, end))):
                passages.append((passages.pop()[0] if joins else start, end))
        return passages

    def _is_candidate(self, word: str) -> bool:
        if word.islower() or len(word) > 40 or key(word) in listed("calendar"):
            return False
        if not word[0].isupper():  # a script without capitals
            return self._model.reads(word)
        return len(word) > 1 and (self._organisations or self._vocabulary.could_be_a_name(word))
