"""Carrying history and monitors over an upgrade, so that new marks are compared with new marks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from heldout.case import CaseFacts
from heldout.config import Config
from heldout.drift.monitor import RECHECKS, Monitor, Scores, noise, pooled
from heldout.drift.summaries import Point
from heldout.run import MARKING, Run
from jobs.drift.alerts import Announcer, close_alert
from jobs.drift.observation import Observation, rules_of
from vault import Reading, Writing
from vault.cases import active_cases
from vault.drift import (
    Series,
    answers_in,
    point_of,
    read_monitor,
    read_points,
    read_series,
    record_point,
    save_monitor,
    save_series,
    usual_lengths,
)
from vault.runs import find_run


def trace_monitors(writing: Writing, config: Config, suite: str) -> None:
    """Notes which runs each monitor's scores came from. It must come before any run is marked again.

    A monitor holds scores alone, so its runs are recognised by their old scores.
    """
    cases = _cases(writing, suite)
    for name, series, points in _old_series(writing, config, suite):
        if series.made_of is not None:
            continue
        monitor = read_monitor(writing, name, series, cases)
        rechecks = [point for point in points if point.kind == "recheck"]
        screened = [point for point in points if point.kind != "recheck"]
        made_of: dict[str, tuple[str, ...]] = {}
        for part, among, held in (("recheck", rechecks, series.rechecks), ("recent", screened, series.recent)):
            made_of |= {f"{part} {place}": (point.run,) for place, point in enumerate(among[-held:] if held else [])}
        first = next((point.number for point in points if point.run in series.reference_runs), 0)
        since = [point for point in points if point.number >= first]
        # The rechecks that showed a new level open its baseline.
        opening = RECHECKS if first and since[0].kind == "recheck" else 0
        enrolled = since[:opening] + [point for point in since[opening:] if point.kind != "recheck"]
        among_runs = {"normal" if series.fallen else "baseline": enrolled}
        if series.fallen and series.alert:
            confirming = [point.number for point in rechecks if point.at <= series.alert.raised_at][-RECHECKS:]
            among_runs["baseline"] = [point for point in points if point.number >= min(confirming, default=0)]
        for part, among in among_runs.items():
            made_of[part] = _behind(monitor.parts[part], _observed(writing, config, name, among), cases)
        series.made_of = made_of
        save_series(writing, suite, name, series)


def redraw_points(writing: Writing, config: Config, run: Run) -> None:
    """Brings the history's points for a run into line with its stored scores."""
    points = [point for name in run.setups if (point := point_of(writing, run.id, name))]
    results = answers_in(writing, run.id)
    facts = _cases(writing, run.suite)
    for old in points:
        if new := Observation(config, run, old.candidate, results[old.candidate], facts).point(old.kind):
            record_point(writing, run.suite, new, replace=True)


def rebuild_monitors(announcer: Announcer, config: Config) -> None:
    """Once every run is marked again, fills each monitor with the new scores of the runs that it was made of."""
    writing, suite = announcer.writing, announcer.suite
    cases, history = _cases(writing, suite), read_points(writing, suite)
    for name, series in read_series(writing, suite, tuple(config.models)).items():
        if series.made_of is None:
            continue
        made_of, series.made_of = series.made_of, None
        used = {run_id for run_ids in made_of.values() for run_id in run_ids}
        first = min((point.number for point in history[name] if point.run in used), default=None)
        if first is not None:
            points = [point for point in history[name] if point.number >= first]
            seen = {one.run.id: one for one in _observed(writing, config, name, points)}
            monitor = read_monitor(writing, name, series, cases)
            series.setup = seen[points[0].run].setup
            save_series(writing, suite, name, series)
            _refill(
                monitor, {part: _scores(writing, map(seen.__getitem__, ids), cases) for part, ids in made_of.items()}
            )
            _restate(announcer, series, monitor, [one for one in seen.values() if one.setup == series.setup], cases)
            save_monitor(writing, suite, name, series, monitor, cases)
        save_series(writing, suite, name, series)


def _refill(monitor: Monitor, parts: Mapping[str, Scores]) -> None:
    enrolled = pooled([monitor.unmarked, monitor.baseline])
    for part, scores in monitor.parts.items():
        scores.clear()
        scores.update(parts.get(part, {}))
    monitor.unmarked = {
        measure: {case: () for case in by_case if case not in monitor.baseline.get(measure, {})}
        for measure, by_case in enrolled.items()
    }


def _restate(
    announcer: Announcer, series: Series, monitor: Monitor, seen: list[Observation], cases: Mapping[str, CaseFacts]
) -> None:
    """Works out again what the series had concluded from the old marks."""
    name, suite = seen[0].candidate, seen[0].suite
    if series.alert and not monitor.review_fall(rules_of(suite)):
        text = f"The alert is closed: by this release's marks, {name} did not fall on {announcer.suite}."
        close_alert(announcer, series, "superseded", text)
        series.next_pass = announcer.writing.now if monitor.passes_owed(rules_of(suite)) else None
    failures = [one.failed_critical(cases) for one in seen]
    series.critical_failed = {title: any(one.get(title) for one in failures) for title in series.critical_failed}
    if series.noise is not None:
        series.noise = noise(monitor.baseline[min(monitor.baseline)]) if monitor.baseline else None


def _scores(reading: Reading, seen: Iterable[Observation], cases: Mapping[str, CaseFacts]) -> Scores:
    return pooled(
        replace(one, usual_lengths=usual_lengths(reading, one.run).get(one.candidate, {})).scores(cases) for one in seen
    )


def _behind(part: Scores, seen: Iterable[Observation], cases: Mapping[str, CaseFacts]) -> tuple[str, ...]:
    """The runs whose scores, one run after another, make up that part of a monitor."""
    held = {(measure, case): scores for measure, by_case in part.items() for case, scores in by_case.items()}
    # A corrected case's stored scores are no longer those that the monitor took.
    left = {key: scores for key, scores in held.items() if not cases[key[1]].revision} or held
    found = []
    for one in seen:
        scores = one.scores(cases)
        given = {key: new[: len(rest)] for key, rest in left.items() if (new := scores.get(key[0], {}).get(key[1]))}
        # Repeats come back from storage in no set order.
        if given and all(sorted(new) == sorted(left[key][: len(new)]) for key, new in given.items()):
            found.append(one.run.id)
            left = {key: rest for key, old in left.items() if (rest := old[len(given.get(key, ())) :])}
        if not left:
            break
    return tuple(found)


def _old_series(reading: Reading, config: Config, suite: str) -> Iterator[tuple[str, Series, list[Point]]]:
    points = read_points(reading, suite)
    for name, series in read_series(reading, suite, tuple(config.models)).items():
        if series.setup.marking < MARKING:
            runs = {point.run: find_run(reading, point.run) for point in points[name]}
            own = {run.id for run in runs.values() if run and run.setups[name] == series.setup}
            yield name, series, [point for point in points[name] if point.run in own]


def _observed(reading: Reading, config: Config, name: str, points: Iterable[Point]) -> Iterator[Observation]:
    for point in points:
        if run := find_run(reading, point.run):
            yield Observation(config, run, name, answers_in(reading, run.id)[name], {})


def _cases(reading: Reading, suite: str) -> dict[str, CaseFacts]:
    return {case.id: case for case in active_cases(reading, suite)}
