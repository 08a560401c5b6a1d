"""Adding cases to a suite, all or nothing: recognising repeats, and giving each matter its side."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from heldout.case import Added, CaseFacts, Incoming, Side
from heldout.config import Suite
from heldout.digest import new_id
from heldout.prompt import variable_names
from heldout.seal.draw import draw
from heldout.tags import Spellings
from vault import _erasure_list, _rations, audit, gate
from vault._erasure_list import RATION, TOMBSTONE, History, Note, Placed, suites_with_cases
from vault._keys.cipher import Place
from vault._sides import Copy, Past, Sides, fingerprint, keys_of, lot, matter_of
from vault._sketches import SKETCH, Likeness, Sketch, Sketcher, likenesses, near_duplicates, outline
from vault._storage.kinds import CASE, FACTS, ORIGIN, Origin, case_place
from vault._storage.store import Reading, Vault, Writing
from vault.gate import Viewer, expose
from vault.repeats import Repeats, retag

__all__ = ["JOINING_BATCH", "add_cases"]

# Once a score is out, a case that joined alone would show its own result in the next one.
JOINING_BATCH = 5
LOG_READERS = "anyone who reads the logs"  # as the exposure ledger names them


class _New(NamedTuple):
    """A case that has no side yet. It is a tenth the size of its facts, which are made only as they are stored."""

    id: str
    matter: str
    fingerprint: str
    key: str
    matter_key: str
    item: Incoming
    past: Past


class _Resemblance(NamedTuple):
    sketches: list[Sketch]
    among_new: list[tuple[str, str]]  # pairs of ids, the later first
    stored: dict[str, list[Copy]]  # by the id of the new case that resembles them


def add_cases(
    vault: Vault,
    suite_name: str,
    suite: Suite,
    incoming: Sequence[Incoming],
    actor: str,
    statement: str | None = None,
    retagged: Mapping[str, Incoming] | None = None,
) -> Added:
    """Adds cases to a suite in one write, as seen by the actor. Stored ones, by id, get the tags of `retagged`."""
    with vault.write() as writing:
        added = add_within(writing, suite_name, suite, incoming, actor, statement=statement, seen_by=[actor])
        return added.model_copy(update={"retagged": retag(writing, suite_name, retagged or {}, actor)})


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
    """Gives each new case its side, and stores it.

    `seen_by` names the people who know these cases. `statement` says why scans were sealed unchanged.
    """
    stored = list(FACTS.find(writing, suite=suite_name))
    in_vault = History(tuple(TOMBSTONE.find(writing)), Note(placed=tuple(_erasure_list.held_cases(writing))))
    history = _erasure_list.merged(_erasure_list.listed(writing), in_vault)
    addable = _without_sealed_twins(writing, suite_name, incoming, history)
    new, alike = _compared(writing, suite_name, _without_repeats(writing, suite_name, addable, stored, history))
    sides, settled = _sides(new, stored, alike, suite.sealed_share)
    placed = {Place(one.id, suite_name, one.id, sides[one.id]): one for one in new}
    sealed = [one for one in new if sides[one.id] == Side.SEALED]
    straddling, also_open = _straddling(new, alike, sides)

    lost = history.note.rations.keys() - RATION.ids(writing)  # by a database that was started afresh
    _rations.reapply(writing, {name: history.note.rations[name] for name in lost})
    joining = Counter(one.item.aside for one in sealed if not one.item.proposed)
    queued = {aside: admit(writing, suite_name, stored, joining[aside], aside=aside) for aside in (False, True)}
    waiting, proposed = sum(queued.values()), sum(one.item.proposed for one in new)
    resembling = {later for later, _ in alike.among_new} | alike.stored.keys()
    fresh = {one.id for one in sealed if one.id not in resembling and not one.past.sides and not one.item.aside}
    counts = {"added": len(new), "open": len(new) - len(sealed), "sealed": len(sealed), "waiting": waiting}
    as_is = sum(not one.item.anonymised for one in new)
    reason = audit.keep_reason(writing, statement) if statement else None
    trusted = sum(one.item.logged is not None for one in new) - proposed
    of_logs = {"proposed": proposed, "trusted_outputs": trusted} if proposed or trusted else {}
    # The rest stay out of the audit log, where they would tell anyone with a dump what the vault already held.
    audit.append(
        writing, actor, "add cases", suite=suite_name, **counts, **of_logs, not_anonymised=as_is, reason=reason
    )

    _store(writing, placed, alike.sketches, also_open, fresh, queued)
    _mark_stored(writing, sealed, also_open - sides.keys())
    if heirs := {place: ids for place, one in placed.items() if place.side == Side.SEALED and (ids := _ids(one))}:
        gate.inherit(writing, heirs, [*history.note.seen, *_erasure_list.held_exposures(writing)])
    _record_exposures(writing, placed, seen_by)

    sharing = _same_sealed_cases(suite_name, sealed, stored, alike)
    _rations.share(writing, suite_name, sharing)
    _rations.earn(writing, suite_name, sum(one.id in fresh and not one.item.proposed for one in sealed))
    from_elsewhere = {one.id for one in new if any(copy.suite != suite_name for copy in one.past.copies)}
    return Added(
        **counts,
        skipped=len(incoming) - len(new),
        proposed=proposed,
        from_logs=sum(one.item.logged is not None for one in sealed),
        withheld=len(incoming) - len(addable),
        near_duplicates=len(resembling - from_elsewhere),
        straddling=len(straddling),
        settled=settled,
        shares_tries_with=tuple(sharing),
    )


def _without_sealed_twins(
    writing: Writing, suite_name: str, incoming: Sequence[Incoming], history: History
) -> Sequence[Incoming]:
    """Leaves out each case from a Slack message that repeats or resembles a sealed one, and marks the sealed one.

    Stored as open, it would publish its twin's reference and results. The mark is for custodians alone: a warning on
    the verdict, or a line in the exposure ledger, would tell the sender what the vault holds.
    """
    if not (public := [item for item in incoming if item.public]):
        return incoming
    new, alike = _compared(writing, suite_name, _without_repeats(writing, suite_name, public, [], history))
    withheld = set()
    for one in new:
        twins = {copy.id for copy in (*one.past.copies, *alike.stored.get(one.id, ())) if copy.side == Side.SEALED}
        places = {key: place for key, place in FACTS.places(writing, twins).items() if place.side == Side.SEALED}
        marked = (facts.model_copy(update={"in_channel": True}) for facts in FACTS.get_many(writing, places).values())
        FACTS.put_many(writing, ((places[facts.id], facts) for facts in marked))
        if places or Side.SEALED in one.past.sides | one.past.matter_sides:
            withheld.add(one.item.original_digest)
    return [item for item in incoming if not (item.public and item.original_digest in withheld)]


def _without_repeats(
    writing: Writing, suite_name: str, incoming: Sequence[Incoming], stored: list[CaseFacts], history: History
) -> list[_New]:
    repeats, known = Repeats(suite_name, stored, history.withdrawals), Sides(history)
    spellings = Spellings.of_suite(stored, incoming)
    new = []
    for item in incoming:
        if not repeats.has(writing, item.digests):
            known_as, *others = (fingerprint(writing, suite_name, digest) for digest in item.digests)
            repeats.fingerprints.update(others, [known_as])
            if (tags := spellings.of(item.case.tags)) != item.case.tags:
                item = item.model_copy(update={"case": item.case.model_copy(update={"tags": tags})})
            keys = keys_of(writing, item)
            past = known.past_of(writing, item, *keys)
            new.append(_New(new_id(), matter_of(writing, suite_name, item), known_as, *keys, item, past))
    return new


def _compared(reading: Reading, suite_name: str, new: list[_New]) -> tuple[list[_New], _Resemblance]:
    """Compares the new cases with every suite. A stored case with the very same input becomes part of their past."""
    outlines = [outline(one.id, one.item.case, one.item.surrogates) for one in new]
    sketcher = Sketcher(reading.cipher.keyring, suite_name)
    sketches = [sketcher.sketch(one) for one in outlines]
    by_id = {one.id: one for one in new}
    pairs: list[Likeness] = near_duplicates(reading, suite_name, sketches) if new else []
    for other in set(suites_with_cases(reading)) - {suite_name}:
        pairs += (pair for pair in likenesses(reading, other, outlines) if pair.other not in by_id)

    alike = _Resemblance(sketches, [], defaultdict(list))
    places = FACTS.places(reading, {pair.other for pair in pairs} - by_id.keys())
    for later, other, same in pairs:
        if other in by_id:
            alike.among_new.append((later, other))
        elif place := places.get(other):
            copy, past = Copy(other, place.suite, Side(place.side)), by_id[later].past
            alike.stored[later].append(copy)
            if same and copy not in past.copies:
                past = past._replace(sides=past.sides | {copy.side}, copies=(*past.copies, copy))
                by_id[later] = by_id[later]._replace(past=past)
    first: dict[str, str] = {}
    alike.among_new.extend((one.id, first[one.key]) for one in new if first.setdefault(one.key, one.id) != one.id)
    return list(by_id.values()), alike


def _sides(
    new: list[_New], stored: list[CaseFacts], alike: _Resemblance, sealed_share: float
) -> tuple[dict[str, Side], int]:
    """Each new case's side by id, and how many were not drawn. New matters that hold near-duplicates go together."""
    matters: dict[str, list[_New]] = defaultdict(list)
    for one in new:
        matters[one.matter].append(one)
    matter_by_id = {one.id: one.matter for one in new}
    linked: dict[str, set[str]] = defaultdict(set)
    for later, other in alike.among_new:
        linked[matter_by_id[later]].add(matter_by_id[other])
        linked[matter_by_id[other]].add(matter_by_id[later])

    def like(cases: Iterable[_New]) -> set[Side]:
        return {copy.side for one in cases if not one.past.sides for copy in alike.stored.get(one.id, ())}

    sides = {facts.matter: facts.side for facts in sorted(stored, key=lambda facts: facts.side == Side.OPEN)}
    for matter, cases in matters.items():
        if matter not in sides and (had := {side for one in cases for side in one.past.sides | one.past.matter_sides}):
            sides[matter] = _safer(had | like(cases))
        elif matter not in sides and any(one.item.public for one in cases):
            sides[matter] = Side.OPEN
    unsettled = dict.fromkeys(matter for matter in matters if matter not in sides)
    free = []
    for group in _groups(unsettled, linked):
        bound = {sides[other] for matter in group for other in linked.get(matter, ()) if other not in unsettled}
        if bound := bound | like(one for matter in group for one in matters[matter]):
            sides |= dict.fromkeys(group, _safer(bound))
        else:
            free.append([one for matter in group for one in matters[matter]])
    tags = [[one.item.case.tags for one in cases] for cases in free]
    lots = [lot(one.matter_key or one.key for one in cases) for cases in free]
    sides |= {
        one.matter: side for cases, side in zip(free, draw(tags, lots, sealed_share), strict=True) for one in cases
    }

    # The one case that parts from its matter: an open matter must not take a sealed input into the open.
    sealed = {one.key for one in new if sides[one.matter] == Side.SEALED or Side.SEALED in one.past.sides}
    sealed -= {one.key for one in new if one.past.sides == {Side.OPEN}}
    by_id = {one.id: Side.SEALED if one.key in sealed else sides[one.matter] for one in new}
    return by_id, len(new) - sum(map(len, free))


