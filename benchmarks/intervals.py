"""How often the 95% intervals hold the truth, in seeded simulations.

    python -m benchmarks.intervals [DRAWS]

Each case has its own chance of success, drawn from a Beta whose mean is the true score. A smaller concentration makes
cases differ more. The last part gives the cases of one matter a shared chance.
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtr

from heldout.stats.intervals import Sample
from heldout.verdict import Standing

TARGET = 0.94
SIZES = (7, 10, 17, 27, 50)
TRUTHS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.97, 0.99)
PAIRS = ((0.5, 0.5), (0.7, 0.5), (0.8, 0.7), (0.8, 0.8), (0.9, 0.7), (0.95, 0.9), (0.99, 0.9), (0.99, 0.99))
MATTER_SIZES = {
    "5 of 6": [6] * 5,
    "10 of 3": [3] * 10,
    "20 of 5": [5] * 20,
    "one of 15 and 15 of 1": [15] + [1] * 15,
    "1 to 8": list(range(1, 9)),
}


class Scoring(NamedTuple):
    concentration: float
    trials: int  # repeats, times the points of a rubric


SCORINGS = {
    "3 repeats, uneven cases": Scoring(0.75, 3),
    "5 repeats, uneven cases": Scoring(0.75, 5),
    "3 repeats, even cases": Scoring(5, 3),
    "5 repeats, even cases": Scoring(5, 5),
    "rubric": Scoring(3, 8),
    "rubric, 3 repeats": Scoring(3, 24),
}


def chances(random: np.random.Generator, truth: float, concentration: float, shape: tuple[int, int]) -> np.ndarray:
    return random.beta(truth * concentration, (1 - truth) * concentration, shape)


def single_scores(random: np.random.Generator, kind: str, truth: float, shape: tuple[int, int]) -> np.ndarray:
    if kind == "pass or fail":
        return (random.random(shape) < truth).astype(float)
    if kind == "continuous":
        zeros = min(0.1, 0.8 * (1 - truth))
        return chances(random, truth / (1 - zeros), 30, shape) * (random.random(shape) >= zeros)
    concentration, trials = SCORINGS[kind]
    return random.binomial(trials, chances(random, truth, concentration, shape)) / trials


def paired_scores(random: np.random.Generator, kind: str, truth: float, ease: np.ndarray) -> np.ndarray:
    """`ease` is uniform, and correlated between the two candidates."""
    if kind == "pass or fail":
        return (ease > 1 - truth).astype(float)
    concentration, trials = SCORINGS[kind]
    return random.binomial(trials, betaincinv(truth * concentration, (1 - truth) * concentration, ease)) / trials


def rows(scores: np.ndarray) -> Iterator[tuple[float, ...]]:
    """Sorted, so that equal samples are worked out once."""
    return map(tuple, np.sort(scores).tolist())


def coverage(samples: Iterator[tuple[float, ...]], bounds: Callable, truth: float) -> float:
    return float(np.mean([low <= truth <= high for low, high in map(cache(bounds), samples)]))


def single(random: np.random.Generator, draws: int) -> dict[tuple, float]:
    return {
        (kind, size, truth): coverage(
            rows(single_scores(random, kind, truth, (draws, size))),
            lambda row: Sample.independent(row).interval(),
            truth,
        )
        for kind, size, truth in product(("pass or fail", *SCORINGS, "continuous"), SIZES, TRUTHS)
    }


def paired(random: np.random.Generator, draws: int) -> dict[tuple, float]:
    found = {}
    kinds = ("pass or fail", "3 repeats, uneven cases", "rubric")
    for kind, size, truths, correlation in product(kinds, SIZES, PAIRS, (0.3, 0.8)):
        shared, *own = random.standard_normal((3, draws, size))
        eases = (ndtr(correlation**0.5 * shared + (1 - correlation) ** 0.5 * noise) for noise in own)
        first, second = (paired_scores(random, kind, *each) for each in zip(truths, eases, strict=True))
        found[kind, size, truths, correlation] = coverage(
            rows(first - second), lambda row: Sample.independent(row).paired_interval(), truths[0] - truths[1]
        )
    return found


def clustered(random: np.random.Generator, draws: int) -> tuple[dict[tuple, float], dict[tuple, float]]:
    """Allowing for matters, and ignoring them."""
    allowing, ignoring = {}, {}
    for (name, sizes), truth, concentration in product(MATTER_SIZES.items(), TRUTHS, (0.1, 1, 10)):
        matters = np.repeat(np.arange(len(sizes)), sizes)
        shared = chances(random, truth, concentration, (draws, len(sizes)))[:, matters]
        scores = (random.random(shared.shape) < shared).astype(float)
        setting, labels = (name, truth, concentration), matters.tolist()
        samples = map(tuple, scores.tolist())
        allowing[setting] = coverage(samples, lambda row, labels=labels: Sample(row, labels).interval(), truth)
        ignoring[setting] = coverage(rows(scores), lambda row: Sample.independent(row).interval(), truth)
    return allowing, ignoring


def wrong_rulings(random: np.random.Generator, draws: int) -> float:
    """With the truth on the bar, the worst share of passes, or of fails."""
    worst = 0.0
    for kind, size, bar in product(("pass or fail", *SCORINGS), SIZES, (0.8, 0.9, 0.95)):
        rule = cache(lambda row, bar=bar: Sample.independent(row).standing(bar))
        rulings = list(map(rule, rows(single_scores(random, kind, bar, (draws, size)))))
        worst = max(worst, rulings.count(Standing.PASS) / draws, rulings.count(Standing.FAIL) / draws)
    return worst


def report(label: str, found: dict[tuple, float]) -> bool:
    worst = min(found, key=found.__getitem__)
    mean = np.mean(list(found.values()))
    print(f"{label}: {len(found)} settings, mean {mean:.1%}, worst {found[worst]:.1%} at {worst}", flush=True)
    return found[worst] >= TARGET


def main(draws: int = 4000) -> int:
    random = np.random.default_rng(1)
    met = [report("single", single(random, draws)), report("paired", paired(random, draws))]
    allowing, ignoring = clustered(random, draws)
    met.append(report("cases that share matters", allowing))
    report("the same, were matters ignored", ignoring)
    print(
        f"with the truth on the bar, a pass or a fail is given at worst {wrong_rulings(random, draws):.1%} of the time"
    )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
