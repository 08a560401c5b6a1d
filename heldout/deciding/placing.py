"""Giving each sealed case its place in the slices, once.

Cases that share a batch, a tag slice and a length band form a cell, and every cell holds enough matters. Each released
score is a mean over whole cells. So no sum or difference of scores, across slicings or over time, isolates fewer.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from heldout.facts import CaseFacts
from heldout.sealed import Confidential

BARE_TAGS = "tag"  # the family of tags that name none
LENGTH = "length"
OTHER = "other"

_MARKEDLY_LONGER = 1.2


class Scheme(Confidential):
    """Each part is chosen by the first batch that can bear it, and then kept."""

    family: str | None = None
    cuts: tuple[int, ...] = ()  # the lengths at which a new band begins


class Placement(Confidential):
    """A cell. Cases of one batch were first scored together, or shared a cell before the family was changed."""

    batch: int
    family: str = ""
    tag: str = OTHER
    band: str = OTHER


def place(cases: Sequence[CaseFacts], batch: int, scheme: Scheme, fewest: int) -> tuple[Scheme, dict[str, Placement]]:
    family = scheme.family or _best_family(cases, fewest)
    groups = by_tag(cases, family, fewest) if family else {OTHER: list(cases)}
    cuts = scheme.cuts or best_cuts(list(groups.values()), fewest)
    banded = bool(cuts) and _bears(groups.values(), cuts, fewest)
    placements = {
        case.id: Placement(batch=batch, family=family or "", tag=tag, band=band(case, cuts) if banded else OTHER)
        for tag, members in groups.items()
        for case in members
    }
    return Scheme(family=family, cuts=cuts), placements


def families(cases: Iterable[CaseFacts]) -> list[str]:
    return sorted({_parts(tag)[0] for case in cases for tag in case.tags})


def by_tag(cases: Sequence[CaseFacts], family: str, fewest: int) -> dict[str, list[CaseFacts]]:
    """Disjoint groups of enough matters. A case with several of the family's tags goes with the rarest."""
    tagged: dict[str, dict[str, CaseFacts]] = defaultdict(dict)
    for case in cases:
        for its_family, value in map(_parts, case.tags):
            if its_family == family and value != OTHER:
                tagged[value][case.id] = case
    groups, left = {}, {case.id: case for case in cases}
    for value in sorted(tagged, key=lambda value: (len(tagged[value]), value)):
        members = [case for case in tagged[value].values() if case.id in left]
        if _matters(members) >= fewest:
            groups[value] = [left.pop(case.id) for case in members]
    rest = list(left.values())
    if groups and 0 < _matters(rest) < fewest:  # the total would give a small remainder away
        rest += groups.pop(min(groups, key=lambda value: len(groups[value])))
    return groups | {OTHER: rest} if rest else groups


def best_cuts(groups: Sequence[Sequence[CaseFacts]], fewest: int) -> tuple[int, ...]:
    """Thirds, or else the most even halves, that leave enough matters in each part of every group."""
    lengths = sorted(case.length for group in groups for case in group)
    if len(lengths) < 2 * fewest:
        return ()
    choices = dict.fromkeys(_cut_choices(lengths))
    return next((cuts for cuts in choices if _bears(groups, cuts, fewest) and _distinct(lengths, cuts)), ())


def band(case: CaseFacts, cuts: Sequence[int]) -> str:
    above = bisect_right(cuts, case.length)
    if not above:
        return f"under {cuts[0]:,} characters"
    if above == len(cuts):
        return f"{cuts[-1]:,} characters or more"
    return f"{cuts[above - 1]:,} to {cuts[above] - 1:,} characters"


def _best_family(cases: Sequence[CaseFacts], fewest: int) -> str | None:
    sliced = {
        family: len(cases) - len(groups.get(OTHER, ()))
        for family in families(cases)
        if len(groups := by_tag(cases, family, fewest)) > 1
    }
    return max(sliced, key=sliced.__getitem__, default=None)


def _cut_choices(lengths: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """In round numbers, so that a cut is no case's length."""
    rounded = [length - length % 10 ** max(len(str(length)) - 2, 1) for length in lengths]
    yield rounded[len(rounded) // 3], rounded[2 * len(rounded) // 3]
    for position in sorted(range(len(rounded)), key=lambda position: abs(2 * position - len(rounded))):
        yield (rounded[position],)


def _distinct(lengths: Sequence[int], cuts: Sequence[int]) -> bool:
    edges = zip((0, *cuts), (*cuts, lengths[-1] + 1), strict=True)
    bands = [[length for length in lengths if start <= length < end] for start, end in edges]
    return all(bands) and median(bands[-1]) >= _MARKEDLY_LONGER * median(bands[0])


def _bears(groups: Iterable[Sequence[CaseFacts]], cuts: Sequence[int], fewest: int) -> bool:
    for group in sorted(groups, key=len):
        cells = defaultdict(list)
        for case in group:
            cells[bisect_right(cuts, case.length)].append(case)
        if any(_matters(cell) < fewest for cell in cells.values()):
            return False
    return True


def _parts(tag: str) -> tuple[str, str]:
    family, colon, value = tag.partition(":")
    return (family.strip(), value.strip()) if colon else (BARE_TAGS, tag)


def _matters(cases: Iterable[CaseFacts]) -> int:
    return len({case.matter for case in cases})
