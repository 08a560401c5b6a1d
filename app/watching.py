"""One monitoring cycle at the terminal."""

from app.running import engine_here, finish_here
from app.terminal import note, print_json, say
from app.views import status as status_view
from heldout.drift import wording
from heldout.drift.summaries import Alert, Cycle
from heldout.errors import CouldNotMeasure, HeldoutError, Refused
from heldout.run import Status
from heldout.wording import count, listed, money
from jobs.drift.alerts import open_alerts
from jobs.drift.observing import begin_monitoring
from jobs.drift.passes import due_pass
from jobs.drift.status import status
from jobs.drift.telling import about, report_blocked
from jobs.drift.ticks import set_by_hand
from jobs.running.engine import Engine
from jobs.running.planning import Planned, plan_run, resume_or_request
from jobs.workspace import Workspace
from vault import receipts
from vault.drift.state import watch_of


def watch(workspace: Workspace, suite: str, actor: str, *, gate: bool, as_json: bool) -> None:
    """What was found is shown even when the cycle could not be finished."""
    planned = plan_run(workspace, suite, actor)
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
    if failures := [state.troubles[about(name)].text for name in planned.run.setups if about(name) in state.troubles]:
        raise CouldNotMeasure(" ".join(failures))
    if gate and (alerting := [alert.candidate for alert in open_alerts(workspace, suite)]):
        raise Refused(f"The gate failed: {suite} has an open alert for {listed(alerting)}.")


def _cycle(engine: Engine, planned: Planned) -> None:
    workspace, run = engine.worker.workspace, planned.run
    finish_here(engine, resume_or_request(workspace, planned, engine.worker.id))
    announced = False
    while due := due_pass(workspace, run.suite, run.actor, engine.worker.id):
        if not announced and due.status == Status.RUNNING:
            _announce_passes(workspace, run.suite)
            announced = True
        finish_here(engine, due)


def _announce_passes(workspace: Workspace, suite: str) -> None:
    found = status(workspace, [suite]).suites[0]
    work = (
        f"{one.state} {one.name} ({count(one.passes_owed, 'more pass', 'more passes')})"
        for one in found.candidates
        if one.state in ("enrolling", "rechecking")
    )
    cost = "" if found.passes_cost is None else f", about {money(found.passes_cost)} in all"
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
        say(f"{wording.fall(alert)}.", style="bold red")
        for line in wording.alert_lines(alert, cycle.status.timezone):
            say(line)
    if not cycle.alerts:
        say("No new alert.", style="bold")
    say()
    status_view.show_suite(cycle.status.model_copy(update={"notices": ()}), workspace.now())
