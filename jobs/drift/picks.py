"""Telling the channel of a changed pick. Near a bar the pick goes to and fro by chance, which is no news."""

from collections.abc import Mapping

from heldout import answer
from heldout.drift.vitals import LASTING_RUNS
from heldout.run import Run
from heldout.verdict import Standing, Verdict
from jobs.drift.passes import current_series
from jobs.drift.telling import telling
from jobs.workspace import Workspace
from vault.drift.state import Series, watch_of
from vault.release.verdicts import verdict


def report_pick(workspace: Workspace, run: Run, *, confirmed: bool = False) -> None:
    """At once where chance cannot explain it, or rechecks have just `confirmed` a change. Otherwise once it lasts.

    While a change is being rechecked it waits, since an alert would say the same and more.
    """
    series = current_series(workspace, run.suite)
    if not watch_of(workspace.vault, run.suite).monitored or any(one.rechecking for one in series.values()):
        return
    found = verdict(workspace.vault, workspace.config, run.suite)
    if not found.measured:
        return
    with workspace.vault.write() as writing, telling(writing, run.suite) as teller:
        watch, before = teller.watch, teller.watch.pick
        if before and before != (found.pick,):
            watch.runs_against_pick = tuple(dict.fromkeys((*watch.runs_against_pick, run.id)))
            if not (confirmed or len(watch.runs_against_pick) >= LASTING_RUNS or _is_clear(before[0], found, series)):
                return
            text = f"The pick for {run.suite} has changed{instead_of(before)}. {answer.headline(found)}"
            teller.notice("pick", text)
        watch.note_pick(found.pick)


def instead_of(known: tuple[str | None] | None) -> str:
    return f" from {known[0]}" if known and known[0] else ""


def _is_clear(old_pick: str | None, found: Verdict, series: Mapping[str, Series]) -> bool:
    old = next((one for one in found.candidates if one.name == old_pick), None)
    if old_pick and not old:  # it is no longer a candidate
        return True
    if old and not old.qualifies:
        return any(figures.verdict == Standing.FAIL for figures in old.capabilities.values())
    if not found.pick or found.provisional:
        return False
    # One clean run does not show that a critical failure is gone.
    return found.pick not in series or not any(series[found.pick].critical_failed.values())
