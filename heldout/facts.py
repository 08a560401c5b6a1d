"""What the split and the statistics know about a case. It is stored apart, so that they never open the case's text."""

from datetime import datetime

from heldout.case import Side
from heldout.sealed import Confidential


class CaseFacts(Confidential):
    id: str
    side: Side
    matter: str  # opaque
    fingerprint: str  # keyed digest of the original
    tags: tuple[str, ...] = ()
    length: int
    variables: tuple[str, ...] = ()  # the names that a prompt may use
    media_types: tuple[str, ...] = ()  # one per attachment
    rephrasings: int = 0
    rubric_points: int = 0
    model_labelled: bool = False  # some of its rubric was drafted by a model, and approved by no person
    anonymised: bool
    added_at: datetime
    waiting: bool = False  # sealed after a score was out, and not run until it is one of a batch
    revision: int = 0  # rises when the reference is corrected
