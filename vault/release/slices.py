"""Keeping each sealed case's place in the slices, which must not move once a score is out."""

from collections import defaultdict

from heldout.case import Side
from heldout.config.deciding import Slices
from heldout.deciding.placing import Placement, Scheme, place
from heldout.evidence import Evidence
from heldout.facts import CaseFacts
from vault.cipher import Place
from vault.kinds import FACTS, case_place
from vault.records import Kind
from vault.store import Reading, Vault

_SCHEME = Kind("slicing", Scheme)
_PLACEMENT = Kind("placement", Placement)


def placements(vault: Vault, suite_name: str, settings: Slices, evidence: Evidence) -> dict[str, Placement]:
    """By case id. Cases that have been run and have no place yet are given one, as a new batch."""
    measurements = [one for one in evidence.measurements.values() if not one.problem]
    run = {result.case_id for measurement in measurements for result in measurement.results}
    due = {case_id for case_id in run if evidence.cases[case_id].side == Side.SEALED}
    with vault.read() as reading:
        scheme, placed = _stored(reading, suite_name)
    if not due or (due <= placed.keys() and settings.by in (None, scheme.family)):
        return placed
    return _place(vault, suite_name, settings, due)


def _place(vault: Vault, suite_name: str, settings: Slices, due: set[str]) -> dict[str, Placement]:
    with vault.write() as writing:
        scheme, placed = _stored(writing, suite_name)
        earlier: dict[str, Placement | None] = dict.fromkeys(due - placed.keys())
        if settings.by not in (None, scheme.family):
            # A new family may only divide the cells already released. One that cut across them could isolate a case.
            scheme = Scheme(family=settings.by, cuts=scheme.cuts)
            earlier |= placed
        batches: dict[Placement | None, list[CaseFacts]] = defaultdict(list)
        for facts in FACTS.get_many(writing, earlier).values():
            batches[earlier[facts.id]].append(facts)
        next_batch = max((cell.batch for cell in placed.values()), default=0) + 1
        for number, batch in enumerate(sorted(batches.values(), key=len, reverse=True), next_batch):
            cases = [facts for facts in batch if facts.side == Side.SEALED]
            scheme, cells = place(cases, number, scheme, settings.min_matters)
            _PLACEMENT.put_many(writing, ((case_place(suite_name, case), cells[case.id]) for case in cases))
            placed |= cells
        _SCHEME.put(writing, Place(suite_name, suite_name), scheme)
    return placed


def _stored(reading: Reading, suite_name: str) -> tuple[Scheme, dict[str, Placement]]:
    placed = _PLACEMENT.get_many(reading, _PLACEMENT.ids(reading, suite=suite_name))
    return _SCHEME.get(reading, suite_name) or Scheme(), placed
