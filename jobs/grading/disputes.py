"""A suite's disputes inside one transaction: opening them, asking graders, and closing them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from math import ceil
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from heldout.case import Side
from heldout.config import Config, Suite
from heldout.evidence import Evidence
from heldout.grading.agreement import check_judge, check_rules, judge_setup, rule_setup
from heldout.grading.dispute import Cause, Dispute, Grader, Source, Staffing, State, Subject, settle
from heldout.grading.priority import Doubted, causes_of, urgency
from heldout.result import Outcome, Result
from jobs.workspace import Workspace
from vault import Writing, outbox
from vault.disputes import dispute_id, disputes_of, find_dispute, find_disputes, save_disputes, tally_of, update_tally

DIGEST, THREAD, HANDOVER = "grading_digest", "dispute", "dispute_handover"
REMINDER = "grading_reminder"
_MOST_DAYS_UNANSWERED = 3  # a team that is this many days' posts behind gets no more until it catches up
# Disputes that cannot change the pick: how many a suite has open at once, and for how long.
_MOST_IDLE, _IDLE_FOR = 5, timedelta(days=7)
_MOST_CARRIED = 3  # critical failures of earlier runs, for each candidate. To confirm one is enough
_FEW_DRAWN = 60  # a larger sample's figures are left to the next review


class About(BaseModel):
    """All that a post holds."""

    dispute: str
    people: tuple[str, ...] = ()


class Digest(BaseModel):
    """The head of a day's thread. It goes to this suite's channel, and speaks for every suite there."""

    suite: str


def digest_key(channel: str | None, moment: datetime) -> str:
    """The key of a channel's digest. It has one for each day, in UTC."""
    return f"{DIGEST}/{channel}/{moment.astimezone(UTC).date()}"


