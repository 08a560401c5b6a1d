"""CPU time to score one output by rule, from the reply to its scores.

python -m benchmarks.checks_speed
"""

import asyncio
import time

from heldout.case import Case
from heldout.config import Suite
from heldout.result import Outcome, Reply
from jobs.scoring import score

ROUNDS = 2_000
EXAMPLES = (
    ({"check": "text"}, "Acme Ltd", "acme ltd"),
    ({"check": "number"}, "41,250,000", "41250000"),
    ({"check": "number", "field": "net_pay"}, {"net_pay": "41,250,000"}, '{"net_pay": 41250000}'),
    ({"check": "number"}, "500", "Gross is 600 and tax is 100, so the net pay is 500."),
    ({"check": "date"}, "2025-03-21", "21 March 2025"),
    ({"check": "choice"}, "No", "No, it is not hearsay."),
    ({"check": "fuzzy"}, "John Smith", "It is Jon Smith."),
    ({"check": "grounded"}, "41,250,000", "41250000"),
)


async def microseconds(capability: dict, expected: object, output: str) -> float:
    arguments = (
        Suite(capabilities={"it": capability}),
        Case(expected=expected),
        Reply(outcome=Outcome.ANSWERED, text=output),
    )
    assert (await score(*arguments, None)).scores == {"it": 1}
    started = time.process_time()
    for _ in range(ROUNDS):
        await score(*arguments, None)
    return (time.process_time() - started) / ROUNDS * 1e6


if __name__ == "__main__":
    for example in EXAMPLES:
        print(f"{asyncio.run(microseconds(*example)):6.0f} µs  {example[0]['check']:9}{example[2]}")
