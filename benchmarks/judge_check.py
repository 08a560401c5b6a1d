"""How often the judge check's intervals hold the truth, on simulated grades.

python -m benchmarks.judge_check
"""

from random import Random

from heldout.stats.agreement import Estimate, agreement, false_passes, kappa, length_bias

GOOD, PASSES_GOOD, PASSES_BAD = 0.8, 0.95, 0.25
TRIALS = 2000


def holds(estimate: Estimate | None, truth: float) -> bool:
    """Giving no figure is not a wrong one."""
    return estimate is None or estimate.low <= truth <= estimate.high


def main() -> None:
    agrees = GOOD * PASSES_GOOD + (1 - GOOD) * (1 - PASSES_BAD)
    passes = GOOD * PASSES_GOOD + (1 - GOOD) * PASSES_BAD
    chance = GOOD * passes + (1 - GOOD) * (1 - passes)
    truths = (agrees, (agrees - chance) / (1 - chance), PASSES_BAD, 0.0)
    random = Random(0)
    print("outputs  agreement  kappa  false passes  length bias")
    for size in (20, 30, 50, 100):
        held = [0] * len(truths)
        for _ in range(TRIALS):
            goods = [random.random() < GOOD for _ in range(size)]
            outputs = [[(good, random.random() < (PASSES_GOOD if good else PASSES_BAD))] for good in goods]
            lengths = [random.randrange(1000) + 300 * good for good in goods]
            found = agreement(outputs), kappa(outputs), false_passes(outputs), length_bias(outputs, lengths)
            held = [count + holds(one, truth) for count, one, truth in zip(held, found, truths, strict=True)]
        shares = (f"{count / TRIALS:{width}.1%}" for count, width in zip(held, (11, 7, 14, 13), strict=True))
        print(f"{size:7}", *shares, sep="")


if __name__ == "__main__":
    main()