def _safer(sides: set[Side]) -> Side:
    """Tied to both sides, a matter is sealed: a flattered score does less harm than sealed text in the open."""
    return Side.SEALED if Side.SEALED in sides else Side.OPEN


def _groups(matters: Collection[str], linked: Mapping[str, set[str]]) -> Iterator[list[str]]:
    ungrouped = set(matters)
    for first in (matter for matter in matters if matter in ungrouped):
        ungrouped.remove(first)
        group = [first]
        for matter in group:
            found = sorted(ungrouped.intersection(linked.get(matter, ())))
            ungrouped.difference_update(found)
            group.extend(found)
        yield group


def _straddling(new: list[_New], alike: _Resemblance, sides: dict[str, Side]) -> tuple[set[str], set[str]]:
    """The new cases whose like is on the other side, and the sealed case of each such pair."""
    pairs = [(later, other) for later, other in alike.among_new if sides[later] != sides[other]]
    pairs += [(one, copy.id) for one, like in alike.stored.items() for copy in like if copy.side != sides[one]]
    was_open = {one.id for one in new if sides[one.id] == Side.SEALED and Side.OPEN in one.past.sides}
    also_open = {later if sides[later] == Side.SEALED else other for later, other in pairs}
    return {later for later, _ in pairs} | was_open, also_open | was_open


