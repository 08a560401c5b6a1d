"""One pass of candidates over a suite."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Self

from pydantic import Field

from heldout.case import CaseFacts
from heldout.config import Config, Suite
from heldout.digest import digest
from heldout.sealed import Confidential

# The version of the marking code. Raise it with any change to a check or to the judge's prompt that can change a mark:
# stored outputs are then marked again, by `jobs.upgrade`.
MARKING = 1


class Purpose(StrEnum):
    """What a run is for."""

    MEASURE = "measure"  # the only kind that verdicts rest on
    MONITOR = "monitor"  # the drift monitor's enrolment passes and rechecks
    TRY = "try"
    OPEN = "open"  # a developer's run, on open cases alone


class Status(StrEnum):
    """Where a run stands."""

    RUNNING = "running"
    PAUSED = "paused"  # by a person or a spending cap; `heldout run` finishes it
    COMPLETE = "complete"


class Setup(Confidential):
    """Digests of everything on our side that shapes a candidate's scores. Equal setups give comparable results."""

    model: str
    asking: str
    scoring: dict[str, str]  # by capability; each covers `marking`, and `about` where a judge reads it
    marking: int = 0  # the version of the marking code

    @classmethod
    def of(cls, candidate: str, suite: Suite, config: Config) -> Self:
        """A candidate's setup as the configuration now has it."""
        model, asked = suite.tuned(candidate, config.model(candidate)), suite.for_model(candidate)
        # As text, since a model fills in a schema in the order of its keys.
        options = [json.dumps(asked.options())] if asked.options() else []
        return cls(
            model=digest(model.identity),
            asking=digest(asked.prompt, asked.system, model.parameters, suite.seal.canary, *options),
            scoring=scoring_of(suite, config),
            marking=MARKING,
        )

    def marked_again(self, then: Suite, today: Suite, config: Config) -> Self:
        """This setup of the suite `then`, once today's code has marked its outputs as the suite `today`.

        A capability whose judge has been replaced since keeps its digest, and so still waits for `heldout rescore`.
        """
        scoring = dict(self.scoring)
        if set(then.judges) <= config.models.keys():
            judging = _judging(then, config)
            for name, current in scoring_of(today, config).items():
                if self.scoring.get(name) in {_scoring(then, name, one, self.marking) for one in (None, judging)}:
                    scoring[name] = current
        return self.model_copy(update={"scoring": scoring, "marking": MARKING})

    def allowed_a_judge(self, suite: Suite, capability: str) -> bool:
        """Whether a judge could have had a hand in that capability's scores, when they were given."""
        return self.scoring.get(capability) != _scoring(suite, capability, None, self.marking)


def scoring_of(suite: Suite, config: Config) -> dict[str, str]:
    """By capability, a digest of everything that decides its scores."""
    judging = _judging(suite, config)
    return {
        name: _scoring(suite, name, judging if capability.may_be_judged else None, MARKING)
        for name, capability in suite.capabilities.items()
    }


def _judging(suite: Suite, config: Config) -> object:
    judges = [(config.model(name).identity, config.model(name).parameters) for name in suite.judges]
    return (judges, suite.judge_repeats) if judges else None


def _scoring(suite: Suite, capability: str, judging: object, marking: int) -> str:
    settings = suite.capabilities[capability].method, suite.locale, judging
    return digest(*settings, marking, suite.about if judging else "") if marking else digest(*settings)


class Call(NamedTuple):
    """One request to a candidate, by ids alone."""

    case_id: str
    repeat: int = 0
    wording: int = 0
    phrasing: int = 0


class Run(Confidential):
    """One pass of candidates over a suite: what was asked for, and how far it has got."""

    id: str
    number: int = 0  # rises from run to run, whatever the clocks say
    suite: str
    purpose: Purpose
    actor: str
    definition: Suite  # as it stood when the run was asked for
    setups: dict[str, Setup]  # by candidate
    variants: bool = True  # whether rewordings and rephrasings are asked too
    shortlist: bool = False
    only: tuple[str, ...] = ()  # the cases of an open run that asks just some
    started_at: datetime

    status: Status = Status.RUNNING
    finished_at: datetime | None = None
    pause_reason: str = ""
    stopped: dict[str, str] = Field(default_factory=dict)  # candidates that could not be measured, and why
    dropped: dict[str, str] = Field(default_factory=dict)  # candidates that a shortlist did not need, and why
    cost: float = 0  # USD known to be spent, judges included, as of the last pause or the finish
    by_custodian: bool = False  # an open run or a try that the developers' budget does not pay for
    awaits_judge: bool = False  # it was marked again after an upgrade, by rules alone

    @property
    def has_old_marks(self) -> bool:
        """Whether an earlier version of the marking code scored it."""
        return any(setup.marking < MARKING for setup in self.setups.values())

    @property
    def in_question(self) -> list[str]:
        """The candidates that the run set out to measure to the end."""
        return [name for name in self.setups if name not in self.dropped]

    @property
    def in_play(self) -> list[str]:
        """The candidates that are neither dropped nor stopped."""
        return [name for name in self.in_question if name not in self.stopped]

    @property
    def terms(self) -> tuple[object, ...]:
        """What decides the run's questions. Where two runs have equal terms, one may finish for the other."""
        suite = self.definition
        return self.purpose, self.setups, suite.repeats, suite.rewordings, self.shortlist, self.by_custodian, self.only

    def calls(self, cases: Iterable[CaseFacts]) -> Iterator[Call]:
        """What each candidate is asked."""
        for case in cases:
            yield from (Call(case.id, repeat) for repeat in range(self.definition.repeats))
            if self.variants:
                yield from (Call(case.id, wording=n + 1) for n in range(len(self.definition.rewordings)))
                yield from (Call(case.id, phrasing=n + 1) for n in range(case.rephrasings))


class Planned(NamedTuple):
    """A run that is checked and not yet stored, with its cases."""

    run: Run
    cases: list[CaseFacts]
