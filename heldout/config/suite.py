"""The cases of one task, with its prompt, candidates and capabilities."""

from pydantic import Field

from heldout.config.anonymising import Anonymising
from heldout.config.capability import Capability
from heldout.config.section import Section, Share


class Suite(Section):
    about: str = ""
    prompt: str = "{{input}}"
    prompt_file: str | None = None  # loading puts its text in `prompt`
    candidates: tuple[str, ...] = ()
    judge: str | None = None
    sealed_share: Share = 1 / 3
    repeats: int = Field(default=1, ge=1, le=100)
    locale: str | None = None
    capabilities: dict[str, Capability] = Field(default_factory=dict)
    anonymise: Anonymising = Anonymising()
