"""An open alert, and what people may do about it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Literal

from heldout.drift.summaries import Alert
from heldout.drift.wording import fall
from heldout.errors import BadInput
from heldout.wording import listed
from jobs.drift.telling import Teller, telling
from jobs.workspace import Workspace
from vault import audit, outbox
from vault.drift.state import Series, read_series, save_series

SNOOZE = timedelta(days=7)


def open_alerts(workspace: Workspace, suite: str) -> list[Alert]:
    with workspace.vault.read() as reading:
        series = read_series(reading, suite, workspace.config.suite(suite).candidates)
    return [one.alert for one in series.values() if one.alert]


def accept(workspace: Workspace, suite: str, candidate: str, actor: str, alert_id: str | None = None) -> Alert:
    """The candidate is enrolled again, at the level that it has now."""
    with _deciding(workspace, suite, candidate, alert_id) as (teller, series, alert):
        series.alert = alert.model_copy(update={"decided_by": actor})
        text = f"The new level of {candidate} on {suite} was accepted as normal, so it is being enrolled again."
        closed = close_alert(teller, series, "accepted", text)
        series.enrolled, series.rechecking, series.fallen, series.recent, series.rechecks = 0, False, {}, 0, 0
        series.next_pass = teller.writing.now
        audit.append(teller.writing, actor, "accept drift", suite=suite, candidate=candidate, alert=alert.id)
    return closed


def snooze(
    workspace: Workspace, suite: str, candidate: str, actor: str, length: timedelta, alert_id: str | None = None
) -> Alert:
    """The thread keeps quiet, except about a recovery, and then reminds the team."""
    with _deciding(workspace, suite, candidate, alert_id) as (teller, series, alert):
        until = teller.writing.now + length
        series.alert = snoozed = alert.model_copy(update={"snoozed_until": until, "decided_by": actor})
        outbox.refresh(teller.writing, alert.id, snoozed)
        audit.append(teller.writing, actor, "snooze drift", suite=suite, candidate=candidate, alert=alert.id)
    return snoozed


def end_snoozes(workspace: Workspace, suite: str) -> None:
    for listed_alert in open_alerts(workspace, suite):
        if listed_alert.snoozed_until and listed_alert.snoozed_until <= workspace.now():
            with suppress(BadInput), _deciding(workspace, suite, listed_alert.candidate, listed_alert.id) as deciding:
                teller, series, alert = deciding
                if alert == listed_alert:  # else another server or a person was first
                    series.alert = alert.model_copy(update={"snoozed_until": None, "decided_by": None})
                    outbox.refresh(teller.writing, alert.id, series.alert)
                    text = f"The snooze is over, and the alert is still open. {fall(alert)}."
                    teller.notice("update", text, alert.candidate, alert.id)


def close_alert(
    teller: Teller, series: Series, how: Literal["recovered", "accepted", "superseded"], text: str
) -> Alert:
    assert series.alert
    closed, series.alert = series.alert.model_copy(update={"closed": how, "snoozed_until": None}), None
    outbox.refresh(teller.writing, closed.id, closed)
    teller.notice("recovered" if how == "recovered" else "update", text, closed.candidate, closed.id)
    return closed


@contextmanager
def _deciding(
    workspace: Workspace, suite: str, candidate: str, alert_id: str | None
) -> Iterator[tuple[Teller, Series, Alert]]:
    candidates = workspace.config.suite(suite).candidates
    with workspace.vault.write() as writing, telling(writing, suite) as teller:
        everyone = read_series(writing, suite, candidates)
        series = everyone.get(candidate)
        if alert_id and not (series and series.alert and series.alert.id == alert_id):
            raise BadInput("That alert is already closed. `/heldout status` shows the open ones.")
        if not series or not series.alert:
            alerting = listed(name for name, one in everyone.items() if one.alert)
            remedy = f"There is one for {alerting}." if alerting else "`heldout status` lists the open ones."
            raise BadInput(f"{suite} has no open alert for {candidate!r}. {remedy}")
        yield teller, series, series.alert
        save_series(writing, suite, candidate, series)
