"""Filling a case into a prompt. This is plain substitution in one pass, so a case is never a template."""

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from heldout.case import Attachment, Case

ChatMessage = dict[str, Any]
# A key of a message that is never sent: how many of its first characters other calls will send too.
REPEATED = "repeated"

_PLACEHOLDER = re.compile(r"\{\{ *(\w[\w .-]*?) *\}\}")


@dataclass(frozen=True, repr=False)
class Extras:
    """What a candidate's request holds beside its messages."""

    options: dict[str, Any] = field(default_factory=dict)  # tools and a response format, as in OpenAI's chat API
    values: dict[str, str] = field(default_factory=dict)  # the case's variables, for an app's body


def values_of(case: Case) -> dict[str, str]:
    """What each of the case's own names stands for, as `fill` takes it."""
    return _values(case, whole=False)


def variable_names(case: Case) -> tuple[str, ...]:
    """The names that a prompt may use for this case."""
    return tuple(values_of(case))


def unfilled(prompt: str, known: Iterable[str]) -> list[str]:
    """The placeholders that none of the known names would fill."""
    names = {_fold(name) for name in known}
    return [name for name in variables_in(prompt) if _fold(name) not in names]


def missing_variables(prompt: str, case: Case) -> list[str]:
    """The prompt's placeholders that the case cannot fill."""
    return unfilled(prompt, variable_names(case))


def variables_in(prompt: str) -> list[str]:
    """The names in a prompt's placeholders, each once."""
    return list(dict.fromkeys(_PLACEHOLDER.findall(prompt)))


def fill(template: str, values: dict[str, str]) -> str:
    """Replaces each placeholder that has a value, and leaves the others as they are."""
    return _PLACEHOLDER.sub(lambda match: values.get(_fold(match[1]), match[0]), template)


def render(prompt: str, case: Case, system: str = "") -> list[ChatMessage]:
    """The request for a case. In a chat, the prompt wraps the user's last turn."""
    turns: list[ChatMessage] = [message.as_sent() for message in case.messages]
    if turns and not case.input:
        last = max((place for place, turn in enumerate(turns) if turn["role"] == "user"), default=len(turns) - 1)
        case = case.model_copy(update={"input": case.messages[last].content})
    else:
        last = len(turns)
        turns.append({"role": "user", "content": ""})
    named = {_fold(name) for name in variables_in(system + prompt)}
    values = _values(case, whole=named.isdisjoint(map(_fold, case.variables)))
    messages: list[ChatMessage] = list(turns)
    messages[last]["content"] = _content(fill(prompt, values), case.attachments)
    return [{"role": "system", "content": fill(system, values)}, *messages] if system else messages


def text_in(message: ChatMessage) -> str:
    """A message's text, with that of any calls."""
    content = message["content"] or ""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    return text + "".join(
        f"\n{call['function']['name']}({call['function']['arguments']})" for call in message.get("tool_calls", ())
    )


def attachments_in(message: ChatMessage) -> list[str]:
    """A message's attachments, as data URLs."""
    parts = message["content"] if isinstance(message["content"], list) else []
    return [part.get("image_url", {}).get("url") or part["file"]["file_data"] for part in parts if "text" not in part]


def _fold(name: str) -> str:
    return re.sub(r"[ _-]+", "_", name.strip().casefold())


def _values(case: Case, *, whole: bool) -> dict[str, str]:
    """With `whole`, {{input}} also carries the variables, which the prompt would otherwise leave out."""
    text = case.model_copy(update={"messages": ()}).text if whole and case.variables else case.input
    variables = {_fold(name): value for name, value in case.variables.items()}
    return {"input": text, _fold(case.input_name): text, **variables}


def _content(text: str, attachments: tuple[Attachment, ...]) -> str | list[dict[str, Any]]:
    if not attachments:
        return text
    return [*([{"type": "text", "text": text}] if text.strip() else []), *map(_part, attachments)]


def _part(attachment: Attachment) -> dict[str, Any]:
    url = f"data:{attachment.media_type};base64,{base64.b64encode(attachment.data).decode()}"
    if attachment.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    # The real name can give the answer away.
    return {"type": "file", "file": {"filename": "document.pdf", "file_data": url}}
