"""What a feature's handler is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from heldout.config.slack import Role
from heldout.errors import BadInput
from heldout.finding import find_suite
from jobs.workspace import Workspace
from vault.outbox import Post


class UnclearSuite(Exception):
    """Answered with a button for each suite that the words may mean."""

    def __init__(self, words: str, maybe: tuple[str, ...]) -> None:
        self.words, self.maybe = words, maybe


class FieldError(BadInput):
    """Shown under one field of a modal, which stays open."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(problem)
        self.name = name


@dataclass(frozen=True, repr=False)
class Request:
    """By the time a handler sees one, the person is known to be in the team and to hold the handler's role."""

    workspace: Workspace
    user: str
    text: str = ""  # the words after a subcommand, a button's value, or a reply in a thread
    state: str = ""  # `Modal.state` of the modal that this came from
    fields: Mapping[str, str] = field(default_factory=dict)  # text inputs and choices; "" when left empty
    post: Post | None = None  # the one that heads the thread of a reply

    def holds(self, role: Role) -> bool:
        return self.workspace.config.slack.allows(self.user, role)

    def suite(self, words: str | None = None) -> str:
        """The suite meant by a command's words, or by the given part of them."""
        words = self.text if words is None else words
        found = find_suite(words, self.workspace.config)
        if found.suite is None:
            raise UnclearSuite(words, found.maybe)
        return found.suite
