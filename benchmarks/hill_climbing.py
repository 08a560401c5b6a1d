"""How far a developer who hill-climbs on the sealed score can inflate it.

    python -m benchmarks.hill_climbing [--developers 1500] [--cases 17]

Developers and models are simulated, and seeded. A developer starts at a true 70% and writes 200 edits, each from the
last prompt kept. An edit moves every case's hidden difficulty a little, and true quality by N(-0.02, 0.05²) probits.
Inflation is the last score released less that prompt's true score. Rationed, every edit is put to a real vault as a
try, until one is refused; only the model's calls are left out. Exits 1 when the target is missed.
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

from heldout.case import Case, Incoming
from heldout.digest import new_id
from heldout.errors import Refused
from heldout.result import Outcome, Result
from heldout.run import Run, Status
from jobs.running.planning import plan_run
from jobs.tries import Proposal, plan_try
from jobs.workspace import Workspace
from tests.support.team import request
from vault import Vault, create_vault, runs, tries
from vault.split import add_cases
from vault.tries import begin_try

EDITS = 200
MOST_POINTS = {17: 4, 50: 3}
_SUITES_TO_A_VAULT = 50

Passes = Sequence[float]
# Takes the first prompt's passes. What it gives takes an edit's, and releases a score if the edit should be kept.
Gate = Callable[[Passes], Callable[[Passes], float | None]]


class Prompt(NamedTuple):
    quality: float
    difficulties: list[float]

    @property
    def passes(self) -> Passes:
        return [float(difficulty < self.quality) for difficulty in self.difficulties]

    def edited(self, chance: random.Random) -> "Prompt":
        moved = [0.95 * difficulty + 0.312 * chance.gauss() for difficulty in self.difficulties]
        return Prompt(self.quality + chance.gauss(-0.02, 0.05), moved)


def inflation(developer: int, cases: int, gate: Gate) -> float:
    """In points."""
    chance = random.Random(developer)
    kept = Prompt(NormalDist().inv_cdf(0.7), [chance.gauss() for _ in range(cases)])
    released, ask = fmean(kept.passes), gate(kept.passes)
    for _ in range(EDITS):
        edit = kept.edited(chance)
        try:
            score = ask(edit.passes)
        except Refused:
            break
        if score is not None:
            kept, released = edit, score
    return 100 * (released - NormalDist().cdf(kept.quality))


def unrationed(first: Passes) -> Callable[[Passes], float | None]:
    best = fmean(first)

    def ask(passes: Passes) -> float | None:
        nonlocal best
        rose, best = fmean(passes) > best, max(best, fmean(passes))
        return best if rose else None

    return ask


class VaultGate:
    """Each developer gets a suite of their own."""

    def __init__(self, folder: Path) -> None:
        suite = {"candidates": ["model"], "sealed_share": 1, "capabilities": {"right": {"check": "text"}}}
        suites = {f"suite{number}": suite for number in range(_SUITES_TO_A_VAULT)}
        config, url, keyring = folder / "heldout.yaml", f"sqlite:///{folder / 'heldout.db'}", folder / "keyring"
        model = {"model": "openai/never-called", "no_training": True}
        config.write_text(json.dumps({"models": {"model": model}, "suites": suites}))
        create_vault(url, keyring)
        self.workspace = Workspace(config, Vault(url, keyring), {})
        self._unused = iter(suites)

    def __call__(self, first: Passes) -> Callable[[Passes], float | None]:
        workspace, vault, name = self.workspace, self.workspace.vault, next(self._unused)
        # Suites with the same cases would share their tries.
        cases = [Incoming.of(Case(input=new_id(), expected="yes")) for _ in first]
        add_cases(vault, name, workspace.config.suite(name), cases, "custodian")
        self._complete(request(workspace, plan_run(workspace, name, "custodian")), first)
        prompts = (Proposal(f"Edit {number}: {{{{input}}}}") for number in range(EDITS))

        def ask(passes: Passes) -> float | None:
            asked = begin_try(workspace.vault, plan_try(workspace, name, "developer", next(prompts), "model"))
            self._complete(runs.load_run(vault, asked.id), passes)
            return tries.answer_of(vault, asked.id).score

        return ask

    def _complete(self, run: Run, passes: Passes) -> None:
        vault = self.workspace.vault
        known = {"run_id": run.id, "candidate": "model", "outcome": Outcome.ANSWERED, "at": run.started_at}
        scored = zip(runs.planned_cases(vault, run.id), passes, strict=True)
        runs.store_results(
            vault, [(Result(case_id=case.id, scores={"right": one}, **known), None) for case, one in scored]
        )
        runs.set_status(vault, run.id, Status.COMPLETE)


def through_the_vault(developers: int, cases: int) -> Iterator[float]:
    for start in range(0, developers, _SUITES_TO_A_VAULT):
        with tempfile.TemporaryDirectory() as folder:
            gate = VaultGate(Path(folder))
            for developer in range(start, min(start + _SUITES_TO_A_VAULT, developers)):
                yield inflation(developer, cases, gate)
            gate.workspace.vault.close()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--developers", type=int, default=1500)
    parser.add_argument("--cases", type=int, choices=MOST_POINTS, default=17)
    options = parser.parse_args()
    free = [inflation(developer, options.cases, unrationed) for developer in range(options.developers)]
    rationed = list(through_the_vault(options.developers, options.cases))
    for name, points in (("unrationed", free), ("through the gate", rationed)):
        print(f"{name:>16}: {fmean(points):.1f} points (standard error {stdev(points) / len(points) ** 0.5:.1f})")
    return 0 if fmean(rationed) <= MOST_POINTS[options.cases] else 1


if __name__ == "__main__":
    sys.exit(main())
