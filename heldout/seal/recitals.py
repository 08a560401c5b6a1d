"""Cutting cases in two, to see whether a model can recite the rest from the opening."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from heldout.case import Case
from heldout.words import words

_MOST_PIECES = 200  # of a long case, only the start is used
_FEWEST_TO_RECITE, _MOST_TO_RECITE = 3, 12
_RECITED = 0.8


@dataclass(frozen=True, repr=False)
class Recital:
    case_id: str
    opening: Sequence[str]  # words with the space before them
    particular: frozenset[int]  # the places in the opening that tell this case from the others
    rest: frozenset[str]  # the words to come that neither the opening nor the suite's template gives away

    def control(self, donors: Sequence["Recital"], chance: Random) -> str:
        """An opening that was never sent: this one, with its particulars swapped for those of other cases."""
        own = {self.opening[place] for place in self.particular}
        spare = sorted({donor.opening[place] for donor in donors for place in donor.particular} - own) or [""]
        pieces = enumerate(self.opening)
        return "".join(chance.choice(spare) if place in self.particular else piece for place, piece in pieces)

    def is_in(self, reply: str) -> bool:
        return len(self.rest.intersection(words(reply))) >= _RECITED * len(self.rest)


def recitals(cases: Mapping[str, Case]) -> list[Recital]:
    """In the order given. A case with too little of its own to recite is left out."""
    pieces = {
        case_id: re.findall(r"\s*\S{1,40}", _longest_text(case))[:_MOST_PIECES] for case_id, case in cases.items()
    }
    sharers = Counter(word for found in pieces.values() for word in set(words("".join(found))))
    rare = {word for word, number in sharers.items() if number <= max(1, len(cases) // 10)}
    return [recital for case_id, found in pieces.items() if (recital := _cut(case_id, found, rare))]


def _cut(case_id: str, pieces: list[str], rare: set[str]) -> Recital | None:
    particular = [place for place, piece in enumerate(pieces) if rare.intersection(words(piece))]
    if len(particular) <= _FEWEST_TO_RECITE:
        return None
    given = particular[: len(particular) // 4]  # the less is given, the less of the rest can be worked out from it
    opening = pieces[: given[-1] + 1]
    unknown = rare.difference(words("".join(opening)))
    rest = list(dict.fromkeys(word for word in words("".join(pieces[len(opening) :])) if word in unknown))
    if len(rest) < _FEWEST_TO_RECITE:
        return None
    return Recital(case_id, opening, frozenset(given), frozenset(rest[:_MOST_TO_RECITE]))


def _longest_text(case: Case) -> str:
    """One that reached the model in one piece, whatever the prompt put around it."""
    texts = (case.input, *case.variables.values(), *(message.content for message in case.messages))
    return max(texts, key=len).strip()
