"""What the scheduler begins for a suite: its scheduled runs, a new candidate's first, passes and the digest."""

from datetime import datetime, timedelta

from heldout.config import Config
from heldout.cron import timetable
from heldout.digest import digest
from heldout.drift.wording import time_of
from heldout.run import Purpose, Run, Setup, Status
from heldout.spending import SCHEDULER
from jobs.drift.alerts import BLOCKED, DIGEST, LATE, announcing, report_blocked
from jobs.drift.enrolment import announce_price
from jobs.drift.monitor import begin_monitoring
from jobs.drift.observation import watched
from jobs.drift.passes import current_series, due_candidates, due_pass
from jobs.grading.disputes import Digest, digest_key
from jobs.running.planning import plan_run
from jobs.workspace import Workspace
from vault import outbox, receipts
from vault.drift import UnattendedRun, Watch, changing_watch, read_series, save_series, watch_of
from vault.runs import begin_run, runs_of, same_run, suite_runs
from vault.verdicts import verdict

ACTOR = SCHEDULER
_CLOCK_SKEW = timedelta(minutes=5)  # between servers
_DIGEST_TIME = "0 9 * * mon"


def next_tick(workspace: Workspace, suite_name: str, watch: Watch) -> datetime | None:
    """When the next scheduled run is due, in the past if one is owed. A schedule counts from when it is first seen."""
    suite = workspace.config.suite(suite_name)
    if not suite.schedule:
        return None
    known = watch.ticked_at if watch.schedule == (suite.schedule, suite.timezone) else None
    return timetable(suite.schedule).next_after(known or workspace.now(), suite.timezone)


def follow_clock_back(workspace: Workspace, suite_name: str) -> None:
    """Counts the schedule from now if its last tick is dated in the future, as after a clock that ran fast.

    It does so once a day at most, or two servers whose clocks disagree would pay for one run after another.
    """
    vault, suite = workspace.vault, workspace.config.suite(suite_name)
    ticked_at = watch_of(vault, suite_name).ticked_at
    if not suite.schedule or not ticked_at or ticked_at < workspace.now() + _CLOCK_SKEW:
        return
    with vault.write() as writing, announcing(writing, suite_name) as announcer:
        watch, now = announcer.watch, writing.now
        if not receipts.first_time(writing, f"clock back {suite_name} {now.date()}"):
            return
        watch.ticked_at = now
        for unattended in watch.errands.values():
            unattended.at = min(unattended.at, now)
        for name, series in read_series(writing, suite_name, suite.candidates).items():
            if series.next_pass:
                series.next_pass = min(series.next_pass, now + suite.drift.recheck_gap)
                save_series(writing, suite_name, name, series)
        text = (
            f"The clock has gone back from {time_of(ticked_at, suite.timezone)}, so the schedule of {suite_name} "
            "counts from now. Runs made meanwhile keep their dates. Check the servers' clocks."
        )
        announcer.notice("update", text)


def run_on_schedule(workspace: Workspace, suite_name: str) -> None:
    """Begins the scheduled run if it is due. However many ticks were missed, one run makes up for them."""
    vault, suite = workspace.vault, workspace.config.suite(suite_name)
    watch = watch_of(vault, suite_name)
    schedule = (suite.schedule, suite.timezone) if suite.schedule else None
    if watch.schedule != schedule:
        with vault.write() as writing, changing_watch(writing, suite_name) as stored:
            if stored.schedule != schedule:
                stored.schedule, stored.ticked_at = schedule, writing.now
        return
    due = next_tick(workspace, suite_name, watch)
    if not due or due > workspace.now() or any(one.reason == "schedule" for one in watch.errands.values()):
        return
    # Not by `due` alone, since a clock that ran fast may have been through that date already.
    tick = digest("tick", suite_name, due.isoformat(), str(watch.ticked_at))[:16]
    planned = plan_run(workspace, suite_name, ACTOR, candidates=due_candidates(workspace, suite_name), run_id=tick)
    with vault.write() as writing, announcing(writing, suite_name) as announcer:
        if announcer.watch.ticked_at != watch.ticked_at:  # another server was first
            return
        announcer.watch.ticked_at = writing.now
        same = same_run(writing, planned)
        run = same if same and same.status != Status.PAUSED else begin_run(writing, planned)
        announcer.watch.errands.setdefault(run.id, UnattendedRun(reason="schedule", at=writing.now))
        if writing.now - due > suite.drift.late_after and BLOCKED not in announcer.watch.troubles:
            missed = f"its run of {time_of(due, suite.timezone)} was missed"
            announcer.trouble(LATE, f"Could not measure {suite_name} on time: {missed}. It is running now.")


