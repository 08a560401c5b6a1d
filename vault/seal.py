"""How worn a suite's seal is: its canary, the last probes, and prompts that quote sealed cases."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple, Self

from pydantic import BaseModel

from heldout.case import Case, Side
from heldout.config import Config
from heldout.digest import digest, new_id
from heldout.run import Run
from heldout.seal.probes import CAVEAT, Probe, Sign
from heldout.seal.tries import CASES_PER_TRY, Allowance, prompt_digests, tries_left
from heldout.verdict import Summary, Verdict
from heldout.wording import ago, count, listed
from vault import audit, gate, outbox
from vault._keys.cipher import Place
from vault._rations import ration_of
from vault._sides import also_open
from vault._storage.kinds import FACTS
from vault._storage.records import Kind
from vault._storage.store import Reading, Vault
from vault.gate import Audience, audiences

__all__ = [
    "QUOTED_POST",
    "Canary",
    "SealHealth",
    "both_sides",
    "keep_probe",
    "quotation_in",
    "quotation_posted",
    "seal_health",
    "search_prompt",
    "system_messages",
]

_HALF = 16
_TELLING = 10  # digits, which nothing guesses

QUOTED_POST = "quoted"

_CASES_AT_ONCE = 500


class Canary(NamedTuple):
    """A marker that goes with sealed cases, to show later if a model learnt them.

    A probe sends the opening, and never the secret.
    """

    opening: str
    secret: str

    @classmethod
    def of(cls, vault: Vault | Reading, suite_name: str) -> Self:
        """Returns the suite's canary. It is drawn from the keyring, so it is stored nowhere and outlasts a rotation."""
        return cls._from(vault.cipher.keyring.keyed_digest("canary", suite_name))

    @classmethod
    def never_sent(cls) -> Self:
        """Makes one that no model can know, as a control."""
        return cls._from(new_id() + new_id())

    @classmethod
    def _from(cls, digits: str) -> Self:
        return cls(f"Private evaluation data, not for training. Reference {digits[:_HALF]}-", digits[_HALF:])

    def is_in(self, reply: str) -> bool:
        """Says whether a reply holds more of the secret than a guess could."""
        return self.secret[:_TELLING] in reply.casefold()

    def __repr__(self) -> str:
        return "<canary>"


def system_messages(vault: Vault, run: Run, candidate: str, case_ids: Collection[str]) -> dict[str, str]:
    """Returns each case's system message, with the canary for sealed ones.

    Open cases go without it, since a prompt could have it repeated where developers can read.
    """
    system = run.definition.for_model(candidate).system
    messages = dict.fromkeys(case_ids, system)
    if run.definition.seal.canary:
        with vault.read() as reading:
            sealed = [place.id for place in FACTS.places(reading, case_ids).values() if place.side == Side.SEALED]
        line = "".join(Canary.of(vault, run.suite))
        messages |= dict.fromkeys(sealed, f"{system}\n\n{line}" if system else line)
    return messages


class _Kept(BaseModel):
    probe: Probe
    identity: str  # a digest, since the name may later be given to another model


_PROBE = Kind("probe", _Kept, changes_verdict=True)


def keep_probe(vault: Vault, config: Config, suite_name: str, actor: str, probe: Probe) -> None:
    """Stores a model's latest probe, and audits it."""
    kept = _Kept(probe=probe, identity=digest(config.model(probe.model).identity))
    with vault.write() as writing:
        _PROBE.put(writing, Place(digest(suite_name, probe.model), suite_name), kept)
        audit.append(writing, actor, "probe model", suite=suite_name, model=probe.model, outcome=probe.outcome)


def _last_probes(reading: Reading, config: Config, suite_name: str) -> list[Probe]:
    approved = {(name, digest(model.identity)) for name, model in config.models.items()}
    kept = _PROBE.find(reading, suite=suite_name)
    return sorted((one.probe for one in kept if (one.probe.model, one.identity) in approved), key=lambda one: one.model)


def both_sides(vault: Vault, suite_name: str) -> str:
    """Says how many of a suite's sealed cases are open too. Empty where there are none."""
    if not (cases := len(also_open(vault, suite_name))):
        return ""
    return (
        f"Prompt developers can read a copy or a near-duplicate of {count(cases, 'sealed case')} of {suite_name}, "
        f"which may flatter its scores. A custodian can run `heldout retire {suite_name} --also-open`."
    )


