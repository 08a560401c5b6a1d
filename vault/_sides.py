"""What the whole vault, and its erasure list, already say about the side of a case."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pydantic import BaseModel

from heldout.case import CaseFacts, Incoming, Side
from heldout.errors import StorageUnavailable
from vault import gate
from vault._erasure_list import History, Placed, suites_with_cases
from vault._keys.cipher import Place
from vault._storage.kinds import CASE, FACTS
from vault._storage.records import Kind
from vault._storage.store import Reading, Vault

# That are followed for one input, or a column that never varies would pair every case with every other.
_MOST_COPIES = 25


def fingerprint(reading: Reading, suite_name: str, original_digest: str) -> str:
    """How a suite knows an exact repeat."""
    return reading.cipher.keyring.keyed_digest("case", suite_name, original_digest)


def matter_id(reading: Reading, suite_name: str, digest: str) -> str:
    """How a suite knows a matter."""
    return reading.cipher.keyring.keyed_digest("matter", suite_name, digest)


def matter_of(reading: Reading, suite_name: str, item: Incoming) -> str:
    """The id of a case's matter. A case that names none is one by itself."""
    return matter_id(reading, suite_name, item.matter_digest or item.original_digest)


def keys_of(reading: Reading, item: Incoming) -> tuple[str, str]:
    """How the whole vault knows a case's input, and its matter if it names one. They outlast every rotation."""
    digest = reading.cipher.keyring.keyed_digest
    key = digest("side of input", item.input_digest or item.case.input_digest())  # an older envelope has none
    return key, item.matter_digest and digest("side of matter", item.matter_digest)


def lot(keys: Iterable[str]) -> float:
    """A number from 0 up to 1 for matters that go together. One half of a key picks the key, and the other the lot."""
    return int(min(keys, key=lambda key: key[16:])[:13], 16) / 16**13


class Copy(NamedTuple):
    """A case that the vault holds, or once held."""

    id: str
    suite: str
    side: Side


class Past(NamedTuple):
    """What is known of an incoming case."""

    sides: frozenset[Side] = frozenset()  # that its input has
    matter_sides: frozenset[Side] = frozenset()
    copies: tuple[Copy, ...] = ()


_UNKNOWN = Past()


class Sides:
    """The side of every input and matter in a history."""

    def __init__(self, history: History) -> None:
        self._sides: dict[str, set[Side]] = defaultdict(set)
        self._copies: dict[str, list[Copy]] = defaultdict(list)
        self._old_suites: set[str] = set()  # some of whose cases are known only by that suite's own digests
        self._retired: set[str] = set()
        self._erased: set[str] = set()
        retired_ids = {one for past in history.withdrawals if past.action == "retire" for one in past.case_ids}
        for placed in (*history.note.placed, *(one for past in history.withdrawals for one in past.placed)):
            self._learn(placed, retired_ids)
        for past in history.withdrawals:
            if past.action == "retire":
                self._retired.update(key for one in past.placed for case in one.cases for key in case[1:] if key)
            elif not past.placed:
                self._old_suites.add(past.suite)
                self._erased.update(past.fingerprints, past.whole_matters)
                for matter in past.open_matters:
                    self._sides[matter].add(Side.OPEN)

    def past_of(self, reading: Reading, item: Incoming, key: str, matter_key: str) -> Past:
        """Looks a case up by its keys, and by the digests that it would have had in each older suite."""
        inputs = [key, *(fingerprint(reading, suite, one) for suite in self._old_suites for one in item.digests)]
        matters = [matter_key, *(matter_of(reading, suite, item) for suite in self._old_suites)]
        if not item.matter_digest:  # then it was a matter by itself
            matters += (matter_id(reading, suite, one) for suite in self._old_suites for one in item.digests[1:])
        sides, matter_sides = self._of(inputs), self._of(matters)
        # An older tombstone names the open matters alone, so what else it erased was sealed.
        if not sides and not matter_sides and not self._erased.isdisjoint([*inputs, *matters]):
            matter_sides = frozenset([Side.SEALED])
        if not sides and not matter_sides:
            return _UNKNOWN
        return Past(sides, matter_sides, tuple(copy for one in inputs for copy in self._copies.get(one, ())))

    def ids_of(self, facts: CaseFacts, suite_name: str) -> list[str]:
        """The ids that a stored case's input has had in its suite."""
        copies = self._copies.get(facts.key or facts.fingerprint, ())
        return [facts.id, *(copy.id for copy in copies if copy.suite == suite_name)]

    def _learn(self, placed: Placed, retired_ids: set[str]) -> None:
        if placed.by_suite:
            self._old_suites.add(placed.suite)
        for case_id, key, matter in placed.cases:
            copy = Copy(case_id, placed.suite, Side.OPEN if case_id in retired_ids else placed.side)
            for one in filter(None, (key, matter)):
                self._sides[one].add(copy.side)
            if len(copies := self._copies[key]) < _MOST_COPIES and copy not in copies:
                copies.append(copy)

    def _of(self, keys: list[str]) -> frozenset[Side]:
        if not self._retired.isdisjoint(keys):
            return frozenset([Side.OPEN])
        return frozenset(side for key in keys for side in self._sides.get(key, ()))


