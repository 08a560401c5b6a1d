"""Slack's payloads, reduced to the one shape that the rest of the bot uses."""

import hashlib
import html
import json
import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Payload = dict[str, Any]

DOUBLE_CLICK = 2.0  # seconds
EVENT_RETRIES = 86_400
_SAID = (None, "thread_broadcast", "file_share")  # the subtypes of a message that a person wrote


@dataclass(frozen=True, repr=False)
class Incoming:
    """One act of one person, whichever way it reached us."""

    kind: Literal["command", "button", "shortcut", "form", "reply", "home"]
    user: str
    team: str | None  # the person's own, which in a shared channel need not be ours
    received_by: str | None  # the team whose app Slack sent this to
    key: str  # the same for a repeat of the same act
    repeats_for: float = 0  # seconds within which a repeat may reach another server
    name: str = ""
    text: str = ""
    channel: str | None = None
    thread: str | None = None
    message: str | None = None  # the one that was clicked
    response_url: str | None = None
    trigger: str | None = None
    view: Payload = field(default_factory=dict)
    quiet: bool = False  # it leaves its modal as it is, unless there is something to say
    said: str | None = None  # the message that the words were typed in
    edited: bool = False  # that message was changed after it was sent
    direct: bool = False  # in a direct message or the assistant pane
    under_bot: bool = False  # in a thread that the bot may have begun
    greets: bool = False  # the person has just opened the assistant pane
    grid: str | None = None  # the Enterprise Grid that it happened in
    of_grid: bool = False  # only that Grid's own people could have done it
    invited: bool = False  # on something that the bot showed to this person alone
    shares: bool = False  # a command run again by its Share button
    attached: tuple[str, ...] = ()  # the ids of the files on a shortcut's message

    @property
    def inputs(self) -> dict[str, Payload]:
        """A modal's fields as Slack sent them, by name."""
        values = self.view.get("state", {}).get("values", {})
        return {name: entry | {"block_id": block} for block, held in values.items() for name, entry in held.items()}

    @property
    def fields(self) -> dict[str, str]:
        """What was typed or chosen in each of a modal's fields. For files, their ids with spaces between."""
        return {
            name: (entry.get("selected_option") or entry).get("value") or " ".join(_file_ids(entry))
            for name, entry in self.inputs.items()
        }


def from_command(body: Payload) -> Incoming:
    """Reads a slash command."""
    return Incoming(
        "command",
        body["user_id"],
        team=body.get("team_id"),
        received_by=body.get("team_id"),
        key=_key(body),
        text=_as_typed(body.get("text", "")),
        channel=body.get("channel_id"),
        response_url=body.get("response_url"),
        trigger=body.get("trigger_id"),
        grid=_grid(body),
        of_grid=True,  # Slack offers no outsider our command
    )


def from_click(body: Payload) -> Incoming:
    """Reads a click on a button. A choice or a keystroke in the form FORM comes as one on FORM_changed."""
    action, container, view = body["actions"][0], body.get("container", {}), body.get("view") or {}
    if action.get("type") in ("radio_buttons", "plain_text_input"):
        key = _key(body["user"]["id"], view.get("id"), view.get("state"), action.get("action_ts"))
        return Incoming("button", *_person(body), key=key, name=f"{view['callback_id']}_changed", view=view, quiet=True)
    message = body.get("message") or {}
    place = (container.get("message_ts"), message.get("blocks"), view.get("id"), view.get("hash"))
    return Incoming(
        "button",
        *_person(body),
        key=_key(body["user"]["id"], action["action_id"], action.get("value"), place),
        repeats_for=DOUBLE_CLICK,
        name=action["action_id"].partition("#")[0],
        text=action.get("value", ""),
        channel=(body.get("channel") or {}).get("id"),
        thread=container.get("thread_ts") or message.get("thread_ts"),
        message=container.get("message_ts"),
        response_url=body.get("response_url"),
        trigger=body.get("trigger_id"),
        view=view,
        direct=(body.get("channel") or {}).get("name") == "directmessage" and bool(message),
        grid=_grid(body),
        invited=bool(container.get("is_ephemeral")) or view.get("type") == "modal",
    )


