"""Releasing a suite's verdict."""

from contextlib import suppress
from importlib.metadata import version

from pydantic import BaseModel

from heldout.config import Config
from heldout.deciding import decide
from heldout.digest import digest
from heldout.errors import StorageUnavailable
from heldout.run import Run
from heldout.verdict import Verdict
from vault.cipher import Place
from vault.evidence import latest_evidence
from vault.records import Kind, suite_revision
from vault.store import Vault

_PROGRAM = version("heldout")


class _Kept(BaseModel):
    basis: str
    verdict: str  # as JSON, so that one kept by another release is never parsed


_KEPT = Kind("verdict", _Kept)


def verdict(vault: Vault, config: Config, suite_name: str, *, as_of: Run | None = None) -> Verdict:
    """With `as_of`, a candidate that this run could not measure has no verdict, whatever earlier runs found."""
    latest = _latest(vault, config, suite_name)
    if as_of and any(one.name in as_of.setups and one.measured_at != as_of.started_at for one in latest.candidates):
        return decide(suite_name, config, latest_evidence(vault, config, suite_name, as_of))
    return latest


def _latest(vault: Vault, config: Config, suite_name: str) -> Verdict:
    """Worked out once per change to the suite, so that asking costs the same however many results there are."""
    settings = config.suite(suite_name).model_dump_json(), [model.model_dump_json() for model in config.models.values()]
    with vault.read() as reading:
        basis = digest(_PROGRAM, suite_revision(reading, suite_name), list(config.models), settings)
        kept = _KEPT.get(reading, suite_name)
    if kept and kept.basis == basis:
        return Verdict.model_validate_json(kept.verdict)
    decided = decide(suite_name, config, latest_evidence(vault, config, suite_name))
    with suppress(StorageUnavailable), vault.write() as writing:  # a full disk need not stop an answer
        _KEPT.put(writing, Place(suite_name, suite_name), _Kept(basis=basis, verdict=decided.model_dump_json()))
    return decided
