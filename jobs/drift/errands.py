"""Runs that nobody waits for at a terminal, and telling the channel how they went."""

from heldout import answer
from heldout.drift.wording import time_of
from heldout.run import Run, Status
from heldout.verdict import Verdict
from heldout.wording import listed
from jobs.drift.picks import instead_of
from jobs.drift.telling import BLOCKED, LATE, Teller, telling
from jobs.running.planning import plan_run, resume_or_request
from jobs.workspace import Workspace
from vault.drift.state import Errand, changing_watch, watch_of
from vault.release.verdicts import verdict
from vault.runs import load_run


def ask_for_run(workspace: Workspace, suite: str, actor: str, thread: str | None = None) -> Run:
    """While it is unfinished, asking again gives the same run."""
    run = resume_or_request(workspace, plan_run(workspace, suite, actor))
    with workspace.vault.write() as writing, changing_watch(writing, suite) as watch:
        watch.errands[run.id] = Errand(reason="asked", at=writing.now, thread=thread)
    return run


def report_errands(workspace: Workspace, suite_name: str) -> None:
    vault, suite = workspace.vault, workspace.config.suite(suite_name)
    watch = watch_of(vault, suite_name)
    for run_id, errand in watch.errands.items():
        run = load_run(vault, run_id)
        if run.status != Status.RUNNING:
            found = verdict(vault, workspace.config, suite_name, as_of=run if run.finished_at else None)
            with vault.write() as writing, telling(writing, suite_name) as teller:
                if teller.watch.errands.pop(run_id, None):
                    _report(teller, errand, run, found)
        elif workspace.now() - errand.at > suite.drift.late_after and LATE not in watch.troubles:
            asked = time_of(errand.at, suite.timezone)
            text = f"Could not measure {suite_name} on time: its run of {asked} is not done. Check the workers' logs."
            with vault.write() as writing, telling(writing, suite_name) as teller:
                teller.trouble(LATE, text)


def _report(teller: Teller, errand: Errand, run: Run, found: Verdict) -> None:
    if run.status == Status.PAUSED:
        text = f"Could not measure {run.suite}. {run.pause_reason}"
        if errand.reason == "asked":
            teller.notice("unmeasured", text, thread=errand.thread)
        else:
            teller.trouble(BLOCKED, text)
        return
    if errand.reason == "schedule":
        return
    failed = [one for one in found.candidates if one.name in run.setups and one.unmeasured]
    if errand.reason == "newcomer" and len(failed) == len(run.setups):
        if not teller.watch.monitored:  # or the monitor has said so
            for one in failed:
                teller.notice("unmeasured", f"Could not measure {one.name} on {run.suite}: {one.unmeasured}.", one.name)
        return
    before = teller.watch.note_pick(found.pick)
    same = before == (found.pick,)
    if errand.reason == "newcomer":
        effect = "That does not change the pick." if same else f"That changes the pick{instead_of(before)}."
        opening = f"I ran {listed(run.setups)}, newly listed for {run.suite}. {effect}"
    else:
        opening = f"The run of {run.suite} is done."
    caveats = [f"{one.name} could not be measured: {one.unmeasured}." for one in failed]
    teller.notice("run", " ".join([opening, answer.headline(found), *caveats]), thread=errand.thread)
