"""Sealing new cases into a suite, all or nothing."""

from collections.abc import Sequence
from random import SystemRandom

from heldout.case import Added, Incoming, Side
from heldout.config import Suite
from heldout.digest import new_id
from heldout.facts import CaseFacts
from heldout.prompt import variable_names
from vault import audit, ration
from vault.exposures import Viewer, expose
from vault.kinds import CASE, FACTS, case_place
from vault.sketches import SKETCH, Sketcher, near_duplicates
from vault.split import sides_by_matter
from vault.store import Vault, Writing

# Once a score is out, a case that joined alone would show its own result in the next one.
JOINING_BATCH = 5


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
    """`seen_by` names the people who know these cases."""
    stored = list(FACTS.find(writing, suite=suite_name))
    new, items = _without_repeats(writing, suite_name, incoming, stored)
    sketcher = Sketcher(writing.cipher.keyring, suite_name)
    sketches = [sketcher.sketch(facts.id, items[facts.id]) for facts in new]
    alike = near_duplicates(writing, suite_name, sketches) if new else []
    sides = sides_by_matter(new, stored, alike, suite.sealed_share, SystemRandom())

    sealed = {facts.id for facts in new if sides[facts.matter] == Side.SEALED}
    waiting = _admit_or_queue(writing, suite_name, stored, len(sealed))
    for place, facts in enumerate(new):
        new[place] = facts.model_copy(
            update={"side": sides[facts.matter], "waiting": bool(waiting) and facts.id in sealed}
        )
    places = [case_place(suite_name, facts) for facts in new]
    CASE.put_many(writing, ((place, items[place.id].case) for place in places))
    FACTS.put_many(writing, zip(places, new, strict=True))
    SKETCH.put_many(writing, zip(places, sketches, strict=True))

    expose(writing, places, [Viewer("person", person) for person in seen_by])
    for judge in {item.drafted_by for item in items.values()} - {""}:
        expose(writing, (place for place in places if items[place.id].drafted_by == judge), [Viewer("provider", judge)])
    ration.earn(writing, suite_name, len(sealed - {copy for copy, _ in alike}))

    counts = {"added": len(new), "open": len(new) - len(sealed), "sealed": len(sealed), "waiting": waiting}
    counts["skipped"] = len(incoming) - len(new)
    as_they_are = sum(not facts.anonymised for facts in new)
    audit.append(
        writing, actor, "add cases", suite=suite_name, not_anonymised=as_they_are, statement=statement, **counts
    )
    # These two stay out of the audit log, where they would tell anyone with a dump what the vault already held.
    side_of = {facts.id: facts.side for facts in (*stored, *new)}
    straddling = {copy for copy, other in alike if side_of[copy] != side_of[other]}
    return Added(**counts, near_duplicates=len({copy for copy, _ in alike}), straddling=len(straddling))


def _without_repeats(
    writing: Writing, suite_name: str, incoming: Sequence[Incoming], stored: list[CaseFacts]
) -> tuple[list[CaseFacts], dict[str, Incoming]]:
    """The facts of each new case, still without its side, and the cases by id."""
    keyring = writing.cipher.keyring
    seen = {facts.fingerprint for facts in stored}
    new, items = [], {}
    for item in incoming:
        fingerprint = keyring.keyed_digest("case", suite_name, item.original_digest)
        if fingerprint in seen:
            continue
        seen.add(fingerprint)
        case = item.case
        facts = CaseFacts(
            id=new_id(),
            side=Side.SEALED,
            matter=keyring.keyed_digest("matter", suite_name, item.matter_digest or item.original_digest),
            fingerprint=fingerprint,
            tags=case.tags,
            length=len(case.text),
            variables=variable_names(case),
            media_types=tuple(attachment.media_type for attachment in case.attachments),
            rephrasings=len(case.rephrasings),
            rubric_points=len(case.rubric),
            model_labelled=any(point.model_labelled for point in case.rubric),
            anonymised=item.anonymised,
            added_at=writing.now,
        )
        new.append(facts)
        items[facts.id] = item
    return new, items


def _admit_or_queue(writing: Writing, suite_name: str, stored: list[CaseFacts], newly_sealed: int) -> int:
    """How many sealed cases must now wait. When none must, those that were waiting join."""
    queued = [facts for facts in stored if facts.waiting]
    counting = any(facts.side == Side.SEALED and not facts.waiting for facts in stored)
    if counting and len(queued) + newly_sealed < JOINING_BATCH and ration.ration_of(writing, suite_name).charges:
        return len(queued) + newly_sealed
    joining = (facts.model_copy(update={"waiting": False}) for facts in queued)
    FACTS.put_many(writing, ((case_place(suite_name, facts), facts) for facts in joining))
    return 0
