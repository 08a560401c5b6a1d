"""When grades settle a dispute."""

from collections.abc import Collection
from datetime import datetime

from heldout.grading.dispute import Answers, Cause, Dispute, Grade, State


def consensus(grades: Collection[Grade], capabilities: Collection[str], needed: int) -> Answers | None:
    """Point by point. None while any point lacks both `needed` votes and a majority, and no custodian has ruled."""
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
    """Also reopens one that a corrected grade has left tied."""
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
    return dispute.state == State.OPEN and len(dispute.standing_grades) >= max(needed, 2)


def grades_wanted(dispute: Dispute, needed: int) -> int:
    return max(needed - len(dispute.standing_grades), 1) if dispute.state == State.OPEN else 0


def _majority(votes: tuple[bool, ...], needed: int) -> bool | None:
    passes, fails = votes.count(True), votes.count(False)
    return passes > fails if passes != fails and max(passes, fails) >= needed else None
