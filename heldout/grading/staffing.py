"""Who may grade a dispute, and who is asked to."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple, Self

from heldout.case import Side
from heldout.config import Config, Slack
from heldout.config.grading import Grading
from heldout.grading.dispute import Dispute, Seat, State
from heldout.grading.settling import grades_wanted, is_tied


class Grader(NamedTuple):
    """Someone who is known to hold the role, from Slack's list or from a token."""

    name: str
    custodian: bool = False
    developer: bool = False

    @classmethod
    def listed(cls, name: str, slack: Slack) -> Self:
        return cls(name, name in slack.custodians, name in slack.developers)

    def may_see(self, dispute: Dispute) -> bool:
        return dispute.side == Side.OPEN or not self.developer


class Staffing(NamedTuple):
    slack: Slack
    settings: Grading

    @classmethod
    def of(cls, config: Config, suite_name: str) -> Self:
        return cls(config.slack, config.suite(suite_name).grading)

    def needed(self, dispute: Dispute) -> int:
        """The judge's sample takes two people wherever there are two, or there is nothing to hold the judge to."""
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
        """Keeps those who are asked already, and adds the least busy. Custodians come last."""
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
