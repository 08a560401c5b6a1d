"""Opening disputes on the outputs that a verdict rests on, and letting go of those that it has left behind."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from heldout.case import Side
from heldout.config import Suite
from heldout.evidence import Evidence
from heldout.grading.dispute import Cause, Dispute, Source, State, Subject
from heldout.grading.priority import Doubted, causes_of
from heldout.result import Outcome, Result
from jobs.grading.docket import Docket
from vault.grading.disputes import dispute_id


@dataclass(repr=False)
class Sighting:
    """Every result that is one output for one case."""

    side: Side = Side.SEALED
    results: list[Result] = field(default_factory=list)
    sources: set[Source] = field(default_factory=set)
    causes: dict[str, set[Cause]] = field(default_factory=dict)  # by capability


Sightings = dict[Subject, Sighting]


def sightings_in(evidence: Evidence, suite: Suite) -> Sightings:
    """A result scored against an older reference is left out: it is about to be scored again."""
    sightings: Sightings = defaultdict(Sighting)
    for name, measurement in evidence.measurements.items():
        for result in measurement.results:
            facts = evidence.cases[result.case_id]
            if measurement.run and result.outcome != Outcome.FAILED and result.case_revision == facts.revision:
                setup, sighting = measurement.run.setups[name], sightings[Subject.of(result)]
                sighting.side = facts.side
                sighting.results.append(result)
                sighting.sources.add(Source(name, setup.model, setup.asking, result.served_model))
                for capability, causes in causes_of(result, suite).items():
                    sighting.causes.setdefault(capability, set()).update(causes)
    return dict(sightings)


def doubted_in(sightings: Sightings, disputes: Collection[Dispute], released: Collection[Subject]) -> Doubted:
    """A grade that is held back leaves its output in doubt, since the evidence still has the machine's score."""
    asked = {one.subject: set(one.capabilities) for one in disputes if one.causes and one.state != State.LAPSED}
    doubted = asked | {subject: set(sighting.causes) for subject, sighting in sightings.items() if sighting.causes}
    settled = {one.subject for one in disputes if one.state == State.SETTLED and one.subject in released}
    return {subject: names for subject, names in doubted.items() if subject not in settled}


def dispute_on(docket: Docket, sighting: Sighting, capabilities: Collection[str]) -> Dispute:
    """The one that this output has already, or a new one.

    It covers whatever a judge scores as well, so that the output need never be put before people again.
    """
    suite, now = docket.config.suite(docket.suite_name), docket.writing.now
    result = max(sighting.results, key=lambda result: len(result.doubts))
    judged = {name for name, one in suite.capabilities.items() if suite.judges and one.may_be_judged}
    key = dispute_id(docket.writing, Subject.of(result))
    dispute = docket.disputes.get(key) or Dispute(
        id=key, suite=docket.suite_name, side=sighting.side, subject=Subject.of(result), result_id="", opened_at=now
    )
    dispute = dispute.but(result_id=result.id, sources=dispute.sources | sighting.sources, carried_over=False)
    if dispute.state == State.SETTLED:
        return dispute
    wanted = {*dispute.capabilities, *capabilities, *judged}
    covered = tuple(name for name in suite.capabilities if name in wanted and name in result.scores)
    return dispute.but(capabilities=covered, state=State.OPEN if dispute.state == State.LAPSED else dispute.state)


def open_disputes(docket: Docket, sightings: Sightings, stakes: dict[Subject, int]) -> None:
    known = {dispute.subject: dispute for dispute in docket}
    for subject, sighting in sightings.items():
        earlier = known.get(subject)
        if sighting.causes or (earlier and earlier.state != State.LAPSED):
            dispute = dispute_on(docket, sighting, sighting.causes)
            if dispute.unsettled:
                by_people = dispute.causes & {Cause.ASKED, Cause.GRADERS_DIFFER}
                dispute = dispute.but(causes=by_people.union(*sighting.causes.values()), stake=stakes.get(subject))
                if not (dispute.capabilities and (dispute.causes or dispute.draws or dispute.report)):
                    dispute = dispute.but(state=State.LAPSED)  # rescoring has removed the doubt
            docket.put(dispute)


def let_go(docket: Docket, sightings: Sightings, evidence: Evidence) -> None:
    """An output that no verdict rests on needs no grade, with three exceptions: it checks the judge, its reference is
    with a custodian, or it is a critical failure that would still stand if confirmed."""
    suite = docket.config.suite(docket.suite_name)
    current = {source for sighting in sightings.values() for source in sighting.sources}
    for dispute in docket:
        facts = evidence.cases.get(dispute.subject.case_id)
        if dispute.subject in sightings or facts is None or not dispute.unsettled:
            continue
        could_stand = Cause.CRITICAL_FAILURE in dispute.causes and bool(dispute.sources & current)
        still_asked = (
            facts.revision == dispute.subject.case_revision and set(dispute.capabilities) <= suite.capabilities.keys()
        )
        if still_asked and (could_stand or dispute.draws or dispute.report):
            docket.put(dispute.but(carried_over=True, stake=None))
        else:
            docket.put(dispute.but(state=State.LAPSED))
