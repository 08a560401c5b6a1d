"""What the monitor adds to an answer: open alerts, and evidence that has gone stale."""

from datetime import datetime, timedelta

from heldout.config import Config, Suite
from heldout.cron import timetable
from heldout.drift.wording import day, fall
from heldout.verdict import Verdict
from heldout.wording import ago
from vault.drift.state import read_series
from vault.store import Vault

_STALE_WITHOUT_SCHEDULE = timedelta(days=30)


def amend(vault: Vault, config: Config, verdict: Verdict) -> Verdict:
    suite = config.suite(verdict.suite)
    with vault.read() as reading:
        series = read_series(reading, verdict.suite, suite.candidates)
    alerts = {
        name: f"Open alert: {fall(one.alert)}, since {day(one.alert.since, suite.timezone)}."
        for name, one in series.items()
        if one.alert
    }
    on_the_pick = alerts.pop(verdict.pick or "", None)
    last_run = max((one.measured_at for one in verdict.candidates if one.measured_at), default=None)
    notes = [" ".join(alerts.values()), staleness(suite, last_run, vault.clock())]
    return verdict.adding(warnings=filter(None, [on_the_pick]), notes=filter(None, notes))


def staleness(suite: Suite, last_run: datetime | None, now: datetime) -> str | None:
    if last_run is None or now - last_run < suite.drift.late_after:
        return None
    if not suite.schedule:
        if now - last_run < _STALE_WITHOUT_SCHEDULE:
            return None
        return f"The evidence is stale: the last run was {ago(now - last_run)}, and the suite has no `schedule`."
    due = timetable(suite.schedule).next_after(last_run, suite.timezone)
    if now < due + suite.drift.late_after:
        return None
    return f"The evidence is stale: nothing has been measured since a run fell due on {day(due, suite.timezone)}."
