"""From verdicts on a rubric's points to a score, for the judge and for people alike."""

from collections.abc import Sequence

from heldout.case import RubricPoint


def rubric_score(rubric: Sequence[RubricPoint], verdicts: Sequence[bool | None]) -> float | None:
    """The weighted share of points earned. A leave-alone point is earned when its text was left alone.

    A missed decisive point scores 0 whatever else is unknown. Otherwise a point with no verdict leaves the case
    unscored, since the share of the rest would be a guess.
    """
    judged = list(zip(rubric, verdicts, strict=True))
    if any(point.decisive and earned is False for point, earned in judged):
        return 0.0
    if not judged or None in verdicts:
        return None
    return sum(point.weight for point, earned in judged if earned) / sum(point.weight for point in rubric)
