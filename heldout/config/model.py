"""An approved model: one of the only places that sealed text may be sent."""

from datetime import timedelta

from pydantic import Field, JsonValue

from heldout.config.section import Duration, Section


class Price(Section):
    """USD per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)


class Model(Section):
    model: str
    api_base: str | None = None
    api_key_env: str | None = None
    price: Price | None = None
    size: float | None = Field(default=None, gt=0)

    concurrency: int = Field(default=8, ge=1, le=1024)
    timeout: Duration = timedelta(minutes=2)
    retries: int = Field(default=3, ge=0, le=20)

    temperature: float | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    seed: int | None = None
    reasoning_effort: str | None = None

    @property
    def parameters(self) -> dict[str, JsonValue]:
        """The settings that shape an answer, as litellm names them."""
        return self.model_dump(include={"temperature", "max_tokens", "seed", "reasoning_effort"}, exclude_none=True)
