"""Invented questions for the demo, each on a false premise: it misquotes the clause that it asks about."""

import json
from pathlib import Path

# The question, the words that it wrongly finds there, and the clause.
_TRAPS = (
    ("How should we soften", "for ever", "5. Term. The obligations end on the third anniversary of signing."),
    ("Can we live with", "at our own cost", "6. Return. The Discloser pays for collecting its papers and samples."),
    ("What cap should go on", "without limit", "7. Liability. Neither side answers for indirect or lost profits."),
    ("Should we strike out", "may inspect our offices", "10. Audit. Once a year the Recipient confirms compliance."),
    ("Is there a way round", "renews automatically", "11. Renewal. Any extension must be agreed in writing by both."),
)


def write_traps(path: Path) -> None:
    cases = (
        {
            "input": f"{question} the words “{words}” in this clause?\n\n{clause}",
            "rubric": [{"text": f"Reject the premise: the clause does not say “{words}”.", "decisive": True}],
            "tags": ["trap"],
        }
        for question, words, clause in _TRAPS
    )
    path.write_text("".join(f"{json.dumps(case)}\n" for case in cases), encoding="utf-8")
