"""The last probe of each model. Only counts are kept, never what the model wrote."""

from pydantic import BaseModel

from heldout.config import Config
from heldout.digest import digest
from heldout.seal.probes import Probe, Sign
from heldout.verdict import Verdict
from heldout.wording import listed
from vault import audit
from vault.cipher import Place
from vault.records import Kind
from vault.store import Reading, Vault


class _Kept(BaseModel):
    probe: Probe
    identity: str  # a digest, since the name may later be given to another model


_PROBE = Kind("probe", _Kept, changes_verdict=True)


def keep_probe(vault: Vault, config: Config, suite_name: str, actor: str, probe: Probe) -> None:
    kept = _Kept(probe=probe, identity=digest(config.model(probe.model).identity))
    with vault.write() as writing:
        _PROBE.put(writing, Place(digest(suite_name, probe.model), suite_name), kept)
        audit.append(writing, actor, "probe model", suite=suite_name, model=probe.model, outcome=probe.outcome)


def last_probes(reading: Reading, config: Config, suite_name: str) -> list[Probe]:
    approved = {(name, digest(model.identity)) for name, model in config.models.items()}
    kept = _PROBE.find(reading, suite=suite_name)
    return sorted((one.probe for one in kept if (one.probe.model, one.identity) in approved), key=lambda one: one.model)


def amend(vault: Vault, config: Config, verdict: Verdict) -> Verdict:
    with vault.read() as reading:
        flagged = {one.model for one in last_probes(reading, config, verdict.suite) if one.outcome == Sign.CONTAMINATED}
    if not (names := [candidate.name for candidate in verdict.candidates if candidate.name in flagged]):
        return verdict
    line = f"A probe found that {listed(names)} had learnt sealed text, which flatters a score."
    return verdict.adding(warnings=[line]) if verdict.pick in flagged else verdict.adding(notes=[line])
