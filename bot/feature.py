"""How a feature declares what it handles, and how the declarations are collected."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

import bot.features
from bot.blocks import Block
from bot.request import Request
from bot.surfaces import Message, Modal
from heldout.config.slack import Role
from jobs.workspace import Workspace
from vault.outbox import Post

Outcome = Message | Modal | None
# Handlers are ordinary blocking functions, run on a thread. One that yields shows each outcome as it comes.
Work = Callable[[Request], Outcome | Iterator[Outcome]]
Renderer = Callable[[Workspace, Post], Message | None]
Kind = Literal["command", "button", "form", "reply"]

W = TypeVar("W", bound=Work)
R = TypeVar("R", bound=Renderer)
S = TypeVar("S", bound=Callable[[Request], Sequence[Block]])


@dataclass(frozen=True)
class Handler:
    kind: Kind
    name: str
    role: Role
    work: Work
    opens: str | None = None  # the title of a modal that opens at once, for the handler to fill
    example: str = ""
    about: str = ""
    shareable: bool = False
    pattern: re.Pattern[str] | None = None


@dataclass(frozen=True)
class HomeSection:
    order: int
    role: Role
    build: Callable[[Request], Sequence[Block]]


@dataclass
class Feature:
    handlers: dict[tuple[Kind, str], Handler] = field(default_factory=dict)
    home_sections: list[HomeSection] = field(default_factory=list)
    renderers: dict[str, Renderer] = field(default_factory=dict)

    def command(
        self, name: str, role: Role, *, example: str, about: str, opens: str | None = None, shareable: bool = False
    ) -> Callable[[W], W]:
        """`/heldout NAME …`, or the same in a mention. Sharing runs it again, so a shareable one changes nothing."""
        return lambda work: self._add(Handler("command", name, role, work, opens, example, about, shareable), work)

    def button(self, name: str, role: Role, *, opens: str | None = None) -> Callable[[W], W]:
        return lambda work: self._add(Handler("button", name, role, work, opens), work)

    def form(self, name: str, role: Role) -> Callable[[W], W]:
        """The submission of a `Modal(form=name)`."""
        return lambda work: self._add(Handler("form", name, role, work), work)

    def reply(self, post_kind: str, role: Role, *, pattern: str) -> Callable[[W], W]:
        """A message in the thread of a post. Anything that does not start with `pattern` is people talking."""
        compiled = re.compile(pattern, re.IGNORECASE | re.DOTALL)
        return lambda work: self._add(Handler("reply", post_kind, role, work, pattern=compiled), work)

    def post(self, kind: str) -> Callable[[R], R]:
        """Words the outbox's posts of this kind, when first sent and on each refresh. None sends nothing."""

        def add(render: R) -> R:
            if self.renderers.setdefault(kind, render) is not render:
                raise ValueError(f"Two features word the post {kind!r}.")
            return render

        return add

    def home(self, role: Role, *, order: int) -> Callable[[S], S]:
        def add(build: S) -> S:
            self.home_sections.append(HomeSection(order, role, build))
            return build

        return add

    def include(self, other: "Feature") -> None:
        for handler in other.handlers.values():
            self._add(handler, handler.work)
        for kind, render in other.renderers.items():
            self.post(kind)(render)
        self.home_sections = sorted([*self.home_sections, *other.home_sections], key=lambda part: part.order)

    def _add(self, handler: Handler, work: W) -> W:
        if self.handlers.setdefault((handler.kind, handler.name), handler) is not handler:
            raise ValueError(f"Two features handle the {handler.kind} {handler.name!r}.")
        return work


def all_features() -> Feature:
    everything = Feature()
    for found in pkgutil.iter_modules(bot.features.__path__):
        module = importlib.import_module(f"bot.features.{found.name}")
        everything.include(getattr(module, "feature", Feature()))
    return everything
