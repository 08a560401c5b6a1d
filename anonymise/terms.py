"""Finding known terms in text, however they are cased, accented, spaced or punctuated, in linear time."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import regex

from anonymise.folding import key

# As folding.WORD, except that SaraKarimi is two.
_TOKEN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\d+|\p{Lu}?\p{Ll}[\p{Ll}\p{M}]*|\p{Lu}+(?!\p{Ll})"
    r"|(?:(?![\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])[\p{L}\p{M}])+"
)
_WIDEST_GAP = 6
_EMBEDDED_FROM = 9  # letters; a term this long is not inside another word by chance


class Terms:
    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = sorted(set(keys) - {""})
        self._by_opening: dict[str, list[str]] = {}
        for term in self._keys:
            if len(term) >= _EMBEDDED_FROM:
                self._by_opening.setdefault(term[:_EMBEDDED_FROM], []).append(term)

    def find(self, folded: str) -> Iterator[tuple[int, int, str]]:
        """The start, end and key of each occurrence, overlapping ones too."""
        if not self._keys:
            return
        begun: list[tuple[int, str]] = []
        previous_end = 0
        for token in _TOKEN.finditer(folded):
            word = key(token[0])
            carried = begun if token.start() - previous_end <= _WIDEST_GAP else []
            begun, previous_end = [], token.end()
            for start, opening in (*carried, (token.start(), "")):
                so_far = opening + word
                index = bisect_left(self._keys, so_far)
                if word and index < len(self._keys) and self._keys[index].startswith(so_far):
                    begun.append((start, so_far))
                    if self._keys[index] == so_far:
                        yield start, token.end(), so_far
            if len(word) > _EMBEDDED_FROM and len(word) == len(token[0]):
                yield from self._embedded(word, token.start())

    def _embedded(self, word: str, start: int) -> Iterator[tuple[int, int, str]]:
        """As in www.sarakarimidesign.example."""
        for offset in range(len(word) - _EMBEDDED_FROM + 1):
            for term in self._by_opening.get(word[offset : offset + _EMBEDDED_FROM], ()):
                if word.startswith(term, offset):
                    yield start + offset, start + offset + len(term), term
