"""Reading a command's words, and the buttons that run a command again."""

import json
from dataclasses import replace
from difflib import get_close_matches
from typing import Literal

from bot.blocks import Block, actions, button, context, section
from bot.feature import Feature, Handler
from bot.incoming import Incoming
from bot.request import UnclearSuite
from bot.surfaces import Message
from bot.text import clip, code, join, markup, mention
from heldout.config import Config

MAX_SUITES_LISTED = 20
_MAX_WORDS = 500  # characters of a command that its buttons carry


def split_command(text: str, features: Feature) -> tuple[Handler, str]:
    """Words that start with no subcommand are a question."""
    first, *rest = text.removeprefix("/heldout").split(maxsplit=1) or ["help"]
    name, words = first.casefold().strip("?!.,:*_`"), "".join(rest)
    if name == "help" and len(words.split()) > 2:  # "help me choose a model for …"
        name = "which"
    if handler := features.handlers.get(("command", name)):
        return handler, words
    return features.handlers["command", "which"], text


def command_button(label: str, words: str, *, style: Literal["primary"] | None = None) -> Block:
    """Acts as if whoever clicks it had typed `/heldout WORDS`, so it needs that command's role."""
    return button(label, "command", words[:_MAX_WORDS], style)


def as_command(click: Incoming) -> Incoming:
    if click.kind == "button" and click.name == "command":
        return replace(click, kind="command")
    if click.kind == "button" and click.name == "share":
        words, thread = json.loads(click.text)
        return replace(click, kind="command", text=words, thread=thread, shares=True)
    return click


def with_sharing(answer: Message, command: Incoming) -> Message:
    if command.shares:
        return replace(
            answer, blocks=[*answer.body, context(markup("Shared by {}", mention(command.user)))], to="channel"
        )
    if not command.channel:
        return answer
    # A click on a private message does not always say which thread it is in.
    value = json.dumps([" ".join(command.text.split())[:_MAX_WORDS], command.thread], ensure_ascii=False)
    label = "Share in thread" if command.thread else "Share with channel"
    body = answer.body
    beside = body.pop()["elements"][:24] if body[-1]["type"] == "actions" else []
    return replace(answer, blocks=[*body, actions(*beside, button(label, "share", value))])


def ask_for_suite(unclear: UnclearSuite, name: str, words: str, features: Feature, config: Config) -> Message:
    if not config.suites:
        return Message("There are no suites yet. A custodian describes one in heldout.yaml, then runs `heldout add`.")
    if unclear.maybe:
        question = "Which suite do you mean?" if len(unclear.maybe) > 1 else "Do you mean this suite?"
    else:
        question = (
            f"No suite matches “{clip(unclear.words, 100)}”, so I have no evidence to give. These are the suites:"
        )
    suites = unclear.maybe or tuple(config.suites)[:MAX_SUITES_LISTED]
    lines = [markup("*{}*  {}", suite, clip(config.suites[suite].about, 90)) for suite in suites]
    if not unclear.maybe and len(config.suites) > len(suites):
        lines.append(markup("and {} more", len(config.suites) - len(suites)))
    before, _, after = words.partition(unclear.words) if unclear.words else ("", "", words)
    choices = [command_button(suite, f"{name} {before}{suite} {after}".strip()) for suite in suites]
    blocks = [section(question), section(join(lines)), actions(*choices)]
    commands = [command for kind, command in features.handlers if kind == "command" and command != name]
    if meant := get_close_matches(words.partition(" ")[0].casefold(), commands, n=1, cutoff=0.75):
        blocks.append(context(markup("Or did you mean {}?", code(f"/heldout {meant[0]}"))))
    return Message(question, blocks)
