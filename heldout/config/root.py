"""The whole configuration."""

from pydantic import Field

from heldout.config.model import Model
from heldout.config.section import Section
from heldout.config.slack import Slack
from heldout.config.suite import Suite
from heldout.errors import BadInput
from heldout.wording import suggest


class Config(Section):
    models: dict[str, Model] = Field(default_factory=dict)
    slack: Slack = Slack()
    suites: dict[str, Suite] = Field(default_factory=dict)

    def suite(self, name: str) -> Suite:
        if name not in self.suites:
            raise BadInput(f"heldout.yaml has no suite named {name!r}. {suggest(name, self.suites, 'suites')}")
        return self.suites[name]

    def model(self, name: str) -> Model:
        if name not in self.models:
            raise BadInput(f"heldout.yaml has no model named {name!r}. {suggest(name, self.models, 'models')}")
        return self.models[name]
