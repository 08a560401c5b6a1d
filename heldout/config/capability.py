"""One thing a model must do, the check that scores it, and the bar."""

from typing import Literal

from heldout.config.section import Section, Share

NAMED_BARS = {"low": 0.80, "high": 0.95, "critical": 1.0}


class Capability(Section):
    check: Literal["text", "number"]
    bar: Share | Literal["low", "high", "critical"] = "low"
    field: str | None = None
    extract: str | None = None

    @property
    def level(self) -> float:
        return NAMED_BARS[self.bar] if isinstance(self.bar, str) else self.bar

    @property
    def critical(self) -> bool:
        return self.bar == "critical"

    @property
    def judged(self) -> bool:
        return False

    @property
    def method(self) -> str:
        """Everything that decides a score. Moving the bar leaves stored scores valid; changing this does not."""
        return self.model_dump_json(exclude={"bar"}, exclude_defaults=True)
