"""Slices by tag and by input length: the cell of each sealed case, the scores, and where the overall winner loses.

Cases that share a batch, a tag slice and a length band form a cell, and every cell holds enough matters. Each released
score is a mean over whole cells. So no sum or difference of scores, across slicings or over time, isolates fewer.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from statistics import fmean, median
from typing import NamedTuple

from heldout.case import CaseFacts, Side
from heldout.config import Suite
from heldout.config.suite import Slices
from heldout.deciding.differences import gaps
from heldout.evidence import Evidence
from heldout.sealed import Confidential
from heldout.stats.intervals import ROUNDING, VERDICT_TAIL
from heldout.tags import Spellings
from heldout.verdict import CandidateVerdict, Loss, Slice, SliceScore, Tag

BARE_TAGS = "tag"  # the family of tags that name none
LENGTH = "length"
OTHER = "other"

SMALLEST_NAMED_TAG = 5  # a rarer tag that no open case carries could describe a sealed one
_MOST_NAMED_TAGS = 100

_MARKEDLY_LONGER = 1.2

_FEWEST_OPEN_MATTERS = 2
_MOST_OPEN_SLICES = 20  # of one family; more are labels of single cases, not kinds of case


class Scheme(Confidential):
    """How a suite's sealed cases are sliced. Each part is chosen by the first batch that can bear it, and then kept."""

    family: str | None = None
    cuts: tuple[int, ...] = ()  # the lengths at which a new band begins


class Placement(Confidential):
    """A sealed case's cell. Cases of one batch were first scored together, or shared a cell under an earlier family."""

    batch: int
    family: str = ""
    tag: str = OTHER
    band: str = OTHER


def place(cases: Sequence[CaseFacts], batch: int, scheme: Scheme, fewest: int) -> tuple[Scheme, dict[str, Placement]]:
    """Gives each sealed case of a batch its cell, and returns the scheme as it then stands."""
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


def respelled_cells(placements: Mapping[str, Placement], cases: Iterable[CaseFacts]) -> dict[str, Placement]:
    """The cells, named as the cases spell their tags. Those of `HARD` and `hard` become one slice, of whole cells."""
    spellings = Spellings.of_suite(cases, ())

    def respelled(cell: Placement) -> Placement:
        family, tag = _parts(spellings.of([cell.tag if cell.family == BARE_TAGS else f"{cell.family}:{cell.tag}"])[0])
        return cell.model_copy(update={"family": family, "tag": OTHER if cell.tag == OTHER else tag})

    return {case_id: respelled(cell) if cell.family else cell for case_id, cell in placements.items()}


def families(cases: Iterable[CaseFacts]) -> list[str]:
    """The families of the cases' tags, in order."""
    return sorted({_parts(tag)[0] for case in cases for tag in case.tags})


def by_tag(cases: Sequence[CaseFacts], family: str, fewest: int) -> dict[str, list[CaseFacts]]:
    """Disjoint groups of enough matters. A case with several of the family's tags goes with the rarest."""
    tagged: dict[str, dict[str, CaseFacts]] = defaultdict(dict)
    for case in cases:
        for its_family, value in map(_parts, case.tags):
            if its_family.casefold() == family.casefold() and value != OTHER:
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
    """Where to cut by length: thirds, or else the most even halves, with enough matters in each part of every group."""
    lengths = sorted(case.length for group in groups for case in group)
    if len(lengths) < 2 * fewest:
        return ()
    choices = dict.fromkeys(_cut_choices(lengths))
    return next((cuts for cuts in choices if _bears(groups, cuts, fewest) and _distinct(lengths, cuts)), ())


def band(case: CaseFacts, cuts: Sequence[int]) -> str:
    """The name of the length band that a case falls in."""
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


class Group(NamedTuple):
    """The cases of one slice."""

    by: str
    name: str
    side: Side
    case_ids: frozenset[str]


def sealed_groups(evidence: Evidence, placements: Mapping[str, Placement]) -> Iterator[Group]:
    """The slices of sealed cases, by tag and by length, made of whole cells."""
    sealed = {case.id for case in evidence.cases.values() if case.side == Side.SEALED}
    placed = {case_id: cell for case_id, cell in placements.items() if case_id in sealed}
    family = max((cell.family for cell in placed.values()), default="")
    yield from _groups(family, Side.SEALED, {case_id: cell.tag for case_id, cell in placed.items()}, evidence)
    yield from _groups(LENGTH, Side.SEALED, {case_id: cell.band for case_id, cell in placed.items()}, evidence)