class _Comparison(BaseModel):
    also_open: tuple[str, ...] = ()


_COMPARISON = Kind("comparison of suites", _Comparison)


def also_open(vault: Vault, suite_name: str) -> set[str]:
    """The ids of a suite's sealed cases that developers can read, or could, in a copy or a near-duplicate.

    An import marks those that it finds. Suites that an earlier release split apart are compared once, by the open
    cases of one and the sketches of the other, so no sealed text is read.
    """
    with vault.read() as reading:
        sealed, marked, have_keys = set[str](), set[str](), True
        for facts in FACTS.find(reading, suite=suite_name, side=Side.SEALED):  # one at a time, to spare memory
            sealed.add(facts.id)
            if facts.also_open:
                marked.add(facts.id)
            have_keys &= bool(facts.key)
        others = [other for other in suites_with_cases(reading) if other != suite_name]
        if not others or have_keys:
            return marked
        kept = _COMPARISON.get(reading, suite_name)
        found = kept or _Comparison(also_open=tuple(sorted(set(_like_open(reading, suite_name, others)))))
    if not kept:
        with suppress(StorageUnavailable), vault.write() as writing:  # a full disk need not stop an answer
            _COMPARISON.put(writing, Place(suite_name, suite_name), found)
    return marked | sealed.intersection(found.also_open)


def _like_open(reading: Reading, suite_name: str, others: list[str]) -> Iterator[str]:
    from vault._sketches import likenesses, outlines_of  # loads NumPy, which `which` must not wait for

    for other in others:
        cases = CASE.get_many(reading, FACTS.ids(reading, suite=other, side=Side.OPEN))
        outlines = outlines_of(reading, other, cases)
        yield from (one.other for one in likenesses(reading, suite_name, outlines) if one.other not in cases)


def sealed_elsewhere(vault: Vault, suite_name: str, cases: list[CaseFacts], actor: str) -> dict[str, set[str]]:
    """By suite, the ids of other suites' sealed cases that share an input or a matter with these, or resemble them."""
    from vault._sketches import likenesses, outlines_of  # loads NumPy, which `which` must not wait for

    with vault.read() as reading:
        others = (other for other in suites_with_cases(reading) if other != suite_name)
        sealed = {other: held for other in others if (held := list(FACTS.find(reading, suite=other, side=Side.SEALED)))}
    if not sealed:
        return {}
    # Each suite's sketches have a key of their own, so comparing takes the text.
    texts = gate.read_cases(vault, [facts.id for facts in cases], gate.Access(actor, "find copies to retire")).unseal()
    keys = {key for facts in cases for key in (facts.key, facts.matter_key) if key}
    found = {}
    with vault.read() as reading:
        outlines = outlines_of(reading, suite_name, texts)
        for other, held in sealed.items():
            alike = {one.other for one in likenesses(reading, other, outlines)}
            alike.update(copy for facts in cases for copy in facts.copies)
            found[other] = {one.id for one in held if one.id in alike or one.key in keys or one.matter_key in keys}
    return found
