"""A dispute: one output put before people. Who may grade it, when grades settle it, and where it stands."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from enum import StrEnum
from itertools import zip_longest
from typing import Any, NamedTuple, Self, TypeVar

from pydantic import Field

from heldout.case import RubricPoint, Side
from heldout.checks.rubric import rubric_score
from heldout.config import Config, Slack
from heldout.config.suite import Grading
from heldout.result import Result
from heldout.sealed import Confidential
from heldout.wording import count

# By capability: whether each rubric point was met, and then the verdict on the whole, where that is asked.
Answers = dict[str, tuple[bool, ...]]
Item = TypeVar("Item")


class Cause(StrEnum):
    """Why an output was put before people."""

    JUDGE_UNSURE = "judge_unsure"
    JUDGE_UNREADABLE = "judge_unreadable"
    JUDGES_DISAGREE = "judges_disagree"
    RULE_DISAGREES = "rule_disagrees"
    RULE_UNSURE = "rule_unsure"
    CRITICAL_FAILURE = "critical_failure"
    GRADERS_DIFFER = "graders_differ"
    ASKED = "asked"


class State(StrEnum):
    """Where a dispute stands."""

    OPEN = "open"
    REPORTED = "reported"  # a grader says that the reference is wrong, and a custodian must answer
    DEFERRED = "deferred"  # still of its sample, but nobody is asked until others of it are graded
    SETTLED = "settled"
    LAPSED = "lapsed"  # a grade could no longer change anything, or the reference was corrected


class Subject(NamedTuple):
    """What a grade is true of, whichever run or candidate gave the output."""

    case_id: str
    case_revision: int
    output_digest: str

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(result.case_id, result.case_revision, result.output_digest)


class Source(NamedTuple):
    """A candidate that gave the output, as it then was."""

    candidate: str
    model: str
    asking: str
    served_model: str


class Question(Confidential):
    """What a grader decides about one capability."""

    capability: str
    points: tuple[RubricPoint, ...] = ()
    whole: bool = True  # whether a pass or fail is asked too, after any points
    hint: str = ""
    # The machine's verdict on each point where it stands, and None where people are asked. No grader is shown it.
    standing: tuple[bool | None, ...] = ()
    numbers: tuple[int, ...] = ()  # each point's number in the rubric, once only some are left

    @property
    def numbered(self) -> list[tuple[int, RubricPoint]]:
        return list(zip(self.numbers or range(1, len(self.points) + 1), self.points, strict=True))

    def narrowed(self) -> Self:
        """The question as a grader gets it, with only the points in doubt."""
        asked = dict(self._asked(self.numbered))
        return self.model_copy(update={"points": tuple(asked.values()), "numbers": tuple(asked), "standing": ()})

    def narrow(self, answer: tuple[bool, ...]) -> tuple[bool, ...]:
        """The part of a whole answer that the narrowed question takes."""
        return tuple(self._asked(answer))

    def widen(self, answer: tuple[bool, ...]) -> tuple[bool, ...]:
        """An answer to the narrowed question, with the machine's verdicts on the other points. Any other stays."""
        if len(answer) != self.narrowed().size:
            return answer
        given = iter(answer)
        return (*(next(given) if verdict is None else verdict for verdict in self.standing), *given)

    def _asked(self, items: Sequence[Item]) -> list[Item]:
        return [item for item, verdict in zip_longest(items, self.standing) if verdict is None]

    @property
    def size(self) -> int:
        """How many verdicts it takes."""
        return len(self.points) + self.whole

    def score(self, answer: tuple[bool, ...]) -> float:
        """The score that a grader's verdicts make."""
        if self.whole and not answer[-1]:
            return 0.0
        return (rubric_score(self.points, answer[: len(self.points)]) or 0.0) if self.points else 1.0


class Grade(Confidential):
    """One person's verdicts on one output."""

    grader: str
    answers: Answers
    comment: str = ""
    at: datetime
    ruling: bool = False  # a custodian's, given to break a tie
    public: bool = False  # typed in the thread, where the next grader could read it


class Report(Confidential):
    """A grader's word that the reference is wrong."""

    grader: str
    comment: str
    at: datetime


class Seat(Confidential):
    """One grader's turn at a dispute: when they were asked, and whether they have been reminded."""

    since: datetime
    reminded: bool = False


class Draw(Confidential):
    """The output's place in the random sample that checks one judge."""

    at: datetime
    verdicts: dict[str, tuple[bool | None, ...]]  # the judge's, laid out as Answers are
    length: int


