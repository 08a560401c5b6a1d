"""Looking for sealed cases in a prompt. Only custodians are told, or a prompt would be a way to test guesses."""

from collections.abc import Sequence

from pydantic import BaseModel

from heldout.case import Case, Side
from heldout.digest import digest
from heldout.run import Run
from heldout.seal.tries import prompt_digests
from heldout.verdict import Summary
from heldout.wording import count
from vault import gate, outbox
from vault.cipher import Place
from vault.kinds import FACTS
from vault.records import Kind
from vault.store import Reading, Vault

POST = "quoted"

_CASES_AT_ONCE = 500


class Quotation(Summary):
    suite: str
    run_id: str
    author: str
    cases: tuple[str, ...] = ()

    @property
    def warning(self) -> str:
        return (
            f"The prompt of run {self.run_id}, which {self.author} asked for, quotes "
            f"{count(len(self.cases), 'sealed case')} of {self.suite}, so its score is flattered. "
            f"`heldout seal {self.suite} --json` has their ids. Retire them, and find out how they were known."
        )


class _Search(BaseModel):
    among: str  # a digest of the sealed cases' ids
    found: Quotation


class QuotationPost(BaseModel):
    search: str


_SEARCH = Kind("quotation", _Search)


def search_prompt(vault: Vault, run: Run, custodians: Sequence[str]) -> None:
    """Once for each prompt, and again when the sealed cases have changed."""
    from heldout.seal.quoting import quoted_cases, runs_of_words  # loads SciPy

    suite = run.definition
    prompt, search_id = "\n".join((suite.system, suite.prompt, *suite.rewordings)), _search_id(vault, run)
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
                writing, f"{POST}/{run.id}/{custodian}", POST, QuotationPost(search=search_id), recipient=custodian
            )


def quotations(reading: Reading, suite_name: str) -> list[Quotation]:
    found = (_still_sealed(reading, search.found) for search in _SEARCH.find(reading, suite=suite_name))
    return [one for one in found if one]


def quotation_in(vault: Vault, run: Run) -> Quotation | None:
    return quotation(vault, _search_id(vault, run))


def quotation(vault: Vault, search_id: str) -> Quotation | None:
    with vault.read() as reading:
        search = _SEARCH.get(reading, search_id)
        return _still_sealed(reading, search.found) if search else None


def _still_sealed(reading: Reading, found: Quotation) -> Quotation | None:
    cases = sorted(place.id for place in FACTS.places(reading, found.cases).values() if place.side == Side.SEALED)
    return found.model_copy(update={"cases": tuple(cases)}) if cases else None


def _search_id(vault: Vault, run: Run) -> str:
    return vault.cipher.keyring.keyed_digest("prompt", run.suite, *prompt_digests(run.definition))


def _text(case: Case) -> str:
    return f"{case.text}\n{case.transcript}"
