"""What a reviewer did to a draft, as the rubric that a model's review is held to."""

import re

from heldout.case import RubricPoint
from intake.word.changes import Change, across_changed_break, changes_in, comments_on
from intake.word.excerpts import Clauses
from intake.word.markup import Paragraph, WordFile, before

SUBSTANTIAL_WORDS = 12
MAX_LEAVE_ALONE_POINTS = 30  # the judge is paid for each, on every run
SPACING_WEIGHT = 0.1

_DECISIVE = re.compile(r"\[decisive\]|^decisive\b", re.IGNORECASE)


def rubric_of(document: WordFile) -> list[RubricPoint]:
    clauses = Clauses(document.body)
    changes = changes_in(document.body, clauses)
    points = [_change_point(change, document.comments) for change in changes]
    explaining = {key for change in changes for key in change.comments}
    others = {key: comment for key, comment in document.comments.items() if key not in explaining}
    for paragraph in document.body:
        keys = comments_on(paragraph.pieces) if before(paragraph.pieces).strip() else []
        if remarks := [others.pop(key) for key in keys if key in others]:
            points.append(_comment_point(clauses.name(paragraph), remarks))
    points += [_comment_point("the draft", [remark]) for remark in others.values()]
    return points + _leave_alone(document.body, clauses, sum(point.weight for point in points if not point.leave_alone))


def _change_point(change: Change, comments: dict[str, str]) -> RubricPoint:
    reasons = [comments[key] for key in change.comments if key in comments]
    return RubricPoint(
        text=f"{change.place}{'; '.join(change.actions)}." + (f" Reason: {' / '.join(reasons)}" if reasons else ""),
        weight=SPACING_WEIGHT if change.only_spacing and not reasons else 1,
        decisive=any(map(_DECISIVE.search, reasons)),
        leave_alone=change.withdrawn,
    )


def _comment_point(place: str, remarks: list[str]) -> RubricPoint:
    text = f"Raise a point on {place}. Comment: {' / '.join(remarks)}"
    return RubricPoint(text=text, decisive=any(map(_DECISIVE.search, remarks)))


def _leave_alone(body: list[Paragraph], clauses: Clauses, weight_of_changes: float) -> list[RubricPoint]:
    reshaped = {id(paragraph) for index in range(len(body)) for paragraph in across_changed_break(body, index)}
    lengths = {
        clauses.name(paragraph): words
        for paragraph in body
        if id(paragraph) not in reshaped and not any(piece.changed or piece.comments for piece in paragraph.pieces)
        if (words := len(before(paragraph.pieces).split())) >= SUBSTANTIAL_WORDS
    }
    longest = set(sorted(lengths, key=lambda name: -lengths[name])[:MAX_LEAVE_ALONE_POINTS])
    # Together they weigh about half as much as the changes at most, or a review that did nothing would score well.
    weight = min(1, max(0.01, round(weight_of_changes / 2 / max(len(longest), 1), 2)))
    return [
        RubricPoint(text=f"Leave {name} as it is.", leave_alone=True, weight=weight)
        for name in lengths
        if name in longest
    ]