class SuiteDisputes:
    """A suite's disputes, read under the write lock and saved together. Closed ones are read only if `whole`."""

    def __init__(self, writing: Writing, config: Config, suite_name: str, *, whole: bool) -> None:
        self.writing, self.config, self.suite_name, self._whole = writing, config, suite_name, whole
        self.staffing = Staffing.of(config, suite_name)
        self.by_id = {dispute.id: dispute for dispute in disputes_of(writing, suite_name, closed=whole)}
        self._stored = dict(self.by_id)
        self._load = Counter(name for dispute in self.by_id.values() for name in dispute.seats)

    def get(self, wanted: str) -> Dispute | None:
        """The dispute with this id, closed or not."""
        if wanted not in self.by_id and not self._whole and (closed := find_dispute(self.writing, wanted)):
            self.by_id[wanted] = self._stored[wanted] = closed
        return self.by_id.get(wanted)

    def __iter__(self) -> Iterator[Dispute]:
        return iter(list(self.by_id.values()))

    def put(self, dispute: Dispute) -> Dispute:
        """Updates a dispute: settles it if its grades allow, and asks as many people as it still needs."""
        if earlier := self.by_id.get(dispute.id):
            self._load.subtract(earlier.seats.keys())
        dispute = settle(dispute, self.staffing.needed(dispute), self.writing.now)
        self.by_id[dispute.id] = dispute = self.staffing.seated(dispute, self._load, self.writing.now)
        self._load.update(dispute.seats.keys())
        return dispute

    def commit(self, *, release: bool) -> None:
        """Stores what changed, queues the posts, and releases the grades that may now take effect."""
        released = save_disputes(self.writing, self.suite_name, self.by_id.values(), self._stored, release=release)
        changed = [dispute for dispute in self if dispute != self._stored.get(dispute.id)]
        asked = [dispute for dispute in sorted(changed, key=urgency) if dispute.asked_at]
        for dispute in asked:
            self._announce(dispute, self._stored.get(dispute.id))
        for dispute in asked:  # after the disputes, so that a mention ends the thread
            self._tell_newcomers(dispute, self._stored.get(dispute.id))
        for dispute in released:
            outbox.refresh(self.writing, f"{THREAD}/{dispute.id}")
        self._count(changed)
        if released:  # other disputes may no longer matter
            update_tally(self.writing, self.suite_name, reviewed="")

    def ping(self, name: str, dispute: Dispute | None = None) -> None:
        """Tells a person that work is waiting, unless they have been told today, for any suite.

        Being asked about a `dispute` is a mention in the day's thread. Anything else is a direct message.
        """
        key = f"{REMINDER}/{name}/{self.writing.now.astimezone(UTC).date()}"
        if dispute is None:
            outbox.queue(self.writing, key, REMINDER, Reminder(), recipient=name)
        elif self.staffing.slack.channel:
            outbox.queue(self.writing, key, HANDOVER, About(dispute=dispute.id, people=(name,)), parent=self._digest())

    def _digest(self) -> str:
        key = self._digest_key(self.writing.now)
        outbox.queue(self.writing, key, DIGEST, Digest(suite=self.suite_name))
        return key

    def _digest_key(self, moment: datetime) -> str:
        return digest_key(self.staffing.slack.channel, moment)

    def _announce(self, dispute: Dispute, before: Dispute | None) -> None:
        key = f"{THREAD}/{dispute.id}"
        if before is None or not before.asked_at:
            outbox.queue(self.writing, key, THREAD, About(dispute=dispute.id), parent=self._digest())
        elif _progress(dispute) != _progress(before):
            outbox.refresh(self.writing, key)
        else:
            return
        outbox.refresh(self.writing, self._digest_key(dispute.asked_at or self.writing.now))

    def _tell_newcomers(self, dispute: Dispute, before: Dispute | None) -> None:
        for name in dispute.seats:
            if before is None or name not in before.seats:
                self.ping(name, dispute)

    def _count(self, changed: list[Dispute]) -> None:
        config, name, tally = self.config, self.suite_name, tally_of(self.writing, self.suite_name)
        dues = (self.staffing.due_at(seat) for dispute in self for seat in dispute.seats.values())
        figures: dict[str, object] = {
            "open_disputes": sum(bool(dispute.unsettled and dispute.causes) for dispute in self),
            "chase_at": min(dues, default=None),
        }
        sampled = [one for one in changed if one.draws and (not one.unsettled or self._stored.get(one.id, one).outcome)]
        if self._whole or (sampled and 0 < len(tally.drawn) <= _FEW_DRAWN):
            every = list(self) if self._whole else find_disputes(self.writing, tally.drawn)
            setups = {"judge_setup": judge_setup(config, name), "rule_setup": rule_setup(config, name)}
            figures |= setups | {"drawn": tuple(one.id for one in every if one.draws.keys() & setups.values())}
            figures["judge_check"] = check_judge(config, name, every) if config.suite(name).judges else None
            figures["rule_check"] = check_rules(config, name, every)
        if sampled and not self._whole:  # a review counts a large sample, and opens what was deferred
            figures["reviewed"] = ""
        update_tally(self.writing, name, **figures)


@contextmanager
def changing_disputes(
    workspace: Workspace, suite_name: str, *, release: bool = False, whole: bool = True
) -> Iterator[SuiteDisputes]:
    """A suite's disputes, to change in one transaction.

    With `release`, the settled grades of sealed cases take effect whatever is still open. Without `whole`, closed
    disputes are read only as they are asked for.
    """
    config = workspace.config
    with workspace.vault.write() as writing:
        suite_disputes = SuiteDisputes(writing, config, suite_name, whole=whole)
        yield suite_disputes
        suite_disputes.commit(release=release)


def _progress(dispute: Dispute) -> tuple[object, ...]:
    """What its post shows."""
    shown = dispute.outcome if dispute.side == Side.OPEN else None
    return dispute.state, len(dispute.standing_grades), dispute.capabilities, shown


class Reminder(BaseModel):
    """A reminder's post, which holds nothing: it is worded from the grader's queue when it is sent."""


def day_of(moment: datetime, timezone: str) -> date:
    """The date in that time zone."""
    return moment.astimezone(ZoneInfo(timezone)).date()