def _ids(one: _New) -> tuple[str, ...]:
    return tuple(copy.id for copy in one.past.copies if copy.side == Side.SEALED)


def _same_sealed_cases(suite_name: str, sealed: list[_New], stored: list[CaseFacts], alike: _Resemblance) -> list[str]:
    """The suites that hold or held a batch of these sealed cases, or half of all that this one seals."""
    shared = Counter(
        suite for one in sealed for suite in {copy.suite for copy in (*one.past.copies, *alike.stored.get(one.id, ()))}
    )
    enough = min(JOINING_BATCH, (len(sealed) + sum(facts.side == Side.SEALED for facts in stored)) / 2)
    return sorted(suite for suite, cases in shared.items() if suite != suite_name and cases >= enough)


def _store(
    writing: Writing,
    placed: dict[Place, _New],
    sketches: list[Sketch],
    also_open: set[str],
    fresh: set[str],
    queued: dict[bool, int],
) -> None:
    def facts(suite_name: str, side: Side, one: _New) -> CaseFacts:
        case, logged = one.item.case, one.item.logged
        return CaseFacts(
            id=one.id,
            side=side,
            matter=one.matter,
            fingerprint=one.fingerprint,
            untagged=one.item.untagged_digest and fingerprint(writing, suite_name, one.item.untagged_digest),
            key=one.key,
            matter_key=one.matter_key,
            copies=_ids(one),
            also_open=one.id in also_open,
            tags=case.tags,
            length=len(case.text),
            variables=variable_names(case),
            media_types=tuple(attachment.media_type for attachment in case.attachments),
            images=case.images,
            rephrasings=len(case.rephrasings),
            anonymised=one.item.anonymised,
            added_at=writing.now,
            waiting=side == Side.SEALED and queued[one.item.aside] > 0 and not one.item.proposed,
            proposed=one.item.proposed,
            earns_try=one.item.proposed and one.id in fresh,
            answered_by=logged.model if logged else "",
            from_log=logged is not None,
            aside=one.item.aside,
            **case.reference_facts,
        )

    CASE.put_many(writing, ((place, one.item.case) for place, one in placed.items()))
    FACTS.put_many(writing, ((place, facts(place.suite, Side(place.side), one)) for place, one in placed.items()))
    ORIGIN.put_many(writing, ((at, Origin(place=one.item.origin)) for at, one in placed.items() if one.item.origin))
    SKETCH.put_many(writing, zip(placed, sketches, strict=True))

    listed: dict[tuple[str, Side], list[tuple[str, str, str]]] = defaultdict(list)
    for place, one in placed.items():
        listed[place.suite, Side(place.side)].append((one.id, one.key, one.matter_key))
    if found := [Placed(suite=suite, side=side, cases=tuple(cases)) for (suite, side), cases in listed.items()]:
        _erasure_list.append(writing, Note(placed=tuple(found)))


