"""Stored disputes, the settled grades that verdicts may use, and graders' links to scans.

Grades are laid over the results, whose stored scores stay the machine's.
"""

import hashlib
import secrets
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from pydantic import BaseModel

from heldout.case import Side
from heldout.grading.agreement import JudgeCheck
from heldout.grading.dispute import Cause, Dispute, Source, State, Subject
from heldout.grading.priority import pressure
from heldout.result import Result
from heldout.sealed import Confidential
from vault import audit
from vault._keys.cipher import Place
from vault._storage.kinds import FACTS, RESULT
from vault._storage.records import Kind, suite_revision
from vault._storage.store import Reading, Vault, Writing

__all__ = [
    "Tally",
    "dispute_id",
    "disputes_of",
    "evidence_stamp",
    "find_dispute",
    "find_disputes",
    "headcount",
    "is_counted",
    "issue_scan_links",
    "machine_results",
    "redeem_scan_link",
    "released_grades",
    "save_disputes",
    "tally_of",
    "update_tally",
]

_ID_LENGTH = 10
_BATCH = 10  # sealed cases
LINK_LIFETIME = timedelta(minutes=5)


class Tally(BaseModel):
    """How a suite's grading stands. It is kept up to date, so that a verdict and an idle scheduler read one record."""

    open_disputes: int = 0
    held_back: bool = False  # whether any grade on a sealed case is settled and not yet released
    judge_setup: str = ""
    judge_check: JudgeCheck | None = None
    rule_setup: str = ""
    rule_check: JudgeCheck | None = None
    drawn: tuple[str, ...] = ()  # the ids of the disputes in those two samples
    reviewed: str = ""  # a digest of the day and the settings at the last review
    drawn_dry: str = ""  # a digest of the evidence that last ran out of outputs for the sample
    chase_at: datetime | None = None
    rescore_at: datetime | None = None
    rescore_problem: str = ""  # why the last attempt stopped


_DISPUTE = Kind("dispute", Dispute)
# Those that are counted, deferred or lapsed. They lie apart, so that a grade costs the same however many there are.
_CLOSED = Kind("closed dispute", Dispute)
_TALLY = Kind("grading tally", Tally)


def dispute_id(reading: Reading, subject: Subject) -> str:
    """Returns an id that is the same for the same output and case, and meaningless without the keyring."""
    return reading.cipher.keyring.keyed_digest("dispute", *map(str, subject))[:_ID_LENGTH]


def find_dispute(reading: Reading, wanted: str) -> Dispute | None:
    """Returns the dispute with this id, unless its case was erased."""
    return next(iter(find_disputes(reading, [wanted])), None)


def find_disputes(reading: Reading, wanted: Collection[str]) -> list[Dispute]:
    """Returns the disputes with these ids, but for those whose cases were erased."""
    return _with_sides(reading, (_CLOSED.get_many(reading, wanted) | _DISPUTE.get_many(reading, wanted)).values())


def disputes_of(reading: Reading, suite_name: str, *, closed: bool = True) -> list[Dispute]:
    """Lists a suite's disputes, each with the side that its case is on now.

    Without `closed`, only those that wait for grades, or whose grades wait to be counted.
    """
    kinds = (_DISPUTE, _CLOSED) if closed else (_DISPUTE,)
    places = [(kind, side) for kind in kinds for side in Side]
    return [one.but(side=side) for kind, side in places for one in kind.find(reading, suite=suite_name, side=side)]


def is_counted(reading: Reading, dispute: Dispute) -> bool:
    """Says whether a dispute is settled, and verdicts use its grades."""
    return dispute.state == State.SETTLED and not _outdated(reading, [dispute])


def machine_results(reading: Reading, result_ids: Collection[str]) -> dict[str, Result]:
    """Returns results by id, with no grade laid over their scores."""
    return RESULT.get_many(reading, result_ids)


def save_disputes(
    writing: Writing, suite_name: str, disputes: Collection[Dispute], before: Mapping[str, Dispute], *, release: bool
) -> list[Dispute]:
    """Stores those of a suite's disputes that differ from `before`, and releases and returns those that may now count.

    `disputes` must hold all that are not closed. Grades on sealed cases that were released one by one would each show
    in the score. So they wait for the end of a round, for a full batch, or for `release`. A dispute whose case was
    erased meanwhile is not kept.
    """
    released = release_grades(writing, [dispute for dispute in disputes if dispute.side == Side.OPEN])
    sealed = [dispute for dispute in disputes if dispute.side == Side.SEALED]
    due = release or _round_is_over(sealed, before) or _batch_is_ready(writing, sealed)
    if due and (together := release_grades(writing, sealed)):
        audit.append(writing, "heldout", "release grades", suite=suite_name)
        released += together
    update_tally(writing, suite_name, held_back=bool(_held_back(writing, sealed)))

    waiting, current = {one.id for one, _ in _outdated(writing, sealed)}, _DISPUTE.ids(writing, suite=suite_name)
    waiting |= {dispute.id for dispute in disputes if dispute.unsettled}
    changed = [one for one in disputes if one != before.get(one.id) or (one.id in waiting) != (one.id in current)]
    for dispute in _with_sides(writing, changed):
        kind, other = (_DISPUTE, _CLOSED) if dispute.id in waiting else (_CLOSED, _DISPUTE)
        other.delete(writing, id=dispute.id)
        if dispute.state != State.LAPSED or dispute.asked_at or dispute.grades or dispute.idle:
            kind.put(writing, Place(dispute.id, dispute.suite, dispute.subject.case_id, dispute.side), dispute)
        else:
            kind.delete(writing, id=dispute.id)
    return released