def ask_graders(suite_disputes: SuiteDisputes) -> None:
    """Posts the most urgent disputes, within the daily cap.

    What can wait takes at most half of a day's posts, and of the backlog, which leaves room for what cannot.
    """
    if not suite_disputes.staffing.slack.channel:
        return
    cap, zone = (
        suite_disputes.staffing.settings.daily_cap,
        suite_disputes.config.suite(suite_disputes.suite_name).timezone,
    )
    now = suite_disputes.writing.now
    today = [one for one in suite_disputes if one.asked_at and day_of(one.asked_at, zone) == day_of(now, zone)]
    unanswered = sum(bool(dispute.seats) for dispute in suite_disputes)
    room = min(cap - len(today), cap * _MOST_DAYS_UNANSWERED - unanswered)
    backlog = sum(bool(dispute.seats) and _can_wait(dispute) for dispute in suite_disputes)
    spare = min(ceil(cap / 2) - sum(map(_can_wait, today)), ceil(cap * _MOST_DAYS_UNANSWERED / 2) - backlog)
    for dispute in sorted((one for one in suite_disputes if one.state == State.OPEN and not one.asked_at), key=urgency):
        if room > 0 and (spare > 0 or not _can_wait(dispute)):
            suite_disputes.put(dispute.but(asked_at=now))
            room, spare = room - 1, spare - _can_wait(dispute)


def _can_wait(dispute: Dispute) -> bool:
    """True of a sample, and of an unsure mark that cannot change the pick."""
    return not dispute.causes or (dispute.causes == {Cause.RULE_UNSURE} and dispute.stake is None)


def chase(suite_disputes: SuiteDisputes) -> None:
    """Reminds late graders, and replaces those who stay silent."""
    now, settings = suite_disputes.writing.now, suite_disputes.staffing.settings
    for dispute in suite_disputes:
        stale = {name for name, seat in dispute.seats.items() if now - seat.since >= settings.reassign_after}
        seats = {name: seat for name, seat in dispute.seats.items() if name not in stale}
        late = [name for name, seat in seats.items() if now >= suite_disputes.staffing.due_at(seat)]
        for name in late:
            seats[name] = seats[name].model_copy(update={"reminded": True})
            suite_disputes.ping(name)
        if stale or late:  # where there is nobody else, the same person is asked afresh
            suite_disputes.put(dispute.but(seats=seats, timed_out=dispute.timed_out | stale))


def tell_custodians(suite_disputes: SuiteDisputes) -> None:
    """Tells the custodians of recent reports. One who has been told of something today hears of these tomorrow."""
    slack, since = suite_disputes.staffing.slack, suite_disputes.writing.now - timedelta(days=2)
    recent = [one for one in suite_disputes if one.state == State.REPORTED and one.report and one.report.at > since]
    for name in slack.custodians:
        if any(map(Grader.listed(name, slack).may_see, recent)):
            suite_disputes.ping(name)


@dataclass(repr=False)
class Sighting:
    """Every result that is one output for one case."""

    side: Side = Side.SEALED
    results: list[Result] = field(default_factory=list)
    sources: set[Source] = field(default_factory=set)
    causes: dict[str, set[Cause]] = field(default_factory=dict)  # by capability


Sightings = dict[Subject, Sighting]


def sightings_in(evidence: Evidence, suite: Suite) -> Sightings:
    """Groups the evidence's results by output.

    One scored against an older reference is left out, to be scored again.
    """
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
    """The outputs in doubt, with their capabilities.

    A grade that is held back leaves its output in doubt, since the evidence still has the machine's score.
    """
    asked = {one.subject: set(one.capabilities) for one in disputes if one.causes and one.state != State.LAPSED}
    doubted = asked | {subject: set(sighting.causes) for subject, sighting in sightings.items() if sighting.causes}
    settled = {one.subject for one in disputes if one.state == State.SETTLED and one.subject in released}
    return {subject: names for subject, names in doubted.items() if subject not in settled}