def _mark_stored(writing: Writing, sealed: list[_New], also_open: set[str]) -> None:
    """Tells stored cases of their new copies, and of their likes that went to the open side."""
    copies: dict[str, list[str]] = defaultdict(list)
    for one in sealed:
        for case_id in _ids(one):
            copies[case_id].append(one.id)
    places = FACTS.places(writing, copies.keys() | also_open)
    marked = (
        one.model_copy(
            update={"copies": (*one.copies, *copies[one.id]), "also_open": one.also_open or one.id in also_open}
        )
        for one in FACTS.get_many(writing, places).values()
    )
    FACTS.put_many(writing, ((places[one.id], one) for one in marked))


def _record_exposures(writing: Writing, placed: dict[Place, _New], people: Sequence[str]) -> None:
    expose(writing, placed, [Viewer("person", person) for person in people])
    expose(writing, (place for place, one in placed.items() if one.item.logged), [Viewer("person", LOG_READERS)])
    for judge in {one.item.drafted_by for one in placed.values()} - {""}:
        drafted = (place for place, one in placed.items() if one.item.drafted_by == judge)
        expose(writing, drafted, [Viewer("provider", judge)])


def admit(writing: Writing, suite_name: str, stored: list[CaseFacts], newly_sealed: int, *, aside: bool) -> int:
    """Says how many sealed cases must now wait. When none must, those that were waiting join.

    Cases drawn for their thumbs-down have a score of their own, so they fill batches of their own, from the first.
    """
    queued = [facts for facts in stored if facts.waiting and facts.aside == aside]
    counting = any(facts.side == Side.SEALED and facts.is_run for facts in stored)
    is_out = aside or (counting and bool(_rations.ration_of(writing, suite_name).charges))
    if is_out and len(queued) + newly_sealed < JOINING_BATCH:
        return len(queued) + newly_sealed
    joining = (facts.model_copy(update={"waiting": False}) for facts in queued)
    FACTS.put_many(writing, ((case_place(suite_name, facts), facts) for facts in joining))
    return 0