class Dispute(Confidential):
    """One output put before people, with its grades and where it stands.

    An output of the judge's sample is one too, with no cause, so that no grader can tell the two apart.
    """

    id: str
    suite: str
    side: Side = Field(default=Side.SEALED, exclude=True)  # the case's, which retiring it changes
    subject: Subject
    result_id: str
    sources: frozenset[Source] = frozenset()
    capabilities: tuple[str, ...] = ()
    causes: frozenset[Cause] = frozenset()
    draws: dict[str, Draw] = Field(default_factory=dict)  # by the digest of the judge's set-up
    opened_at: datetime

    state: State = State.OPEN
    carried_over: bool = False  # from a run that the verdict no longer rests on
    stake: int | None = None  # where it could change the pick: its candidate's place, smallest first
    idle: bool = False  # it lapsed because it could not change the pick, and reopens only if it can
    picks: tuple[str | None, ...] = ()  # the suite's pick when it was opened, if that is known
    asked_at: datetime | None = None  # when it was posted
    seats: dict[str, Seat] = Field(default_factory=dict)  # by the grader who is asked
    skipped_by: frozenset[str] = frozenset()
    timed_out: frozenset[str] = frozenset()

    questions: tuple[Question, ...] = ()  # as last answered, without their words
    grades: tuple[Grade, ...] = ()  # oldest first; a correction is a later grade by the same person
    drafts: dict[str, dict[str, str]] = Field(default_factory=dict)  # half-done forms, by grader and then by field
    report: Report | None = None
    outcome: Answers = Field(default_factory=dict)
    settled_at: datetime | None = None

    def but(self, **changes: Any) -> Self:
        """A copy with these changes."""
        return self.model_copy(update=changes)

    @property
    def unsettled(self) -> bool:
        return self.state in (State.OPEN, State.REPORTED)

    @property
    def awaited(self) -> bool:
        """Whether its grades are still to come, even if nobody is asked for them now."""
        return self.unsettled or self.state == State.DEFERRED

    @property
    def is_decisive(self) -> bool:
        """Whether it waits for grades that could change the pick."""
        return self.state == State.OPEN and self.stake is not None

    @property
    def standing_grades(self) -> dict[str, Grade]:
        """Each person's latest grade, if it answers all that is now asked."""
        latest = {grade.grader: grade for grade in self.grades}
        return {grader: grade for grader, grade in latest.items() if self._is_whole(grade)}

    @property
    def first_grades(self) -> list[Grade]:
        """The grades given before their graders saw what the judge and their colleagues said, oldest first."""
        first: dict[str, Grade] = {}
        for grade in filter(self._is_whole, self.grades):
            first.setdefault(grade.grader, grade)
        return list(first.values())

    @property
    def scores(self) -> dict[str, float]:
        """The score of each capability, once it is settled."""
        return {one.capability: one.score(self.outcome[one.capability]) for one in self.questions if self.outcome}

    def _is_whole(self, grade: Grade) -> bool:
        sizes = {question.capability: question.size for question in self.questions}
        return all(name in sizes and len(grade.answers.get(name, ())) == sizes[name] for name in self.capabilities)


def consensus(grades: Collection[Grade], capabilities: Collection[str], needed: int) -> Answers | None:
    """The verdicts that grades agree on, point by point.

    It is None while any point lacks both `needed` votes and a majority, and no custodian has ruled.
    """
    rulings = sorted((grade for grade in grades if grade.ruling), key=lambda grade: grade.at)
    outcome: Answers = {}
    for name in capabilities:
        columns = zip(*(grade.answers[name] for grade in grades), strict=True)
        decided = [_majority(votes, needed) for votes in columns]
        if not decided or (None in decided and not rulings):
            return None
        outcome[name] = tuple(
            rulings[-1].answers[name][place] if passed is None else passed for place, passed in enumerate(decided)
        )
    return outcome


def settle(dispute: Dispute, needed: int, now: datetime) -> Dispute:
    """Settles a dispute whose grades agree, and reopens one that a corrected grade has left tied."""
    if dispute.state not in (State.OPEN, State.SETTLED):
        return dispute
    grades = dispute.standing_grades.values()
    if dispute.state == State.SETTLED:  # raising the setting does not undo what is settled
        needed = min(needed, len(grades))
    if outcome := consensus(grades, dispute.capabilities, needed):
        return dispute.but(state=State.SETTLED, outcome=outcome, settled_at=dispute.settled_at or now)
    reopened = dispute.but(state=State.OPEN, outcome={}, settled_at=None)
    return reopened.but(causes=dispute.causes | {Cause.GRADERS_DIFFER}) if is_tied(reopened, needed) else reopened


def is_tied(dispute: Dispute, needed: int) -> bool:
    """Whether enough people have graded it, and it is still open."""
    return dispute.state == State.OPEN and len(dispute.standing_grades) >= max(needed, 2)


def grades_wanted(dispute: Dispute, needed: int) -> int:
    """How many more people to ask."""
    return max(needed - len(dispute.standing_grades), 1) if dispute.state == State.OPEN else 0


def _majority(votes: tuple[bool, ...], needed: int) -> bool | None:
    passes, fails = votes.count(True), votes.count(False)
    return passes > fails if passes != fails and max(passes, fails) >= needed else None


