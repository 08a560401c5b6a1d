"""Tags, which are the same in any letter case."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

from heldout.case import MOST_LIKELY_DIGESTS, Case, CaseFacts, Incoming


class Spellings:
    """Gives each tag, and each family of tags, one spelling in a suite.

    A stored spelling stands, since slices are named by it. Where new cases disagree, it is lower case.
    """

    def __init__(self, stored: Iterable[str], new: Iterable[str]) -> None:
        self._chosen: dict[str, str] = {}
        for tag in sorted(set(stored), reverse=True):
            for part in _parts(tag):
                self._chosen.setdefault(part.casefold(), part)
        seen: dict[str, set[str]] = defaultdict(set)
        for part in (part for tag in set(new) for part in _parts(tag)):
            seen[part.casefold()].add(part)
        for folded, spellings in seen.items():
            self._chosen.setdefault(folded, min(spellings) if len(spellings) == 1 else min(spellings).lower())

    @classmethod
    def of_suite(cls, stored: Iterable[CaseFacts], incoming: Iterable[Incoming]) -> Self:
        """For a suite that holds some cases, and is given others."""
        return cls((tag for one in stored for tag in one.tags), (tag for one in incoming for tag in one.case.tags))

    def of(self, tags: Iterable[str]) -> tuple[str, ...]:
        """The tags as the suite spells them, each once."""
        return tuple(dict.fromkeys(map(self._spelled, tags)))

    def _spelled(self, tag: str) -> str:
        family, colon, value = self._chosen.get(tag.casefold(), tag).partition(":")
        return self._chosen.get(f"{family.casefold()}:", f"{family}:") + value if colon else family

    @staticmethod
    def same(some: Iterable[str], others: Iterable[str]) -> bool:
        """Whether two cases have the same tags."""
        return set(map(str.casefold, some)) == set(map(str.casefold, others))


def respelled(stored: Iterable[CaseFacts]) -> list[CaseFacts]:
    """A suite's cases, with one spelling for each tag. Version 0.1 stored `HARD` beside `hard`."""
    cases = list(stored)
    spellings = Spellings.of_suite(cases, ())
    spelled = {tags: spellings.of(tags) for tags in {one.tags for one in cases}}
    return [
        one if spelled[one.tags] == one.tags else one.model_copy(update={"tags": spelled[one.tags]}) for one in cases
    ]


def with_likely_digests(originals: Sequence[Case], incoming: Sequence[Incoming]) -> list[Incoming]:
    """Gives each contributed case the digests that it had before it was retagged, as far as they can be guessed.

    Version 0.1 kept one digest, which covers the tags, and a contributor cannot see which tags are stored.
    """
    commonest = [tags for tags, _ in Counter(case.tags for case in originals).most_common(MOST_LIKELY_DIGESTS)]

    def likely(case: Case) -> tuple[str, ...]:
        fewer = (tuple(other for other in case.tags if other != tag) for tag in case.tags)
        guesses = [tags for tags in dict.fromkeys([(), *fewer, *commonest]) if tags != case.tags]
        return tuple(case.digests_under(guesses[:MOST_LIKELY_DIGESTS]))

    pairs = zip(originals, incoming, strict=True)
    return [item.model_copy(update={"likely_digests": likely(case.earlier or case)}) for case, item in pairs]


def _parts(tag: str) -> list[str]:
    family, colon, _ = tag.partition(":")
    return [tag, f"{family}:"] if colon else [tag]
