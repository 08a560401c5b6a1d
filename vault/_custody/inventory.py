"""Naming cases without reading them, and showing a custodian a sealed one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from pydantic import Field
from sqlalchemy import select
from sqlmodel import col

from heldout.case import Case, CaseFacts, Side, matter_digest
from heldout.config import Config
from heldout.errors import BadInput
from heldout.result import Result
from heldout.sealed import Confidential, Sealed
from heldout.stats.intervals import ROUNDING
from heldout.tags import respelled
from heldout.verdict import Summary
from heldout.wording import suggest
from vault import audit, gate
from vault._sides import matter_id
from vault._storage.kinds import FACTS, ORIGIN
from vault._storage.store import Reading, Vault
from vault._storage.tables import RecordRow
from vault.evidence import latest_evidence
from vault.gate import Viewer, ledger

_SHORTEST_ID = 6
_MATTER_SHOWN = 8


class Item(Summary):
    id: str
    side: Side
    matter: str  # the same for cases of one matter, and otherwise meaningless
    tags: tuple[str, ...]
    added_at: datetime
    waiting: bool
    proposed: bool
    in_channel: bool  # someone sent its like from a Slack message
    people: tuple[str, ...]  # who has seen it, while it is sealed
    providers: tuple[str, ...]


def inventory(vault: Vault, suite_name: str) -> list[Item]:
    """Lists a suite's cases without their text: the most worn first, with each matter's together."""
    seen: dict[tuple[str, str], list[str]] = defaultdict(list)
    with vault.read() as reading:
        refuse_unknown_suite(reading, suite_name)
        cases = respelled(FACTS.find(reading, suite=suite_name))
        for exposure in ledger(reading, suite_name):
            seen[exposure.case, exposure.kind].append(exposure.viewer)
    wear: dict[str, int] = defaultdict(int)
    for case in cases:
        wear[case.matter] = max(wear[case.matter], len(seen[case.id, "person"]))
    cases.sort(key=lambda case: (case.side == Side.OPEN, -wear[case.matter], case.matter, case.id))
    return [
        Item(
            **case.model_dump(include={"id", "side", "tags", "added_at", "waiting", "proposed", "in_channel"}),
            matter=case.matter[:_MATTER_SHOWN],
            people=tuple(seen[case.id, "person"]),
            providers=tuple(seen[case.id, "provider"]),
        )
        for case in cases
    ]


def origins(vault: Vault, suite_name: str, actor: str) -> dict[str, str]:
    """Gives the file and row that each case came from, by id. It is on record, since they lead to the originals."""
    with vault.write() as writing:
        audit.append(writing, actor, "read sources", suite=suite_name)
    with vault.read() as reading:
        found = ORIGIN.get_many(reading, ORIGIN.ids(reading, suite=suite_name))
    return {case_id: origin.place for case_id, origin in found.items()}


def suites_held(reading: Reading) -> list[str]:
    """Names the suites that have records. One that has left heldout.yaml still has cases to erase."""
    return sorted(set(reading.connection.scalars(select(col(RecordRow.suite)).distinct())) - {""})


def refuse_unknown_suite(reading: Reading, suite_name: str) -> None:
    """Raises unless the vault has records of the suite."""
    if suite_name not in (held := suites_held(reading)):
        advice = suggest(suite_name, held, "suites") if held else "Add some with `heldout add`."
        raise BadInput(f"The vault has no cases for {suite_name!r}. {advice}")


def whole_ids(given: Iterable[str], known: Iterable[str], noun: str, listing: str) -> list[str]:
    """Completes ids that were cut short, as a commit's may be."""
    choices, found = list(known), []
    for typed in given:
        start = typed.strip().lower().removeprefix("case-")
        matching = [one for one in choices if one.startswith(start)] if len(start) >= _SHORTEST_ID else []
        if len(matching) != 1:
            how_many = "Several" if matching else "No"
            raise BadInput(f"{how_many} {noun}s have the id {typed[:20]!r}. `{listing}` lists the ids.")
        found.append(matching[0])
    return list(dict.fromkeys(found))


