"""How far a mean score can be trusted. Every function takes one mean per case: repeats are never cases."""

from collections.abc import Sequence
from math import fsum

from heldout.verdict import Standing

# Sums of thirds and tenths land a hair under the bar that they equal.
ROUNDING = 1e-9


def interval(scores: Sequence[float], tail: float = 0.025) -> tuple[float, float]:
    """The padded Beta interval. On passes and fails it is exactly Clopper–Pearson's."""
    return _lower_bound(scores, tail), 1 - _lower_bound([1 - score for score in scores], tail)


def standing(scores: Sequence[float], bar: float) -> Standing:
    low, high = interval(scores, tail=0.05)
    if low >= bar:
        return Standing.PASS
    return Standing.FAIL if high < bar else Standing.TOO_CLOSE


def _lower_bound(scores: Sequence[float], tail: float) -> float:
    """A quantile of the Beta that has the mean and spread of the scores with one 0 added."""
    from scipy.special import betaincinv  # a quarter of a second, which stored verdicts need not pay

    padded = [*scores, 0.0]
    mean = fsum(padded) / len(padded)
    if mean < ROUNDING:
        return 0.0
    variance = fsum((score - mean) ** 2 for score in padded) / len(padded)
    strength = mean * (1 - mean) * (len(padded) + 1) / variance - 1
    return float(betaincinv(mean * strength, (1 - mean) * strength, tail))