class Grader(NamedTuple):
    """Someone who is known to hold the role, from Slack's list or from a token."""

    name: str
    custodian: bool = False
    developer: bool = False
    closed_suites: frozenset[str] = frozenset()  # those that have other graders

    @classmethod
    def listed(cls, name: str, slack: Slack) -> Self:
        """A Slack member, with the roles that heldout.yaml gives them."""
        return cls(name, name in slack.custodians, name in slack.developers)

    def may_see(self, dispute: Dispute) -> bool:
        """Whether they may be shown its case. A developer never sees a sealed one."""
        if dispute.suite in self.closed_suites and not self.custodian:
            return False
        return dispute.side == Side.OPEN or not self.developer


class Staffing(NamedTuple):
    """Who may grade a suite's disputes, and how many must agree."""

    slack: Slack
    settings: Grading

    @classmethod
    def of(cls, config: Config, suite_name: str) -> Self:
        return cls(config.slack_for(suite_name), config.suite(suite_name).grading)

    def needed(self, dispute: Dispute) -> int:
        """How many grades must agree.

        The judge's sample takes two people wherever there are two, or there is nothing to hold the judge to.
        """
        willing = set(self._able(dispute, self.slack.graders)) - dispute.skipped_by
        return max(self.settings.agree, 2 if dispute.draws and len(willing) >= 2 else 1)

    def is_tied(self, dispute: Dispute) -> bool:
        return is_tied(dispute, self.needed(dispute))

    def could_use(self, dispute: Dispute, grader: Grader) -> bool:
        """Whether a grade from this person would bring the dispute nearer to its end."""
        if dispute.state != State.OPEN or not grader.may_see(dispute) or grader.name in dispute.skipped_by:
            return False
        return grader.name not in dispute.standing_grades or (grader.custodian and self.is_tied(dispute))

    def seated(self, dispute: Dispute, load: Counter[str], now: datetime) -> Dispute:
        """Chooses whom to ask: those who are asked already, then the least busy. Custodians come last."""
        people = self._able(dispute, (*self.slack.graders, *self.slack.custodians))
        useful = [name for name in people if self.could_use(dispute, Grader.listed(name, self.slack))]

        def preference(name: str) -> tuple[bool, bool, bool, bool, int]:
            graded, stand_in = name in dispute.standing_grades, name not in self.slack.graders
            return name not in dispute.seats, name in dispute.timed_out, graded, stand_in, load[name]

        wanted = grades_wanted(dispute, self.needed(dispute)) if dispute.asked_at else 0
        chosen = sorted(useful, key=preference)[:wanted]
        return dispute.but(seats={name: dispute.seats.get(name) or Seat(since=now) for name in chosen})

    def due_at(self, seat: Seat) -> datetime:
        """When its grader is next reminded, or relieved."""
        waits = [self.settings.reassign_after, *([] if seat.reminded else [self.settings.remind_after])]
        return seat.since + min(waits)

    def _able(self, dispute: Dispute, names: tuple[str, ...]) -> list[str]:
        return [name for name in dict.fromkeys(names) if Grader.listed(name, self.slack).may_see(dispute)]


def progress(dispute: Dispute, staffing: Staffing) -> str:
    """Where a dispute stands, in a sentence that gives no grade away."""
    if dispute.state == State.SETTLED:
        return "Settled."
    if dispute.state == State.LAPSED:
        return "No longer needed."
    if dispute.state == State.DEFERRED:
        return "Not needed for now."
    if dispute.state == State.REPORTED:
        return "On hold until a custodian has looked at it."
    graded = len(dispute.standing_grades)
    if staffing.is_tied(dispute):
        return f"{count(graded, 'grade')} in. It needs one more, or a custodian's ruling."
    return f"{graded} of {count(staffing.needed(dispute), 'grade')} in."


def receipt(dispute: Dispute, staffing: Staffing) -> str:
    """The reply to a person who has just graded."""
    batched = dispute.state == State.SETTLED and dispute.side == Side.SEALED
    later = " Grades on sealed cases reach the verdict together, when the last is settled." * batched
    alone = dispute.state == State.OPEN and len(dispute.standing_grades) == 1 and len(staffing.slack.graders) < 2
    hint = " If you grade alone, set the suite's grading.agree to 1." * (alone and not dispute.seats)
    return f"Your grade is recorded. {progress(dispute, staffing)}{later}{hint}"


def would_settle(disputes: Collection[Dispute], config: Config) -> str:
    """Says how many grades would settle each suite's pick, among these disputes. Empty where none could change one."""
    wanted: Counter[str] = Counter()
    for dispute in (one for one in disputes if one.is_decisive):
        wanted[dispute.suite] += grades_wanted(dispute, Staffing.of(config, dispute.suite).needed(dispute))
    return " ".join(f"{count(grades, 'grade')} would settle {suite}." for suite, grades in sorted(wanted.items()))


def asked_for(disputes: list[Dispute], staffing: Staffing) -> str:
    """The reply to a person who has asked for a dispute."""
    return "\n".join(
        f"Dispute {dispute.id} is open. {progress(dispute, staffing)}"
        if dispute.unsettled
        else f"People have graded this output already, as dispute {dispute.id}. Its graders can correct their grades."
        for dispute in disputes
    )
