"""Keeping a run under the spending caps, by asking in waves that the money left can cover."""

from collections.abc import Mapping, Sequence

from heldout.errors import CouldNotMeasure
from heldout.result import Outcome, Result
from heldout.run import Call, Run
from heldout.wording import money
from jobs.workspace import Workspace
from vault.runs import spent_since

Wave = Mapping[str, Sequence[Call]]

# A wave is at most this many times what has been asked so far, since prices are only known from the calls made.
_GROWTH = 4


def affordable(workspace: Workspace, run: Run, wave: Wave, results: Mapping[str, Sequence[Result]]) -> Wave:
    left, cap = _money_left(workspace, run, sum(result.known_cost for done in results.values() for result in done))
    dearest = {name: _dearest_call(name, results[name]) for name in wave}
    if unpriced := next((name for name in wave if not results[name]), None):
        if left > 0:
            return {unpriced: wave[unpriced][:1]}
    else:
        share = max(left, 0) / len(wave) / 2  # half, in case the next calls cost more than any so far
        fitting = {name: int(share / cost) if cost else len(wave[name]) for name, cost in dearest.items()}
        if any(fitting.values()):
            return {name: wave[name][: min(calls, _GROWTH * len(results[name]))] for name, calls in fitting.items()}
        if last := next((name for name, cost in dearest.items() if cost <= left), None):
            return {last: wave[last][:1]}
    raise CouldNotMeasure(
        f"The run stopped at {cap}. Its results are kept: raise the cap, and `heldout run {run.suite}` finishes it."
    )


def _money_left(workspace: Workspace, run: Run, spent: float) -> tuple[float, str]:
    caps, limits = workspace.config.spending, []
    if caps.per_run is not None:
        limits.append((caps.per_run - spent, f"its cap of {money(caps.per_run)} (spending.per_run)"))
    if caps.per_month is not None:
        month = workspace.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        spent += spent_since(workspace.vault, month, besides=run.id)
        limits.append((caps.per_month - spent, f"the month's cap of {money(caps.per_month)} (spending.per_month)"))
    return min(limits)


def _dearest_call(name: str, results: Sequence[Result]) -> float:
    replied = [result for result in results if result.outcome != Outcome.FAILED]
    if replied and all(result.cost is None for result in replied):
        raise CouldNotMeasure(f"{name} reports no token counts, so no spending cap can hold. Give it `price_per_call`.")
    return max((result.known_cost for result in replied), default=0)
