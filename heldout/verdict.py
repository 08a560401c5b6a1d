"""What the gate releases about a suite. These types hold figures and names from the configuration, never case text."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field


class Summary(BaseModel):
    model_config = ConfigDict(frozen=True)


class Standing(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    TOO_CLOSE = "too_close"


class CapabilityVerdict(Summary):
    """Figures are None when too little was measured to give any."""

    bar: float
    critical: bool = False
    score: float | None = None
    low: float | None = None
    high: float | None = None
    cases: int = 0
    verdict: Standing | None = None
    meets_bar: bool = False  # by the observed mean, which is what the pick goes by
    failures: int = 0  # for a critical bar: the cases that failed, on either side
    unscored: int = 0
    open_score: float | None = None
    open_cases: int = 0


class CandidateVerdict(Summary):
    name: str
    size: float | None = None
    capabilities: dict[str, CapabilityVerdict]
    cost_per_case: float | None = None
    judge_cost_per_case: float | None = None
    latency_p50: float | None = None
    calls: int = 0
    missing: int = 0
    truncated: int = 0
    refused: int = 0
    served_models: tuple[str, ...] = ()
    measured_at: datetime | None = None
    unmeasured: str | None = None  # why this candidate has no verdict
    dropped: bool = False  # by a shortlist, which is no failure to measure


class Verdict(Summary):
    suite: str
    pick: str | None
    provisional: bool
    candidates: tuple[CandidateVerdict, ...]  # smallest first
    sealed_cases: int = 0
    open_cases: int = 0
    measured_at: datetime | None = None  # of the oldest evidence used
    notes: tuple[str, ...] = Field(default=())  # whole sentences, shown under the table on every surface

    @property
    def measured(self) -> bool:
        return any(not candidate.unmeasured or candidate.dropped for candidate in self.candidates)
