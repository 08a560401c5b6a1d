"""Contributions that wait for a custodian.

Nothing is compared with the suite until one is accepted, so a contributor learns nothing of what the vault holds.
"""

from collections.abc import Collection, Iterator
from datetime import datetime

from pydantic import BaseModel

from heldout.case import Added, Incoming
from heldout.checks.references import reference_problems
from heldout.config import Config, Suite
from heldout.errors import BadInput, Refused, VerificationFailed
from heldout.prompt import missing_variables
from heldout.sealed import Confidential, Sealed
from vault import audit, outbox, receipts
from vault._custody.inventory import whole_ids
from vault._erasure_list import Withdrawal
from vault._keys.cipher import Place
from vault._sides import fingerprint, matter_of
from vault._storage.kinds import FACTS, case_place
from vault._storage.records import Kind, current_epoch
from vault._storage.store import Reading, Vault, Writing
from vault.envelopes import Envelope, Invitation, Letter, unseal
from vault.gate import Viewer, expose
from vault.repeats import retag, sort_out_contributed
from vault.split import add_within

POST = "contribution"
MOST_WAITING = 50  # from one token's holder


class Contribution(Confidential):
    id: str
    suite: str
    contributor: str  # as the envelope says
    sender: str | None = None  # as their token or Slack says, where it came through the service
    received_at: datetime
    cases: int
    not_anonymised: int
    reviewed_by: tuple[str, ...] = ()


class Arrival(BaseModel):
    contribution: str


_CONTRIBUTION = Kind("contribution", Contribution)
_LETTER = Kind("letter", Letter)


def invite(vault: Vault, suites: dict[str, Suite], actor: str) -> Invitation:
    """Makes an invitation to contribute to these suites, on record."""
    with vault.write() as writing:
        audit.append(writing, actor, "invite contributors", suites=sorted(suites), epoch=writing.epoch)
        return Invitation.of(writing.cipher.keyring, writing.epoch, suites)


def receive(vault: Vault, config: Config, envelope: Envelope, actor: str, *, by_token: bool) -> bool:
    """Keeps an envelope for a custodian. False for one that came before.

    Its content is encrypted afresh, so rotation and erasure reach it.
    """
    vault.cipher.reload()  # a running service must not go on using a key that was destroyed
    letter = unseal(vault.cipher.keyring, envelope)
    if letter.suite not in config.suites:
        raise BadInput("The envelope is for a suite that heldout.yaml no longer has. Ask for a new invitation.")
    with vault.write() as writing:
        if not receipts.first_time(writing, f"envelope {envelope.id}"):
            return False
        if by_token and sum(one.sender == actor for one in _CONTRIBUTION.find(writing)) >= MOST_WAITING:
            raise Refused(
                f"{MOST_WAITING} of your contributions are waiting. Ask a custodian to deal with those first."
            )
        about: dict[str, object] = {
            "id": envelope.id,
            "sender": actor if by_token else None,
            "received_at": writing.now,
        }
        _store(writing, about, letter)
        audit.append(writing, actor, "receive contribution", suite=letter.suite, contribution=envelope.id)
        for custodian in config.slack.custodians if by_token else ():
            key = f"{POST}/{envelope.id}/{custodian}"
            outbox.queue(writing, key, POST, Arrival(contribution=envelope.id), recipient=custodian)
    return True


def submit(vault: Vault, config: Config, letter: Letter, actor: str) -> str:
    """Keeps cases that the service itself prepared for a known person, and returns the contribution's id."""
    with vault.read() as reading:
        invitation = Invitation.of(vault.cipher.keyring, current_epoch(reading), {})
    envelope = invitation.seal(letter)
    receive(vault, config, envelope, actor, by_token=True)
    return envelope.id


def waiting(vault: Vault) -> list[Contribution]:
    """Lists the contributions that wait, oldest first."""
    with vault.read() as reading:
        return sorted(_CONTRIBUTION.find(reading), key=lambda one: one.received_at)


def review(vault: Vault, given: str, actor: str) -> tuple[Contribution, Sealed[Letter]]:
    """Reads a contribution, once that is on record. The reader is exposed to whichever cases are later sealed."""
    vault.before_showing()
    with vault.write() as writing:
        one = _named(writing, given)
        one = one.model_copy(update={"reviewed_by": tuple(sorted({*one.reviewed_by, actor}))})
        _CONTRIBUTION.put(writing, Place(one.id, one.suite), one)
        audit.append(writing, actor, "read contribution", suite=one.suite, contribution=one.id)
    with vault.read() as reading:
        return one, Sealed(_letter(reading, one))


