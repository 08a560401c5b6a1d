"""Finding known terms in text, however they are written, and keeping an answer readable from its input."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import regex

from anonymise.changes import ChangedText, Replacement
from anonymise.folding import WORD, fold, in_digits_of, key
from anonymise.spans import WORDED

# As folding.WORD, except that SaraKarimi is two.
_TOKEN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\d+|\p{Lu}?\p{Ll}[\p{Ll}\p{M}]*|\p{Lu}+(?!\p{Ll})"
    r"|(?:(?![\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])[\p{L}\p{M}])+"
)
SCAN = "scan"  # the label of what OCR read on a page
_WIDEST_GAP = 6
_EMBEDDED_FROM = 9  # letters; a term this long is not inside another word by chance

_LONGEST_ANSWER = 1000  # characters; anything longer is prose, not a value read from the input
_LAST_FOUR = regex.compile(r"(?<=\d{4})\d{4}(?!\d)")


class Terms:
    """A set of terms to find in text, however they are cased, spaced or punctuated."""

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


def is_short(answer: str) -> bool:
    """Whether an answer is short enough to be inside an identifier by chance, as "B" and "100" are."""
    found = key(fold(answer))
    return len(found) <= (3 if found.isdecimal() else 2)


def present(answers: Sequence[str], inputs: Sequence[str]) -> list[bool]:
    """For each answer, whether any input holds it. Very short and very long answers are not looked for."""
    keys = ["" if len(answer) > _LONGEST_ANSWER or is_short(answer) else key(fold(answer)) for answer in answers]
    seen = {term for text in inputs if any(keys) for _, _, term in _occurrences(keys, fold(text))}
    return [term in seen for term in keys]


def _occurrences(keys: Sequence[str], folded: str) -> list[tuple[int, int, str]]:
    endings = [(*ending.span(), ending[0]) for ending in _LAST_FOUR.finditer(folded)]
    return [*Terms(keys).find(folded), *endings]


def follow(answer: ChangedText, inputs: Sequence[ChangedText]) -> ChangedText:
    """The answer as the anonymised input spells it.

    This serves an answer that is only part of an identifier, such as a street or a card's last four digits.
    """
    wanted = key(fold(answer.original))
    for text in inputs:
        before, after = fold(text.original), fold(text.text)
        for start, end, term in _occurrences([wanted], before):
            if term == wanted and (new := _counterpart(before, after, start, end)):
                is_respaced = len(WORD.findall(fold(answer.original))) != len(WORD.findall(new))
                if text.label == SCAN and is_respaced and answer.replacements:
                    continue  # OCR runs words together, and its box will be written as the answer has them
                if key(new) == wanted:
                    return ChangedText(answer.label, answer.original, [])
                surrogate = in_digits_of(answer.original, key(new) if answer.original.isdecimal() else new)
                kind = next((it for it in text.replacements if it.end > start), text.replacements[-1]).kind
                whole = Replacement(0, len(answer.original), kind, answer.original, surrogate, is_copied=True)
                return ChangedText(answer.label, answer.original, [whole])
    return answer


def _counterpart(before: str, after: str, start: int, end: int) -> str:
    """Surrogates go word for word, and numbers digit for digit, so a stretch can be found again by counting."""
    skipped = sum(1 for _ in WORD.finditer(before, 0, start))
    is_ending = before[start - 1 : start + 1].isdecimal() and start > 0  # the last digits of a longer number
    length = len(WORD.findall(before, start, end))
    words = list(islice(WORD.finditer(after), skipped - is_ending, skipped - is_ending + length))
    found = " ".join(after[words[0].start() : words[-1].end()].split()) if words else ""
    return found[start - end :] if is_ending else found


def is_unseen(answer: ChangedText, inputs: Sequence[ChangedText]) -> bool:
    """Whether the answer is mostly surrogates that the input does not show, so that no model could give it."""
    shown = {key(word) for text in inputs for it in text.replacements for word in WORD.findall(it.surrogate)}
    names = [it for it in answer.replacements if it.kind in WORDED]
    unseen = [it for it in names if shown.isdisjoint(map(key, WORD.findall(it.surrogate)))]
    return sum(len(it.original) for it in unseen) > len(answer.original) / 2
