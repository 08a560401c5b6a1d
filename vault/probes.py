"""The last probe of each model. Only counts are kept, never what the model wrote."""

from heldout.digest import digest
from heldout.probes import Probe
from vault import audit
from vault.cipher import Place
from vault.records import Kind
from vault.store import Reading, Vault

_PROBE = Kind("probe", Probe)


def keep_probe(vault: Vault, suite_name: str, actor: str, probe: Probe) -> None:
    with vault.write() as writing:
        _PROBE.put(writing, Place(digest(suite_name, probe.model), suite_name), probe)
        audit.append(writing, actor, "probe model", suite=suite_name, model=probe.model, outcome=probe.outcome)


def last_probes(reading: Reading, suite_name: str) -> list[Probe]:
    return sorted(_PROBE.find(reading, suite=suite_name), key=lambda probe: probe.model)
