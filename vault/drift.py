"""What the scheduler and the drift monitor remember, each candidate's history, and what they add to a verdict."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from statistics import median
from typing import Literal

from pydantic import BaseModel, Field

from heldout.case import CaseFacts
from heldout.config import Config
from heldout.drift.monitor import PARTS, Monitor, Scores, Suspect
from heldout.drift.summaries import Alert, History, Notice, Point
from heldout.drift.vitals import Vitals
from heldout.drift.wording import day, fall, staleness
from heldout.result import Outcome, Result
from heldout.run import Run, Setup
from heldout.sealed import Confidential
from heldout.verdict import Verdict
from vault._keys.cipher import Place
from vault._storage.kinds import RESULT
from vault._storage.records import Kind
from vault._storage.store import Reading, Vault, Writing
from vault.runs import planned_ids

__all__ = [
    "SHOWN",
    "Series",
    "UnattendedRun",
    "Watch",
    "answers_in",
    "changing_watch",
    "history",
    "point_of",
    "read_monitor",
    "read_points",
    "read_series",
    "record_point",
    "save_monitor",
    "save_series",
    "usual_lengths",
    "watch_of",
]

SHOWN = 120  # points for each candidate

_POINT = Kind("point", Point)


class UnattendedRun(BaseModel):
    """A run that nobody waits for at a terminal, so that its fate has to be told."""

    reason: Literal["schedule", "newcomer", "asked"]
    at: datetime
    thread: str | None = None  # the post under which to tell it


class Watch(BaseModel):
    """What the scheduler and the monitor remember of one suite."""

    monitored: bool = False
    by_hand: bool = False  # `heldout watch` left passes owed, which are made even without a schedule
    schedule: tuple[str, str] | None = None  # the cron line and the zone that `ticked_at` was reckoned by
    ticked_at: datetime | None = None  # no tick up to here is owed
    models: dict[str, str] = Field(default_factory=dict)  # by candidate, as last looked through for newcomers
    errands: dict[str, UnattendedRun] = Field(default_factory=dict)  # by run
    passes: int = 0  # finished so far, which names the next
    retry_pass: bool = False  # a run has got through since the current pass was begun
    pick: tuple[str | None] | None = None  # as the channel last knew it
    runs_against_pick: tuple[str, ...] = ()  # the latest, while none of them gives that pick
    troubles: dict[str, Notice] = Field(default_factory=dict)  # "could not measure", until it can again
    notices: tuple[Notice, ...] = ()  # the latest
    digest_at: datetime | None = None
    priced: dict[str, int] = Field(default_factory=dict)  # by series: the length of enrolment that the team was told
    marking: int = 0  # the version of the marking code that its runs and series have been brought up to

    def note_pick(self, pick: str | None) -> tuple[str | None] | None:
        """Notes that the channel now knows this pick, and returns what it knew before."""
        before, self.pick, self.runs_against_pick = self.pick, (pick,), ()
        return before


class Series(BaseModel):
    """One candidate under one setup. It holds nothing about single cases."""

    setup: Setup
    enrolled: int = 0
    rechecking: bool = False
    fallen: dict[str, float] = Field(default_factory=dict)
    only_changed: bool = False
    suspects: tuple[Suspect, ...] = ()
    closely: bool = True  # as of its last run
    recent: int = 0
    rechecks: int = 0

    next_pass: datetime | None = None  # set while passes are owed
    failed_passes: int = 0  # in a row
    runs_in_year: tuple[int, int] = (0, 0)  # the calendar year, and its runs so far
    reference_runs: tuple[str, ...] = ()  # early ones, whose outputs a judge can be given again
    noise: float | None = None
    noises: dict[str, float] = Field(default_factory=dict)  # by capability
    alert: Alert | None = None

    served_models: tuple[str, ...] = ()  # the latest last
    served_since: datetime | None = None  # when the last took over from another
    critical_failed: dict[str, bool] = Field(default_factory=dict)  # by capability: ever, in this series
    vitals: Vitals = Field(default_factory=Vitals)
    wordier: bool = False  # the team has been told that longer answers need a look
    made_of: dict[str, tuple[str, ...]] | None = None  # during an upgrade: the runs behind each part of the monitor


class _Track(Confidential):
    """One case's part of a monitor. With a byte per score, its size tells nothing of how the case fared."""

    case_id: str
    revision: int
    scores: dict[str, dict[str, bytes]]  # by part of the monitor, then by measure


_WATCH = Kind("watch", Watch)
_SERIES = Kind("series", Series)
_TRACK = Kind("track", _Track)


def read_watch(reading: Reading, suite: str) -> Watch:
    """Returns the suite's watch, inside a reading or a transaction."""
    return _WATCH.get(reading, suite) or Watch()


def watch_of(vault: Vault, suite: str) -> Watch:
    """Returns the suite's watch, which is empty until it is first monitored."""
    with vault.read() as reading:
        return read_watch(reading, suite)


@contextmanager
def changing_watch(writing: Writing, suite: str) -> Iterator[Watch]:
    """Yields the suite's watch, and stores it as the block leaves it."""
    watch = read_watch(writing, suite)
    yield watch
    _WATCH.put(writing, Place(suite, suite), watch)


def read_series(reading: Reading, suite: str, candidates: tuple[str, ...]) -> dict[str, Series]:
    """Returns the series of those candidates that have one, by name."""
    ids = {name: _series_id(suite, name) for name in candidates}
    found = _SERIES.get_many(reading, ids.values())
    return {name: found[series_id] for name, series_id in ids.items() if series_id in found}


def save_series(writing: Writing, suite: str, candidate: str, series: Series) -> None:
    """Stores a candidate's series, and leaves its monitor's scores alone."""
    _SERIES.put(writing, Place(_series_id(suite, candidate), suite), series)


