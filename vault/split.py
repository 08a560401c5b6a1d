"""Choosing a side for each new matter."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction

from heldout.case import Side

Tags = tuple[str, ...]

_ALL = None  # counted like a tag that every case has


def split(
    matters: Sequence[Sequence[Tags]], placed: Iterable[tuple[Tags, Side]], sealed_share: float, chance: random.Random
) -> list[Side]:
    """A side per matter, given the tags of its cases and of those that already have a side.

    Each tag, and the suite as a whole, is owed its share of sealed cases. Matters come in random order, and each goes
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
    order.sort(key=lambda index: -len(matters[index]))  # small matters last, to even out what large ones leave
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
