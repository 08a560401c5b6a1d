"""Drawing the two random samples on which people are compared with the judge, and with the rules."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime, timedelta
from itertools import islice
from random import SystemRandom
from typing import NamedTuple

from heldout.case import Case
from heldout.checks.mark import Context, goes_to_judge, mark_by_rule
from heldout.checks.targets import contexts
from heldout.config import Config, Suite
from heldout.digest import digest
from heldout.evidence import is_unsure
from heldout.grading.agreement import judge_setup, rule_setup
from heldout.grading.dispute import Cause, Dispute, Draw, State, Subject
from heldout.grading.sheet import question
from heldout.result import Outcome, Output, Result
from jobs.grading.disputes import Sightings, SuiteDisputes, dispute_on
from jobs.workspace import Workspace
from vault import gate
from vault.disputes import machine_results, update_tally

_WEEK = timedelta(days=7)
_OVERDUE, _MOST_OVERDUE = timedelta(weeks=4), 5
_READ_AT_ONCE = 40
_POINTS_DRAWN = 4  # of one rubric

Verdicts = dict[str, tuple[bool | None, ...]]
Marks = Callable[[Suite, Case, Result, Output], Verdicts]


class Drawn(NamedTuple):
    """The outputs that have been drawn for each sample, before they are stored."""

    verdicts: dict[str, dict[Subject, Verdicts]]  # by the digest of the sample's set-up
    dry: str  # as `Tally.drawn_dry`


def draw(workspace: Workspace, suite_name: str, sightings: Sightings, disputes: Collection[Dispute], dry: str) -> Drawn:
    """Draws outputs for each sample, with the machine's verdicts. A dispute has no bearing on an output's chance."""
    suite = workspace.config.suite(suite_name)
    found, run_dry = {}, []
    for setup, marks in _samples(workspace.config, suite_name).items():
        wanted, evidence = _wanted(suite, setup, disputes, workspace.now()), digest(setup, sorted(sightings))
        if wanted and evidence not in dry.split():  # searching again would decrypt every output, daily, for nothing
            drawn = {dispute.subject for dispute in disputes if setup in dispute.draws}
            results = [sighting.results[0].id for subject, sighting in sightings.items() if subject not in drawn]
            SystemRandom().shuffle(results)
            found[setup] = dict(islice(_marked(workspace, suite, results, marks), wanted))
        if len(found.get(setup, ())) < wanted:
            run_dry.append(evidence)
    return Drawn(found, " ".join(run_dry))


def enter(suite_disputes: SuiteDisputes, sightings: Sightings, drawn: Drawn) -> None:
    """Adds the drawn outputs to their samples as disputes, up to the number that is still wanted."""
    suite = suite_disputes.config.suite(suite_disputes.suite_name)
    for setup, found in drawn.verdicts.items():
        wanted = _wanted(
            suite, setup, suite_disputes.by_id.values(), suite_disputes.writing.now
        )  # another server may have drawn
        for subject, verdicts in islice(found.items(), wanted):
            sighting = sightings[subject]
            dispute = dispute_on(suite_disputes, sighting, verdicts)
            entry = Draw(at=suite_disputes.writing.now, verdicts=verdicts, length=sighting.results[0].output_length)
            suite_disputes.put(dispute.but(draws=dispute.draws | {setup: entry}))
    update_tally(suite_disputes.writing, suite_disputes.suite_name, drawn_dry=drawn.dry)


def defer(suite_disputes: SuiteDisputes) -> None:
    """Keeps a few of the overdue outputs open at a time, and none that checks a set-up which is no longer in use.

    The rest stay in their sample as ungraded. To drop them would leave only what people chose to grade.
    """
    config, name, now = suite_disputes.config, suite_disputes.suite_name, suite_disputes.writing.now
    in_use, room = _samples(config, name) if config.suite(name).grading.sample else {}, _MOST_OVERDUE
    ungraded = (one for one in suite_disputes if one.draws and one.state in (State.OPEN, State.DEFERRED))

    def turn(dispute: Dispute) -> tuple[object, ...]:  # an id is a keyed digest, and so random
        return len(dispute.skipped_by), not dispute.grades, dispute.state != State.OPEN, dispute.id

    for dispute in sorted(ungraded, key=turn):
        drawn_at = [draw.at for setup, draw in dispute.draws.items() if setup in in_use]
        if dispute.is_decisive or Cause.ASKED in dispute.causes or any(now - at < _OVERDUE for at in drawn_at):
            state = State.OPEN
        elif drawn_at and room:
            state, room = State.OPEN, room - 1
        else:
            state = State.DEFERRED
        if state != dispute.state:
            suite_disputes.put(dispute.but(state=state))


def _samples(config: Config, suite_name: str) -> dict[str, Marks]:
    suite = config.suite(suite_name)
    samples: dict[str, Marks] = {judge_setup(config, suite_name): _verdicts} if suite.judges else {}
    if not all(capability.judged for capability in suite.capabilities.values()):
        samples[rule_setup(config, suite_name)] = _rule_marks
    return samples


def _wanted(suite: Suite, setup: str, disputes: Collection[Dispute], now: datetime) -> int:
    drawn = [dispute for dispute in disputes if setup in dispute.draws and dispute.state != State.LAPSED]
    if len(drawn) < suite.grading.sample or not drawn:
        return suite.grading.sample - len(drawn)
    if now - max(dispute.draws[setup].at for dispute in drawn) < _WEEK:
        return 0
    return max(suite.grading.weekly_sample - sum(dispute.awaited for dispute in drawn), 0)


def _marked(
    workspace: Workspace, suite: Suite, result_ids: list[str], marks: Marks
) -> Iterator[tuple[Subject, Verdicts]]:
    access = gate.Access("heldout", "draw the sample")
    for start in range(0, len(result_ids), _READ_AT_ONCE):
        some = result_ids[start : start + _READ_AT_ONCE]
        with workspace.vault.read() as reading:
            results = machine_results(reading, some)
        cases = gate.read_cases(workspace.vault, {result.case_id for result in results.values()}, access).unseal()
        outputs = gate.read_outputs(workspace.vault, some, access).unseal()
        for result in (results[one] for one in some if one in results and one in outputs):
            if verdicts := marks(suite, cases[result.case_id], result, outputs[result.id]):
                yield Subject.of(result), verdicts


def _rule_marks(suite: Suite, case: Case, result: Result, output: Output) -> Verdicts:
    """For the capabilities that a rule passed or failed. An unsure mark claims nothing that people could agree with."""
    judged = _verdicts(suite, case, result, output) if suite.judges else {}
    marks: Verdicts = {}
    for name, capability in suite.capabilities.items() if output.text else ():
        score, asked = result.scores.get(name), question(name, capability, case)
        if asked.whole and score is not None and name not in judged and not is_unsure(result, name):
            marks[name] = (*[None] * len(asked.points), score == 1)
    return marks


def _verdicts(suite: Suite, case: Case, result: Result, output: Output) -> Verdicts:
    """For the capabilities that rules could not settle alone."""
    verdicts: Verdicts = {}
    for name, context in contexts(suite, case).items():
        score = result.scores.get(name)
        ruled_on = context.capability.may_be_judged and (score is not None or name in result.doubts)
        if ruled_on and goes_to_judge(output.text, context, result.outcome):
            points = _some_points(output, name, context, result.outcome)
            verdicts[name] = points or (None if score is None else score == 1,)
    return verdicts


def _some_points(output: Output, capability: str, context: Context, outcome: Outcome) -> tuple[bool | None, ...]:
    """The verdicts on a few points drawn at random, with None for the rest. Those settled by rule come last."""
    mark, verdicts = mark_by_rule(output.text, context, outcome), output.points.get(capability, ())
    settled = [question.by_rule for question in mark.questions if question.is_point] if mark else []
    by_rule = {place for place, verdict in enumerate(settled) if verdict}
    order = sorted(SystemRandom().sample(range(len(verdicts)), len(verdicts)), key=by_rule.__contains__)
    return tuple(verdict if place in order[:_POINTS_DRAWN] else None for place, verdict in enumerate(verdicts))
