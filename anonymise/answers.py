"""Keeping a case gradable: an answer that could be read from the input still can be."""

from collections.abc import Sequence

import regex

from anonymise.changes import ChangedText, Replacement
from anonymise.folding import WORD, Folded, fold, in_digits_of, key
from anonymise.matter import SHORT_ANSWER
from anonymise.spans import Kind
from anonymise.surrogates.names import in_case_of
from anonymise.terms import Terms

_LONGEST_ANSWER = 1000  # characters; anything longer is prose, not a value read from the input


def answer_key(answer: str) -> str:
    """Empty for an answer too short or too long to look for."""
    found = key(fold(answer)) if len(answer) <= _LONGEST_ANSWER else ""
    return found if len(found) > SHORT_ANSWER else ""


def present(answers: Sequence[str], inputs: Sequence[str]) -> list[bool]:
    """For each answer, whether any input holds it."""
    keys = list(map(answer_key, answers))
    terms = Terms(keys)
    seen = {term for text in inputs if any(keys) for _, _, term in terms.find(fold(text))}
    return [term in seen for term in keys]


def follow(answer: ChangedText, inputs: Sequence[ChangedText]) -> ChangedText:
    """The answer, changed as its words were changed in the input.

    This serves an answer that is only part of an identifier, such as a street or a card's last four digits.
    """
    folded = Folded(answer.original)
    words = list(WORD.finditer(folded.text))
    terms = Terms([answer_key(answer.original)])
    for text in inputs:
        before, after = fold(text.original), fold(text.text)
        old, new = list(WORD.finditer(before)), WORD.findall(after)
        for start, end, _ in terms.find(before) if len(old) == len(new) else ():
            others = [other for word, other in zip(old, new, strict=True) if start <= word.start() < end]
            if len(others) == len(words):
                changed = [
                    (word, other) for word, other in zip(words, others, strict=True) if key(word[0]) != key(other)
                ]
                return ChangedText(answer.label, answer.original, [_edit(folded, text, *pair) for pair in changed])
    return answer


def _edit(answer: Folded, source: ChangedText, word: regex.Match[str], other: str) -> Replacement:
    start, end = answer.locate(*word.span())
    original = answer.original[start:end]
    kind = next((it.kind for it in source.replacements if other in fold(it.surrogate)), Kind.TERM)
    return Replacement(start, end, kind, original, in_digits_of(original, in_case_of(original, other)))
