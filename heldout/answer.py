"""A verdict in words. The terminal, Slack and the report all show these."""

from collections.abc import Iterator
from datetime import datetime

from heldout.verdict import CandidateVerdict, CapabilityVerdict, Verdict
from heldout.wording import ago, count, money, percent, seconds


def headline(verdict: Verdict) -> str:
    if verdict.pick and verdict.provisional:
        return (
            f"Use {verdict.pick} for {verdict.suite}. Provisional: it meets every bar, "
            f"but {count(verdict.sealed_cases, 'sealed case')} cannot yet prove it."
        )
    if verdict.pick:
        return f"Use {verdict.pick} for {verdict.suite}. It passes every bar."
    if not verdict.measured:
        return f"No model has been measured for {verdict.suite}, so there is no pick."
    return f"No measured model meets every bar for {verdict.suite}."


def table(verdict: Verdict) -> list[list[str]]:
    """The header row, then a row per candidate."""
    bars = verdict.candidates[0].capabilities if verdict.candidates else {}
    titles = [title if figures.critical else f"{title} ≥{percent(figures.bar)}" for title, figures in bars.items()]
    return [["", *titles, "per case", "median"], *map(_row, verdict.candidates)]


def footnotes(verdict: Verdict, now: datetime) -> list[str]:
    notes = [note for candidate in verdict.candidates for note in _caveats(candidate)]
    age = [f"Last run {ago(now - verdict.measured_at)}."] if verdict.measured_at else []
    return [*notes, *verdict.notes, *age]


def _row(candidate: CandidateVerdict) -> list[str]:
    cells = map(_cell, candidate.capabilities.values())
    return [candidate.name, *cells, money(candidate.cost_per_case), seconds(candidate.latency_p50)]


def _cell(figures: CapabilityVerdict) -> str:
    if figures.score is None or figures.low is None or figures.high is None:
        return "no verdict"
    if figures.critical:
        return f"{figures.failures}  ruled out" if figures.failures else "none"
    return f"{percent(figures.score)} ({percent(figures.low)[:-1]}–{percent(figures.high)[:-1]})"


def _caveats(candidate: CandidateVerdict) -> Iterator[str]:
    if candidate.unmeasured:
        yield f"{candidate.name} has no verdict: {candidate.unmeasured}."
    elif candidate.missing:
        scored = candidate.calls - candidate.missing
        yield f"{candidate.name}: {scored} of {candidate.calls} scored; failed calls are left out."