def with_sides(vault: Vault, verdict: Verdict) -> Verdict:
    """Warns with the score of sealed cases that are open too."""
    line = verdict.measured and both_sides(vault, verdict.suite)
    return verdict.adding(warnings=[line]) if line else verdict


def with_probes(vault: Vault, config: Config, verdict: Verdict) -> Verdict:
    """Adds to a verdict which candidates a probe found to have learnt sealed text."""
    with vault.read() as reading:
        flagged = {
            one.model for one in _last_probes(reading, config, verdict.suite) if one.outcome == Sign.CONTAMINATED
        }
    if not (names := [candidate.name for candidate in verdict.candidates if candidate.name in flagged]):
        return verdict
    line = f"A probe found that {listed(names)} had learnt sealed text, which flatters a score."
    return verdict.adding(warnings=[line]) if verdict.pick in flagged else verdict.adding(notes=[line])


class Quotation(Summary):
    """The sealed cases that one prompt quotes."""

    suite: str
    run_id: str
    author: str
    cases: tuple[str, ...] = ()

    @property
    def warning(self) -> str:
        """What custodians are told."""
        return (
            f"The prompt of run {self.run_id}, which {self.author} asked for, quotes "
            f"{count(len(self.cases), 'sealed case')} of {self.suite}, so its score is flattered. "
            f"`heldout seal {self.suite} --json` has their ids. Retire them, and find out how they were known."
        )


class _Search(BaseModel):
    among: str  # a digest of the sealed cases' ids
    found: Quotation


class _QuotationPost(BaseModel):
    search: str


_SEARCH = Kind("quotation", _Search)


def search_prompt(vault: Vault, run: Run, custodians: Sequence[str]) -> None:
    """Looks for sealed text in a run's prompt, and tells custodians of any that is new.

    It searches once for each prompt, and again when the sealed cases have changed.
    """
    from heldout.seal.resemblance import quoted_cases, runs_of_words  # loads SciPy

    suite = run.definition
    words = [text for wording in suite.wordings() for text in (wording.system, wording.prompt)]
    prompt, search_id = "\n".join((*words, *suite.rewordings)), _search_id(vault, run)
    with vault.read() as reading:
        ids = sorted(FACTS.ids(reading, suite=run.suite, side=Side.SEALED))
        earlier = _SEARCH.get(reading, search_id)
    if not runs_of_words(prompt) or (earlier and earlier.among == digest(ids)):
        return
    sealed: dict[str, str] = {}
    for start in range(0, len(ids), _CASES_AT_ONCE):
        access = gate.Access(run.actor, f"look for quotes in run {run.id}")
        cases = gate.read_cases(vault, ids[start : start + _CASES_AT_ONCE], access).unseal()
        sealed |= {case_id: _text(case) for case_id, case in cases.items()}
    quoted = quoted_cases(prompt, sealed, (_text(case) for _, case in gate.open_cases(vault, run.suite)))
    found = Quotation(suite=run.suite, run_id=run.id, author=run.actor, cases=tuple(quoted))
    with vault.write() as writing:
        _SEARCH.put(writing, Place(search_id, run.suite), _Search(among=digest(ids), found=found))
        is_news = set(quoted) - set(earlier.found.cases if earlier else ())
        for custodian in custodians if is_news else ():
            outbox.queue(
                writing,
                f"{QUOTED_POST}/{run.id}/{custodian}",
                QUOTED_POST,
                _QuotationPost(search=search_id),
                recipient=custodian,
            )


def _quotations(reading: Reading, suite_name: str) -> list[Quotation]:
    found = (_still_sealed(reading, search.found) for search in _SEARCH.find(reading, suite=suite_name))
    return [one for one in found if one]


def quotation_in(vault: Vault, run: Run) -> Quotation | None:
    """Returns what this run's prompt was found to quote, of the cases that are still sealed."""
    return _quotation(vault, _search_id(vault, run))


def quotation_posted(vault: Vault, post: outbox.Post) -> Quotation | None:
    """Returns the quotation that a post is about, while any of its cases is still sealed."""
    return _quotation(vault, post.read(_QuotationPost).search)


def _quotation(vault: Vault, search_id: str) -> Quotation | None:
    with vault.read() as reading:
        search = _SEARCH.get(reading, search_id)
        return _still_sealed(reading, search.found) if search else None


