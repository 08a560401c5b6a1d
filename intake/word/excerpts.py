"""Pointing to a place in a draft by quoting it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile

from intake.word.markup import Paragraph, before

_FEWEST_WORDS = 6
_MOST_WORDS = 80


class Clauses:
    """Names a paragraph by enough of its opening words to tell it from the others."""

    def __init__(self, paragraphs: Iterable[Paragraph]) -> None:
        self._needed: dict[tuple[str, ...], int] = {}
        for neighbours in pairwise(sorted({_words(paragraph) for paragraph in paragraphs})):
            shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(*neighbours, strict=False))))
            for words in neighbours:
                self._needed[words] = max(self._needed.get(words, _FEWEST_WORDS), shared + 1)

    def name(self, paragraph: Paragraph) -> str:
        words = _words(paragraph)
        end = _safe_end(words, self._needed.get(words, _FEWEST_WORDS))
        return f"the clause {'beginning ' if end < len(words) else ''}“{' '.join(words[:end])}”"


def closing_words(text: str) -> str:
    backwards = text.split()[::-1]
    return " ".join(backwards[: _safe_end(backwards, _FEWEST_WORDS)][::-1])


def _words(paragraph: Paragraph) -> tuple[str, ...]:
    return tuple(before(paragraph.pieces).split())


def _safe_end(words: Sequence[str], fewest: int) -> int:
    """An excerpt stops at a plain word, because half a name or a number could slip past the anonymiser."""
    words = words[:_MOST_WORDS]
    ends = (number for number, word in enumerate(words, 1) if word.strip(".,;:").isalpha() and word.islower())
    return next((number for number in ends if number >= fewest), len(words))
