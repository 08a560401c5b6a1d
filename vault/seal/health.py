"""How worn a suite's seal is, and how every surface words it."""

from datetime import datetime

from heldout.case import Side
from heldout.config import Config
from heldout.seal.probes import CAVEAT, Probe
from heldout.seal.tries import CASES_PER_TRY, Allowance, tries_left
from heldout.verdict import Summary
from heldout.wording import ago, count
from vault.exposures import Audience, audiences
from vault.kinds import FACTS
from vault.seal.probes import last_probes
from vault.seal.quotes import Quotation, quotations
from vault.seal.ration import ration_of
from vault.store import Vault


class SealHealth(Summary):
    suite: str
    sealed_cases: int  # that count in a score
    waiting: int
    oldest_at: datetime | None
    newest_at: datetime | None
    tries: Allowance
    exposures: tuple[Audience, ...]
    no_training: tuple[str, ...]  # the providers among them that are marked so
    canary: bool
    probes: tuple[Probe, ...]
    quotations: tuple[Quotation, ...] = ()  # for custodians alone

    def summary(self, now: datetime) -> list[str]:
        lines = [f"{self.suite} has {count(self.sealed_cases, 'sealed case')}{self._ages(now)}."]
        if self.waiting:
            lines.append(f"{self.waiting} more will count once there are enough to fill a batch.")
        left = tries_left(self.tries.left, self.tries.granted)
        return [*lines, f"{left} {self.tries.spent:,} spent; every {CASES_PER_TRY} fresh sealed cases add one."]

    def kind_of(self, audience: Audience) -> str:
        if audience.kind == "person":
            return "person"
        return "provider, no training" if audience.viewer in self.no_training else "provider, may train"

    def table(self, now: datetime) -> list[list[str]]:
        rows = [[one.viewer, self.kind_of(one), f"{one.cases:,}", ago(now - one.last_at)] for one in self.exposures]
        return [["seen by", "", "sealed cases", "last"], *rows]

    def footnotes(self, now: datetime) -> list[str]:
        probes = [f"Probed {ago(now - probe.at)}: {probe.finding}" for probe in self.probes]
        never = [f"No model has been probed. A custodian can run `heldout probe {self.suite}`."]
        return [f"The canary is {'on' if self.canary else 'off'}.", *([*probes, CAVEAT] if probes else never)]

    def _ages(self, now: datetime) -> str:
        if not (self.oldest_at and self.newest_at):
            return ""
        oldest, newest = ago(now - self.oldest_at), ago(now - self.newest_at)
        return f", added {oldest}" if oldest == newest else f": the oldest added {oldest}, the newest {newest}"


def seal_health(vault: Vault, config: Config, suite_name: str, *, for_custodian: bool) -> SealHealth:
    suite = config.suite(suite_name)
    with vault.read() as reading:
        sealed = list(FACTS.find(reading, suite=suite_name, side=Side.SEALED))
        dates = [facts.added_at for facts in sealed if not facts.waiting]
        seen = audiences(reading, suite_name)
        providers = (one.viewer for one in seen if one.kind == "provider" and one.viewer in config.models)
        return SealHealth(
            suite=suite_name,
            sealed_cases=len(dates),
            waiting=len(sealed) - len(dates),
            oldest_at=min(dates, default=None),
            newest_at=max(dates, default=None),
            tries=ration_of(reading, suite_name).allowance,
            exposures=tuple(seen),
            no_training=tuple(name for name in providers if config.models[name].no_training),
            canary=suite.seal.canary,
            probes=tuple(last_probes(reading, config, suite_name)),
            quotations=tuple(quotations(reading, suite_name) if for_custodian else ()),
        )
