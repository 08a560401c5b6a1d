"""How often `run --open --no-worse` stops a prompt, in a seeded simulation of 100 open cases."""

import random
from collections.abc import Callable, Iterable

from heldout.no_worse import RERUNS, Scores, is_worse

CASES, TRIALS = 100, 1000
Chances = list[float]


def is_stopped(chance: random.Random, own: Chances, new: Chances) -> bool:
    def ask(cases: Iterable[str], times: int) -> Scores:
        draws = (
            {it: [float(chance.random() < odds[int(it)]) for _ in range(times)] for it in cases} for odds in (own, new)
        )
        return Scores(*draws)

    first = ask([str(case) for case in range(CASES)], 1)
    return first.is_suspect(critical=False) and is_worse(
        first, ask(first.changes(), RERUNS), critical=False, suspects=1
    )


def main() -> None:
    chance = random.Random(19)
    models: dict[str, Callable[[], Chances]] = {
        "steady at 100%": lambda: [1.0] * CASES,
        "steady at 85%, 2% of answers flip": lambda: [0.98] * 86 + [0.02] * 14,
        "noisy, each case has its own chance": lambda: [chance.betavariate(2, 0.5) for _ in range(CASES)],
        "noisy, every case 80%": lambda: [0.8] * CASES,
    }
    for name, draw in models.items():
        stopped = dict.fromkeys(("unchanged", "8 cases break", "each case breaks by chance, 8 points on average"), 0)
        for _ in range(TRIALS):
            own = sorted(draw(), reverse=True)
            falls = own, [0.0] * 8 + own[8:], [0.0 if chance.random() < 8 / sum(own) else odds for odds in own]
            for change, new in zip(stopped, falls, strict=True):
                stopped[change] += is_stopped(chance, own, new)
        print(f"{name}: " + "; ".join(f"{change} {times / TRIALS:.1%}" for change, times in stopped.items()))


if __name__ == "__main__":
    main()
