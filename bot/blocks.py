"""Block Kit builders. Each keeps within Slack's limits, whatever it is given."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from bot.text import join, markup, pages, plain_text, preformatted, text_object

Block = dict[str, Any]

SECTION_LENGTH = 3000
TABLE_WIDTH = 88  # a wider code block wraps in Slack's message pane


def header(text: str) -> Block:
    return {"type": "header", "text": plain_text(text, 150)}


def divider() -> Block:
    return {"type": "divider"}


def section(text: str, accessory: Block | None = None) -> Block:
    block = {"type": "section", "text": text_object(text, SECTION_LENGTH)}
    return block | {"accessory": accessory} if accessory else block


def passage(text: str) -> list[Block]:
    """Long plain text in full, over as many sections as it takes."""
    return [section(page) for page in pages(text, SECTION_LENGTH)]


def context(text: str) -> Block:
    return {"type": "context", "elements": [text_object(text, SECTION_LENGTH)]}


def table(rows: Sequence[Sequence[str]]) -> list[Block]:
    """Aligned columns under the header row where they fit; otherwise a short list for each row."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]
    aligned = preformatted("\n".join(lines))
    if max(map(len, lines)) <= TABLE_WIDTH and len(aligned) <= SECTION_LENGTH:
        return [section(aligned)]
    return [_listed_row(rows[0], row) for row in rows[1:]]


def _listed_row(labels: Sequence[str], row: Sequence[str]) -> Block:
    cells = [f"{label}: {cell}" for label, cell in zip(labels[1:], row[1:], strict=True) if cell]
    return section(markup("*{}*\n{}", row[0], join(cells, "  ·  ")))


def button(label: str, action: str, value: str = "", style: Literal["primary", "danger"] | None = None) -> Block:
    """`value` is readable by everyone who sees the button, so it holds ids only."""
    block = {"type": "button", "text": plain_text(label, 75), "action_id": action, "value": value, "style": style}
    return {key: item for key, item in block.items() if item}


def actions(*buttons: Block) -> Block:
    # Slack wants action ids unique within a block. The listener drops the suffix again.
    elements = [item | {"action_id": f"{item['action_id']}#{place}"} for place, item in enumerate(buttons[:25])]
    return {"type": "actions", "elements": elements}


def text_input(name: str, label: str, *, initial: str = "", multiline: bool = False, optional: bool = False) -> Block:
    element = {"type": "plain_text_input", "multiline": multiline, "max_length": SECTION_LENGTH}
    # Half a text offered for editing would be submitted as if it were whole.
    fits = 0 < len(initial) <= SECTION_LENGTH
    return _input(name, label, element | {"initial_value": initial} if fits else element, optional)


def choice(
    name: str, label: str, options: Mapping[str, str], *, initial: str | None = None, optional: bool = False
) -> Block:
    """One of `options`, which maps each value to its label."""
    element: Block = {"type": "radio_buttons" if len(options) <= 10 else "static_select"}
    element["options"] = _options(options)[:100]
    if chosen := [option for option in element["options"] if option["value"] == initial]:
        element["initial_option"] = chosen[0]
    return _input(name, label, element, optional)


def _options(options: Mapping[str, str]) -> list[Block]:
    return [{"text": plain_text(label, 75), "value": value} for value, label in options.items()]


def _input(name: str, label: str, element: Block, optional: bool) -> Block:
    return {
        "type": "input",
        "block_id": name,
        "label": plain_text(label, 2000),
        "element": element | {"action_id": name},
        "optional": optional,
    }
