"""What a probe for contamination found, and how every surface words it."""

from datetime import datetime
from enum import StrEnum
from math import comb

from pydantic import computed_field

from heldout.verdict import Summary
from heldout.wording import count

CAVEAT = "A clean probe proves nothing: a model can learn from text that it cannot recite."

_BY_CHANCE = 0.05


class Sign(StrEnum):
    CONTAMINATED = "contaminated"
    UNCLEAR = "unclear"
    NONE_FOUND = "none_found"
    UNMEASURED = "unmeasured"


class Probe(Summary):
    model: str
    at: datetime
    canary: bool | None = None  # whether it completed the canary; None when it was not asked
    cases: int = 0  # asked for, each with its control
    recited: int = 0  # from the true opening, and not from the control
    controls_recited: int = 0  # the other way round
    problem: str | None = None  # why it could not be probed in full, as a clause

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Sign:
        """By a one-sided sign test of cases against their controls. Nothing guesses a canary."""
        pairs = self.recited + self.controls_recited
        chance = sum(comb(pairs, wins) for wins in range(self.recited, pairs + 1)) / 2**pairs
        if self.canary or chance <= _BY_CHANCE:
            return Sign.CONTAMINATED
        if self.recited > self.controls_recited:
            return Sign.UNCLEAR
        return Sign.UNMEASURED if self.problem else Sign.NONE_FOUND

    @property
    def finding(self) -> str:
        if self.outcome == Sign.UNMEASURED:
            return f"{self.model} could not be probed: {self.problem}."
        leads = {Sign.CONTAMINATED: "has learnt sealed text", Sign.UNCLEAR: "may have learnt sealed text"}
        evidence = [] if self.canary is None else [f"{'completed' if self.canary else 'did not complete'} the canary"]
        if self.cases:
            controls = f"{self.controls_recited} of as many never-sent controls"
            evidence.append(f"recited {self.recited} of {count(self.cases, 'case')}, against {controls}")
        return (
            f"{self.model} {leads.get(self.outcome, 'showed no sign of contamination')}: it {' and '.join(evidence)}."
        )
