"""What went wrong on open cases: in one run, and between the runs of two prompts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from heldout.case import Case
from heldout.checks.reading.normal import as_text
from heldout.config import Capability, Config
from heldout.errors import BadInput, CouldNotMeasure
from heldout.evidence import Evidence, is_unsure, too_many_missing
from heldout.failures import FailedCase, Failures, Miss, WrongOutput
from heldout.no_worse import BrokenCase, Change, Finding, PromptComparison, Scores, differing_cases, is_worse
from heldout.result import Output, Result
from heldout.run import Purpose, Run, Status
from heldout.stats.intervals import ROUNDING
from heldout.stats.shuffle import shift
from heldout.wording import listed
from vault._storage.store import Vault
from vault.evidence import evidence_of, latest_evidence
from vault.gate import open_cases, open_output
from vault.runs import find_run

__all__ = ["compare_prompts", "open_failures"]


def open_failures(
    vault: Vault,
    config: Config,
    suite_name: str,
    limit: int,
    *,
    candidate: str | None = None,
    capability: str | None = None,
    run_id: str | None = None,
) -> Failures:
    """Lists the open cases that went wrong, with their outputs: critical misses first, then those most failed.

    Without `run_id`, it reads the runs that the verdict rests on.
    """
    evidence, capabilities = _source(vault, config, suite_name, run_id)
    capabilities = {title: capabilities[title] for title in _among(capability, list(capabilities))}
    measurements = evidence.open_only().measurements
    scored: dict[str, list[Result]] = defaultdict(list)
    for name in _among(candidate, list(measurements)):
        for result in measurements[name].results:
            if any(result.scores.get(title) is not None for title in capabilities):
                scored[result.case_id].append(result)

    def importance(case_id: str) -> tuple[bool, int]:
        missed = [
            (result, title)
            for result in scored[case_id]
            for title in _missed(result, capabilities)
            if not is_unsure(result, title)
        ]
        return any(capabilities[title].critical for _, title in missed), len({one.candidate for one, _ in missed})

    failed = [case_id for case_id in sorted(scored) if any(_missed(one, capabilities) for one in scored[case_id])]
    shown = dict.fromkeys(sorted(failed, key=importance, reverse=True)[:limit])
    cases = {facts.id: case for facts, case in open_cases(vault, suite_name) if facts.id in shown}
    listed_cases = (_failed_case(vault, one, cases[one], scored[one], capabilities) for one in shown if one in cases)
    wrong = sum(bool(importance(case_id)[1]) for case_id in failed)
    return Failures(
        suite=suite_name,
        open_cases=len(scored),
        failed_cases=wrong,
        unsure_cases=len(failed) - wrong,
        cases=tuple(listed_cases),
    )


def _source(
    vault: Vault, config: Config, suite_name: str, run_id: str | None
) -> tuple[Evidence, dict[str, Capability]]:
    suite = config.suite(suite_name)
    if run_id is None:
        return latest_evidence(vault, config, suite_name), suite.capabilities
    with vault.read() as reading:
        run = find_run(reading, run_id)
    # A try answers only "better" or "not clearly better", so nothing else of its run may come out.
    if run is None or run.suite != suite_name or run.purpose not in (Purpose.MEASURE, Purpose.OPEN):
        raise BadInput(f"{suite_name} has no run with that id whose failures can be shown. Check the id.")
    if run.status != Status.COMPLETE:
        raise CouldNotMeasure(f"Run {run.id} has not finished. Ask again when it has.")
    return evidence_of(vault, run), run.definition.capabilities


def _among(wanted: str | None, known: list[str]) -> list[str]:
    if wanted is not None and wanted not in known:
        raise BadInput(f"There are no results for {wanted!r} here. Choose from {listed(known, 'or')}.")
    return known if wanted is None else [wanted]


def _missed(result: Result, capabilities: Mapping[str, Capability]) -> dict[str, float]:
    scores = {title: result.scores.get(title) for title in capabilities}
    return {title: score for title, score in scores.items() if score is not None and score < 1 - ROUNDING}


def _failed_case(
    vault: Vault, case_id: str, case: Case, results: Sequence[Result], capabilities: Mapping[str, Capability]
) -> FailedCase:
    alike = defaultdict(list)
    for result in results:
        if _missed(result, capabilities):
            alike[result.candidate, result.output_digest, result.outcome].append(result)
    outputs = []
    for result, *again in alike.values():
        output = open_output(vault, result.id) or Output(text="")
        misses = (
            _miss(title, score, capabilities[title], case, output, result)
            for title, score in _missed(result, capabilities).items()
        )
        outputs.append(
            WrongOutput(
                candidate=result.candidate,
                output=output.text,
                outcome=result.outcome,
                times=1 + len(again),
                repeats=sum(other.candidate == result.candidate for other in results),
                misses=tuple(misses),
            )
        )
    return FailedCase(
        id=case_id,
        input=case.text,
        attachments=tuple(attachment.name for attachment in case.attachments),
        expected=case.expected,
        tags=case.tags,
        outputs=tuple(outputs),
    )


def _miss(title: str, score: float, capability: Capability, case: Case, output: Output, result: Result) -> Miss:
    verdicts = zip(capability.checker.rubric_for(case), output.points.get(title, ()), strict=False)
    return Miss(
        capability=title,
        score=score,
        critical=capability.critical,
        unsure=is_unsure(result, title),
        reason=f"The call was refused: {result.error}." if result.error else output.reasons.get(title, ""),
        points_lost=tuple(point.text for point, earned in verdicts if earned is False),
    )


class _Pass(NamedTuple):
    """By candidate, the results with the suite's own prompt and with the new one."""

    own: dict[str, list[Result]]
    new: dict[str, list[Result]]

    def scores(self, name: str, title: str, *, at_best: bool = False) -> Scores:
        """`at_best` takes the new prompt's unsure marks as passes."""
        own: dict[str, list[float]] = defaultdict(list)
        new: dict[str, list[float]] = defaultdict(list)
        for scores, results in ((own, self.own), (new, self.new)):
            for result in results.get(name, ()):
                if (score := result.scores.get(title)) is not None:
                    scores[result.case_id].append(
                        1 if at_best and scores is new and is_unsure(result, title) else score
                    )
        return Scores(dict(own), dict(new))


