"""Drawing the random sample on which people and the judge are compared."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from itertools import islice
from random import SystemRandom

from heldout.case import Case
from heldout.checks.reasoning import without_reasoning
from heldout.checks.referral import Referral, assess
from heldout.checks.targets import contexts
from heldout.config import Suite
from heldout.grading.dispute import Dispute, Draw, State, Subject
from heldout.grading.judge_check import judge_setup
from heldout.result import Output, Result
from jobs.grading.docket import Docket
from jobs.grading.opening import Sightings, dispute_on
from jobs.workspace import Workspace
from vault import gate

_WEEK = timedelta(days=7)
_READ_AT_ONCE = 40

Verdicts = dict[str, tuple[bool | None, ...]]


def draw(
    workspace: Workspace, suite_name: str, sightings: Sightings, disputes: Collection[Dispute]
) -> dict[Subject, Verdicts]:
    """Outputs that the judge ruled on, with its verdicts. Whether one is disputed has no bearing on its chance."""
    suite, setup = workspace.config.suite(suite_name), judge_setup(workspace.config, suite_name)
    drawn = {dispute.subject for dispute in disputes if setup in dispute.draws}
    wanted = _wanted(suite, setup, disputes, workspace.now()) if suite.judges else 0
    results = [one.results[0] for subject, one in sightings.items() if subject not in drawn] if wanted else []
    SystemRandom().shuffle(results)
    return dict(islice(_judged(workspace, suite, results), wanted))


def enter(docket: Docket, sightings: Sightings, drawn: dict[Subject, Verdicts]) -> None:
    suite, setup = docket.config.suite(docket.suite_name), judge_setup(docket.config, docket.suite_name)
    wanted = _wanted(suite, setup, docket.disputes.values(), docket.writing.now)  # another server may just have drawn
    for subject, verdicts in islice(drawn.items(), wanted):
        sighting = sightings[subject]
        dispute = dispute_on(docket, sighting, verdicts)
        entry = Draw(at=docket.writing.now, verdicts=verdicts, length=sighting.results[0].output_length)
        docket.put(dispute.but(draws=dispute.draws | {setup: entry}))


def _wanted(suite: Suite, setup: str, disputes: Collection[Dispute], now: datetime) -> int:
    drawn = [dispute for dispute in disputes if setup in dispute.draws and dispute.state != State.LAPSED]
    if len(drawn) < suite.grading.sample or not drawn:
        return suite.grading.sample - len(drawn)
    if now - max(dispute.draws[setup].at for dispute in drawn) < _WEEK:
        return 0
    return max(suite.grading.weekly_sample - sum(dispute.unsettled for dispute in drawn), 0)


def _judged(workspace: Workspace, suite: Suite, results: list[Result]) -> Iterator[tuple[Subject, Verdicts]]:
    access = gate.Access("heldout", "draw the judge's sample")
    for start in range(0, len(results), _READ_AT_ONCE):
        some = results[start : start + _READ_AT_ONCE]
        cases = gate.read_cases(workspace.vault, {result.case_id for result in some}, access).unseal()
        outputs = gate.read_outputs(workspace.vault, [result.id for result in some], access).unseal()
        for result in some:
            if result.id in outputs and (
                verdicts := _verdicts(suite, cases[result.case_id], result, outputs[result.id])
            ):
                yield Subject.of(result), verdicts


def _verdicts(suite: Suite, case: Case, result: Result, output: Output) -> Verdicts:
    """For the capabilities that rules could not settle alone."""
    verdicts: Verdicts = {}
    for name, context in contexts(suite, case).items():
        may_be_judged = context.capability.may_be_judged and name in result.scores
        if may_be_judged and isinstance(assess(without_reasoning(output.text), context, True), Referral):
            score = result.scores[name]
            verdicts[name] = output.points.get(name) or (None if score is None else score == 1,)
    return verdicts
