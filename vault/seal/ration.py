"""The ration of tries. Every new prompt that is scored on sealed cases is charged here, whichever way it came."""

from collections.abc import Iterable

from pydantic import BaseModel

from heldout.case import Side
from heldout.config import Config, Suite
from heldout.errors import Refused
from heldout.facts import CaseFacts
from heldout.run import Purpose, Run
from heldout.seal.tries import CASES_PER_TRY, FIRST_TRIES, Allowance, prompt_digests
from heldout.verdict import Verdict
from heldout.wording import count
from vault import audit
from vault.cipher import Place
from vault.custody import reasons
from vault.exposures import Viewer, seen_by
from vault.records import Kind
from vault.store import Reading, Vault, Writing


class Charge(BaseModel):
    digests: tuple[str, ...]  # the prompt's, then its rewordings'
    run_id: str  # the run keeps the prompt itself
    author_has_seen: int = 0  # for a try


class Ration(BaseModel):
    charges: tuple[Charge, ...] = ()  # the first was free
    fresh_cases: int = 0  # sealed since the first
    granted: int = 0

    @property
    def allowance(self) -> Allowance:
        spent, earned = max(len(self.charges) - 1, 0), self.fresh_cases // CASES_PER_TRY
        left = FIRST_TRIES + earned + self.granted - spent
        return Allowance(left=left, spent=spent, earned=earned, granted=self.granted)

    def covers(self, suite: Suite) -> bool:
        """Promoting a rewording to be the prompt is a new prompt: it could be the luckiest of many."""
        prompt, *rewordings = prompt_digests(suite)
        known = {one for charge in self.charges for one in charge.digests}
        return any(charge.digests[0] == prompt for charge in self.charges) and known.issuperset(rewordings)


_RATION = Kind("ration", Ration, changes_verdict=True)


def ration_of(reading: Reading, suite_name: str) -> Ration:
    return _RATION.get(reading, suite_name) or Ration()


def allowance(vault: Vault, suite_name: str) -> Allowance:
    with vault.read() as reading:
        return ration_of(reading, suite_name).allowance


def charge(writing: Writing, run: Run, cases: Iterable[CaseFacts]) -> None:
    """In the write that begins the run, so that no two runs share the last try. Nothing is ever refunded."""
    ration = ration_of(writing, run.suite)
    if ration.covers(run.definition) or not any(case.side == Side.SEALED for case in cases):
        return
    if ration.charges and not ration.allowance.left:
        raise _none_left(run)
    is_try = run.purpose == Purpose.TRY and bool(ration.charges)  # the first is the suite's own, scored for comparison
    seen = len(seen_by(writing, run.suite, Viewer("person", run.actor))) if is_try else 0
    charged = Charge(digests=tuple(prompt_digests(run.definition)), run_id=run.id, author_has_seen=seen)
    _change(writing, run.suite, ration, charges=(*ration.charges, charged))
    action = "spend try" if ration.charges else "score first prompt"
    audit.append(writing, run.actor, action, suite=run.suite, run=run.id)


def earn(writing: Writing, suite_name: str, fresh_cases: int) -> None:
    ration = ration_of(writing, suite_name)
    if ration.charges and fresh_cases:
        _change(writing, suite_name, ration, fresh_cases=ration.fresh_cases + fresh_cases)


def grant(vault: Vault, suite_name: str, tries: int, actor: str, reason: str) -> Allowance:
    with vault.write() as writing:
        ration = ration_of(writing, suite_name)
        kept = reasons.keep(writing, reasons.checked(reason))
        audit.append(writing, actor, "grant tries", suite=suite_name, tries=tries, reason=kept)
        return _change(writing, suite_name, ration, granted=ration.granted + tries).allowance


def amend(vault: Vault, config: Config, verdict: Verdict) -> Verdict:
    """Shows with the score what may have flattered it."""
    with vault.read() as reading:
        ration = ration_of(reading, verdict.suite)
    prompt = prompt_digests(config.suite(verdict.suite))[0]
    seen = max((charge.author_has_seen for charge in ration.charges if charge.digests[0] == prompt), default=0)
    causes = []
    if ration.granted:
        causes.append(f"custodians granted {count(ration.granted, 'extra try', 'extra tries')}")
    if seen:
        causes.append(f"the prompt's author had seen {count(seen, 'sealed case')}")
    return verdict.adding(notes=[f"Scores may be flattered: {', and '.join(causes)}."]) if causes else verdict


def _change(writing: Writing, suite_name: str, ration: Ration, **changes: object) -> Ration:
    changed = ration.model_copy(update=changes)
    _RATION.put(writing, Place(suite_name, suite_name), changed)
    return changed


def _none_left(run: Run) -> Refused:
    way_out = "Work on with `run --open`" if run.purpose == Purpose.TRY else "Put the last prompt back in heldout.yaml"
    return Refused(
        f"{run.suite} has no tries left for a new prompt, so no model was called. {way_out}, "
        f"add {CASES_PER_TRY} fresh sealed cases, or have a custodian run `heldout tries grant {run.suite}`."
    )