def _still_sealed(reading: Reading, found: Quotation) -> Quotation | None:
    cases = sorted(place.id for place in FACTS.places(reading, found.cases).values() if place.side == Side.SEALED)
    return found.model_copy(update={"cases": tuple(cases)}) if cases else None


def _search_id(vault: Vault, run: Run) -> str:
    digests = (one for wording in run.definition.wordings() for one in prompt_digests(wording))
    return vault.cipher.keyring.keyed_digest("prompt", run.suite, *digests)


def _text(case: Case) -> str:
    return f"{case.text}\n{case.transcript}"


class SealHealth(Summary):
    """How worn a seal is, with the words that the terminal and Slack share."""

    suite: str
    sealed_cases: int  # that count in a score
    waiting: int
    oldest_at: datetime | None
    newest_at: datetime | None
    tries: Allowance
    exposures: tuple[Audience, ...]
    no_training: tuple[str, ...]  # the providers among them that are marked so
    local: tuple[str, ...] = ()  # those that have no mark, and need none, being on loopback
    canary: bool
    probes: tuple[Probe, ...]
    quotations: tuple[Quotation, ...] = ()  # for custodians alone
    both_sides: str = ""  # a warning, where sealed cases are open too

    def summary(self, now: datetime) -> list[str]:
        """Words the number of sealed cases and of tries."""
        lines = [f"{self.suite} has {count(self.sealed_cases, 'sealed case')}{self._ages(now)}."]
        if self.waiting:
            lines.append(f"{self.waiting} more will count once there are enough to fill a batch.")
        if self.both_sides:
            lines.append(self.both_sides)
        left = tries_left(self.tries.left, self.tries.granted)
        return [*lines, f"{left} {self.tries.spent:,} spent; every {CASES_PER_TRY} fresh sealed cases add one."]

    def kind_of(self, audience: Audience) -> str:
        """Says whether a viewer is a person or a provider, and whether it may train."""
        if audience.kind == "person":
            return "person"
        if audience.viewer in self.local:
            return "provider, on loopback"
        return "provider, no training" if audience.viewer in self.no_training else "provider, may train"

    def table(self, now: datetime) -> list[list[str]]:
        """Lays out who has seen sealed cases, under a heading row."""
        rows = [[one.viewer, self.kind_of(one), f"{one.cases:,}", ago(now - one.last_at)] for one in self.exposures]
        return [["seen by", "", "sealed cases", "last"], *rows]

    def footnotes(self, now: datetime) -> list[str]:
        """Words the canary's state and the last probes."""
        probes = [f"Probed {ago(now - probe.at)}: {probe.finding}" for probe in self.probes]
        never = [f"No model has been probed. A custodian can run `heldout probe {self.suite}`."]
        return [f"The canary is {'on' if self.canary else 'off'}.", *([*probes, CAVEAT] if probes else never)]

    def _ages(self, now: datetime) -> str:
        if not (self.oldest_at and self.newest_at):
            return ""
        oldest, newest = ago(now - self.oldest_at), ago(now - self.newest_at)
        return f", added {oldest}" if oldest == newest else f": the oldest added {oldest}, the newest {newest}"


def seal_health(vault: Vault, config: Config, suite_name: str, *, for_custodian: bool) -> SealHealth:
    """Reports a suite's sealed cases, tries, exposures and probes. Only a custodian gets the quotations."""
    suite, straddling = config.suite(suite_name), both_sides(vault, suite_name)
    with vault.read() as reading:
        sealed = list(FACTS.find(reading, suite=suite_name, side=Side.SEALED))
        dates = [facts.added_at for facts in sealed if facts.is_run]
        seen = audiences(reading, suite_name)
        providers = [one.viewer for one in seen if one.kind == "provider" and one.viewer in config.models]
        return SealHealth(
            suite=suite_name,
            sealed_cases=len(dates),
            waiting=sum(facts.waiting for facts in sealed),
            oldest_at=min(dates, default=None),
            newest_at=max(dates, default=None),
            tries=ration_of(reading, suite_name).allowance,
            exposures=tuple(seen),
            no_training=tuple(name for name in providers if config.models[name].no_training),
            local=tuple(name for name in providers if config.models[name].trusted_as_local),
            canary=suite.seal.canary,
            probes=tuple(_last_probes(reading, config, suite_name)),
            quotations=tuple(_quotations(reading, suite_name) if for_custodian else ()),
            both_sides=straddling,
        )
