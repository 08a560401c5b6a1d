"""What a feature hands back: a message or a modal. Each is cut down here to a size that Slack accepts."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from bot.blocks import Block, context, section
from bot.text import clip, escape, plain_text

# Slack documents no limit for a whole message, but has refused some of about 11,000 characters.
MESSAGE_SIZE = 7500
VIEW_SIZE = 60_000  # characters of up to four bytes, against a limit of 250 kB

_SHORTENED = context("Shortened to fit Slack. The `heldout` command shows it in full.")


@dataclass(frozen=True)
class Chart:
    png: bytes = field(repr=False)
    description: str


@dataclass(frozen=True)
class Message:
    """Slack keeps and exports messages, so one never holds sealed text."""

    text: str  # the notification, and the whole message when there are no blocks
    blocks: Sequence[Block] = ()
    chart: Chart | None = None
    to: Literal["asker", "channel", "original"] = "asker"  # privately, for all to see, or over the clicked message

    @property
    def body(self) -> list[Block]:
        return list(self.blocks) or [section(self.text)]

    def payload(self) -> dict[str, Any]:
        text = clip(escape(self.text), 400 if self.blocks else 3000)
        blocks = fit(self.body, 49, MESSAGE_SIZE - len(text))  # one block is left for the chart
        return {"text": text, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


@dataclass(frozen=True, repr=False)
class Modal:
    """The one surface that may show sealed text."""

    title: str
    blocks: Sequence[Block]
    form: str | None = None  # the name of the handler that takes the submission
    submit: str = "Submit"
    state: str = ""  # ids, handed back as `Request.state`
    subject: str | None = None  # what was typed survives an update only while this, or else `state`, stays the same

    def payload(self) -> dict[str, Any]:
        # Slack keeps the contents of any field whose block id is unchanged, even from one case to the next.
        suffix = f"#{zlib.crc32((self.subject or self.state).encode()):x}"
        blocks = [
            item | {"block_id": item["block_id"] + suffix} if "block_id" in item else item for item in self.blocks
        ]
        view = {
            "type": "modal",
            "title": plain_text(self.title, 24),
            "close": plain_text("Close", 24),
            "blocks": fit(blocks, 100, VIEW_SIZE),
            "private_metadata": self.state,
        }
        return view | {"callback_id": self.form, "submit": plain_text(self.submit, 24)} if self.form else view


def home_view(blocks: Sequence[Block]) -> dict[str, Any]:
    return {"type": "home", "blocks": fit(blocks, 100, VIEW_SIZE)}


def fit(blocks: Sequence[Block], most: int, size: int) -> list[Block]:
    """Drops blocks from the end, and says so. Buttons and fields go last, and footnotes just before them."""
    sizes = {place: len(json.dumps(block, ensure_ascii=False)) + 2 for place, block in enumerate(blocks)}
    if len(sizes) <= most and sum(sizes.values()) <= size:
        return list(blocks)
    worth = {"context": 1, "actions": 2, "input": 2}
    excess = sum(sizes.values()) + len(json.dumps(_SHORTENED)) - size
    for place in sorted(sizes, key=lambda place: (place == 0, worth.get(blocks[place]["type"], 0), -place)):
        if len(sizes) < most and excess <= 0:
            break
        excess -= sizes.pop(place)
    return [*(blocks[place] for place in sizes), _SHORTENED]