def read_monitor(reading: Reading, candidate: str, series: Series, cases: Mapping[str, CaseFacts]) -> Monitor:
    """Puts a series' monitor together from each case's record.

    A case that was edited comes back with no past, and one drawn for its thumbs-down is not watched.
    """
    monitor = Monitor(series.enrolled, series.rechecking, dict(series.fallen), series.only_changed, series.suspects)
    monitor.recent, monitor.rechecks = [{} for _ in range(series.recent)], [{} for _ in range(series.rechecks)]
    parts = monitor.parts if series.enrolled or series.fallen else {}
    watched = [f"{case.id}/{candidate}" for case in cases.values() if not case.aside]
    for track in _TRACK.get_many(reading, watched).values():
        for part in parts.keys() & track.scores.keys() if track.revision == cases[track.case_id].revision else ():
            for measure, packed in track.scores[part].items():
                parts[part].setdefault(measure, {})[track.case_id] = tuple(byte / PARTS for byte in packed)
    return monitor


def save_monitor(
    writing: Writing, suite: str, candidate: str, series: Series, monitor: Monitor, cases: Mapping[str, CaseFacts]
) -> None:
    """Stores a series and its monitor. Scores go in a record for each case, so that an erasure takes them."""
    series.enrolled, series.rechecking, series.fallen = monitor.enrolled, monitor.rechecking, monitor.fallen
    series.only_changed, series.suspects = monitor.only_changed, monitor.suspects
    series.recent, series.rechecks = len(monitor.recent), len(monitor.rechecks)
    save_series(writing, suite, candidate, series)
    parts = monitor.parts
    tracks = (
        (
            Place(f"{case.id}/{candidate}", suite, case.id, case.side),
            _Track(case_id=case.id, revision=case.revision, scores=_packed(parts, case.id)),
        )
        for case in cases.values()
    )
    _TRACK.put_many(writing, tracks)


def _packed(parts: dict[str, Scores], case: str) -> dict[str, dict[str, bytes]]:
    return {
        part: {
            measure: bytes(round(score * PARTS) for score in by_case[case])
            for measure, by_case in scores.items()
            if case in by_case
        }
        for part, scores in parts.items()
    }


def _series_id(suite: str, candidate: str) -> str:
    return f"{len(suite)}:{suite}/{candidate}"  # either name may hold a slash


def record_point(writing: Writing, suite: str, point: Point, *, replace: bool = False) -> None:
    """Adds a run's point to a candidate's history. Without `replace`, the first one stands."""
    place = Place(f"{point.run}/{point.candidate}", suite, run_id=point.run)
    _POINT.put_many(writing, [(place, point)], replace=replace)


def read_points(reading: Reading, suite: str) -> dict[str, list[Point]]:
    """Returns the suite's history by candidate, oldest first."""
    points = defaultdict(list)
    for point in sorted(_POINT.find(reading, suite=suite), key=lambda point: point.number):
        points[point.candidate].append(point)
    return points


def point_of(reading: Reading, run_id: str, candidate: str) -> Point | None:
    """Returns one run's point for a candidate, if it has one."""
    return _POINT.get(reading, f"{run_id}/{candidate}")


def answers_in(reading: Reading, run_id: str) -> dict[str, list[Result]]:
    """Returns a run's results by candidate, less the variants, on which drift is not measured."""
    results = defaultdict(list)
    for result in RESULT.find(reading, run_id=run_id):
        if not result.is_variant:
            results[result.candidate].append(result)
    return results


def usual_lengths(reading: Reading, run: Run) -> dict[str, dict[str, float]]:
    """Returns how long answers were at enrolment, by candidate and case. A newer case takes the median."""
    series = read_series(reading, run.suite, tuple(run.setups))
    first = {
        name: one.reference_runs[0]
        for name, one in series.items()
        if one.reference_runs and one.setup == run.setups[name]
    }
    answers = {run_id: answers_in(reading, run_id) for run_id in set(first.values())}
    lengths = {}
    for name, run_id in first.items():
        if known := {one.case_id: one.output_length for one in answers[run_id][name] if one.outcome != Outcome.FAILED}:
            lengths[name] = dict.fromkeys(planned_ids(reading, run.id), float(median(known.values()))) | known
    return lengths


def history(vault: Vault, config: Config, suite_name: str, last: int = SHOWN) -> History:
    """Returns the last points of each of the suite's candidates, with the bars."""
    suite = config.suite(suite_name)
    with vault.read() as reading:
        points = read_points(reading, suite_name)
    shown = [point for name in suite.candidates for point in points[name][-last:]]
    return History(
        suite=suite_name,
        timezone=suite.timezone,
        bars={title: capability.level for title, capability in suite.capabilities.items()},
        points=tuple(sorted(shown, key=lambda point: point.number)),
    )


def with_alerts(vault: Vault, config: Config, verdict: Verdict) -> Verdict:
    """Adds open alerts and stale evidence to a verdict. An alert on the pick is a warning, unless it is harmless."""
    suite = config.suite(verdict.suite)
    with vault.read() as reading:
        series = read_series(reading, verdict.suite, suite.candidates)
    alerts = {
        name: f"Open alert: {fall(one.alert)}, since {day(one.alert.since, suite.timezone)}."
        for name, one in series.items()
        if one.alert
    }
    alert = series[verdict.pick].alert if verdict.pick in series else None
    on_the_pick = alerts.pop(alert.candidate) if alert and alert.is_grave else None
    last_run = max((one.measured_at for one in verdict.candidates if one.measured_at), default=None)
    notes = [" ".join(alerts.values()), staleness(suite, last_run, vault.clock())]
    return verdict.adding(warnings=filter(None, [on_the_pick]), notes=filter(None, notes))
