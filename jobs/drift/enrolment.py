"""What enrolment will cost, and telling the team before it is spent."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from heldout.drift.monitor import FEWEST_ENROLMENT_PASSES, Rules
from heldout.drift.summaries import Enrolment
from heldout.drift.wording import enrolment_price
from heldout.run import Purpose, Run, Setup, Status
from heldout.spending import SCHEDULER
from jobs.drift.alerts import announcing
from jobs.drift.observation import rules_of, series_id, watched
from jobs.drift.passes import closely_watched, current_series
from jobs.running.estimate import estimate
from jobs.running.planning import plan_run
from jobs.workspace import Workspace
from vault.drift import Series, changing_watch, watch_of
from vault.runs import runs_of


def enrolled_so_far(workspace: Workspace, suite_name: str, series: Mapping[str, Series]) -> dict[str, int]:
    """Each candidate's passes towards enrolment. Before it has a series, runs with the same settings count."""
    config, suite = workspace.config, workspace.config.suite(suite_name)
    enrolled = {name: one.enrolled for name, one in series.items()}
    if new := [name for name in watched(config, suite_name) if name not in series]:
        runs = [] if watch_of(workspace.vault, suite_name).monitored else earlier_runs(workspace, suite_name)
        for name in new:
            setup = Setup.of(name, suite, config)
            enrolled[name] = sum(name in run.in_play and run.setups[name] == setup for run in runs)
    return enrolled


def earlier_runs(workspace: Workspace, suite_name: str, besides: Run | None = None) -> list[Run]:
    """The runs that count towards enrolment when monitoring begins, newest first."""
    runs = runs_of(workspace.vault, suite_name)
    complete = [run for run in runs if (run.purpose, run.status) == (Purpose.MEASURE, Status.COMPLETE)]
    return [run for run in complete if run != besides][: Rules().enrolment_passes]


class Quote(NamedTuple):
    """A price, and by series the lengths of enrolment that it covers."""

    price: Enrolment
    lengths: dict[str, int]


def untold_price(workspace: Workspace, suite_name: str, about_to_run: Collection[str] = ()) -> Quote | None:
    """Prices the enrolment that nobody has been told of, beyond a run about to be made. No model is called."""
    config, series = workspace.config, current_series(workspace, suite_name)
    waiting = {name: one.closely for name, one in series.items() if one.next_pass}
    if about_to_run:
        close = closely_watched(workspace, suite_name)
        waiting |= {name: name in close for name in about_to_run}
    if not waiting:
        return None
    suite, told = config.suite(suite_name), watch_of(workspace.vault, suite_name).priced
    enrolled, most, least, lengths = enrolled_so_far(workspace, suite_name, series), {}, {}, {}
    for name, closely in waiting.items():
        key, made = f"{series_id(Setup.of(name, suite, config))} {name}", enrolled[name] + (name in about_to_run)
        length = rules_of(suite, closely=closely).enrolment_passes
        if length > max(made, told.get(key, 0)) and not (name in series and series[name].fallen):
            most[name], lengths[key] = length - made, length
            least[name] = max(FEWEST_ENROLMENT_PASSES - made, int(name not in about_to_run))
    if not most:
        return None
    priced = estimate(
        workspace, plan_run(workspace, suite_name, SCHEDULER, purpose=Purpose.MONITOR, candidates=[*most])
    )
    costs = {one.name: (one.cost or 0) + (one.judge_cost or 0) for one in priced.candidates}

    def cost(passes: Mapping[str, int]) -> float | None:
        return None if priced.cost is None else sum(costs[name] * number for name, number in passes.items())

    price = Enrolment(
        suite=suite_name,
        passes=most,
        calls=sum(one.calls * most[one.name] for one in priced.candidates),
        cost=cost(most),
        fewest_passes=sum(least.values()),
        least_cost=cost(least),
    )
    return Quote(price, lengths)


def note_told(workspace: Workspace, quote: Quote) -> None:
    """Notes that someone at a terminal has seen this price."""
    with workspace.vault.write() as writing, changing_watch(writing, quote.price.suite) as watch:
        watch.priced |= quote.lengths


def announce_price(workspace: Workspace, suite_name: str) -> None:
    """Tells the channel what an enrolment will cost, once, before its first pass."""
    if quote := untold_price(workspace, suite_name):
        with workspace.vault.write() as writing, announcing(writing, suite_name) as announcer:
            if not quote.lengths.items() <= announcer.watch.priced.items():  # or another server was first
                announcer.watch.priced |= quote.lengths
                announcer.notice("enrolment", enrolment_price(quote.price))
