"""Finding the run that each candidate's verdict rests on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from heldout.config import Config
from heldout.errors import VerificationFailed
from heldout.evidence import Evidence, Measurement, too_many_missing
from heldout.facts import CaseFacts
from heldout.result import Outcome, Result, result_id
from heldout.run import Purpose, Run, Setup, Status
from vault.census import case_facts
from vault.kinds import RESULT
from vault.runs import planned_ids, runs_of
from vault.store import Vault


def latest_evidence(vault: Vault, config: Config, suite_name: str, as_of: Run | None = None) -> Evidence:
    """The candidates of `as_of` are measured by that run alone."""
    suite = config.suite(suite_name)
    reader = _Reader(vault, suite_name)
    runs = [
        run for run in runs_of(vault, suite_name) if (run.purpose, run.status) == (Purpose.MEASURE, Status.COMPLETE)
    ]
    measurements = {
        name: reader.latest(
            name, Setup.of(name, suite, config), [as_of] if as_of and name in as_of.in_question else runs
        )
        for name in suite.candidates
    }
    return Evidence(reader.cases, measurements)


def evidence_of(vault: Vault, run: Run) -> Evidence:
    """From one complete run alone, whatever its purpose."""
    reader = _Reader(vault, run.suite)
    return Evidence(reader.cases, {name: reader.measure(name, run) for name in run.setups})


class _Reader:
    def __init__(self, vault: Vault, suite_name: str) -> None:
        self._vault = vault
        self.cases = case_facts(vault, suite_name)

    def latest(self, candidate: str, setup: Setup, runs: Sequence[Run]) -> Measurement:
        """An outage does not wipe out what was known: the newest run that measured the candidate stands."""
        failed: Measurement | None = None
        for run in runs:
            then = run.setups.get(candidate)
            if then is None or then.model != setup.model:
                continue
            if not setup.scoring.items() <= then.scoring.items():
                return failed or Measurement(problem="the checks have changed since it was run")
            measurement = self.measure(candidate, run)
            if candidate in run.dropped and measurement.results:  # it was seen to fall short, whatever came before
                return measurement
            if not measurement.problem:
                outage = failed.problem if failed and failed.run and candidate not in failed.run.dropped else None
                return replace(measurement, outdated=then.asking != setup.asking, later_failure=outage)
            failed = failed or measurement
        return failed or Measurement(problem="it has not been run")

    def measure(self, candidate: str, run: Run) -> Measurement:
        with self._vault.read() as reading:
            planned = [self.cases[case_id] for case_id in planned_ids(reading, run.id) if case_id in self.cases]
            ids = _result_ids(run, candidate, planned)
            found = RESULT.get_many(reading, ids)
        set_aside = (run.stopped | run.dropped).get(candidate)
        if not set_aside and (lost := next((one for one in ids if one not in found), None)):
            raise VerificationFailed(f"The result record {lost} is missing from a complete run. Restore a backup.")
        results = [result for result in found.values() if not result.is_variant]
        variants = [result for result in found.values() if result.is_variant]
        return Measurement(run, results, variants, problem=set_aside or _outage(results))


def _result_ids(run: Run, candidate: str, cases: list[CaseFacts]) -> list[str]:
    return [result_id(run.id, candidate, *call) for call in run.calls(cases)]


def _outage(results: list[Result]) -> str | None:
    errors = Counter(result.error for result in results if result.outcome == Outcome.FAILED)
    if not too_many_missing(errors.total(), len(results)):
        return None
    return f"{errors.total()} of {len(results)} calls failed, most with {errors.most_common(1)[0][0]}"
