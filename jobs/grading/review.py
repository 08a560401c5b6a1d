"""The grading work that needs no person: after each run, and as time passes."""

import logging
from datetime import timedelta

from pydantic import BaseModel

from heldout.digest import digest
from heldout.errors import BadInput, CouldNotMeasure, HeldoutError, StorageUnavailable
from heldout.evidence import Evidence
from heldout.grading.agreement import judge_setup
from heldout.grading.priority import stakes
from heldout.run import Purpose, Run
from jobs.grading import disputes, sampling
from jobs.grading.disputes import ask_graders, changing_disputes, chase, day_of
from jobs.grading.rescoring import rescore_runs
from jobs.worker import Worker
from jobs.workspace import Workspace
from vault import outbox
from vault.disputes import Tally, disputes_of, evidence_stamp, headcount, released_grades, tally_of, update_tally
from vault.evidence import latest_evidence
from vault.verdicts import verdict

log = logging.getLogger(__name__)

RESCORING_STOPPED = "rescoring_stopped"
_RESCORE_RETRY = timedelta(hours=1)
_ATTEMPTS = 3


class Stopped(BaseModel):
    """A post that says why a suite's rescoring did not finish."""

    suite: str
    why: str


def after_run(worker: Worker, run: Run) -> None:
    """Reviews a suite's disputes after a measuring run, releasing any grades that were held back."""
    if run.purpose == Purpose.MEASURE:
        review(worker.workspace, run.suite, release=True)


def tend(workspace: Workspace) -> None:
    """Does every suite's due grading work, for the scheduler. With nothing due, it reads one record for each suite."""
    for suite_name in workspace.config.suites:
        try:
            tend_suite(workspace, suite_name)
        except StorageUnavailable:
            raise
        except HeldoutError as error:
            log.error("Grading is held up: suite=%s. %s", suite_name, error)


def tend_suite(workspace: Workspace, suite_name: str) -> None:
    """Does one suite's due grading work: the review, reminders and rescoring."""
    review_if_due(workspace, suite_name)
    tally = _tally(workspace, suite_name)
    if tally.chase_at and tally.chase_at <= workspace.now():
        with changing_disputes(workspace, suite_name, whole=False) as suite_disputes:
            chase(suite_disputes)
    if tally.rescore_at and _take_rescoring(workspace, suite_name):
        try:
            rescore(workspace, suite_name, "heldout", changed_checks=False)
        except (BadInput, CouldNotMeasure) as problem:
            _tell_of_stop(workspace, suite_name, problem)
            raise


def rescore(workspace: Workspace, suite_name: str, actor: str, *, changed_checks: bool) -> int:
    """Scores stored outputs again, reviews the disputes, and returns how many were scored. No candidate is called."""
    rescored = rescore_runs(workspace, suite_name, actor, changed_checks=changed_checks)
    review(workspace, suite_name)
    return rescored


def rescore_unless_judged(workspace: Workspace, suite_name: str, actor: str) -> int | None:
    """Rescores at once for a request that may not wait on a model.

    None where it takes a judge, so the scheduler will.
    """
    if workspace.config.suite(suite_name).judges:
        return None
    return rescore(workspace, suite_name, actor, changed_checks=False)


def review_if_due(workspace: Workspace, suite_name: str) -> None:
    """Reviews a suite if the day, its cases or its settings have changed since the last review."""
    if _tally(workspace, suite_name).reviewed != _occasion(workspace, suite_name):
        review(workspace, suite_name)


def review(workspace: Workspace, suite_name: str, *, release: bool = False) -> None:
    """Brings the disputes and the judge's sample into line with the evidence, and asks about the most urgent."""
    if release:  # first, since what is at stake depends on it
        with changing_disputes(workspace, suite_name, release=True, whole=False):
            pass
    for _ in range(_ATTEMPTS):
        if _try_review(workspace, suite_name, release):
            return
    with workspace.vault.write() as writing:
        update_tally(writing, suite_name, reviewed="")  # the scheduler tries again


def _try_review(workspace: Workspace, suite_name: str, release: bool) -> bool:
    """The slow reading is done outside the lock. False if the evidence changed meanwhile."""
    config, occasion = workspace.config, _occasion(workspace, suite_name)
    with workspace.vault.read() as reading:
        stamp, known = evidence_stamp(reading, suite_name), disputes_of(reading, suite_name)
        released = released_grades(reading, suite_name)
    evidence = latest_evidence(workspace.vault, config, suite_name)
    sightings = disputes.sightings_in(evidence, config.suite(suite_name))
    doubted = disputes.doubted_in(sightings, known, released)
    at_stake = stakes(suite_name, config, evidence, doubted) if doubted else {}
    pick = verdict(workspace.vault, config, suite_name).pick if doubted else None
    drawn = sampling.draw(workspace, suite_name, sightings, known, _tally(workspace, suite_name).drawn_dry)

    with changing_disputes(workspace, suite_name, release=release) as suite_disputes:
        if evidence_stamp(suite_disputes.writing, suite_name) != stamp:
            return False
        disputes.open_disputes(suite_disputes, sightings, at_stake, pick)
        disputes.let_go(suite_disputes, sightings, evidence)
        sampling.enter(suite_disputes, sightings, drawn)
        sampling.defer(suite_disputes)
        ask_graders(suite_disputes)
        disputes.tell_custodians(suite_disputes)
        due = tally_of(suite_disputes.writing, suite_name).rescore_at or suite_disputes.writing.now
        rescoring = {"rescore_at": due} if _is_behind(evidence) else {"rescore_at": None, "rescore_problem": ""}
        update_tally(suite_disputes.writing, suite_name, reviewed=occasion, **rescoring)
    return True


def _is_behind(evidence: Evidence) -> bool:
    """Whether any output was scored against a reference that has since been corrected."""
    results = (result for measurement in evidence.measurements.values() for result in measurement.results)
    return any(result.scores and result.case_revision != evidence.cases[result.case_id].revision for result in results)


def _occasion(workspace: Workspace, suite_name: str) -> str:
    """Changes each day, with the number of cases, and with any setting that bears on grading."""
    config = workspace.config
    suite = config.suite(suite_name)
    settings = suite.model_dump_json(), config.slack.model_dump_json(), judge_setup(config, suite_name)
    with workspace.vault.read() as reading:
        return digest(str(day_of(workspace.now(), suite.timezone)), settings, headcount(reading, suite_name))


def _take_rescoring(workspace: Workspace, suite_name: str) -> bool:
    """Puts the next attempt off, so that two servers do not both pay a judge, and one that is down is left alone."""
    with workspace.vault.write() as writing:
        due = tally_of(writing, suite_name).rescore_at
        if due is None or due > writing.now:
            return False
        update_tally(writing, suite_name, rescore_at=writing.now + _RESCORE_RETRY)
        return True


def _tell_of_stop(workspace: Workspace, suite_name: str, problem: HeldoutError) -> None:
    """Nobody waits on the scheduler's rescoring, so the verdict says why it stopped, and the channel hears once."""
    with workspace.vault.write() as writing:
        if not tally_of(writing, suite_name).rescore_problem and workspace.config.slack_for(suite_name).channel:
            key = f"{RESCORING_STOPPED}/{suite_name}/{writing.now.isoformat()}"
            outbox.queue(writing, key, RESCORING_STOPPED, Stopped(suite=suite_name, why=str(problem)))
        update_tally(writing, suite_name, rescore_problem=str(problem))


def _tally(workspace: Workspace, suite_name: str) -> Tally:
    with workspace.vault.read() as reading:
        return tally_of(reading, suite_name)
