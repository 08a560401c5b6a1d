"""One candidate's figures, each against its bar."""

from collections.abc import Iterator
from math import hypot, prod
from statistics import fmean, median

from heldout.case import Side
from heldout.config import Capability, Model, Suite
from heldout.deciding.spread import spreads
from heldout.evidence import Evidence, Measurement, too_many_missing
from heldout.result import Outcome
from heldout.stats.intervals import ROUNDING, VERDICT_TAIL, Sample
from heldout.stats.settling import cases_to_settle, chance_of_meeting
from heldout.verdict import CandidateVerdict, CapabilityVerdict, Standing
from heldout.wording import count

_WELL_ABOVE = 0.1


def candidate_verdict(name: str, model: Model, suite: Suite, evidence: Evidence, side: Side) -> CandidateVerdict:
    measurement = evidence.measurements[name]
    outcomes = [result.outcome for result in measurement.results]
    replied = [result for result in measurement.results if result.outcome != Outcome.FAILED]
    latencies = [result.latency for result in replied if result.latency is not None]
    cost, latency = _mean_cost([result.cost for result in replied]), median(latencies) if latencies else None
    figures = {title: _capability(name, title, one, evidence, side) for title, one in suite.capabilities.items()}
    unmeasured = measurement.problem or next(_gaps(figures, side), None)
    return CandidateVerdict(
        name=name,
        size=model.size,
        public_rank=model.public_rank,
        capabilities=figures,
        chance=None if unmeasured else _chance(name, suite, evidence, side),
        cost_per_case=cost,
        judge_cost_per_case=_mean_cost([result.judge_cost for result in replied]),
        latency_p50=latency,
        over_ceilings=() if unmeasured else suite.ceilings.exceeded_by(cost, latency),
        calls=len(outcomes),
        missing=outcomes.count(Outcome.FAILED),
        truncated=outcomes.count(Outcome.TRUNCATED),
        refused=outcomes.count(Outcome.REFUSED),
        unrun_cases=0 if measurement.problem else _unrun(measurement, evidence),
        spreads=() if unmeasured else tuple(spreads(name, suite, evidence, side)),
        served_models=tuple(sorted({result.served_model for result in replied} - {""})),
        measured_at=measurement.run.started_at if measurement.run else None,
        outdated=measurement.outdated,
        later_failure=measurement.later_failure,
        unmeasured=unmeasured,
        dropped=measurement.run is not None and name in measurement.run.dropped,
    )


def _mean_cost(costs: list[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return fmean(known) if known and not too_many_missing(len(costs) - len(known), len(costs)) else None


def _chance(candidate: str, suite: Suite, evidence: Evidence, side: Side) -> float:
    return prod(
        chance_of_meeting(evidence.sample(evidence.case_means(candidate, title, side)), capability.level)
        for title, capability in suite.capabilities.items()
        if not capability.critical
    )


def _unrun(measurement: Measurement, evidence: Evidence) -> int:
    asked = {result.case_id for result in measurement.results}
    return sum(case.side == Side.SEALED and not (case.waiting or case.id in asked) for case in evidence.cases.values())


def _capability(
    candidate: str, title: str, capability: Capability, evidence: Evidence, side: Side
) -> CapabilityVerdict:
    measurement = evidence.measurements[candidate]
    scores = [result.scores[title] for result in measurement.results if title in result.scores]
    blank = CapabilityVerdict(bar=capability.level, critical=capability.critical, unscored=scores.count(None))
    failed_calls = sum(result.outcome == Outcome.FAILED for result in measurement.results)
    if measurement.problem or (
        blank.unscored and too_many_missing(blank.unscored + failed_calls, len(scores) + failed_calls)
    ):
        return blank

    scored, opened = (evidence.case_means(candidate, title, one) for one in (side, Side.OPEN))
    blank = blank.model_copy(
        update={"open_score": fmean(opened.values()) if opened else None, "open_cases": len(opened)}
    )
    if not scored:
        return blank

    sample = evidence.sample(scored)
    low, high = sample.interval()
    measured = {"score": sample.mean, "low": low, "high": high, "cases": len(scored)}
    if capability.critical:
        failed = {case_id for case_id, mean in (scored | opened).items() if mean < 1 - ROUNDING}
        ruling = _critical(sample, failed, measurement.confirmed_failures.get(title, set()) - failed)
    else:
        ruling = _against_bar(sample, capability.level)
    inflated = bool(opened) and _well_above(evidence.sample(opened), sample)
    return blank.model_copy(update=measured | ruling | {"matters": evidence.matters_in(scored), "inflated": inflated})


def _critical(sample: Sample, failed: set[str], earlier: set[str]) -> dict[str, object]:
    if failed or earlier:
        return {"verdict": Standing.FAIL, "failures": len(failed | earlier), "earlier_failures": len(earlier)}
    return {"verdict": Standing.PASS, "meets_bar": True, "unseen_rate": 1 - sample.lower_bound(VERDICT_TAIL)}


def _against_bar(sample: Sample, bar: float) -> dict[str, object]:
    standing = sample.standing(bar)
    to_settle = cases_to_settle(sample, bar) if standing == Standing.TOO_CLOSE else None
    return {"verdict": standing, "meets_bar": sample.mean >= bar - ROUNDING, "to_settle": to_settle}


def _well_above(opened: Sample, sealed: Sample) -> bool:
    """The two sides share no case, so their margins add in squares (Newcombe's method)."""
    gap = opened.mean - sealed.mean
    if gap < _WELL_ABOVE - ROUNDING:
        return False
    return gap > hypot(opened.mean - opened.lower_bound(VERDICT_TAIL), sealed.interval(VERDICT_TAIL)[1] - sealed.mean)


def _gaps(capabilities: dict[str, CapabilityVerdict], side: Side) -> Iterator[str]:
    for title, figures in capabilities.items():
        if figures.verdict is None and figures.unscored:
            yield f"{count(figures.unscored, 'output')} could not be scored for {title}"
        elif figures.verdict is None:
            yield f"no {side} case was scored for {title}"