def from_shortcut(body: Payload) -> Incoming:
    """Reads a shortcut chosen from a message's menu."""
    return Incoming(
        "shortcut",
        *_person(body),
        key=_key(body["trigger_id"]),
        name=body["callback_id"],
        text=_as_typed(body.get("message", {}).get("text") or ""),
        channel=(body.get("channel") or {}).get("id"),
        response_url=body.get("response_url"),
        trigger=body["trigger_id"],
        attached=_file_ids(body.get("message", {})),
        grid=_grid(body),
    )


def from_submission(body: Payload) -> Incoming:
    """Reads a submitted modal."""
    view = body["view"]
    key = _key(body["user"]["id"], view["id"], view.get("hash"), view.get("state"))
    form = Incoming("form", *_person(body), key=key, repeats_for=DOUBLE_CLICK, name=view["callback_id"], view=view)
    return replace(form, grid=_grid(body), invited=True)


def from_event(body: Payload, bot_user: str) -> Incoming | None:
    """Reads a mention, a direct message, a reply in a thread, or a visit to App Home or the assistant pane.

    Any other event gives None.
    """
    event = body["event"]
    if event.get("subtype") == "message_changed":
        event = _edited_reply(event)
    if greets := event["type"] == "assistant_thread_started":
        pane = event["assistant_thread"]
        event = {"type": "message", "channel_type": "im", "user": pane["user_id"], "channel": pane["channel_id"]}
        event["thread_ts"] = pane["thread_ts"]
    if event.get("bot_id") or "user" not in event or event.get("subtype") not in _SAID:
        return None
    # In a shared channel, only the event itself can say whose person this is.
    presumed = None if body.get("is_ext_shared_channel") else body.get("team_id")
    text, mentions = re.subn(rf"<@{re.escape(bot_user)}(\|[^>]*)?>[:,]?", "", event.get("text", ""))
    incoming = Incoming(
        "command",
        event["user"],
        event.get("user_team") or event.get("team") or presumed,
        received_by=body.get("team_id"),
        key=body["event_id"],
        repeats_for=EVENT_RETRIES,
        text=_as_typed(text),
        channel=event.get("channel"),
        thread=event.get("thread_ts"),
        said=event.get("ts"),
        edited="edited" in event,
        direct=event.get("channel_type") == "im",
        under_bot="thread_ts" in event and event.get("parent_user_id", bot_user) == bot_user,
        greets=greets,
        grid=_grid(body),
        of_grid=not body.get("is_ext_shared_channel"),
    )
    if event["type"] == "app_mention" or (event["type"] == "message" and incoming.direct):
        return incoming
    if event["type"] == "app_home_opened" and event.get("tab", "home") == "home":
        return replace(incoming, kind="home", channel=None)
    if event["type"] == "message" and incoming.thread and not mentions:  # a mention also arrives as its own event
        return replace(incoming, kind="reply")
    return None


def _edited_reply(change: Payload) -> Payload:
    """An edited reply in a thread, as if newly sent. Slack also reports a link's preview as a change."""
    message = change.get("message", {})
    is_reply = message.get("thread_ts") not in (None, message.get("ts"))
    if is_reply and message.get("text") != change.get("previous_message", {}).get("text"):
        return {**message, "type": "message", "channel": change.get("channel")}
    return {}


def _grid(body: Payload) -> str | None:
    return body.get("enterprise_id") or (body.get("enterprise") or {}).get("id")


def _file_ids(holder: Payload) -> tuple[str, ...]:
    return tuple(file["id"] for file in holder.get("files") or ())


def _person(body: Payload) -> tuple[str, str | None, str | None]:
    received_by = (body.get("team") or {}).get("id")
    return body["user"]["id"], body["user"].get("team_id") or received_by, received_by


def _as_typed(text: str) -> str:
    """Undoes Slack's links and entities."""
    unlinked = re.sub(r"<(?:https?|mailto):[^|<>]*\|([^<>]*)>", r"\1", text)
    return re.sub(r"&(?:amp|lt|gt);", lambda entity: html.unescape(entity[0]), unlinked).strip()


def _key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