def open_groups(evidence: Evidence, settings: Slices) -> Iterator[Group]:
    """The slices of open cases.

    Nothing about open cases is secret, so every family is sliced, and slices may be small.
    """
    cases = [case for case in evidence.cases.values() if case.side == Side.OPEN and case.is_run and not case.aside]
    for family in sorted(families(cases), key=lambda family: (family != settings.by, family == BARE_TAGS)):
        groups = by_tag(cases, family, _FEWEST_OPEN_MATTERS)
        if len(groups) <= _MOST_OPEN_SLICES:
            names = {case.id: name for name, members in groups.items() for case in members}
            yield from _groups(family, Side.OPEN, names, evidence)
    if cuts := best_cuts([cases], settings.min_matters):
        yield from _groups(LENGTH, Side.OPEN, {case.id: band(case, cuts) for case in cases}, evidence)


def named_tags(evidence: Evidence, placements: Mapping[str, Placement], fewest: int) -> Iterator[Tag]:
    """The commonest tags that may be named, each with the slice that its sealed cases lie in. No score plays a part."""
    tagged = defaultdict(list)
    for case in evidence.cases.values():
        for tag in set(case.tags):
            tagged[tag].append(case)
    for tag in sorted(tagged, key=lambda tag: (-len(tagged[tag]), tag))[:_MOST_NAMED_TAGS]:
        sealed = [case for case in tagged[tag] if case.side == Side.SEALED and case.id in placements]
        if _matters(sealed) >= max(fewest, SMALLEST_NAMED_TAG):
            cells = [placements[case.id] for case in sealed]
            own = [cell for cell in cells if (cell.family, cell.tag) == _parts(tag)]
            names = {cell.tag for cell in own or cells}
            yield Tag(name=tag, cases=len(own or cells), within=names.pop() if len(names) == 1 else None)
        elif any(case.side == Side.OPEN for case in tagged[tag]):
            yield Tag(name=tag)


def score_slices(
    groups: Sequence[Group],
    candidates: Sequence[str],
    suite: Suite,
    evidence: Evidence,
    placements: Mapping[str, Placement],
) -> dict[Group, Slice]:
    """Each candidate's scores on each slice, withholding any that could give a few sealed cases away."""
    scores: dict[Group, dict[str, dict[str, SliceScore]]] = {group: defaultdict(dict) for group in groups}
    scored: dict[Group, set[str]] = defaultdict(set)
    for candidate in candidates if groups else ():
        for title in suite.capabilities:
            sealed = evidence.case_means(candidate, title, Side.SEALED)
            withheld = _withheld(sealed, placements, evidence, suite.slices.min_matters)
            for group in groups:
                means = evidence.case_means(candidate, title, group.side)
                within = {case_id: means[case_id] for case_id in group.case_ids if case_id in means}
                if within and withheld.isdisjoint(within):
                    scores[group][candidate][title] = score_of(within, candidate, title, group.side, evidence)
                    scored[group].update(within)
    return {
        group: Slice(by=group.by, name=group.name, side=group.side, cases=len(scored[group]), scores=scores[group])
        for group in groups
        if scores[group]
    }


def _groups(by: str, side: Side, names: Mapping[str, str], evidence: Evidence) -> Iterator[Group]:
    members = defaultdict(list)
    for case_id, name in names.items():
        members[name].append(case_id)

    def order(name: str) -> tuple[bool, float, str]:
        length = fmean(evidence.cases[case_id].length for case_id in members[name]) if by == LENGTH else 0
        return name == OTHER, length, name

    if len(members) > 1:
        yield from (Group(by, name, side, frozenset(members[name])) for name in sorted(members, key=order))


def score_of(case_ids: Collection[str], candidate: str, title: str, side: Side, evidence: Evidence) -> SliceScore:
    """The candidate's score on some of the cases that it was scored on."""
    means = (evidence.case_means(candidate, title, side, at_best=at_best) for at_best in (False, True))
    settled, best = (evidence.sample({case_id: one[case_id] for case_id in case_ids}) for one in means)
    low, high = settled.interval()
    if best.mean == settled.mean:
        return SliceScore(score=settled.mean, low=low, high=high, cases=len(case_ids))
    unsure = sum(case_id in case_ids for case_id in evidence.unsure(candidate, title, side))
    return SliceScore(
        score=settled.mean, low=low, high=best.interval()[1], cases=len(case_ids), unsure=unsure, best_score=best.mean
    )


