"""What anonymising did to a case. These hold originals, so they print nothing and are never stored."""

from collections.abc import Callable
from dataclasses import dataclass

from anonymise.folding import WORD, Folded, in_digits_of
from anonymise.spans import Kind, Span
from anonymise.surrogates.mapping import Mapping
from heldout.case import Case


@dataclass(frozen=True, repr=False)
class Replacement:
    """One identifier, where it stood, and its surrogate."""

    start: int  # in the original text
    end: int
    kind: Kind
    original: str
    surrogate: str
    is_copied: bool = False  # a whole answer, respelt from the input, so only some of its words are identifiers


@dataclass(frozen=True, repr=False)
class ChangedText:
    """One text of a case, with the replacements made in it."""

    label: str
    original: str
    replacements: list[Replacement]

    @property
    def text(self) -> str:
        return _splice(self.original, [(it.start, it.end, it.surrogate) for it in self.replacements])


@dataclass(frozen=True, repr=False)
class Doubt:
    """A possible name that a person should look at, whether or not it was replaced."""

    name: str
    replaced: bool


@dataclass(frozen=True, repr=False)
class Cause:
    """The term for which a case is refused."""

    term: str
    is_in_a_heading: bool = False  # in a column's name or a message's role, which are no text of the case


@dataclass(frozen=True, repr=False)
class Outcome:
    """A case before and after anonymising, with all that a review shows of it."""

    original: Case
    case: Case
    changes: list[ChangedText]
    doubts: list[Doubt]
    problem: str | None  # why the case must not be sealed, in words that quote none of it
    cause: Cause | None
    has_unseen_answer: bool  # an answer was replaced that the input does not hold, so no model can give it
    unmeasured: frozenset[str]  # its languages for which no detector has been measured
    cover: Callable[[str, Kind], str]  # replaces the whole of any text, under this case's mapping


def replace(folded: Folded, span: Span, mapping: Mapping) -> Replacement:
    """Replaces a span word by word, keeping the original's spacing, punctuation and system of digits."""
    start, end = folded.locate(span.start, span.end)
    edits = []
    words = WORD.finditer(folded.text, span.start, span.end)
    for word, other in zip(words, mapping.words_for(span.of(folded.text), span.kind), strict=True):
        if other != word[0]:
            first, last = folded.locate(*word.span())
            edits.append((first - start, last - start, in_digits_of(folded.original[first:last], other)))
    original = folded.original[start:end]
    return Replacement(start, end, span.kind, original, _splice(original, edits))


def _splice(text: str, edits: list[tuple[int, int, str]]) -> str:
    pieces, position = [], 0
    for start, end, new in edits:
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])
