"""Sealing new cases into a suite, all or nothing."""

from collections import defaultdict
from collections.abc import Sequence
from random import SystemRandom

from heldout.case import Added, Case, Incoming, Side
from heldout.config import Suite
from heldout.digest import new_id
from heldout.facts import CaseFacts
from heldout.prompt import variable_names
from heldout.run import Purpose
from vault import audit
from vault.exposures import Viewer, expose
from vault.kinds import CASE, FACTS, RUN, case_place
from vault.split import split
from vault.store import Vault, Writing

# Once a score is out, a case that joined alone would show its own result in the next one.
JOINING_BATCH = 5


def add_cases(
    vault: Vault, suite_name: str, suite: Suite, incoming: Sequence[Incoming], actor: str, statement: str | None = None
) -> Added:
    with vault.write() as writing:
        stored = list(FACTS.find(writing, suite=suite_name))
        fresh = _without_repeats(writing, suite_name, incoming, stored)
        sides = _sides([facts for facts, _ in fresh], stored, suite.sealed_share)
        sealed = sum(sides[facts.matter] == Side.SEALED for facts, _ in fresh)
        queued = [facts for facts in stored if facts.waiting]
        must_wait = len(queued) + sealed < JOINING_BATCH and _score_is_out(writing, suite_name)

        placed = []
        for facts, case in fresh:
            side = sides[facts.matter]
            facts = facts.model_copy(update={"side": side, "waiting": must_wait and side == Side.SEALED})
            placed.append((case_place(suite_name, facts), facts, case))
        CASE.put_many(writing, ((place, case) for place, _, case in placed))
        FACTS.put_many(writing, ((place, facts) for place, facts, _ in placed))
        if not must_wait:
            joining = (facts.model_copy(update={"waiting": False}) for facts in queued)
            FACTS.put_many(writing, ((case_place(suite_name, facts), facts) for facts in joining))

        added = Added(
            added=len(fresh),
            open=len(fresh) - sealed,
            sealed=sealed,
            skipped=len(incoming) - len(fresh),
            waiting=len(queued) + sealed if must_wait else 0,
        )
        expose(writing, (place for place, _, _ in placed), [Viewer("person", actor)])
        as_they_are = sum(not facts.anonymised for facts, _ in fresh)
        details = {**added.model_dump(), "not_anonymised": as_they_are, "statement": statement}
        audit.append(writing, actor, "add cases", suite=suite_name, **details)
    return added


def _without_repeats(
    writing: Writing, suite_name: str, incoming: Sequence[Incoming], stored: list[CaseFacts]
) -> list[tuple[CaseFacts, Case]]:
    keyring = writing.cipher.keyring
    seen = {facts.fingerprint for facts in stored}
    fresh = []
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
            anonymised=item.anonymised,
            added_at=writing.now,
        )
        fresh.append((facts, case))
    return fresh


def _sides(fresh: list[CaseFacts], stored: list[CaseFacts], sealed_share: float) -> dict[str, Side]:
    """By matter. One that already has a side keeps it."""
    sides = {facts.matter: facts.side for facts in stored}
    placed = [(facts.tags, sides[facts.matter]) for facts in (*stored, *fresh) if facts.matter in sides]
    new = defaultdict(list)
    for facts in fresh:
        if facts.matter not in sides:
            new[facts.matter].append(facts.tags)
    return sides | dict(zip(new, split(list(new.values()), placed, sealed_share, SystemRandom()), strict=True))


def _score_is_out(writing: Writing, suite_name: str) -> bool:
    has_sealed_cases = FACTS.count(writing, suite=suite_name, side=Side.SEALED) > 0
    return has_sealed_cases and any(run.purpose != Purpose.OPEN for run in RUN.find(writing, suite=suite_name))
