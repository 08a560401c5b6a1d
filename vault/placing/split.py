"""Choosing a side for each new matter."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Protocol

from heldout.case import Side
from heldout.facts import CaseFacts

Tags = tuple[str, ...]

_ALL = None  # counted like a tag that every case has


class Member(Protocol):
    """What the split needs to know of a case."""

    @property
    def id(self) -> str: ...
    @property
    def matter(self) -> str: ...
    @property
    def tags(self) -> Tags: ...


def sides_by_matter(
    new: Sequence[Member],
    stored: Sequence[CaseFacts],
    once_open: Iterable[str],
    alike: Iterable[tuple[str, str]],
    sealed_share: float,
    chance: random.Random,
) -> dict[str, Side]:
    """A matter that has a side keeps it. New matters that hold near-duplicates, given as pairs of ids, go together."""
    sides = dict.fromkeys(once_open, Side.OPEN) | {facts.matter: facts.side for facts in stored}
    cases: list[Member] = [*stored, *new]
    matter_of = {case.id: case.matter for case in cases}
    linked: dict[str, set[str]] = defaultdict(set)
    for one, other in alike:
        linked[matter_of[one]].add(matter_of[other])
        linked[matter_of[other]].add(matter_of[one])
    tags: dict[str, list[Tags]] = defaultdict(list)
    for case in new:
        if case.matter not in sides:
            tags[case.matter].append(case.tags)

    free = []
    for group in _groups(tags, linked):
        if bound := {sides[other] for matter in group for other in linked.get(matter, ()) if other not in tags}:
            # Tied to both sides, it is sealed: a flattered score does less harm than sealed text in the open.
            sides |= dict.fromkeys(group, Side.SEALED if Side.SEALED in bound else Side.OPEN)
        else:
            free.append(group)
    placed = [(case.tags, sides[case.matter]) for case in cases if case.matter in sides]
    chosen = split([[one for matter in group for one in tags[matter]] for group in free], placed, sealed_share, chance)
    return sides | {matter: side for group, side in zip(free, chosen, strict=True) for matter in group}


def _groups(matters: Collection[str], linked: Mapping[str, set[str]]) -> Iterator[list[str]]:
    ungrouped = set(matters)
    for first in (matter for matter in matters if matter in ungrouped):
        ungrouped.remove(first)
        group = [first]
        for matter in group:
            found = sorted(ungrouped.intersection(linked.get(matter, ())))
            ungrouped.difference_update(found)
            group.extend(found)
        yield group


def split(
    matters: Sequence[Sequence[Tags]], placed: Iterable[tuple[Tags, Side]], sealed_share: float, chance: random.Random
) -> list[Side]:
    """A side per matter, given the tags of its cases and of those that already have a side.

    Each tag, and the suite as a whole, is owed its share of sealed cases. Matters are shuffled, and each goes
    where it leaves the least owed. The whole suite's share comes first.
    """
    if sealed_share in (0, 1):
        return [Side.SEALED if sealed_share else Side.OPEN] * len(matters)
    # In whole units of 1/denominator, so that a third of 27 is exactly 9.
    share, unit = Fraction(sealed_share).limit_denominator(1000).as_integer_ratio()
    owed: Counter[str | None] = Counter()
    for tags, side in placed:
        for key in (_ALL, *tags):
            owed[key] += share - unit * (side == Side.SEALED)

    order = list(range(len(matters)))
    chance.shuffle(order)
    # Small matters come last, to even out what large ones leave, and those with the same tags come together.
    strata: dict[frozenset[Tags], float] = defaultdict(chance.random)
    order.sort(key=lambda index: (-len(matters[index]), strata[frozenset(matters[index])]))
    sides = [Side.OPEN] * len(matters)
    for index in order:
        counts = Counter(key for tags in matters[index] for key in (_ALL, *tags))
        for key, cases in counts.items():
            owed[key] += share * cases
        gains = {key: 2 * owed[key] - unit * cases for key, cases in counts.items()}
        decisive = gains[_ALL] if abs(gains[_ALL]) >= unit else sum(gains[key] * counts[key] for key in counts)
        if decisive > 0 or (decisive == 0 and chance.random() < sealed_share):
            sides[index] = Side.SEALED
            for key, cases in counts.items():
                owed[key] -= unit * cases
    return sides
