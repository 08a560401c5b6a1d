"""The cases of one task, with its prompt, candidates and capabilities."""

from pydantic import Field, field_validator

from heldout.config.anonymising import Anonymising
from heldout.config.capability import DEFAULT_CAPABILITIES, Capability, Locale
from heldout.config.deciding import Ceilings, Slices
from heldout.config.drift import Cron, Drift, Zone
from heldout.config.grading import Grading
from heldout.config.seal import Seal
from heldout.config.section import Section, Share


class Suite(Section):
    about: str = ""
    prompt: str = "{{input}}"
    prompt_file: str | None = None  # loading puts its text in `prompt`
    system: str = ""
    rewordings: tuple[str, ...] = ()  # other ways to put the prompt, run to measure the spread
    candidates: tuple[str, ...] = ()
    repeats: int = Field(default=1, ge=1, le=100)

    capabilities: dict[str, Capability] = Field(default_factory=lambda: dict(DEFAULT_CAPABILITIES))
    ceilings: Ceilings = Ceilings()
    slices: Slices = Slices()
    locale: Locale | None = None
    judge: str | None = None
    second_judge: str | None = None
    judge_repeats: int = Field(default=1, ge=1, le=9)

    sealed_share: Share = 1 / 3
    seal: Seal = Seal()
    anonymise: Anonymising = Anonymising()

    schedule: Cron | None = None
    timezone: Zone = "UTC"
    drift: Drift = Drift()
    grading: Grading = Grading()

    @field_validator("capabilities", mode="before")
    @classmethod
    def _default_when_blank(cls, capabilities: object) -> object:
        return capabilities or dict(DEFAULT_CAPABILITIES)

    @property
    def judges(self) -> tuple[str, ...]:
        """The models that scoring may call."""
        if not any(capability.may_be_judged for capability in self.capabilities.values()):
            return ()
        return tuple(name for name in (self.judge, self.second_judge) if name)
