"""Each candidate's level, run by run."""

from collections import defaultdict

from heldout.config import Config
from heldout.drift.summaries import History, Point
from vault.cipher import Place
from vault.records import Kind
from vault.store import Reading, Vault, Writing

SHOWN = 120  # points for each candidate

_POINT = Kind("point", Point)


def record_point(writing: Writing, suite: str, point: Point) -> None:
    place = Place(f"{point.run}/{point.candidate}", suite, run_id=point.run)
    _POINT.put_many(writing, [(place, point)], replace=False)


def read_points(reading: Reading, suite: str) -> dict[str, list[Point]]:
    """By candidate, oldest first."""
    points = defaultdict(list)
    for point in sorted(_POINT.find(reading, suite=suite), key=lambda point: point.number):
        points[point.candidate].append(point)
    return points


def history(vault: Vault, config: Config, suite_name: str, last: int = SHOWN) -> History:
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
