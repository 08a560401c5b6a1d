"""Two candidates on the same cases."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from statistics import fmean

from heldout.case import Side
from heldout.errors import BadInput, CouldNotMeasure
from heldout.evidence import Evidence
from heldout.result import Outcome
from heldout.stats.intervals import ROUNDING, Sample
from heldout.verdict import CandidateVerdict, Comparison, Difference, HeadToHead, RankReversal, Verdict
from heldout.wording import listed

# Smaller gaps than these come and go with a few tokens, or with the time of day.
ALIKE_IN_COST = 0.02
ALIKE_IN_LATENCY = 0.1


def head_to_head(verdict: Verdict, evidence: Evidence, first: str, second: str) -> HeadToHead:
    """Compares two candidates that a person has named, or says why they cannot be compared."""
    names = [candidate.name for candidate in verdict.candidates]
    for name in (first, second):
        if name not in names:
            raise BadInput(f"{name!r} is not a candidate for {verdict.suite}. Choose from {listed(names, 'or')}.")
    if first == second:
        raise BadInput(f"That is {first} twice. Name two different candidates.")
    pair = verdict.candidate(first), verdict.candidate(second)
    for candidate in pair:
        if candidate.unmeasured:
            raise CouldNotMeasure(
                f"{candidate.name} has no verdict: {candidate.unmeasured}. Run `heldout run {verdict.suite}`."
            )
    compared = compare(*pair, evidence, verdict.side)
    if not compared.capabilities:
        raise CouldNotMeasure(f"{first} and {second} share no scored case. Run `heldout run {verdict.suite}`.")
    return HeadToHead(**dict(compared), suite=verdict.suite, candidates=pair, warnings=verdict.warnings)


def compare(first: CandidateVerdict, second: CandidateVerdict, evidence: Evidence, side: Side) -> Comparison:
    """The paired differences between two candidates, and which is cheaper or faster."""
    differences = {}
    for title in first.capabilities:
        if difference := _difference(first.name, second.name, title, evidence, side):
            differences[title] = difference
    pair = first, second
    one_is_out = any(one.ruled_out and _surely_in(other) for one, other in permutations(pair))
    faster = _lower({one.name: one.latency_p50 for one in pair}, ALIKE_IN_LATENCY)
    return Comparison(
        first=first.name,
        second=second.name,
        capabilities=differences,
        told_apart=one_is_out or any(one.better for one in differences.values()),
        cheaper=_lower({one.name: one.cost_per_case for one in pair}, ALIKE_IN_COST),
        faster=faster if faster and faster == _usually_faster(first.name, second.name, evidence) else None,
    )


def gaps(
    first: str, second: str, capability: str, evidence: Evidence, side: Side, *, favouring: str | None = None
) -> dict[str, float]:
    """By case that both were scored on, the first's score less the second's.

    Where it is `favouring` one, missing answers come in too, and all that is unknown goes that one's way.
    """

    def scores(name: str) -> dict[str, float]:
        if not favouring:
            return evidence.case_means(name, capability, side)
        worst, best = evidence.range(name, capability, side)
        return best if name == favouring else worst

    ours, theirs = scores(first), scores(second)
    return {case_id: score - theirs[case_id] for case_id, score in ours.items() if case_id in theirs}


def rank_reversals(candidates: Sequence[CandidateVerdict], evidence: Evidence, side: Side) -> Iterator[RankReversal]:
    """Each pair that the public leaderboard ranks one way and these cases the other."""
    for ahead, behind in permutations(candidates, 2):
        if ahead.public_rank and behind.public_rank and behind.public_rank < ahead.public_rank:
            (ours_safe, ours), (theirs_safe, theirs) = _merit(ahead, at_best=False), _merit(behind, at_best=True)
            if (ours_safe, ours - ROUNDING) > (theirs_safe, theirs):
                leads = {one.better for one in compare(ahead, behind, evidence, side).capabilities.values()}
                clear = ours_safe > theirs_safe or leads - {None} == {ahead.name}
                yield RankReversal(ahead=ahead.name, behind=behind.name, clear=clear)


def _surely_in(candidate: CandidateVerdict) -> bool:
    return not candidate.ruled_out and not any(one.critical and one.hinges for one in candidate.capabilities.values())


def _merit(candidate: CandidateVerdict, *, at_best: bool) -> tuple[bool, float]:
    scores = ((at_best and figures.best_score) or figures.score or 0 for figures in candidate.capabilities.values())
    return not candidate.ruled_out if at_best else _surely_in(candidate), fmean(scores)


def _difference(first: str, second: str, title: str, evidence: Evidence, side: Side) -> Difference | None:
    """Each end of the interval gives the unsure marks and the missing answers to the candidate that it favours."""
    if not (by_case := gaps(first, second, title, evidence, side)):
        return None
    sample = evidence.sample(by_case)
    least, most = (
        evidence.sample(gaps(first, second, title, evidence, side, favouring=one)) for one in (second, first)
    )
    low, high = least.paired_interval()[0], most.paired_interval()[1]
    missing = {case_id for name in (first, second) for case_id in evidence.unknown(name, title, side)}
    return Difference(
        difference=sample.mean,
        low=low,
        high=high,
        cases=len(by_case),
        matters=evidence.matters_in(by_case),
        better=first if low > 0 else second if high < 0 else None,
        missing=len(missing),
    )


def _usually_faster(first: str, second: str, evidence: Evidence) -> str | None:
    """On more of the cases than chance would explain."""
    ours, theirs = (
        {one.case_id: one.latency for one in results if one.latency is not None and one.outcome != Outcome.FAILED}
        for results in (evidence.measurements[name].results for name in (first, second))
    )
    wins = [(took < theirs[case]) - (took > theirs[case]) for case, took in ours.items() if case in theirs]
    low, high = Sample.independent(wins).paired_interval() if wins else (0, 0)
    return first if low > 0 else second if high < 0 else None


def _lower(figures: Mapping[str, float | None], alike: float) -> str | None:
    known = {name: figure for name, figure in figures.items() if figure is not None}
    if len(known) < len(figures) or min(known.values()) >= max(known.values()) * (1 - alike):
        return None
    return min(known, key=known.__getitem__)