def run_newcomers(workspace: Workspace, suite_name: str) -> None:
    """Runs newly listed candidates, in a suite that has been measured: only there can a newcomer change the pick."""
    vault, config = workspace.vault, workspace.config
    models = {name: Setup.of(name, config.suite(suite_name), config).model for name in watched(config, suite_name)}
    if watch_of(vault, suite_name).models == models:
        return
    found = verdict(vault, config, suite_name)
    new = _never_run(models, runs_of(vault, suite_name)) if found.measured else []
    planned = plan_run(workspace, suite_name, ACTOR, candidates=new) if new else None
    with vault.write() as writing, changing_watch(writing, suite_name) as watch:
        if planned and _never_run(models, suite_runs(writing, suite_name)) != new:
            return  # someone else has just asked; the next look sees what is left
        if planned:
            watch.pick = watch.pick if watch.monitored and watch.pick else (found.pick,)
            watch.errands[begin_run(writing, planned).id] = UnattendedRun(reason="newcomer", at=writing.now)
        watch.models = models


def _never_run(models: dict[str, str], runs: list[Run]) -> list[str]:
    measurements = (run for run in runs if run.purpose == Purpose.MEASURE)
    asked = {(name, setup.model) for run in measurements for name, setup in run.setups.items()}
    return [name for name, model in models.items() if (name, model) not in asked]


def run_due_pass(workspace: Workspace, suite_name: str) -> None:
    """Begins a monitored suite's enrolment pass or recheck, if one is due."""
    vault = workspace.vault
    if workspace.config.suite(suite_name).schedule:
        begin_monitoring(workspace, suite_name)
    elif not watch_of(vault, suite_name).by_hand:
        return
    elif not any(series.next_pass for series in current_series(workspace, suite_name).values()):
        set_by_hand(workspace, suite_name, False)
    announce_price(workspace, suite_name)
    run = due_pass(workspace, suite_name, ACTOR)
    if run and run.status == Status.PAUSED:
        report_blocked(vault, suite_name, run.pause_reason)


def set_by_hand(workspace: Workspace, suite_name: str, by_hand: bool) -> None:
    """Notes whether `heldout watch` has left passes for the scheduler to finish."""
    with workspace.vault.write() as writing, changing_watch(writing, suite_name) as watch:
        watch.by_hand = by_hand


def queue_digest(workspace: Workspace, suite_name: str) -> None:
    """Queues Monday's digest once for each channel, in the zone of its first suite that wants one.

    A channel has one digest a day, so this shares a thread with the day's disputes.
    """
    channel = workspace.config.slack_for(suite_name).channel
    if digest_suites(workspace.config, channel)[:1] == [suite_name]:
        zone = workspace.config.suite(suite_name).timezone
        due = timetable(_DIGEST_TIME).next_after(workspace.now() - timedelta(days=7), zone)
        if due <= workspace.now() and watch_of(workspace.vault, suite_name).digest_at != due:
            with workspace.vault.write() as writing, changing_watch(writing, suite_name) as watch:
                watch.digest_at = due
                today, about = digest_key(channel, writing.now), Digest(suite=suite_name)
                if receipts.first_time(writing, key := f"digest {channel} {due.date()}") and not outbox.queue(
                    writing, today, DIGEST, about
                ):
                    outbox.queue(writing, key, DIGEST, about, parent=today)


def digest_suites(config: Config, channel: str | None) -> list[str]:
    """The suites in a channel's Monday digest."""
    return [
        name
        for name, suite in config.suites.items()
        if suite.drift.digest and config.slack_for(name).channel == channel
    ]
