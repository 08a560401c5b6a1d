"""The whole configuration."""

from pydantic import Field

from heldout.config.model import Model, WebAddress
from heldout.config.section import Section
from heldout.config.slack import Slack
from heldout.config.suite import Suite
from heldout.errors import BadInput
from heldout.wording import suggest


class Spending(Section):
    """Caps in USD, judges included."""

    per_run: float | None = Field(default=None, ge=0)
    per_month: float | None = Field(default=None, ge=0)

    @property
    def capped(self) -> bool:
        return self.per_run is not None or self.per_month is not None


class Config(Section):
    models: dict[str, Model] = Field(default_factory=dict)
    slack: Slack = Slack()
    public_url: WebAddress | None = None  # where people's browsers reach `heldout serve`
    spending: Spending = Spending()
    suites: dict[str, Suite] = Field(default_factory=dict)

    def suite(self, name: str) -> Suite:
        if name not in self.suites:
            raise BadInput(f"heldout.yaml has no suite named {name!r}. {suggest(name, self.suites, 'suites')}")
        return self.suites[name]

    def model(self, name: str) -> Model:
        if name not in self.models:
            raise BadInput(f"heldout.yaml has no model named {name!r}. {suggest(name, self.models, 'models')}")
        return self.models[name]
