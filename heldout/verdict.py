"""What the gate releases about a suite. These types hold figures, names and tags, never case text."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from heldout.case import Side
from heldout.config.suite import Ceilings

Variation = Literal["repeats", "rewordings", "rephrasings"]


class Summary(BaseModel):
    """A frozen value that holds no case text, and so may leave the vault."""

    model_config = ConfigDict(frozen=True)


class Standing(StrEnum):
    """How a score stands against its bar, once chance is allowed for."""

    PASS = "pass"
    FAIL = "fail"
    TOO_CLOSE = "too_close"


class Settling(Summary):
    """How many more cases would settle a close call."""

    cases: int
    flawless: bool  # certain if all are right; otherwise an 80% chance at the rate seen so far


class SliceScore(Summary):
    """A score on some of the cases, with its interval."""

    score: float
    low: float
    high: float
    cases: int
    unsure: int = 0
    best_score: float | None = None  # if every unsure mark is a pass; None when there is none

    @property
    def at_best(self) -> float:
        return self.best_score or self.score


class LabelVerdict(Summary):
    """How the cases whose right answer is one label went."""

    sealed: SliceScore | None = None  # None when there are none, or too few to release
    open: SliceScore | None = None
    always_missed: bool = False


class CapabilityVerdict(Summary):
    """One candidate's score on one capability, against its bar.

    Figures are None when too little was measured to give any.
    """

    bar: float
    critical: bool = False
    score: float | None = None
    low: float | None = None
    high: float | None = None
    cases: int = 0
    matters: int = 0
    verdict: Standing | None = None
    meets_bar: bool = False  # by the observed mean, which is what the pick goes by
    to_settle: Settling | None = None
    failures: int = 0  # for a critical bar: the cases that failed, on either side
    earlier_failures: int = 0  # those of them that passed this time, after graders had confirmed a failure
    unseen_rate: float | None = None  # for a critical bar with no failure: the rate that could have gone unseen
    unsure: int = 0  # answers that count as misses in `score` and `low`, and as passes in `high`
    best_score: float | None = None  # if every one of those is a pass; None when there is none
    unknown: int = 0  # failed calls and unscored outputs, which only `verdict` allows for
    could_meet_bar: bool = False  # if the unsure and the unknown all went its way
    hinges: bool = False  # `verdict` would differ by how they go, so it is `too_close`
    unscored: int = 0
    labels: dict[str, LabelVerdict] = {}
    open_unsure: int = 0  # beside the sealed ones; 0 in a run on open cases, where `unsure` has them
    open_score: float | None = None
    open_cases: int = 0
    inflated: bool = False  # the open score is well above this one, by more than chance

    @property
    def to_look_at(self) -> int:
        """The unsure answers that bear on the bar. A critical failure counts on an open case too."""
        return self.unsure + self.open_unsure * self.critical


class Spread(Summary):
    """How far a score moves from one repeat, rewording or rephrasing to another."""

    across: Variation
    capability: str
    spread: float | None  # the best score less the worst; None when too few sealed cases vary
    cases: int
    open_scores: tuple[float, ...] = ()  # the original first

    @property
    def varies(self) -> bool:
        return bool(self.spread) or len(set(self.open_scores)) > 1


class Flip(Summary):
    """Each of two candidates leads in some repeat, rewording or rephrasing."""

    across: Variation
    capability: str
    candidates: tuple[str, str]


class CandidateVerdict(Summary):
    """One candidate's figures: its scores, its cost and speed, and what could not be measured."""

    name: str
    size: float | None = None
    public_rank: int | None = None
    capabilities: dict[str, CapabilityVerdict]
    chance: float | None = None  # that it truly meets every bar that is not critical
    cost_per_case: float | None = None
    judge_cost_per_case: float | None = None
    latency_p50: float | None = None
    over_ceilings: tuple[str, ...] = ()
    calls: int = 0
    missing: int = 0
    truncated: int = 0
    refused: int = 0
    too_long: int = 0  # of those refused
    unrun_cases: int = 0  # sealed since it was measured
    spreads: tuple[Spread, ...] = ()
    served_models: tuple[str, ...] = ()
    measured_at: datetime | None = None
    outdated: bool = False  # its prompt or settings have changed since
    later_failure: str | None = None  # why a newer run could not measure it
    unmeasured: str | None = None  # why this candidate has no verdict
    dropped: bool = False  # by a shortlist, which is no failure to measure

    @property
    def meets_every_bar(self) -> bool:
        return not self.unmeasured and all(figures.meets_bar for figures in self.capabilities.values())

    @property
    def qualifies(self) -> bool:
        """Whether it meets every bar within the ceilings."""
        return self.meets_every_bar and not self.over_ceilings

    @property
    def could_qualify(self) -> bool:
        """Whether it would qualify if its unsure marks, failed calls and unscored outputs went its way."""
        if self.unmeasured:
            lost = self.missing or any(figures.unscored for figures in self.capabilities.values())
            return bool(lost) and not self.dropped and not self.ruled_out
        return not self.over_ceilings and all(figures.could_meet_bar for figures in self.capabilities.values())

    @property
    def ruled_out(self) -> bool:
        """Whether it has a critical failure."""
        return any(figures.failures for figures in self.capabilities.values())


