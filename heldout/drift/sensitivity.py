"""How large a drop a suite can detect."""

from collections.abc import Mapping, Sequence
from math import ceil, sqrt

# Within-case variance of a model that is steadily right or wrong on most cases, and wavers on a few.
TYPICAL_NOISE = 0.07


def noise(baseline: Mapping[str, Sequence[float]]) -> float | None:
    """The pooled variance of scores within cases."""
    freedom = sum(len(scores) - 1 for scores in baseline.values())
    squares = sum(sum(x * x for x in scores) - sum(scores) ** 2 / len(scores) for scores in baseline.values())
    return max(squares, 0) / freedom if freedom else None


def detectable_drop(variance: float, cases: int, repeats: int, smallest_drop: float) -> float:
    """The drop that is caught within two runs about nine times in ten. benchmarks/drift.py checks the multipliers."""
    error = sqrt(variance / cases / repeats)
    fewest_cases = 2 if repeats == 1 else 1  # one lost answer does not pass the screen
    drop = max(2.7 * error, smallest_drop + 1.5 * error, fewest_cases / cases + error)
    return min(1.0, ceil(round(drop * 100, 6)) / 100)
