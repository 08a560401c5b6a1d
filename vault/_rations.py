"""The ration of tries that every new prompt is charged to."""

from collections.abc import Iterable, Mapping

from heldout.case import CaseFacts, Side
from heldout.config import Config
from heldout.errors import Refused
from heldout.run import Purpose, Run
from heldout.seal.tries import CASES_PER_TRY, Charge, Ration, prompt_digests
from heldout.verdict import Verdict
from heldout.wording import count
from vault import _erasure_list, audit
from vault._erasure_list import RATION, Note
from vault._keys.cipher import Place
from vault._storage.records import mark_changed
from vault._storage.store import Reading, Vault, Writing
from vault.gate import Viewer, seen_by


def ration_of(reading: Reading, suite_name: str) -> Ration:
    """Reads a suite's ration, with those of the suites that it shares its tries with."""
    own = RATION.get(reading, suite_name) or Ration()
    others = RATION.get_many(reading, own.shares_with) if own.shares_with else {}
    return own.model_copy(update={"others": tuple(others.values())})


def share(writing: Writing, suite_name: str, others: Iterable[str]) -> None:
    """Puts suites that have the same sealed cases on one allowance, for good."""
    pool = {suite_name, *others}
    pool |= {name for one in RATION.get_many(writing, pool).values() for name in one.shares_with}
    for name in sorted(pool):
        ration, rest = ration_of(writing, name), tuple(sorted(pool - {name}))
        if ration.shares_with != rest:
            change(writing, name, ration, shares_with=rest)


def reapply(writing: Writing, rations: Mapping[str, Ration]) -> int:
    """Raises the stored rations to those on the erasure list. Returns how many charges they lacked."""
    lacked = 0
    for suite_name, listed in rations.items():
        stored = RATION.get(writing, suite_name) or Ration()
        if (whole := stored.joined(listed)) != stored:
            RATION.put(writing, Place(suite_name, suite_name), whole)
            lacked += whole.allowance.spent - stored.allowance.spent
    return lacked


def charge(writing: Writing, run: Run, cases: Iterable[CaseFacts]) -> None:
    """Spends a try on a new prompt, or refuses the run. Nothing is ever refunded."""
    ration = ration_of(writing, run.suite)
    unpaid = ration.unpaid(run.definition)
    if not unpaid or not any(case.side == Side.SEALED for case in cases):
        return
    if ration.charges and ration.allowance.left < len(unpaid):
        raise _none_left(run)
    is_try = run.purpose == Purpose.TRY and bool(ration.charges)  # the first is the suite's own, scored for comparison
    seen = len(seen_by(writing, run.suite, Viewer("person", run.actor))) if is_try else 0
    if ration.charges:
        charged = [Charge(digests=digests, run_id=run.id, author_has_seen=seen) for digests in unpaid]
    else:
        charged = [Charge(digests=unpaid[0], by_model=tuple(one[0] for one in unpaid[1:]), run_id=run.id)]
    change(writing, run.suite, ration, charges=(*ration.charges, *charged))
    action = "spend try" if ration.charges else "score first prompt"
    audit.append(writing, run.actor, action, suite=run.suite, run=run.id)


def earn(writing: Writing, suite_name: str, fresh_cases: int) -> None:
    """Counts fresh sealed cases towards further tries, once a score is out."""
    ration = ration_of(writing, suite_name)
    if ration.charges and fresh_cases:
        change(writing, suite_name, ration, fresh_cases=ration.fresh_cases + fresh_cases)


def with_tries(vault: Vault, config: Config, verdict: Verdict) -> Verdict:
    """Notes with the score what may have flattered it."""
    with vault.read() as reading:
        ration = ration_of(reading, verdict.suite)
    prompt = prompt_digests(config.suite(verdict.suite))[0]
    seen = max((charge.author_has_seen for charge in ration.charges if charge.digests[0] == prompt), default=0)
    causes = []
    if granted := ration.allowance.granted:
        causes.append(f"custodians granted {count(granted, 'extra try', 'extra tries')}")
    if seen:
        causes.append(f"the prompt's author had seen {count(seen, 'sealed case')}")
    return verdict.adding(notes=[f"Scores may be flattered: {', and '.join(causes)}."]) if causes else verdict


def change(writing: Writing, suite_name: str, ration: Ration, **changes: object) -> Ration:
    """Stores a changed ration, in the database and on the erasure list."""
    changed = ration.model_copy(update=changes)
    RATION.put(writing, Place(suite_name, suite_name), changed)
    for other in changed.shares_with:
        mark_changed(writing, other)  # a grant is noted under their scores too
    _erasure_list.append(writing, Note(rations={suite_name: changed}))
    return changed


def _none_left(run: Run) -> Refused:
    way_out = "Work on with `run --open`" if run.purpose == Purpose.TRY else "Put the last prompt back in heldout.yaml"
    return Refused(
        f"{run.suite} has no tries left for a new prompt, so no model was called. {way_out}, "
        f"add {CASES_PER_TRY} fresh sealed cases, or have a custodian run `heldout tries grant {run.suite}`."
    )
