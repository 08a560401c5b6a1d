"""A suite's settings: its prompt, candidates and capabilities, and the sections beneath them."""

from datetime import timedelta
from difflib import get_close_matches
from typing import Annotated, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, JsonValue, field_validator

from heldout.config.capability import DEFAULT_CAPABILITIES, Capability, Locale
from heldout.config.model import Model
from heldout.config.request import ForModel, ResponseFormat, ToolChoice, Tools
from heldout.config.section import Duration, Section, Share
from heldout.config.slack import Channel, Members
from heldout.cron import timetable
from heldout.tools import Tool

_NAME_MODEL = "dslim/distilbert-NER"


class Anonymising(Section):
    name_model: str = _NAME_MODEL  # a Hugging Face NAME@REVISION, or a folder
    multilingual_model: str = "FacebookAI/xlm-roberta-base"  # the same, for other languages than English
    detector: str | None = None  # one of `models`, which is asked for names too
    unmeasured_languages: tuple[str, ...] = ()  # ISO 639 codes that may be sealed with no review all the same
    organisations: bool = False
    birth_dates: bool = False
    ocr_languages: str | None = None  # Tesseract's, such as fas+eng; without it, scans are read by RapidOCR
    keep: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()

    @property
    def has_own_name_model(self) -> bool:
        """Whether the team has brought a model, which may read scripts that the default cannot."""
        return self.name_model != _NAME_MODEL


class Ceilings(Section):
    cost_per_case: float | None = Field(default=None, ge=0)  # USD, without the judge
    latency: Duration | None = None  # of the median call

    def exceeded_by(self, cost_per_case: float | None, latency: float | None) -> tuple[str, ...]:
        """An unknown figure is not known to be under its ceiling."""
        limits = {
            "cost_per_case": (cost_per_case, self.cost_per_case),
            "latency": (latency, None if self.latency is None else self.latency.total_seconds()),
        }
        return tuple(
            name
            for name, (figure, limit) in limits.items()
            if limit is not None and (figure is None or round(figure, 12) > limit)
        )


class Slices(Section):
    by: str | None = None  # a tag family, such as `area` for area:tax; by default the one that slices most cases
    min_matters: int = Field(default=5, ge=2)


def _cron_line(line: str) -> str:
    timetable(line)
    return line


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        spellings = {
            word.lower(): zone for zone in sorted(available_timezones()) for word in (zone, zone.split("/")[-1])
        }
        nearest = get_close_matches(name.lower(), spellings, n=1)
        example = spellings[nearest[0]] if nearest else "Europe/London"
        raise ValueError(f"unknown time zone {name!r}. Write a name such as {example}") from None
    return name


Cron = Annotated[str, AfterValidator(_cron_line)]
Zone = Annotated[str, AfterValidator(_known_zone)]


class Drift(Section):
    recheck_gap: Duration = Field(default=timedelta(hours=4), le=timedelta(days=30))  # between the monitor's passes
    smallest_drop: float = Field(default=0.03, gt=0, lt=1)  # a smaller one is never reported, however certain
    others_every: int = Field(default=6, ge=1, le=1000)  # runs, for candidates that are neither the pick nor in use
    late_after: Duration = Field(default=timedelta(hours=6), ge=timedelta(minutes=1), le=timedelta(days=30))
    digest: bool = False  # whether the suite is in Monday's digest


class Grading(Section):
    agree: int = Field(default=2, ge=1, le=5)  # graders who must agree to settle a dispute
    daily_cap: int = Field(default=10, ge=0)  # new threads a day
    remind_after: Duration = Field(default=timedelta(days=1), gt=timedelta(0))
    reassign_after: Duration = Field(default=timedelta(days=3), gt=timedelta(0))
    sample: int = Field(default=30, ge=0)  # outputs drawn to check a new judge
    weekly_sample: int = Field(default=5, ge=0)


