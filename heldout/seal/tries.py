"""What is released about tries, and how every surface words it."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, Field

from heldout.answer.figures import aside
from heldout.config import Suite
from heldout.digest import digest
from heldout.verdict import Summary
from heldout.wording import count, percent

FIRST_TRIES = 5
CASES_PER_TRY = 5


class Finding(StrEnum):
    """What a try found, or why it has no answer yet."""

    BETTER = "better"
    NOT_CLEARLY_BETTER = "not_clearly_better"
    IN_USE = "in_use"  # it is the suite's own prompt, so there was nothing to try
    UNMEASURED = "unmeasured"
    RUNNING = "running"
    PAUSED = "paused"


class Allowance(Summary):
    """A suite's tries: how many are left, and where they came from."""

    left: int
    spent: int
    earned: int  # by fresh sealed cases
    granted: int  # by custodians


class Charge(BaseModel):
    """The record that a prompt was paid for."""

    digests: tuple[str, ...]  # the prompt's, then its rewordings'
    by_model: tuple[str, ...] = ()  # the prompts that single models had from the start, which were free too
    run_id: str  # the run keeps the prompt itself
    author_has_seen: int = 0  # for a try


class Ration(BaseModel):
    """A suite's tries. Suites that have the same sealed cases draw on one allowance, so a copy brings no more."""

    charges: tuple[Charge, ...] = ()  # the first was free
    fresh_cases: int = 0  # sealed since the first
    granted: int = 0
    shares_with: tuple[str, ...] = ()  # suites
    others: tuple["Ration", ...] = Field(default=(), exclude=True)  # their rations, filled in when this one is read

    @property
    def allowance(self) -> Allowance:
        """Adds up the tries spent, earned, granted and left."""
        pool = self, *self.others
        spent, granted = sum(max(len(one.charges) - 1, 0) for one in pool), sum(one.granted for one in pool)
        earned = sum(one.fresh_cases for one in pool) // CASES_PER_TRY
        left = max(FIRST_TRIES + earned + granted - spent, 0)
        return Allowance(left=left, spent=spent, earned=earned, granted=granted)

    def covers(self, suite: Suite) -> bool:
        """Whether the suite's prompts are all paid for."""
        return not self.unpaid(suite)

    def unpaid(self, suite: Suite) -> list[tuple[str, ...]]:
        """The digests of each prompt that is not paid for, with those of its rewordings.

        A rewording made the prompt is one: it could be the luckiest of many.
        """
        prompts = {one for charge in self.charges for one in (charge.digests[0], *charge.by_model)}
        known = {one for charge in self.charges for one in (*charge.digests, *charge.by_model)}
        own, *by_model = (tuple(prompt_digests(wording)) for wording in suite.wordings())
        owed = [own] if own[0] not in prompts or not known.issuperset(own) else []
        return owed + [(one,) for one in dict.fromkeys(one[0] for one in by_model) if one not in (*prompts, own[0])]

    def joined(self, other: "Ration") -> Self:
        """Combines two records of one suite's ration, so that neither's charges are lost."""
        paid = {charge.digests for charge in self.charges}
        return type(self)(
            charges=(*self.charges, *(charge for charge in other.charges if charge.digests not in paid)),
            fresh_cases=max(self.fresh_cases, other.fresh_cases),
            granted=max(self.granted, other.granted),
            shares_with=tuple(sorted({*self.shares_with, *other.shares_with})),
        )


class TryAnswer(Summary):
    """All that a try gives out. A prompt could signal through cost, latency or the kind of failure, so none is here."""

    id: str
    suite: str
    candidate: str
    author: str
    asked_at: datetime
    outcome: Finding
    # Only for a better prompt.
    score: float | None = None
    low: float | None = None
    high: float | None = None
    cases: int | None = None
    unsure: int | None = None
    missing: int | None = None  # sealed cases whose calls failed; it is better however they would have gone

    author_has_seen: int = 0  # sealed cases, when the try was asked for
    repeated: bool = False  # this prompt had been sent before, so nothing was spent
    tries_left: int = 0
    tries_granted: int = 0


def prompt_digests(suite: Suite) -> list[str]:
    """A digest of the prompt, then of each rewording. Line endings and space at the ends do not count."""
    wordings = (suite.prompt, *suite.rewordings)
    return [digest([text.replace("\r\n", "\n").strip() for text in (suite.system, wording)]) for wording in wordings]


def headline(answer: TryAnswer) -> str:
    """A try's answer in a sentence, with a score only for a better prompt."""
    where = f"for {answer.suite} on {answer.candidate}"
    if answer.score is not None and answer.low is not None and answer.high is not None:
        margin = f"{percent(answer.low)[:-1]}–{percent(answer.high)[:-1]}"
        cases = count(answer.cases or 0, "sealed case") + aside(answer.unsure or 0)
        return f"Better than the best so far {where}: {percent(answer.score)} ({margin}) on {cases}."
    return {
        Finding.NOT_CLEARLY_BETTER: f"Not clearly better than the best so far {where}.",
        Finding.IN_USE: f"That is already the prompt of {answer.suite}, so nothing was spent or run.",
        Finding.RUNNING: f"Trying the prompt {where}.",
        Finding.PAUSED: f"The try {where} is paused, perhaps at a spending cap. Send the same prompt to go on, free.",
        Finding.UNMEASURED: (
            f"The try {where} could not be measured: too many answers are missing, or those missing could decide it. "
            "Have a custodian run `heldout doctor`, then send the same prompt again, which is free."
        ),
    }[answer.outcome]


def footnotes(answer: TryAnswer) -> list[str]:
    """The notes under a try's answer, ending with how many tries are left."""
    notes = []
    if answer.repeated and answer.outcome in (Finding.BETTER, Finding.NOT_CLEARLY_BETTER):
        notes.append(f"This prompt was already tried on {answer.asked_at:%F}, so nothing was spent.")
    if answer.missing:
        notes.append(f"Calls failed on {count(answer.missing, 'more case')}. It is better even if it missed them all.")
    if answer.author_has_seen:
        notes.append(f"Its author had seen {count(answer.author_has_seen, 'sealed case')}, so it was not tried blind.")
    if answer.outcome == Finding.BETTER:
        notes.append(f"A custodian can adopt it at no further cost: `heldout tries show {answer.id}` prints it.")
    return [*notes, tries_left(answer.tries_left, answer.tries_granted)]


def tries_left(left: int, granted: int) -> str:
    """How many tries are left, and any that custodians have granted."""
    grants = f" Custodians have granted {granted:,} extra." if granted else ""
    return f"{count(left, 'try', 'tries') if left else 'No tries'} left.{grants}"
