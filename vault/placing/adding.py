"""Sealing new cases into a suite, all or nothing."""

from collections.abc import Sequence
from random import SystemRandom
from typing import NamedTuple

from heldout.case import Added, Incoming, Side
from heldout.config import Suite
from heldout.digest import new_id
from heldout.facts import CaseFacts
from heldout.prompt import variable_names
from vault import audit
from vault.cipher import Place
from vault.custody import reasons
from vault.custody.withdrawals import once_open_matters
from vault.exposures import Viewer, expose
from vault.kinds import CASE, FACTS, case_place
from vault.placing import repeats
from vault.placing.sketches import SKETCH, Sketch, Sketcher, near_duplicates
from vault.placing.split import sides_by_matter
from vault.seal import ration
from vault.store import Vault, Writing

# Once a score is out, a case that joined alone would show its own result in the next one.
JOINING_BATCH = 5


class _New(NamedTuple):
    """A case that has no side yet. It is a tenth the size of its facts, which are made only as they are stored."""

    id: str
    matter: str
    fingerprint: str
    tags: tuple[str, ...]
    item: Incoming


def add_cases(
    vault: Vault, suite_name: str, suite: Suite, incoming: Sequence[Incoming], actor: str, statement: str | None = None
) -> Added:
    with vault.write() as writing:
        return add_within(writing, suite_name, suite, incoming, actor, statement=statement, seen_by=[actor])


def add_within(
    writing: Writing,
    suite_name: str,
    suite: Suite,
    incoming: Sequence[Incoming],
    actor: str,
    *,
    seen_by: Sequence[str],
    statement: str | None = None,
) -> Added:
    """`seen_by` names the people who know these cases. `statement` says why scans were sealed unchanged."""
    stored = list(FACTS.find(writing, suite=suite_name))
    new = _without_repeats(writing, suite_name, incoming, stored)
    sketcher = Sketcher(writing.cipher.keyring, suite_name)
    sketches = [sketcher.sketch(one.id, one.item) for one in new]
    alike = near_duplicates(writing, suite_name, sketches) if new else []
    once_open = once_open_matters(writing, suite_name)
    sides = sides_by_matter(new, stored, once_open, alike, suite.sealed_share, SystemRandom())

    sealed = {one.id for one in new if sides[one.matter] == Side.SEALED}
    waiting = _admit_or_queue(writing, suite_name, stored, len(sealed))
    placed = {Place(one.id, suite_name, one.id, sides[one.matter]): one for one in new}
    _store(writing, placed, sketches, must_wait=waiting > 0)
    _record_exposures(writing, placed, seen_by)
    copies = {copy for copy, _ in alike}
    ration.earn(writing, suite_name, len(sealed - copies))

    counts = {"added": len(new), "open": len(new) - len(sealed), "sealed": len(sealed), "waiting": waiting}
    as_is = sum(not one.item.anonymised for one in new)
    reason = reasons.keep(writing, statement) if statement else None
    audit.append(writing, actor, "add cases", suite=suite_name, **counts, not_anonymised=as_is, reason=reason)
    # The rest stay out of the audit log, where they would tell anyone with a dump what the vault already held.
    side_of = {facts.id: facts.side for facts in stored} | {one.id: sides[one.matter] for one in new}
    straddling = {copy for copy, other in alike if side_of[copy] != side_of[other]}
    return Added(**counts, skipped=len(incoming) - len(new), near_duplicates=len(copies), straddling=len(straddling))


def _without_repeats(
    writing: Writing, suite_name: str, incoming: Sequence[Incoming], stored: list[CaseFacts]
) -> list[_New]:
    seen = repeats.known_fingerprints(writing, suite_name, stored)
    new = []
    for item in incoming:
        fingerprint = repeats.fingerprint(writing, suite_name, item.original_digest)
        if fingerprint not in seen:
            seen.add(fingerprint)
            matter = repeats.matter_of(writing, suite_name, item)
            new.append(_New(new_id(), matter, fingerprint, item.case.tags, item))
    return new


def _store(writing: Writing, placed: dict[Place, _New], sketches: list[Sketch], *, must_wait: bool) -> None:
    def facts(side: Side, one: _New) -> CaseFacts:
        case = one.item.case
        return CaseFacts(
            id=one.id,
            side=side,
            matter=one.matter,
            fingerprint=one.fingerprint,
            tags=case.tags,
            length=len(case.text),
            variables=variable_names(case),
            media_types=tuple(attachment.media_type for attachment in case.attachments),
            rephrasings=len(case.rephrasings),
            rubric_points=len(case.rubric),
            model_labelled=any(point.model_labelled for point in case.rubric),
            anonymised=one.item.anonymised,
            added_at=writing.now,
            waiting=must_wait and side == Side.SEALED,
        )

    CASE.put_many(writing, ((place, one.item.case) for place, one in placed.items()))
    FACTS.put_many(writing, ((place, facts(Side(place.side), one)) for place, one in placed.items()))
    SKETCH.put_many(writing, zip(placed, sketches, strict=True))


def _record_exposures(writing: Writing, placed: dict[Place, _New], people: Sequence[str]) -> None:
    expose(writing, placed, [Viewer("person", person) for person in people])
    for judge in {one.item.drafted_by for one in placed.values()} - {""}:
        drafted = (place for place, one in placed.items() if one.item.drafted_by == judge)
        expose(writing, drafted, [Viewer("provider", judge)])


def _admit_or_queue(writing: Writing, suite_name: str, stored: list[CaseFacts], newly_sealed: int) -> int:
    """How many sealed cases must now wait. When none must, those that were waiting join."""
    queued = [facts for facts in stored if facts.waiting]
    counting = any(facts.side == Side.SEALED and not facts.waiting for facts in stored)
    if counting and len(queued) + newly_sealed < JOINING_BATCH and ration.ration_of(writing, suite_name).charges:
        return len(queued) + newly_sealed
    joining = (facts.model_copy(update={"waiting": False}) for facts in queued)
    FACTS.put_many(writing, ((case_place(suite_name, facts), facts) for facts in joining))
    return 0
