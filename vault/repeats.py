"""Knowing an original that is stored or was erased, though its tags or its reading have changed, and retagging it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from heldout.case import Case, CaseFacts, Incoming
from heldout.tags import Spellings
from vault import audit
from vault._erasure_list import TOMBSTONE, Withdrawal
from vault._sides import fingerprint
from vault._storage.kinds import CASE, FACTS, case_place
from vault._storage.store import Reading, Vault, Writing

__all__ = ["holds_earlier_cases", "sort_out"]

_MOST_GUESSES = 300_000  # of tags, in one import; about three seconds


class Sorted(NamedTuple):
    """An import's originals, without the repeats."""

    new: list[Case]
    retagged: dict[str, Case]  # by the id of the stored case that differs only in its tags
    outdated: list[str]  # the ids of stored cases that would be read differently now


def holds_earlier_cases(vault: Vault) -> bool:
    """Whether the vault may know a case only by what version 0.1 read."""
    with vault.read() as reading:
        return any(TOMBSTONE.find(reading)) or any(not facts.untagged for facts in FACTS.find(reading))


def sort_out(vault: Vault, suite_name: str, originals: Sequence[Case]) -> Sorted:
    """Leaves out repeats and erased cases, to spare them a review and a judge. `add_cases` has the last word.

    An import with no tags at all says nothing about them.
    """
    found, has_tags = Sorted([], {}, []), any(case.tags for case in originals)
    with vault.read() as reading:
        stored = list(FACTS.find(reading, suite=suite_name))
        known = Repeats(suite_name, stored, TOMBSTONE.find(reading))
        guesses = _Guesses(stored, len(originals))
        for untagged, case in _with_all_their_tags(originals).items():
            digests = [untagged, *guesses.digests(case)] if known.fingerprints else []
            if not known.has(reading, digests):
                found.new.append(case)
            elif len(held := known.stored_as(reading, digests)) == 1:
                facts, unchanged = held[0], [case.digest(), *([case.earlier.digest()] if case.earlier else [])]
                if has_tags and known.is_retagged(reading, held, case.tags, unchanged):
                    found.retagged[facts.id] = case
                if case.earlier and not facts.untagged and case.earlier.untagged_digest() != untagged:
                    found.outdated.append(facts.id)
    return found


def sort_out_contributed(
    reading: Reading, suite_name: str, incoming: Sequence[Incoming]
) -> tuple[list[Incoming], dict[str, Incoming]]:
    """The cases, each with the digest that the suite knows it by, and by id the stored ones whose tags they change.

    There are no originals here. The contributor's guesses stand in, and so does a case that anonymising left alone.
    """
    stored = list(FACTS.find(reading, suite=suite_name))
    known, guesses = Repeats(suite_name, stored, TOMBSTONE.find(reading)), _Guesses(stored, len(incoming))
    has_tags, recognised, retagged = any(item.case.tags for item in incoming), [], {}
    for item in incoming:
        unchanged = [item.original_digest, item.earlier_digest]
        if known.fingerprints and not known.has(reading, item.digests):
            likely = [*item.likely_digests, *guesses.digests(item.case, item.matter_digest)]
            if match := next((digest for digest in likely if known.has(reading, [digest])), ""):
                item = item.model_copy(update={"earlier_digest": match})
        recognised.append(item)
        held = known.stored_as(reading, item.digests)
        if has_tags and not item.public and known.is_retagged(reading, held, item.case.tags, unchanged):
            retagged[held[0].id] = item
    return recognised, retagged


def _with_all_their_tags(originals: Sequence[Case]) -> dict[str, Case]:
    """Cases that differ only in their tags are one, which has them all."""
    unique: dict[str, Case] = {}
    for case in originals:
        first = unique.setdefault(digest := case.untagged_digest(), case)
        if first.tags != case.tags:
            unique[digest] = first.model_copy(update={"tags": tuple(sorted({*first.tags, *case.tags}))})
    return unique


class _Guesses:
    """Version 0.1 kept one digest, which covers the tags. Such a case is found by trying the tags that are stored."""

    def __init__(self, stored: Iterable[CaseFacts], cases: int) -> None:
        earlier = [facts for facts in stored if facts.untagged == ""]
        self._most = max(_MOST_GUESSES // max(cases, 1), 1)
        self._commonest = [tags for tags, _ in Counter(facts.tags for facts in earlier).most_common(self._most)]
        self._by_length: dict[int, list[tuple[str, ...]]] = defaultdict(list)
        for facts in earlier:
            self._by_length[facts.length].append(facts.tags)

    def digests(self, case: Case, matter: str = "") -> Iterable[str]:
        was = case.earlier or case
        likely = self._by_length.get(len(was.text), [])[: self._most]
        return was.digests_under({(), was.tags, *likely, *self._commonest}, matter)


class Repeats:
    """The originals that a suite holds, and those that were erased for good from any suite."""

    def __init__(self, suite_name: str, stored: Iterable[CaseFacts], withdrawals: Iterable[Withdrawal]) -> None:
        barred = [one for one in withdrawals if one.fingerprints and not one.may_return]
        self._suite = suite_name
        self._suites = {suite_name, *(one.suite for one in barred)}
        self._stored = {known_as: facts for facts in stored for known_as in facts.fingerprints}
        self.fingerprints = set(self._stored).union(*(one.fingerprints for one in barred))

    def has(self, reading: Reading, digests: Iterable[str]) -> bool:
        """Whether any of an original's digests is known."""
        return any(fingerprint(reading, suite, one) in self.fingerprints for one in digests for suite in self._suites)

    def stored_as(self, reading: Reading, digests: Iterable[str]) -> list[CaseFacts]:
        """The suite's cases that have one of these digests."""
        held = (self._stored.get(fingerprint(reading, self._suite, one)) for one in digests)
        return list({facts.id: facts for facts in held if facts}.values())

    def is_retagged(self, reading: Reading, held: list[CaseFacts], tags: Iterable[str], digests: list[str]) -> bool:
        """Whether an original gives its one stored case other tags. Anonymising may change tags, so digests count."""
        if len(held) != 1 or Spellings.same(held[0].tags, tags):
            return False
        tagged_by = held[0].retagged or held[0].fingerprint
        return tagged_by not in (fingerprint(reading, self._suite, one) for one in digests)


def retag(writing: Writing, suite_name: str, retagged: Mapping[str, Incoming], actor: str) -> int:
    """Gives stored cases, by id, the tags of these, and counts them.

    A sealed case that has been scored keeps its cell (vault/verdicts.py), so no slice gains or loses it, and scores
    from before and after cannot be differenced.
    """
    if not (held := FACTS.get_many(writing, retagged)):
        return 0
    spellings = Spellings.of_suite(FACTS.find(writing, suite=suite_name), retagged.values())
    for case_id, facts in held.items():
        item, place = retagged[case_id], case_place(suite_name, facts)
        tags = spellings.of(item.case.tags)
        if case := CASE.get(writing, case_id):
            CASE.put(writing, place, case.model_copy(update={"tags": tags}))
        known_as = {"retagged": item.original_digest, "untagged": item.untagged_digest}
        update = {name: fingerprint(writing, suite_name, digest) for name, digest in known_as.items() if digest}
        FACTS.put(writing, place, facts.model_copy(update={"tags": tags, **update}))
    audit.append(writing, actor, "retag cases", suite=suite_name, cases=len(held))
    return len(held)