def accept(
    vault: Vault, config: Config, given: str, actor: str, leave_out: Collection[int] = (), known_as: str | None = None
) -> tuple[Contribution, Added]:
    """Adds a contribution's cases to its suite.

    `leave_out` counts from 1. `known_as` is the contributor's name in tokens and Slack.
    """
    with vault.write() as writing:
        one = _named(writing, given)
        suite, letter = config.suite(one.suite), _letter(writing, one)
        incoming, retagged = sort_out_contributed(writing, one.suite, list(_usable(one, letter, suite, leave_out)))
        seen_by = sorted({known_as or one.sender or one.contributor, one.sender or "", *one.reviewed_by} - {""})
        _expose_to_repeats(writing, one.suite, incoming, seen_by)
        added = add_within(writing, one.suite, suite, incoming, actor, seen_by=seen_by, statement=letter.statement)
        added = added.model_copy(update={"retagged": retag(writing, one.suite, retagged, actor)})
        _discard(writing, one)
        details = {"suite": one.suite, "contribution": one.id}
        audit.append(writing, actor, "accept contribution", seen_by=seen_by, left_out=len(set(leave_out)), **details)
    return one, added


def reject(vault: Vault, given: str, actor: str, reason: str) -> Contribution:
    """Discards a contribution, with the reason on record."""
    with vault.write() as writing:
        one = _named(writing, given)
        _discard(writing, one)
        kept = audit.keep_reason(writing, audit.checked_reason(reason))
        audit.append(writing, actor, "reject contribution", suite=one.suite, contribution=one.id, reason=kept)
    return one


def waiting_matters(reading: Reading, suite_name: str) -> set[str]:
    """Returns the ids of the matters in a suite's waiting contributions."""
    letters = _LETTER.find(reading, suite=suite_name)
    return {matter_of(reading, suite_name, item) for letter in letters for item in letter.cases}


def count_withdrawn(reading: Reading, withdrawal: Withdrawal) -> int:
    """Counts the waiting cases that an erasure would take."""
    letters = _LETTER.find(reading, suite=withdrawal.suite)
    return sum(_is_withdrawn(reading, withdrawal, item) for letter in letters for item in letter.cases)


def drop_withdrawn(writing: Writing, withdrawal: Withdrawal) -> int:
    """Takes erased cases out of waiting contributions, and counts them."""
    dropped = 0
    for one in list(_CONTRIBUTION.find(writing, suite=withdrawal.suite)):
        letter = _letter(writing, one)
        kept = tuple(item for item in letter.cases if not _is_withdrawn(writing, withdrawal, item))
        dropped += len(letter.cases) - len(kept)
        if not kept:
            _discard(writing, one)
        elif len(kept) < len(letter.cases):
            _store(writing, dict(one), letter.model_copy(update={"cases": kept}))
    return dropped


def _store(writing: Writing, about: dict[str, object], letter: Letter) -> None:
    counts = {"cases": len(letter.cases), "not_anonymised": sum(not item.anonymised for item in letter.cases)}
    one = Contribution.model_validate(about | counts | {"suite": letter.suite, "contributor": letter.contributor})
    _CONTRIBUTION.put(writing, Place(one.id, one.suite), one)
    _LETTER.put(writing, Place(one.id, one.suite), letter)


def _discard(writing: Writing, one: Contribution) -> None:
    _CONTRIBUTION.delete(writing, id=one.id)
    _LETTER.delete(writing, id=one.id)


def _named(reading: Reading, given: str) -> Contribution:
    ids = whole_ids([given], _CONTRIBUTION.ids(reading), "waiting contribution", "heldout contributions list")
    return _CONTRIBUTION.get_many(reading, ids)[ids[0]]


def _letter(reading: Reading, one: Contribution) -> Letter:
    if letter := _LETTER.get(reading, one.id):
        return letter
    raise VerificationFailed(f"The letter record {one.id} is missing. Reject the contribution, and ask for it again.")


def _usable(one: Contribution, letter: Letter, suite: Suite, leave_out: Collection[int]) -> Iterator[Incoming]:
    """The suite may have changed since the invitation, and the contributor's program may not have been ours."""
    if not set(leave_out) < set(range(1, len(letter.cases) + 1)):
        raise BadInput(f"--leave-out takes numbers from 1 to {len(letter.cases)}, and must leave a case to accept.")
    for number, item in enumerate(letter.cases, 1):
        if number in leave_out:
            continue
        if missing_variables(suite.prompt, item.case) or (not item.proposed and reference_problems(item.case, suite)):
            raise BadInput(
                f"Case {number} of this contribution does not fit the prompt or the checks of {one.suite}. "
                f"Review it, or accept the rest with --leave-out {number}."
            )
        yield item.model_copy(update={"drafted_by": ""})


def _expose_to_repeats(writing: Writing, suite_name: str, incoming: list[Incoming], people: list[str]) -> None:
    """Whoever sends a case that is sealed already has seen it. For one from a Slack message, see `vault.split`."""
    sent = {fingerprint(writing, suite_name, one) for item in incoming if not item.public for one in item.digests}
    repeated = [facts for facts in FACTS.find(writing, suite=suite_name) if sent.intersection(facts.fingerprints)]
    expose(writing, (case_place(suite_name, facts) for facts in repeated), [Viewer("person", name) for name in people])


def _is_withdrawn(reading: Reading, withdrawal: Withdrawal, item: Incoming) -> bool:
    same_case = any(fingerprint(reading, withdrawal.suite, one) in withdrawal.fingerprints for one in item.digests)
    return same_case or matter_of(reading, withdrawal.suite, item) in withdrawal.whole_matters