class Difference(Summary):
    """The first candidate's score less the second's, on the cases that both were scored on."""

    difference: float
    low: float
    high: float
    cases: int
    matters: int
    better: str | None  # None when the interval includes zero
    missing: int = 0  # cases where either has a failed call or an unscored output; `low` and `high` allow for them


class Comparison(Summary):
    """Two candidates on the same cases."""

    first: str
    second: str
    capabilities: dict[str, Difference]
    told_apart: bool  # on any capability, or because just one of them is ruled out
    cheaper: str | None  # None when they are alike, or a figure is unknown
    faster: str | None


class HeadToHead(Comparison):
    """A comparison with all that is needed to show it by itself."""

    suite: str
    candidates: tuple[CandidateVerdict, CandidateVerdict]
    warnings: tuple[str, ...] = ()


class Slice(Summary):
    """The candidates' scores on the cases that share a tag or a band of length."""

    by: str  # a tag family, "tag" for bare tags, or "length"
    name: str
    side: Side
    cases: int
    scores: dict[str, dict[str, SliceScore]]  # by candidate, then capability; one that is withheld is absent


class Tag(Summary):
    """A tag that may be named, and the released score that its sealed cases are part of."""

    name: str
    cases: int = 0  # sealed and scored; 0 where there are too few to say
    within: str | None = None  # the sealed slice that holds them; None for the suite as a whole


class Loss(Summary):
    """A slice where a leader is behind a candidate that it beats or matches overall, or the pick is under a bar."""

    by: str
    slice: str
    side: Side
    capability: str
    candidate: str
    score: float
    cases: int
    rival: str | None  # None when it is the bar that it loses to
    rival_score: float
    clear: bool  # by more than chance, allowing for the number of slices looked at


class RankReversal(Summary):
    """`ahead` scores higher here than `behind`, which has the better public rank."""

    ahead: str
    behind: str
    clear: bool


class Verdict(Summary):
    """Which candidate to use for a suite, how sure that is, and the figures behind it."""

    suite: str
    pick: str | None
    provisional: bool
    candidates: tuple[CandidateVerdict, ...]  # smallest first
    side: Side = Side.SEALED  # what the scores rest on
    ordered_by: Literal["size", "cost"] = "size"
    safer: str | None = None  # the smallest that is more likely than not to truly meet every bar
    nearest: str | None = None  # when there is no pick
    contenders: tuple[str, ...] = ()  # could be the pick instead, once unsure marks and missing calls are known
    ceilings: Ceilings = Ceilings()
    sealed_cases: int = 0  # scored, like the open ones
    open_cases: int = 0
    waiting_cases: int = 0
    sealed_held: int = 0  # scored or not, as `heldout cases` counts them
    open_held: int = 0
    measured_at: datetime | None = None  # of the oldest evidence used
    open_disputes: int = 0
    judge: Literal["unchecked", "poor", "sound"] | None = None  # by its agreement with people; None with no judge
    rules: Literal["unchecked", "poor", "sound"] | None = None  # likewise for the rules' marks; None with no sample
    rule_agreement: float | None = None
    comparisons: tuple[Comparison, ...] = ()  # the pick, or else the nearest, against each other candidate
    slices: tuple[Slice, ...] = ()
    tags: tuple[Tag, ...] = ()
    losses: tuple[Loss, ...] = ()  # most important first
    flips: tuple[Flip, ...] = ()
    rank_reversals: tuple[RankReversal, ...] = ()
    warnings: tuple[str, ...] = ()  # reasons not to act on the pick as it stands, shown straight under the headline
    notes: tuple[str, ...] = ()  # shown under the table on every surface
    details: tuple[str, ...] = ()  # shown only with --details and in the report

    @property
    def measured(self) -> bool:
        """Whether any candidate was measured, or dropped by a shortlist."""
        return any(not candidate.unmeasured or candidate.dropped for candidate in self.candidates)

    @property
    def undecided(self) -> bool:
        """Whether unsure marks or missing answers leave it open that any candidate meets every bar."""
        qualified = [one.capabilities.values() for one in self.candidates if one.qualifies]
        if not qualified:
            return any(not self.candidate(name).unmeasured for name in self.contenders)
        return all(any(figures.critical and figures.to_look_at for figures in bars) for bars in qualified)

    @property
    def leader(self) -> CandidateVerdict | None:
        """The pick, or else the nearest."""
        return next((one for one in self.candidates if one.name == (self.pick or self.nearest)), None)

    def candidate(self, name: str) -> CandidateVerdict:
        return next(one for one in self.candidates if one.name == name)

    def adding(self, *, warnings: Iterable[str] = (), notes: Iterable[str] = (), details: Iterable[str] = ()) -> Self:
        """A copy with more warnings, notes or details, each a whole sentence."""
        added = {"warnings": warnings, "notes": notes, "details": details}
        return self.model_copy(update={kind: (*getattr(self, kind), *more) for kind, more in added.items()})
