"""Two candidates side by side, in words."""

from collections.abc import Iterator
from datetime import datetime

from heldout.answer import figures as write
from heldout.answer.decision import cell, title_of
from heldout.answer.notes import odd_replies, unsure_in_words
from heldout.verdict import CandidateVerdict, HeadToHead
from heldout.wording import ago, count, listed, money, seconds


def headline(compared: HeadToHead) -> str:
    """Which of the two is better, if either is, and which is cheaper or faster."""
    first, second = compared.candidates
    missing = max(gap.missing for gap in compared.capabilities.values())
    lacking = f"answers are missing on {count(missing, 'case')}"
    if not compared.told_apart:
        finding = f"{first.name} and {second.name} cannot be told apart on {compared.suite}"
        return finding + f", where {lacking}" * bool(missing) + f". {_thrift(compared)}"
    finding = f"On {compared.suite}, {'; '.join(_leads(compared))}"
    return finding + f", even though {lacking}" * bool(missing) + f". {_thrift(compared)}"


def table(compared: HeadToHead) -> list[list[str]]:
    """The header row, then the two scores and their difference for each capability, then cost and speed."""
    first, second = compared.candidates
    rows = [["", first.name, second.name, "difference", "cases"]]
    for title, figures in first.capabilities.items():
        row = [title_of(title, figures), cell(figures), cell(second.capabilities[title]), "", ""]
        if gap := compared.capabilities.get(title):
            margin = f"{write.signed(gap.difference)} ({write.signed(gap.low)} to {write.signed(gap.high)})"
            row[3:] = ["" if figures.critical else margin, f"{gap.cases:,}"]
        rows.append(row)
    rows.append(["per case", money(first.cost_per_case), money(second.cost_per_case), "", ""])
    rows.append(["median", seconds(first.latency_p50), seconds(second.latency_p50), "", ""])
    return rows


def footnotes(compared: HeadToHead, now: datetime) -> list[str]:
    """The caveats under a comparison, and what its differences are drawn from."""
    first, second = compared.candidates
    how = f"Differences are {first.name} less {second.name}, in points, on the sealed cases that both were scored on."
    ages = dict.fromkeys(ago(now - one.measured_at) for one in compared.candidates if one.measured_at)
    return [*_room_for_doubt(compared), *_caveats(compared), f"{how} Last run {listed(ages)}."]


def _leads(compared: HeadToHead) -> Iterator[str]:
    for one in compared.candidates:
        if one.ruled_out:
            yield f"{one.name} is ruled out by {listed(_failed_critically(one))}"
    for one in compared.candidates:
        leads = [
            f"{title} by {write.points(gap.difference)}"
            for title, gap in compared.capabilities.items()
            if gap.better == one.name
        ]
        if leads:
            yield f"{one.name} is better on {listed(leads)}"


def _failed_critically(candidate: CandidateVerdict) -> list[str]:
    return [title for title, figures in candidate.capabilities.items() if figures.failures]


def _thrift(compared: HeadToHead) -> str:
    if compared.cheaper and compared.cheaper == compared.faster:
        return f"{compared.cheaper} is cheaper and faster."
    unpriced = [one.name for one in compared.candidates if one.cost_per_case is None]
    cost = f"The price of {listed(unpriced)} is unknown" if unpriced else "They cost about the same"
    timed = all(one.latency_p50 is not None for one in compared.candidates)
    speed = "neither is clearly faster" if timed else "their speeds cannot be compared"
    cost = f"{compared.cheaper} is cheaper" if compared.cheaper else cost
    return f"{cost}, and {f'{compared.faster} is faster' if compared.faster else speed}."


def _room_for_doubt(compared: HeadToHead) -> Iterator[str]:
    if not compared.told_apart:
        widest = max(max(-gap.low, gap.high) for gap in compared.capabilities.values())
        yield f"That does not make them equal: a gap of up to {write.points(widest)} could have gone unseen."
    widest_sample = max(compared.capabilities.values(), key=lambda gap: gap.cases)
    if widest_sample.matters < widest_sample.cases:
        yield f"The cases come from {count(widest_sample.matters, 'matter')}, and the ranges allow for that."


def _caveats(compared: HeadToHead) -> Iterator[str]:
    for one in compared.candidates:
        missed = [
            title for title, figures in one.capabilities.items() if not (figures.could_meet_bar or figures.critical)
        ]
        if missed:
            yield f"{one.name} misses the bar for {listed(missed)}."
        if unsure := unsure_in_words(one):
            yield f"{unsure} The difference's range allows for that."
        if one.outdated:
            yield f"The prompt or the settings of {one.name} have changed since it was measured."
        if kinds := [f"{one.missing:,} failed"] * bool(one.missing) + odd_replies(one):
            yield f"{one.name}: {listed(kinds)}, of {count(one.calls, 'call')}."
    if any(gap.missing for gap in compared.capabilities.values()):
        yield "The difference leaves missing answers out, and its range allows for them. A new run would fill them in."