def dispute_on(suite_disputes: SuiteDisputes, sighting: Sighting, capabilities: Collection[str]) -> Dispute:
    """The dispute that this output has already, or a new one.

    It covers whatever a judge scores as well, so that the output need never be put before people again.
    """
    suite, now = suite_disputes.config.suite(suite_disputes.suite_name), suite_disputes.writing.now
    result = max(sighting.results, key=lambda result: len(result.doubts))
    judged = {name for name, one in suite.capabilities.items() if suite.judges and one.may_be_judged}
    key = dispute_id(suite_disputes.writing, Subject.of(result))
    dispute = suite_disputes.get(key) or Dispute(
        id=key,
        suite=suite_disputes.suite_name,
        side=sighting.side,
        subject=Subject.of(result),
        result_id="",
        opened_at=now,
    )
    dispute = dispute.but(result_id=result.id, sources=dispute.sources | sighting.sources, carried_over=False)
    if dispute.state == State.SETTLED:
        return dispute
    wanted = {*dispute.capabilities, *capabilities, *judged}
    covered = tuple(name for name in suite.capabilities if name in wanted and name in result.scores)
    return dispute.but(capabilities=covered, state=State.OPEN if dispute.state == State.LAPSED else dispute.state)


def open_disputes(
    suite_disputes: SuiteDisputes, sightings: Sightings, stakes: dict[Subject, int], pick: str | None
) -> None:
    """Opens or updates a dispute for each output in doubt, and lapses any whose doubt has gone or has ceased to matter.

    Of the doubts that have never borne on the pick, a few of a recent run's are open for a week.
    """
    known, now = {dispute.subject: dispute for dispute in suite_disputes}, suite_disputes.writing.now
    idle = []
    for subject, sighting in sightings.items():
        earlier, stake = known.get(subject), stakes.get(subject)
        if earlier and earlier.state == State.LAPSED and earlier.idle and stake is None:
            continue
        if not (sighting.causes or (earlier and earlier.state != State.LAPSED)):
            continue
        dispute = dispute_on(suite_disputes, sighting, sighting.causes)
        if dispute.unsettled:
            by_people = dispute.causes & {Cause.ASKED, Cause.GRADERS_DIFFER}
            causes = by_people.union(*sighting.causes.values())
            dispute = dispute.but(causes=causes, stake=stake, idle=False, picks=dispute.picks or (pick,))
            if not (dispute.capabilities and (dispute.causes or dispute.draws or dispute.report)):
                dispute = dispute.but(state=State.LAPSED)  # rescoring has removed the doubt
            elif stake is None and not (by_people or dispute.draws or dispute.report):
                if earlier and (earlier.is_decisive or now - earlier.opened_at >= _IDLE_FOR):
                    dispute = dispute.but(state=State.LAPSED, idle=True)
                else:
                    idle += [dispute] * (bool(earlier) or now - max(one.at for one in sighting.results) < _IDLE_FOR)
                    continue
        suite_disputes.put(dispute)
    for place, dispute in enumerate(sorted(idle, key=urgency)):
        if place < _MOST_IDLE:
            suite_disputes.put(dispute)
        elif dispute.subject in known:
            suite_disputes.put(dispute.but(state=State.LAPSED, idle=True))


def let_go(suite_disputes: SuiteDisputes, sightings: Sightings, evidence: Evidence) -> None:
    """Lapses the disputes on outputs that no verdict rests on.

    One stays if it checks the judge, if its reference is with a custodian, or if it is one of a candidate's first few
    critical failures and would rule it out if confirmed.
    """
    suite = suite_disputes.config.suite(suite_disputes.suite_name)
    ruled_out = {name for name, measurement in evidence.measurements.items() if measurement.confirmed_failures}
    current = {one for sighting in sightings.values() for one in sighting.sources if one.candidate not in ruled_out}
    carried: Counter[Source] = Counter()
    for dispute in sorted((one for one in suite_disputes if one.unsettled), key=urgency):
        facts = evidence.cases.get(dispute.subject.case_id)
        if dispute.subject in sightings or facts is None:
            continue
        against = dispute.sources & current if Cause.CRITICAL_FAILURE in dispute.causes else frozenset()
        could_stand = any(carried[source] < _MOST_CARRIED for source in against)
        still_asked = (
            facts.revision == dispute.subject.case_revision and set(dispute.capabilities) <= suite.capabilities.keys()
        )
        if still_asked and (could_stand or dispute.draws or dispute.report):
            carried.update(against)
            suite_disputes.put(dispute.but(carried_over=True, stake=None))
        else:
            suite_disputes.put(dispute.but(state=State.LAPSED))
