"""Where a dispute stands, in words that give away no score, candidate or cause."""

from heldout.case import Side
from heldout.grading.dispute import Dispute, State
from heldout.grading.staffing import Staffing
from heldout.wording import count


def progress(dispute: Dispute, staffing: Staffing) -> str:
    if dispute.state == State.SETTLED:
        return "Settled."
    if dispute.state == State.LAPSED:
        return "No longer needed."
    if dispute.state == State.REPORTED:
        return "On hold until a custodian has looked at it."
    graded = len(dispute.standing_grades)
    if staffing.is_tied(dispute):
        return f"{count(graded, 'grade')} in. It needs one more, or a custodian's ruling."
    return f"{graded} of {count(staffing.needed(dispute), 'grade')} in."


def receipt(dispute: Dispute, staffing: Staffing) -> str:
    """For the person who has just graded."""
    batched = dispute.state == State.SETTLED and dispute.side == Side.SEALED
    later = " Grades on sealed cases reach the verdict together, when the last is settled." * batched
    alone = dispute.state == State.OPEN and len(dispute.standing_grades) == 1 and len(staffing.slack.graders) < 2
    hint = " If you grade alone, set the suite's grading.agree to 1." * (alone and not dispute.seats)
    return f"Your grade is recorded. {progress(dispute, staffing)}{later}{hint}"


def asked_for(disputes: list[Dispute], staffing: Staffing) -> str:
    """For the person who has asked for a dispute."""
    return "\n".join(
        f"Dispute {dispute.id} is open. {progress(dispute, staffing)}"
        if dispute.unsettled
        else f"People have graded this output already, as dispute {dispute.id}. Its graders can correct their grades."
        for dispute in disputes
    )
