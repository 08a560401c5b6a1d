"""A monitoring cycle, status and history at the terminal."""

import sys
from datetime import datetime
from pathlib import Path

import typer

from app.runs import engine_here, finish_here
from app.terminal import note, print_json, say, show_table
from heldout.drift import wording
from heldout.drift.summaries import Alert, Cycle, History, Overview, SuiteStatus
from heldout.errors import BadInput, CouldNotMeasure, HeldoutError, Refused
from heldout.run import Planned, Status
from heldout.wording import count, listed, money
from jobs.drift.alerts import open_alerts, report_blocked, trouble_of
from jobs.drift.enrolment import note_told, untold_price
from jobs.drift.monitor import begin_monitoring
from jobs.drift.observation import watched
from jobs.drift.passes import due_candidates, due_pass
from jobs.drift.schedule import set_by_hand
from jobs.drift.status import status
from jobs.running.engine import Engine
from jobs.running.planning import plan_run
from jobs.workspace import Workspace
from vault import receipts
from vault.drift import watch_of
from vault.runs import resume_or_begin


def show_status(status: Overview, now: datetime) -> None:
    """Prints every suite's status, then any warnings about the service."""
    if not status.suites:
        say("There are no suites yet. `heldout new SUITE` describes one.")
    for place, suite in enumerate(status.suites):
        if place:
            say()
        show_suite(suite, now)
    say("\n" + " ".join(status.spending.lines))
    for warning in status.warnings:
        say(f"\n{warning}", style="yellow")


def show_suite(status: SuiteStatus, now: datetime) -> None:
    """Prints one suite's status, with its notes and latest notices."""
    say(f"{status.name}: {wording.status_headline(status, now)}", style="bold")
    if status.candidates:
        show_table(wording.status_table(status))
    for warning in status.warnings:
        say(warning, style="yellow")
    for line in (*wording.status_notes(status), *wording.news(status)):
        say(line)


def show_history(history: History) -> None:
    """Prints a suite's runs, newest first."""
    show_table(wording.history_table(history))
    say(f"\n{wording.HISTORY_NOTE}")


def save_chart(history: History, path: Path) -> None:
    """Draws a history's chart into a PNG file."""
    from heldout.drift.chart import draw

    if path.suffix.lower() != ".png":
        raise BadInput(f"The chart is a PNG, so {path} is the wrong name for it. End the name with .png.")
    try:
        path.write_bytes(draw(history))
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Check the path.") from None
    note(f"Drew {path}.")


def watch(
    workspace: Workspace, suite: str, actor: str, *, gate: bool, everyone: bool, yes: bool, as_json: bool
) -> None:
    """Runs one monitoring cycle here. What was found is shown even when the cycle could not be finished."""
    planned = plan_run(workspace, suite, actor, candidates=None if everyone else due_candidates(workspace, suite))
    if quote := untold_price(workspace, suite, planned.run.setups):
        note(wording.enrolment_price(quote.price))
        # A script has nobody to ask, and has said what it wants by running this.
        if not yes and sys.stdin.isatty() and sys.stderr.isatty() and not typer.confirm("Go on?", err=True):
            raise Refused("Nothing was run.")
        note_told(workspace, quote)
    if resting := [name for name in watched(workspace.config, suite) if name not in planned.run.setups]:
        note(f"It is not the turn of {listed(resting)} this time. `--all` runs every candidate.")
    begin_monitoring(workspace, suite)
    known = {notice.id for notice in watch_of(workspace.vault, suite).notices}
    stopped: HeldoutError | None = None
    with engine_here(workspace) as engine:
        try:
            _cycle(engine, planned)
        except (CouldNotMeasure, Refused) as error:
            stopped = CouldNotMeasure(str(error))
            report_blocked(workspace.vault, suite, str(error))
    set_by_hand(workspace, suite, True)

    state = watch_of(workspace.vault, suite)
    notices = tuple(notice for notice in state.notices if notice.id not in known)
    cycle = Cycle(alerts=_new_alerts(workspace, suite), notices=notices, status=status(workspace, [suite]).suites[0])
    if as_json:
        print_json(cycle)
    else:
        _show(cycle, workspace)
    if stopped:
        raise stopped
    if failures := [
        state.troubles[trouble_of(name)].text for name in planned.run.setups if trouble_of(name) in state.troubles
    ]:
        raise CouldNotMeasure(" ".join(failures))
    if gate and (alerting := [alert.candidate for alert in open_alerts(workspace, suite)]):
        raise Refused(f"The gate failed: {suite} has an open alert for {listed(alerting)}.")


def _cycle(engine: Engine, planned: Planned) -> None:
    workspace, run = engine.worker.workspace, planned.run
    finish_here(engine, resume_or_begin(workspace.vault, planned, engine.worker.id))
    announced = False
    while due := due_pass(workspace, run.suite, run.actor, engine.worker.id):
        if not announced and due.status == Status.RUNNING:
            _announce_passes(workspace, run.suite)
            announced = True
        finish_here(engine, due)


def _announce_passes(workspace: Workspace, suite: str) -> None:
    found = status(workspace, [suite]).suites[0]
    work = (
        f"{one.state} {one.name} (up to {count(one.passes_owed, 'more pass', 'more passes')})"
        for one in found.candidates
        if one.state in ("enrolling", "rechecking")
    )
    cost = "" if found.passes_cost is None else f", at most about {money(found.passes_cost)} in all"
    note(f"Now {listed(work) or 'rechecking'}. Each pass costs as much as a run{cost}.")


def _new_alerts(workspace: Workspace, suite: str) -> tuple[Alert, ...]:
    """Also one that a server confirmed since the last cycle, so that a script misses none."""
    alerts = open_alerts(workspace, suite)
    with workspace.vault.write() as writing:
        return tuple(alert for alert in alerts if receipts.first_time(writing, f"watched {alert.id}"))


def _show(cycle: Cycle, workspace: Workspace) -> None:
    for notice in cycle.notices:
        if notice.kind != "unmeasured":  # the status and the error say so
            say(notice.text)
    for alert in cycle.alerts:
        say(f"{wording.fall(alert)}.", style="bold red" if alert.kind == "worse" else "bold yellow")
        for line in filter(None, (*wording.alert_lines(alert, cycle.status.timezone), wording.where_to_look(alert))):
            say(line)
    if not cycle.alerts:
        say("No new alert.", style="bold")
    say()
    show_suite(cycle.status.model_copy(update={"notices": ()}), workspace.now())
