"""From evidence to a verdict, and the pick."""

from collections.abc import Iterator
from math import inf
from statistics import fmean, median

from heldout.case import Side
from heldout.config import Capability, Config
from heldout.evidence import Evidence, too_many_missing
from heldout.result import Outcome
from heldout.stats.intervals import ROUNDING, interval, standing
from heldout.verdict import CandidateVerdict, CapabilityVerdict, Standing, Verdict
from heldout.wording import count


def decide(suite_name: str, config: Config, evidence: Evidence) -> Verdict:
    capabilities = config.suite(suite_name).capabilities
    candidates = smallest_first(
        [_candidate(name, config.model(name).size, capabilities, evidence) for name in evidence.measurements]
    )
    pick = next(filter(meets_every_bar, candidates), None)
    sides = [case.side for case in evidence.cases.values() if not case.waiting]
    dates = [candidate.measured_at for candidate in candidates if candidate.measured_at]
    return Verdict(
        suite=suite_name,
        pick=pick.name if pick else None,
        provisional=pick is not None and (evidence.measurements[pick.name].outdated or not _proven(pick)),
        candidates=tuple(candidates),
        sealed_cases=sides.count(Side.SEALED),
        open_cases=sides.count(Side.OPEN),
        measured_at=min(dates, default=None),
        notes=tuple(_notes(evidence)),
    )


def smallest_first(candidates: list[CandidateVerdict]) -> list[CandidateVerdict]:
    """By size where all have one, otherwise by cost. An unknown cost is never the cheapest."""
    by_size = all(candidate.size for candidate in candidates)

    def rank(candidate: CandidateVerdict) -> tuple[float, float]:
        size, cost = candidate.size or inf, inf if candidate.cost_per_case is None else candidate.cost_per_case
        return (size, cost) if by_size else (cost, size)

    return sorted(candidates, key=rank)


def meets_every_bar(candidate: CandidateVerdict) -> bool:
    return not candidate.unmeasured and all(figures.meets_bar for figures in candidate.capabilities.values())


def _proven(candidate: CandidateVerdict) -> bool:
    return all(figures.verdict == Standing.PASS for figures in candidate.capabilities.values())


def _candidate(
    name: str, size: float | None, capabilities: dict[str, Capability], evidence: Evidence
) -> CandidateVerdict:
    measurement = evidence.measurements[name]
    outcomes = [result.outcome for result in measurement.results]
    replied = [result for result in measurement.results if result.outcome != Outcome.FAILED]
    latencies = [result.latency for result in replied if result.latency is not None]
    figures = {title: _capability(name, title, capability, evidence) for title, capability in capabilities.items()}
    return CandidateVerdict(
        name=name,
        size=size,
        capabilities=figures,
        cost_per_case=_mean_cost([result.cost for result in replied]),
        judge_cost_per_case=_mean_cost([result.judge_cost for result in replied]),
        latency_p50=median(latencies) if latencies else None,
        calls=len(outcomes),
        missing=outcomes.count(Outcome.FAILED),
        truncated=outcomes.count(Outcome.TRUNCATED),
        refused=outcomes.count(Outcome.REFUSED),
        served_models=tuple(sorted({result.served_model for result in replied} - {""})),
        measured_at=measurement.run.started_at if measurement.run else None,
        unmeasured=measurement.problem or next(_gaps(figures), None),
        dropped=measurement.run is not None and name in measurement.run.dropped,
    )


def _mean_cost(costs: list[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return fmean(known) if known and not too_many_missing(len(costs) - len(known), len(costs)) else None


def _capability(candidate: str, title: str, capability: Capability, evidence: Evidence) -> CapabilityVerdict:
    measurement = evidence.measurements[candidate]
    scores = [result.scores[title] for result in measurement.results if title in result.scores]
    blank = CapabilityVerdict(bar=capability.level, critical=capability.critical, unscored=scores.count(None))
    failed_calls = sum(result.outcome == Outcome.FAILED for result in measurement.results)
    if measurement.problem or (
        blank.unscored and too_many_missing(blank.unscored + failed_calls, len(scores) + failed_calls)
    ):
        return blank

    sealed = list(evidence.case_means(candidate, title, Side.SEALED).values())
    opened = list(evidence.case_means(candidate, title, Side.OPEN).values())
    blank = blank.model_copy(update={"open_score": fmean(opened) if opened else None, "open_cases": len(opened)})
    if not sealed:
        return blank

    score, (low, high) = fmean(sealed), interval(sealed)
    failures = sum(mean < 1 - ROUNDING for mean in sealed + opened) if capability.critical else 0
    if capability.critical:
        verdict, meets_bar = Standing.FAIL if failures else Standing.PASS, not failures
    else:
        verdict, meets_bar = standing(sealed, capability.level), score >= capability.level - ROUNDING
    measured = {"score": score, "low": low, "high": high, "cases": len(sealed), "failures": failures}
    return blank.model_copy(update={**measured, "verdict": verdict, "meets_bar": meets_bar})


def _gaps(capabilities: dict[str, CapabilityVerdict]) -> Iterator[str]:
    for title, figures in capabilities.items():
        if figures.verdict is None and figures.unscored:
            yield f"{count(figures.unscored, 'output')} could not be scored for {title}"
        elif figures.verdict is None:
            yield f"no sealed case was scored for {title}"


def _notes(evidence: Evidence) -> Iterator[str]:
    for name, measurement in evidence.measurements.items():
        if measurement.later_failure:
            yield f"The last run could not measure {name} ({measurement.later_failure}), so its figures are older."
        if measurement.outdated:
            yield f"The prompt or the settings of {name} have changed since it was measured. Run the suite again."