class Seal(Section):
    canary: bool = False  # a secret string travels in the system message of each sealed case's request
    require_no_training: bool = True  # sealed cases go only to models marked `no_training`, or unmarked on loopback

    def objection(self, name: str, model: Model) -> str | None:
        """Says why sealed cases may not be sent to this model, as a clause with its remedy. None if they may."""
        if model.searches_the_web:
            return f"{name} searches the web, which would send sealed cases elsewhere; use a model that does not"
        if not self.require_no_training or model.no_training or model.trusted_as_local:
            return None
        if model.no_training is False:
            return (
                f"{name} is marked `no_training: false`, so it may train on sealed cases; "
                "take it out of the suite, or give the suite `seal: {require_no_training: false}`"
            )
        return (
            f"heldout.yaml does not say whether the provider of {name} trains on what it is sent; "
            f"read its terms, and give {name} `no_training: true` if they rule that out"
        )


class Suite(Section):
    about: str = ""
    prompt: str = "{{input}}"
    prompt_file: str | None = None  # loading puts its text in `prompt`
    system: str = ""
    rewordings: tuple[str, ...] = ()  # other ways to put the prompt, run to measure the spread
    tools: Tools = ()
    tool_choice: ToolChoice = None
    response_format: ResponseFormat | None = None
    by_model: dict[str, ForModel] = Field(default_factory=dict)
    candidates: tuple[str, ...] = ()
    in_use: str | None = None  # the candidate that the team runs today
    cases_per_month: int | None = Field(default=None, ge=1)  # the team's real volume, which prices a switch
    repeats: int = Field(default=1, ge=1, le=100)

    capabilities: dict[str, Capability] = Field(default_factory=lambda: dict(DEFAULT_CAPABILITIES))
    ceilings: Ceilings = Ceilings()
    slices: Slices = Slices()
    locale: Locale | None = None
    ours: tuple[str, ...] = ()  # the authors whose tracked changes and comments make a redline's rubric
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
    channel: Channel | None = None  # in place of `slack.channel`, for this suite's posts
    graders: Members = ()  # in place of `slack.graders`, for this suite's cases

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

    @property
    def files(self) -> list[str]:
        """The files that its prompts and its scoring rest on."""
        prompts = filter(None, (self.prompt_file, *(own.prompt_file for own in self.by_model.values())))
        return [*prompts, *(script for capability in self.capabilities.values() for script in capability.scripts)]

    def worded(self, prompt: str, system: str) -> Self:
        """The suite with these words for every model. All other settings stay."""
        unworded = dict.fromkeys(("prompt", "prompt_file", "system"))
        by_model = {name: own.model_copy(update=unworded) for name, own in self.by_model.items()}
        return self.model_copy(update={"prompt": prompt, "prompt_file": None, "system": system, "by_model": by_model})

    def for_model(self, name: str) -> Self:
        """The suite as one model is asked it, with that model's own words, tools and response format."""
        if name not in self.by_model:
            return self
        own = self.by_model[name].stated("prompt", "system", "tools", "tool_choice", "response_format")
        return self.model_copy(update=own)

    def wordings(self) -> list[Self]:
        """The suite, and then the suite as each model with a prompt or system message of its own is asked it."""
        return [self, *(self.for_model(name) for name, own in self.by_model.items() if own.stated("prompt", "system"))]

    def tuned(self, name: str, model: Model) -> Model:
        """The model, with this suite's settings for it in place of its own."""
        if name not in self.by_model:
            return model
        own = self.by_model[name]
        settings = own.stated("temperature", "max_tokens", "seed", "reasoning_effort")
        return model.model_copy(update={**settings, "extra_body": model.extra_body | (own.extra_body or {})})

    def tools_with(self, own: tuple[Tool, ...]) -> tuple[Tool, ...]:
        """The suite's tools and a case's own, which replace any of the same name."""
        return tuple({tool.name: tool for tool in (*self.tools, *own)}.values())

    def options(self, own: tuple[Tool, ...] = ()) -> dict[str, JsonValue]:
        """The tools and the response format to send for a case with these tools. What is unset is left out."""
        options: dict[str, JsonValue] = {
            "tools": [tool.as_sent() for tool in self.tools_with(own)],
            "tool_choice": self.tool_choice,
            "response_format": self.response_format,
        }
        return {name: value for name, value in options.items() if value}
