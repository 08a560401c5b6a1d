"""The pick, and the verdict around it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from math import inf

from heldout.case import Side
from heldout.config import Config, Suite
from heldout.config.suite import Slices
from heldout.deciding.differences import compare, rank_reversals
from heldout.deciding.labels import label_warnings, with_labels
from heldout.deciding.logged import log_notes, model_references, thumbs_down_slices
from heldout.deciding.scores import candidate_verdict, flips
from heldout.deciding.slices import Group, Placement, losses, named_tags, open_groups, score_slices, sealed_groups
from heldout.evidence import Evidence
from heldout.verdict import CandidateVerdict, Standing, Verdict
from heldout.wording import count


def decide(
    suite_name: str,
    config: Config,
    evidence: Evidence,
    side: Side = Side.SEALED,
    placements: Mapping[str, Placement] | None = None,
) -> Verdict:
    """Picks the smallest candidate that meets every bar, and gathers the verdict around it.

    On the open side, sealed results play no part. Sealed cases are sliced only where `placements` has put them.
    """
    suite = config.suite(suite_name)
    evidence = evidence.open_only() if side == Side.OPEN else evidence
    candidates = smallest_first(
        [candidate_verdict(name, config.model(name), suite, evidence, side) for name in evidence.measurements]
    )
    candidates = [with_labels(one, evidence, placements or {}, suite.slices.min_matters) for one in candidates]
    measured = [candidate for candidate in candidates if not candidate.unmeasured]
    qualified = [candidate for candidate in measured if candidate.qualifies]
    pick = qualified[0] if qualified else None
    smaller = takewhile(lambda candidate: candidate is not pick, candidates)
    contenders = tuple(candidate.name for candidate in smaller if candidate.could_qualify)
    leader = pick or min(measured, key=_distance_from_bars, default=None)
    groups = [*sealed_groups(evidence, placements or {}), *open_groups(evidence, suite.slices)]
    slices = score_slices(groups, [one.name for one in measured], suite, evidence, placements or {})
    aside = thumbs_down_slices([one.name for one in measured], suite, evidence)
    found = Verdict(
        suite=suite_name,
        pick=pick.name if pick else None,
        provisional=pick is not None and (pick.outdated or side == Side.OPEN or bool(contenders) or not _proven(pick)),
        contenders=contenders,
        candidates=tuple(candidates),
        side=side,
        ordered_by="size" if _all_sized(candidates) else "cost",
        safer=next((one.name for one in qualified if _proven(one) or (one.chance or 0) >= 0.5), None),
        nearest=leader.name if leader and not pick else None,
        ceilings=suite.ceilings,
        sealed_cases=_scored_cases(candidates, evidence, Side.SEALED),
        open_cases=_scored_cases(candidates, evidence, Side.OPEN),
        waiting_cases=sum(case.waiting for case in evidence.cases.values()),
        sealed_held=sum(case.side == Side.SEALED and not case.proposed for case in evidence.cases.values()),
        open_held=sum(case.side == Side.OPEN and not case.proposed for case in evidence.cases.values()),
        measured_at=min((one.measured_at for one in measured or candidates if one.measured_at), default=None),
        comparisons=tuple(compare(leader, one, evidence, side) for one in measured if leader and one is not leader),
        slices=(*slices.values(), *aside),
        tags=tuple(named_tags(evidence, placements or {}, suite.slices.min_matters)),
        losses=losses(slices, measured, pick, evidence),
        flips=tuple(flips(measured, evidence, side)),
        warnings=tuple(label_warnings(measured)),
        notes=(*_unsliced(suite.slices, list(slices), side), *_unapproved(leader, suite, evidence, side))
        if leader
        else (),
        rank_reversals=tuple(rank_reversals(measured, evidence, side)),
    )
    if not leader:
        return found
    return found.adding(warnings=model_references(evidence, side), notes=log_notes(leader.name, aside, evidence, side))


def smallest_first(candidates: Sequence[CandidateVerdict]) -> list[CandidateVerdict]:
    """Orders candidates by size where all have one, otherwise by cost. An unknown cost is never the cheapest."""
    by_size = _all_sized(candidates)

    def rank(candidate: CandidateVerdict) -> tuple[float, float]:
        size, cost = candidate.size or inf, inf if candidate.cost_per_case is None else candidate.cost_per_case
        return (size, cost) if by_size else (cost, size)

    return sorted(candidates, key=rank)


def _unsliced(settings: Slices, groups: Sequence[Group], side: Side) -> Iterator[str]:
    sliced = {one.by.casefold() for one in groups if one.side == side}
    if side == Side.SEALED and settings.by and settings.by.casefold() not in sliced:
        yield (
            f"Sealed cases cannot be sliced by {settings.by}: a slice needs {settings.min_matters} matters "
            "that are alike in it, and must not cut across slices already released."
        )


def _unapproved(leader: CandidateVerdict, suite: Suite, evidence: Evidence, side: Side) -> Iterator[str]:
    by_rubric = (title for title, capability in suite.capabilities.items() if capability.checker.scores_rubric)
    scored = set[str]().union(*(evidence.case_means(leader.name, title, side) for title in by_rubric))
    if drafted := sum(evidence.cases[case_id].model_labelled for case_id in scored):
        yield f"Model-labelled: the rubric of {count(drafted, f'{side} case')} has points that no person has approved."


def _all_sized(candidates: Sequence[CandidateVerdict]) -> bool:
    return all(candidate.size for candidate in candidates)


def _proven(candidate: CandidateVerdict) -> bool:
    return all(figures.verdict == Standing.PASS for figures in candidate.capabilities.values())


def _distance_from_bars(candidate: CandidateVerdict) -> tuple[bool, float, int]:
    """A critical failure is further than any shortfall."""
    bars = candidate.capabilities.values()
    shortfall = sum(figures.bar - (figures.score or 0) for figures in bars if not figures.meets_bar)
    return candidate.ruled_out, round(shortfall, 9), sum(figures.failures for figures in bars)


def _scored_cases(candidates: Sequence[CandidateVerdict], evidence: Evidence, side: Side) -> int:
    scored = (
        evidence.case_means(candidate.name, title, side)
        for candidate in candidates
        for title, figures in candidate.capabilities.items()
        if figures.cases or figures.open_cases
    )
    return len(set[str]().union(*scored))
