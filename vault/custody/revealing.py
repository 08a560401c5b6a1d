"""Showing a custodian a sealed case, and how each candidate did on it."""

from collections.abc import Sequence

from pydantic import Field

from heldout.case import Case, Side
from heldout.config import Config
from heldout.result import Result
from heldout.sealed import Confidential, Sealed
from heldout.stats.intervals import ROUNDING
from vault import audit, gate
from vault.custody import choosing, reasons
from vault.exposures import Viewer
from vault.kinds import FACTS
from vault.release.evidence import latest_evidence
from vault.store import Vault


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
    with vault.read() as reading:
        ids = choosing.case_ids(reading, suite_name, given)
    results = [result for result in _results(vault, config, suite_name) if result.case_id in ids]
    with vault.write() as writing:
        places = FACTS.places(writing, ids)
        access = gate.Access(actor, reasons.keep(writing, reason), (Viewer("person", actor),))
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


def failures(vault: Vault, config: Config, suite_name: str, actor: str, reason: str) -> dict[str, dict[str, list[str]]]:
    """The capabilities that were missed, by case and then by candidate. These scores are sealed too."""
    config.suite(suite_name)
    reasons.checked(reason)
    with vault.write() as writing:
        audit.append(writing, actor, "read scores", suite=suite_name, reason=reasons.keep(writing, reason))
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
