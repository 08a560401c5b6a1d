"""All that a developer may choose: the words of a prompt, and the names of approved models."""

from typing import NamedTuple, Self

from heldout.config import Config, Model, Suite
from heldout.errors import BadInput
from jobs.running.obstacles import obstacles
from jobs.running.planning import Planned
from jobs.workspace import Workspace

MOST_CHARACTERS = 50_000
MOST_REWORDINGS = 10


class Proposal(NamedTuple):
    prompt: str
    system: str | None = None  # None keeps the suite's
    rewordings: tuple[str, ...] = ()

    @classmethod
    def of(cls, suite: Suite) -> Self:
        return cls(suite.prompt, suite.system, suite.rewordings)

    def check(self) -> None:
        wordings = (self.prompt, *self.rewordings)
        if not all(wording.strip() for wording in wordings):
            raise BadInput("The prompt is empty. Write it, with {{input}} where the case should go.")
        if sum(map(len, (*wordings, self.system or ""))) > MOST_CHARACTERS:
            raise BadInput(f"The prompt is over the limit of {MOST_CHARACTERS:,} characters in all. Shorten it.")
        if len(self.rewordings) > MOST_REWORDINGS:
            raise BadInput(f"A prompt may have {MOST_REWORDINGS} rewordings at most. Leave some out.")

    def applied_to(self, suite: Suite) -> Suite:
        system = suite.system if self.system is None else self.system
        words = {"prompt": self.prompt, "prompt_file": None, "system": system, "rewordings": self.rewordings}
        return suite.model_copy(update=words)


def callable_model(config: Config, name: str) -> Model:
    model = config.model(name)
    if model.imported:
        raise BadInput(f"{name} has no API, so it cannot be sent a prompt. Name another candidate.")
    return model


def refuse_obstacles(workspace: Workspace, planned: Planned) -> None:
    """This loads litellm."""
    if blocked := obstacles(workspace, *planned):
        raise BadInput(f"Nothing was run: {'. Also, '.join(dict.fromkeys(blocked.values()))}.")