def compare_prompts(vault: Vault, run_ids: tuple[str, str], again: tuple[str, str] | None) -> PromptComparison:
    """Compares the open runs of the suite's prompt and of a new one. `again` names their reruns, once made."""
    runs = [_open_run(vault, run_id) for run_id in (*run_ids, *(again or ()))]
    if len({run.suite for run in runs}) > 1:
        raise BadInput("Those runs are of different suites. Name runs of one.")
    results = [
        {name: one.results for name, one in evidence_of(vault, run).open_only().measurements.items()} for run in runs
    ]
    first, reruns = _Pass(*results[:2]), _Pass(*results[2:]) if again else None
    capabilities = runs[1].definition.capabilities
    pairs = {(name, title): first.scores(name, title) for name in runs[1].setups for title in capabilities}
    suspects = {pair: it for pair, it in pairs.items() if it.is_suspect(critical=capabilities[pair[1]].critical)}
    cases = {facts.id: case for facts, case in open_cases(vault, runs[1].suite)}

    def finding(name: str, title: str, left_out: int) -> Finding:
        scores = pairs[name, title]
        if (name, title) not in suspects:
            return "cannot_tell" if too_many_missing(left_out, left_out + shift(*scores).cases) else "no_worse"
        if not reruns:
            return "recheck"
        worse, even_at_best = (
            is_worse(
                scores,
                reruns.scores(name, title, at_best=at_best),
                critical=capabilities[title].critical,
                suspects=len(suspects),
            )
            for at_best in (False, True)
        )
        asked = 2 * len(scores.changes()) * runs[-1].definition.repeats
        scored = sum(len(one.get(case, ())) for one in reruns.scores(name, title) for case in scores.changes())
        return (
            "worse"
            if even_at_best
            else "cannot_tell"
            if worse or too_many_missing(asked - scored, asked)
            else "no_worse"
        )

    changes = []
    for (name, title), scores in pairs.items():
        asked = [*first.own.get(name, ()), *first.new[name]]
        applying = {result.case_id for result in asked if title in result.scores or result.error}
        before, after, compared = shift(*scores)
        moves = scores.changes()
        if reruns and (name, title) in suspects:  # only those that moved again are worth a look
            repeated = reruns.scores(name, title).changes()
            moves = {case: move for case, move in moves.items() if move * repeated.get(case, 0) > 0}
        broke = (case for case, move in moves.items() if move < 0 and case in cases)
        left_out = len(applying) - compared
        changes.append(
            Change(
                candidate=name,
                capability=title,
                finding=finding(name, title, left_out) if asked else "cannot_tell",
                before=before,
                after=after,
                cases=compared,
                left_out=left_out,
                mended=sum(move > 0 for move in moves.values()),
                broke=tuple(_broken(vault, case, cases[case], first.new[name], title) for case in broke),
            )
        )
    return PromptComparison(changes=tuple(changes), recheck=() if reruns else differing_cases(suspects.values()))


def _open_run(vault: Vault, run_id: str) -> Run:
    with vault.read() as reading:
        run = find_run(reading, run_id)
    if run is None or run.purpose != Purpose.OPEN or run.status != Status.COMPLETE:
        raise BadInput("There is no complete open run with that id. Start one with `heldout run SUITE --open`.")
    return run


def _broken(vault: Vault, case_id: str, case: Case, results: list[Result], title: str) -> BrokenCase:
    scored = (one for one in results if one.case_id == case_id and one.scores.get(title) is not None)
    output = open_output(vault, min(scored, key=lambda one: one.scores[title] or 0).id) or Output(text="")
    expected = "" if case.expected is None else as_text(case.expected)
    reason = output.reasons.get(title, "")
    return BrokenCase(id=case_id, input=case.text, expected=expected, output=output.text, reason=reason)