def case_ids(reading: Reading, suite_name: str, given: Iterable[str]) -> list[str]:
    """Completes case ids by the rows' labels, so that a case whose records are damaged can still be named."""
    refuse_unknown_suite(reading, suite_name)
    labelled = select(col(RecordRow.case_id)).where(col(RecordRow.suite) == suite_name).distinct()
    return whole_ids(given, reading.connection.scalars(labelled), "case", f"heldout inventory {suite_name}")


def matter_named(reading: Reading, suite_name: str, name: str) -> str:
    """Returns the id that a matter of this name has in the suite."""
    return matter_id(reading, suite_name, matter_digest(name))


def no_such_matter(suite_name: str) -> BadInput:
    """Words the error for an unknown matter, without repeating its name."""
    return BadInput(
        f"{suite_name} has no matter of that name. Spell it as the import did, or give the id of one of its cases."
    )


def of_matters(cases: Mapping[str, CaseFacts], matters: set[str]) -> set[str]:
    """Picks the ids of the cases in these matters."""
    return {case.id for case in cases.values() if case.matter in matters}


class Answer(Confidential):
    candidate: str
    run: str
    repeat: int
    outcome: str
    scores: dict[str, float | None]
    output: str | None = None  # none where the call failed
    reasons: dict[str, str] = Field(default_factory=dict)


class Revealed(Confidential):
    id: str
    side: Side
    case: Case
    answers: tuple[Answer, ...]


def reveal(
    vault: Vault, config: Config, suite_name: str, given: Sequence[str], actor: str, reason: str
) -> Sealed[list[Revealed]]:
    """Reads cases with their latest outputs and scores, as an exposure of the actor."""
    with vault.read() as reading:
        ids = case_ids(reading, suite_name, given)
    results = [result for result in _results(vault, config, suite_name) if result.case_id in ids]
    with vault.write() as writing:
        places = FACTS.places(writing, ids)
        access = gate.Access(actor, audit.keep_reason(writing, reason), (Viewer("person", actor),))
        audit.append(writing, actor, "reveal cases", suite=suite_name, ids=ids, reason=access.reason)
    cases = gate.read_cases(vault, places, access).unseal()
    outputs = gate.read_outputs(vault, [result.id for result in results], access).unseal()
    answers: dict[str, list[Answer]] = {case_id: [] for case_id in ids}
    for result in results:
        output = outputs.get(result.id)
        words = {"output": output.text, "reasons": output.reasons} if output else {}
        figures = result.model_dump(include={"candidate", "repeat", "outcome", "scores"})
        answers[result.case_id].append(Answer.model_validate({"run": result.run_id, **figures, **words}))
    return Sealed(
        [
            Revealed(id=one, side=Side(places[one].side), case=cases[one], answers=tuple(answers[one]))
            for one in ids
            if one in cases
        ]
    )


def missed_capabilities(
    vault: Vault, config: Config, suite_name: str, actor: str, reason: str
) -> dict[str, dict[str, list[str]]]:
    """Lists the missed capabilities by case and candidate, on record, since these scores are sealed too."""
    config.suite(suite_name)
    audit.checked_reason(reason)
    with vault.write() as writing:
        audit.append(writing, actor, "read scores", suite=suite_name, reason=audit.keep_reason(writing, reason))
    missed: dict[str, dict[str, list[str]]] = {}
    for result in _results(vault, config, suite_name):
        for capability, score in result.scores.items():
            if score is not None and score < 1 - ROUNDING:
                so_far = missed.setdefault(result.case_id, {}).setdefault(result.candidate, [])
                if capability not in so_far:
                    so_far.append(capability)
    return missed


def _results(vault: Vault, config: Config, suite_name: str) -> list[Result]:
    """Those that the verdict rests on, as graded."""
    if suite_name not in config.suites:
        return []
    measurements = latest_evidence(vault, config, suite_name).measurements.values()
    return [result for one in measurements for result in sorted(one.results, key=lambda result: result.repeat)]