def evidence_stamp(reading: Reading, suite_name: str) -> int:
    """Returns a number that changes whenever the suite's evidence may have."""
    return suite_revision(reading, suite_name)


def headcount(reading: Reading, suite_name: str) -> list[int]:
    """Counts the cases on each side without opening any. Erasing and retiring change it."""
    return [FACTS.count(reading, suite=suite_name, side=side) for side in Side]


def tally_of(reading: Reading, suite_name: str) -> Tally:
    """Returns the suite's tally, which is empty before any grading."""
    return _TALLY.get(reading, suite_name) or Tally()


def update_tally(writing: Writing, suite_name: str, **changes: object) -> None:
    """Changes the named fields of the suite's tally."""
    _TALLY.put(writing, Place(suite_name, suite_name), tally_of(writing, suite_name).model_copy(update=changes))


def _with_sides(reading: Reading, disputes: Collection[Dispute]) -> list[Dispute]:
    cases = FACTS.places(reading, {dispute.subject.case_id for dispute in disputes})
    return [one.but(side=Side(cases[one.subject.case_id].side)) for one in disputes if one.subject.case_id in cases]


class Override(Confidential):
    """A released grade, which takes the place of the machine's scores for one output."""

    subject: Subject
    scores: dict[str, float]
    sources: frozenset[Source]


_OVERRIDE = Kind("override", Override, changes_verdict=True)


def released_grades(reading: Reading, suite_name: str) -> dict[Subject, Override]:
    """Returns the grades that verdicts may use, by the output that each is about."""
    return {override.subject: override for override in _OVERRIDE.find(reading, suite=suite_name)}


def release_grades(writing: Writing, disputes: Collection[Dispute]) -> list[Dispute]:
    """Brings these disputes' overrides up to date, and returns those that changed. A reopened one loses its own."""
    outdated = _outdated(writing, disputes)
    for dispute, override in outdated:
        if override:
            _OVERRIDE.put(writing, Place(dispute.id, dispute.suite, dispute.subject.case_id, dispute.side), override)
        else:
            _OVERRIDE.delete(writing, id=dispute.id)
    return [dispute for dispute, _ in outdated]


def _outdated(reading: Reading, disputes: Collection[Dispute]) -> list[tuple[Dispute, Override | None]]:
    before = _OVERRIDE.get_many(reading, [dispute.id for dispute in disputes])
    return [(dispute, now) for dispute in disputes if (now := _override(dispute)) != before.get(dispute.id)]


def _round_is_over(sealed: list[Dispute], before: Mapping[str, Dispute]) -> bool:
    """A dispute waits for those at least as pressing."""
    pairs = [(dispute, before.get(dispute.id)) for dispute in sealed]
    moved = [now for now, then in pairs if then and (now.state, now.outcome) != (then.state, then.outcome)]
    waiting = [dispute for dispute in sealed if dispute.unsettled and not dispute.carried_over]
    return bool(moved) and all(pressure(dispute) < max(map(pressure, moved)) for dispute in waiting)


def _batch_is_ready(reading: Reading, sealed: list[Dispute]) -> bool:
    """Unsure marks can run to hundreds, so their grades do not wait for the last one."""
    if not any(dispute.unsettled and Cause.RULE_UNSURE in dispute.causes for dispute in sealed):
        return False
    held = _held_back(reading, sealed)
    return len({dispute.subject.case_id for dispute in held if Cause.RULE_UNSURE in dispute.causes}) >= _BATCH


def _held_back(reading: Reading, disputes: Collection[Dispute]) -> list[Dispute]:
    """Those that are settled, and not yet released."""
    out = _OVERRIDE.places(reading, [dispute.id for dispute in disputes])
    return [dispute for dispute in disputes if dispute.state == State.SETTLED and dispute.id not in out]


def _override(dispute: Dispute) -> Override | None:
    if dispute.state != State.SETTLED:
        return None
    return Override(subject=dispute.subject, scores=dispute.scores, sources=dispute.sources)


class ScanLink(Confidential):
    """A grader's single, short-lived look at one attachment. Its id is the hash of its token."""

    id: str
    dispute: str
    attachment: int
    grader: str
    expires_at: datetime


_LINK = Kind("scan link", ScanLink)


def issue_scan_links(vault: Vault, dispute_id: str, attachments: int, grader: str) -> list[str]:
    """Returns a token for each attachment, and deletes the links that have expired."""
    tokens = [secrets.token_urlsafe(32) for _ in range(attachments)]
    with vault.write() as writing:
        for expired in [link for link in _LINK.find(writing) if link.expires_at <= writing.now]:
            _LINK.delete(writing, id=expired.id)
        for place, token in enumerate(tokens):
            expiry = writing.now + LINK_LIFETIME
            link = ScanLink(id=_digest(token), dispute=dispute_id, attachment=place, grader=grader, expires_at=expiry)
            _LINK.put(writing, Place(link.id), link)
    return tokens


def redeem_scan_link(vault: Vault, token: str) -> ScanLink | None:
    """Uses a token up, and returns its link if that was still good."""
    with vault.read() as reading:  # anyone can send a guess, and a guess must not take the write lock
        if _LINK.get(reading, _digest(token)) is None:
            return None
    with vault.write() as writing:
        link = _LINK.get(writing, _digest(token))
        _LINK.delete(writing, id=_digest(token))
        return link if link and writing.now < link.expires_at else None


def _digest(token: str) -> str:
    return hashlib.sha256(ascii(token).encode()).hexdigest()