def _withheld(
    scored: Collection[str], placements: Mapping[str, Placement], evidence: Evidence, fewest: int
) -> set[str]:
    """The cases that no released slice may hold.

    Failed calls, retirement and erasure can leave a cell thin. Hiding its slices alone would leave it to be worked out
    from the total, so the smallest cells are hidden with it, from its own batch first, until they hold enough matters.
    """
    batches: dict[int | None, dict[Placement | None, list[str]]] = defaultdict(lambda: defaultdict(list))
    for case_id in scored:
        cell = placements.get(case_id)
        batches[cell.batch if cell else None][cell].append(case_id)

    def filled(hidden: set[str], cells: Iterable[list[str]]) -> set[str]:
        for members in sorted(cells, key=lambda members: (evidence.matters_in(members), min(members))):
            if evidence.matters_in(members) < fewest or 0 < evidence.matters_in(hidden) < fewest:
                hidden.update(members)
        return hidden

    within_batches = set[str]().union(*(filled(set(), cells.values()) for cells in batches.values()))
    return filled(within_batches, (members for cells in batches.values() for members in cells.values()))


def losses(
    slices: Mapping[Group, Slice],
    candidates: Sequence[CandidateVerdict],
    pick: CandidateVerdict | None,
    evidence: Evidence,
) -> tuple[Loss, ...]:
    """The slices where the pick, or a capability's top scorer, is behind a rival or under the bar."""
    if not slices:
        return ()
    finder = _Finder(slices, evidence)
    found: list[Loss] = []
    for title in (title for title, figures in candidates[0].capabilities.items() if not figures.critical):
        overall = {one.name: round(one.capabilities[title].score or 0, 9) for one in candidates}
        winner = max(overall, key=overall.__getitem__)
        for name in dict.fromkeys([pick.name if pick else winner, winner]):
            rivals = [rival for rival in overall if rival != name and overall[rival] <= overall[name]]
            bar = pick.capabilities[title].bar if pick and name == pick.name else 0
            found += finder.find(name, title, rivals, bar)

    def importance(loss: Loss) -> tuple[bool, bool, bool, float]:
        of_pick = pick is not None and loss.candidate == pick.name
        return loss.clear, of_pick, loss.side == Side.SEALED, loss.rival_score - loss.score

    return tuple(sorted(found, key=importance, reverse=True))


class _Finder:
    def __init__(self, slices: Mapping[Group, Slice], evidence: Evidence) -> None:
        self._slices, self._evidence = slices, evidence

    def find(self, name: str, title: str, rivals: Sequence[str], bar: float) -> Iterator[Loss]:
        for group, sliced in self._slices.items():
            scores = {candidate: figures[title] for candidate, figures in sliced.scores.items() if title in figures}
            if name not in scores:
                continue
            ahead = {one: scores[one].score for one in rivals if one in scores}
            rival = max(ahead, key=ahead.__getitem__, default=None)
            if rival and ahead[rival] <= scores[name].at_best + ROUNDING:
                rival = None
            if rival or scores[name].at_best < bar - ROUNDING:
                yield Loss(
                    by=group.by,
                    slice=group.name,
                    side=group.side,
                    capability=title,
                    candidate=name,
                    score=scores[name].score,
                    cases=scores[name].cases,
                    rival=rival,
                    rival_score=ahead[rival] if rival else bar,
                    clear=self._behind(name, rival, title, group) if rival else self._under(name, bar, title, group),
                )

    def _behind(self, name: str, rival: str, title: str, group: Group) -> bool:
        by_case = _within(group, gaps(name, rival, title, self._evidence, group.side, favouring=name))
        return bool(by_case) and self._evidence.sample(by_case).paired_interval(self._tail(group))[1] < 0

    def _under(self, name: str, bar: float, title: str, group: Group) -> bool:
        by_case = _within(group, self._evidence.case_means(name, title, group.side, at_best=True))
        return self._evidence.sample(by_case).interval(self._tail(group))[1] < bar

    def _tail(self, group: Group) -> float:
        """Bonferroni's correction: among enough slices, one always looks bad."""
        return VERDICT_TAIL / sum(other.side == group.side for other in self._slices)


def _within(group: Group, by_case: Mapping[str, float]) -> dict[str, float]:
    return {case_id: figure for case_id, figure in by_case.items() if case_id in group.case_ids}
