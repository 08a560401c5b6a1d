"""Telling the channel of a changed pick, and of runs that nobody waits for at a terminal."""

from collections.abc import Mapping

from heldout import answer
from heldout.answer.reply import reply
from heldout.drift.vitals import LASTING_RUNS
from heldout.drift.wording import time_of
from heldout.question import Question
from heldout.run import Run, Status
from heldout.verdict import Standing, Verdict
from heldout.wording import listed
from jobs.drift.alerts import BLOCKED, LATE, Announcer, announcing
from jobs.drift.passes import current_series
from jobs.running.planning import plan_run
from jobs.workspace import Workspace
from vault import Vault
from vault.drift import Series, UnattendedRun, changing_watch, watch_of
from vault.runs import load_run, resume_or_begin
from vault.verdicts import verdict
from vault.workers import pending_runs


def report_pick(workspace: Workspace, run: Run, *, confirmed: bool = False) -> None:
    """Announces a changed pick: at once where chance cannot explain it or rechecks have just `confirmed` a change, and
    otherwise once it lasts.

    While a change is being rechecked it waits, since an alert would say the same and more.

    While a change is being rechecked it waits, since an alert would say the same and more.
    """
    series = current_series(workspace, run.suite)
    monitored = watch_of(workspace.vault, run.suite).monitored
    if not (monitored or workspace.config.slack_for(run.suite).channel) or _rechecking(series):
        return
    found = verdict(workspace.vault, workspace.config, run.suite)
    if not found.measured:
        return
    with workspace.vault.write() as writing, announcing(writing, run.suite) as announcer:
        watch, before = announcer.watch, announcer.watch.pick
        if before and before != (found.pick,):
            watch.runs_against_pick = tuple(dict.fromkeys((*watch.runs_against_pick, run.id)))
            lasts = not monitored or len(watch.runs_against_pick) >= LASTING_RUNS  # no further run may ever come
            if not (confirmed or lasts or _is_clear(before[0], found, series)):
                return
        _tell_pick(workspace, announcer, found)


def report_other_pick(workspace: Workspace, suite: str) -> None:
    """Announces a pick that has changed without a run: by grades, rescoring, a change of cases or of settings."""
    vault = workspace.vault
    known = watch_of(vault, suite)
    if not workspace.config.slack_for(suite).channel or _is_running(vault, suite):
        return
    found = verdict(vault, workspace.config, suite)
    if not found.measured or known.pick == (found.pick,) or _is_running(vault, suite):
        return
    series = current_series(workspace, suite)
    wavering = known.pick and known.runs_against_pick and not _is_clear(known.pick[0], found, series)
    if not wavering and not _rechecking(series):
        with vault.write() as writing, announcing(writing, suite) as announcer:
            watch = announcer.watch
            if (watch.pick, watch.runs_against_pick) == (known.pick, known.runs_against_pick):  # else a run was first
                _tell_pick(workspace, announcer, found)


def _is_running(vault: Vault, suite: str) -> bool:
    return any(load_run(vault, run_id).suite == suite for run_id in pending_runs(vault))


def _rechecking(series: Mapping[str, Series]) -> bool:
    return any(one.rechecking for one in series.values())


def _tell_pick(workspace: Workspace, announcer: Announcer, found: Verdict) -> None:
    """The first pick of all is no change, so it is only noted."""
    if (before := announcer.watch.note_pick(found.pick)) and before != (found.pick,):
        said = reply(Question(suite=found.suite), found, workspace.config.suite(found.suite), workspace.now())
        opening = f"The pick for {found.suite} has changed{instead_of(before)}."
        announcer.notice("pick", " ".join([opening, said.headline, *said.explanation]))


def instead_of(known: tuple[str | None] | None) -> str:
    """The words " from small", where there was an earlier pick."""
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


def ask_for_run(workspace: Workspace, suite: str, actor: str, thread: str | None = None) -> Run:
    """Asks for a run that will be reported in Slack. While it is unfinished, asking again gives the same run."""
    run = resume_or_begin(workspace.vault, plan_run(workspace, suite, actor))
    with workspace.vault.write() as writing, changing_watch(writing, suite) as watch:
        watch.errands[run.id] = UnattendedRun(reason="asked", at=writing.now, thread=thread)
    return run


def report_unattended_runs(workspace: Workspace, suite_name: str) -> None:
    """Reports each unattended run that has ended, or that is late."""
    vault, suite = workspace.vault, workspace.config.suite(suite_name)
    watch = watch_of(vault, suite_name)
    for run_id, unattended in watch.errands.items():
        run = load_run(vault, run_id)
        if run.status != Status.RUNNING:
            found = verdict(vault, workspace.config, suite_name, as_of=run if run.finished_at else None)
            with vault.write() as writing, announcing(writing, suite_name) as announcer:
                if announcer.watch.errands.pop(run_id, None):
                    _report(announcer, unattended, run, found)
        elif workspace.now() - unattended.at > suite.drift.late_after and LATE not in watch.troubles:
            asked = time_of(unattended.at, suite.timezone)
            text = f"Could not measure {suite_name} on time: its run of {asked} is not done. Check the workers' logs."
            with vault.write() as writing, announcing(writing, suite_name) as announcer:
                announcer.trouble(LATE, text)


def _report(announcer: Announcer, unattended: UnattendedRun, run: Run, found: Verdict) -> None:
    if run.status == Status.PAUSED:
        text = f"Could not measure {run.suite}. {run.pause_reason}"
        if unattended.reason == "asked":
            announcer.notice("unmeasured", text, thread=unattended.thread)
        else:
            announcer.trouble(BLOCKED, text)
        return
    if unattended.reason == "schedule":
        return
    failed = [one for one in found.candidates if one.name in run.setups and one.unmeasured]
    if unattended.reason == "newcomer" and len(failed) == len(run.setups):
        if not announcer.watch.monitored:  # or the monitor has said so
            for one in failed:
                announcer.notice(
                    "unmeasured", f"Could not measure {one.name} on {run.suite}: {one.unmeasured}.", one.name
                )
        return
    before = announcer.watch.note_pick(found.pick)
    same = before == (found.pick,)
    if unattended.reason == "newcomer":
        effect = "That does not change the pick." if same else f"That changes the pick{instead_of(before)}."
        opening = f"I ran {listed(run.setups)}, newly listed for {run.suite}. {effect}"
    else:
        opening = f"The run of {run.suite} is done."
    caveats = [f"{one.name} could not be measured: {one.unmeasured}." for one in failed]
    announcer.notice("run", " ".join([opening, answer.headline(found), *caveats]), thread=unattended.thread)
