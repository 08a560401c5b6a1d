"""Releasing a suite's verdict, with its slices and what it must say about grading."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version

from pydantic import BaseModel

from heldout.case import CaseFacts, Side
from heldout.config import Config
from heldout.config.suite import Slices
from heldout.deciding import decide, head_to_head
from heldout.deciding.slices import Placement, Scheme, place, respelled_cells
from heldout.digest import digest
from heldout.errors import StorageUnavailable
from heldout.evidence import Evidence
from heldout.grading.agreement import JudgeCheck, headline, judge_setup, rule_setup
from heldout.run import MARKING, Run
from heldout.verdict import HeadToHead, Verdict
from heldout.wording import count
from vault import _rations, drift, seal
from vault._keys.cipher import Place
from vault._storage.kinds import FACTS, case_place
from vault._storage.records import Kind, suite_revision
from vault._storage.store import Reading, Vault
from vault.disputes import Tally, tally_of
from vault.evidence import evidence_of, latest_evidence, with_right_labels

__all__ = ["comparison", "judge_check", "open_verdict", "verdict"]

_SCHEME = Kind("slicing", Scheme)
_PLACEMENT = Kind("placement", Placement)

_PROGRAM = version("heldout"), list(Verdict.model_fields)
_AWAITS_JUDGE = (
    "The judge has not been asked since the upgrade: its old verdicts stand, and answers that it never saw need a "
    "look. `heldout rescore {}` shows the price and asks it."
)


class _Kept(BaseModel):
    basis: str
    verdict: str  # as JSON, so that one kept by another release is never parsed


_KEPT = Kind("verdict", _Kept)


def verdict(vault: Vault, config: Config, suite_name: str, *, as_of: Run | None = None) -> Verdict:
    """Returns the suite's verdict, with what alerts, grading and the seal add to it.

    With `as_of`, a candidate that this run could not measure has no verdict, whatever earlier runs found.
    """
    found = _latest(vault, config, suite_name)
    if as_of and any(one.name in as_of.setups and one.measured_at != as_of.started_at for one in found.candidates):
        found = _decided(vault, config, suite_name, latest_evidence(vault, config, suite_name, as_of))
    # These run at every asking, so they may read the clock, and nothing that grows with the results.
    return _with_grading(vault, config, drift.with_alerts(vault, config, found))


def comparison(vault: Vault, config: Config, suite_name: str, first: str, second: str) -> HeadToHead:
    """Compares two candidates on the evidence of the verdict."""
    return head_to_head(verdict(vault, config, suite_name), latest_evidence(vault, config, suite_name), first, second)


def judge_check(vault: Vault, config: Config, suite_name: str) -> JudgeCheck:
    """Returns how well the judge agrees with people, with the rules' figures inside.

    Where there is no judge, the rules' stand in both places.
    """
    with vault.read() as reading:
        tally = tally_of(reading, suite_name)
    rules = _of_rules(config, suite_name, tally)
    first = _current(config, suite_name, tally) if config.suite(suite_name).judges else rules
    return (first or JudgeCheck(suite=suite_name)).model_copy(update={"rules": rules})


def open_verdict(vault: Vault, config: Config, run: Run) -> Verdict:
    """Returns what one complete run found on the open cases alone."""
    evidence = with_right_labels(vault, run.definition, evidence_of(vault, run).open_only())
    return decide(run.suite, config, evidence, side=Side.OPEN)


def _latest(vault: Vault, config: Config, suite_name: str) -> Verdict:
    """Worked out once per change to the suite, so that asking costs the same however many results there are."""
    settings = config.suite(suite_name).model_dump_json(), [model.model_dump_json() for model in config.models.values()]
    with vault.read() as reading:
        basis = digest(_PROGRAM, MARKING, suite_revision(reading, suite_name), list(config.models), settings)
        kept = _KEPT.get(reading, suite_name)
    if kept and kept.basis == basis:
        return Verdict.model_validate_json(kept.verdict)
    decided = _decided(vault, config, suite_name, latest_evidence(vault, config, suite_name))
    with suppress(StorageUnavailable), vault.write() as writing:  # a full disk need not stop an answer
        _KEPT.put(writing, Place(suite_name, suite_name), _Kept(basis=basis, verdict=decided.model_dump_json()))
    return decided


def _decided(vault: Vault, config: Config, suite_name: str, evidence: Evidence) -> Verdict:
    try:
        placed = _placements(vault, suite_name, config.suite(suite_name).slices, evidence)
    except StorageUnavailable:  # slices that cannot be fixed are not released
        placed = {}
    placed = respelled_cells(placed, evidence.cases.values())
    found = decide(suite_name, config, with_right_labels(vault, config.suite(suite_name), evidence), placements=placed)
    if any(one.run and one.run.awaits_judge for one in evidence.measurements.values()):
        found = found.adding(notes=[_AWAITS_JUDGE.format(suite_name)])
    # These are kept with the verdict, so they may read only the configuration and records that change it.
    found = _rations.with_tries(vault, config, found)
    return seal.with_sides(vault, seal.with_probes(vault, config, found))


def _with_grading(vault: Vault, config: Config, verdict: Verdict) -> Verdict:
    if not verdict.measured:
        return verdict
    with vault.read() as reading:
        tally = tally_of(reading, verdict.suite)
    if tally.open_disputes:
        verdict = verdict.model_copy(update={"open_disputes": tally.open_disputes})
        are = "is" if tally.open_disputes == 1 else "are"
        note = (
            f"{count(tally.open_disputes, 'dispute')} {are} open. The machine's scores stand until people have graded."
        )
        verdict = verdict.adding(notes=[note])
    if tally.held_back:
        note = "Grades on sealed cases count all together, once the run's disputes are settled or at the next run."
        verdict = verdict.adding(notes=[note])
    if tally.rescore_at:
        note = f"A reference was corrected, and its outputs await rescoring: `heldout rescore {verdict.suite}`."
        note = f"{note} {tally.rescore_problem}".rstrip()
        verdict = verdict.adding(notes=[note])
    suite = config.suite(verdict.suite)
    if rules := _of_rules(config, verdict.suite, tally):
        verdict = verdict.model_copy(update={"rules": rules.standing, "rule_agreement": rules.agreement})
        verdict = _with_check(verdict, rules, {"unchecked": "details", "sound": "notes"})
    if not suite.judges:
        return verdict
    check = _current(config, verdict.suite, tally)
    looked = tally.judge_setup == judge_setup(config, verdict.suite) and suite.grading.sample
    if looked and not check.drawn and not any(capability.judged for capability in suite.capabilities.values()):
        return verdict  # under `auto`, rules decided every output
    verdict = verdict.model_copy(update={"judge": check.standing})
    return _with_check(verdict, check, {"unchecked": "notes", "sound": "details"})


def _of_rules(config: Config, suite_name: str, tally: Tally) -> JudgeCheck | None:
    check = tally.rule_check
    return check if check and check.drawn and tally.rule_setup == rule_setup(config, suite_name) else None


def _current(config: Config, suite_name: str, tally: Tally) -> JudgeCheck:
    """What was learnt about one judge says nothing about the next."""
    if tally.judge_check and tally.judge_setup == judge_setup(config, suite_name):
        return tally.judge_check
    return JudgeCheck(suite=suite_name, judge=config.suite(suite_name).judges[0])


def _with_check(verdict: Verdict, check: JudgeCheck, places: dict[str, str]) -> Verdict:
    """`places` says where a standing other than poor is told."""
    if check.standing == "poor":
        return verdict.model_copy(update={"provisional": verdict.pick is not None}).adding(warnings=[headline(check)])
    return verdict.adding(**{places[check.standing]: [headline(check)]})


def _placements(vault: Vault, suite_name: str, settings: Slices, evidence: Evidence) -> dict[str, Placement]:
    """By case id. Cases that have been run and have no place yet are given one, as a new batch."""
    measurements = [one for one in evidence.measurements.values() if not one.problem]
    run = {result.case_id for measurement in measurements for result in measurement.results}
    due = {case_id for case_id in run if evidence.cases[case_id].side == Side.SEALED}
    due = {case_id for case_id in due if not evidence.cases[case_id].aside}
    with vault.read() as reading:
        scheme, placed = _stored(reading, suite_name)
    if not due or (due <= placed.keys() and settings.by in (None, scheme.family)):
        return placed
    return _place(vault, suite_name, settings, due, evidence.cases)


def _place(
    vault: Vault, suite_name: str, settings: Slices, due: set[str], known: Mapping[str, CaseFacts]
) -> dict[str, Placement]:
    with vault.write() as writing:
        scheme, placed = _stored(writing, suite_name)
        earlier: dict[str, Placement | None] = dict.fromkeys(due - placed.keys())
        if settings.by not in (None, scheme.family):
            # A new family may only divide the cells already released. One that cut across them could isolate a case.
            scheme = Scheme(family=settings.by, cuts=scheme.cuts)
            earlier |= placed
        batches: dict[Placement | None, list[CaseFacts]] = defaultdict(list)
        for case_id, now in FACTS.places(writing, earlier).items():  # it may have been erased or retired meanwhile
            facts = known.get(case_id) or FACTS.get(writing, case_id)
            if facts and now.side == Side.SEALED:
                batches[earlier[case_id]].append(facts)
        next_batch = max((cell.batch for cell in placed.values()), default=0) + 1
        for number, cases in enumerate(sorted(batches.values(), key=len, reverse=True), next_batch):
            scheme, cells = place(cases, number, scheme, settings.min_matters)
            _PLACEMENT.put_many(writing, ((case_place(suite_name, case), cells[case.id]) for case in cases))
            placed |= cells
        _SCHEME.put(writing, Place(suite_name, suite_name), scheme)
    return placed


def _stored(reading: Reading, suite_name: str) -> tuple[Scheme, dict[str, Placement]]:
    placed = _PLACEMENT.get_many(reading, _PLACEMENT.ids(reading, suite=suite_name))
    return _SCHEME.get(reading, suite_name) or Scheme(), placed
