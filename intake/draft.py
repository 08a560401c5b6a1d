"""A case while its parts are being gathered."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from heldout.case import Attachment, Case, CaseCheck, Message, RubricPoint
from intake import cells
from intake.documents import Document, embedded_attachment, read_document
from intake.files import Unusable, is_file
from intake.tables.table import as_text

_TEXT_PARTS = ("text", "input_text", "output_text")


@dataclass(repr=False)
class Draft:
    """A part in a wrong form raises Unusable, with the remedy."""

    origin: str
    folder: Path
    encoding: str
    inputs: dict[str, str] = field(default_factory=dict)
    input_name: str = ""
    messages: list[Message] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    rephrasings: list[str] = field(default_factory=list)
    transcript: str = ""
    expected: JsonValue = None
    rubric: list[RubricPoint] = field(default_factory=list)
    checks: list[CaseCheck] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    source: str = ""
    matter: str = ""
    keep: list[str] = field(default_factory=list)
    redact: list[str] = field(default_factory=list)
    revised: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # the names of checks that cannot be imported

    def add_input(self, name: str, value: JsonValue) -> None:
        if isinstance(value, list) and value and all(isinstance(turn, dict) and "role" in turn for turn in value):
            self.messages += [self._message(turn) for turn in value if isinstance(turn, dict)]
        else:
            self.inputs[name] = as_text(value)

    def _message(self, turn: dict[str, JsonValue]) -> Message:
        content = turn.get("content")
        if turn.get("tool_calls") or turn["role"] not in ("system", "developer", "user", "assistant"):
            raise Unusable("a message uses tools, or has a role other than system, user or assistant. Remove it.")
        parts = [self._text_of(part) for part in (content if isinstance(content, list) else [content])]
        return Message(role=str(turn["role"]), content="\n".join(filter(None, parts)))

    def _text_of(self, part: JsonValue) -> str:
        if not isinstance(part, dict):
            return as_text(part)
        if part.get("type") in _TEXT_PARTS:
            return as_text(part.get("text"))
        image = part.get("image") or part.get("image_url") or part.get("document")
        if not image:
            raise Unusable("a message holds something other than text, an image or a document. Remove it.")
        self.attach(as_text(image.get("url") if isinstance(image, dict) else image))
        return ""

    def add_metadata(self, value: JsonValue) -> None:
        if isinstance(metadata := cells.unpacked(value), dict):
            self.matter = self.matter or as_text(metadata.get("matter"))
            self.tags += cells.metadata_tags({key: member for key, member in metadata.items() if key != "matter"})

    def attach(self, reference: str) -> None:
        if reference.startswith("data:"):
            self.attachments.append(embedded_attachment(reference))
            return
        self.include(self.read(reference))

    def include(self, document: Document) -> None:
        self.documents += [document.text] if document.text else []
        self.attachments += document.attachments

    def read(self, reference: str) -> Document:
        if reference.startswith(("http://", "https://")):
            raise Unusable("it names a web address, and nothing is fetched. Save the file beside the table.")
        path = self.folder / reference.removeprefix("file://").replace("\\", "/")
        if not is_file(path):
            raise Unusable("the file that it names does not exist. Give its path from the table's folder.")
        # A table from elsewhere must not be able to pull this machine's other files into an open case.
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise Unusable("the file that it names is outside the table's folder. Move the file or the table.")
        return read_document(path, self.encoding)

    def finish(self, *, require_answer: bool) -> Case:
        variables = dict(sorted(self.inputs.items()))
        name = next(iter(variables)) if len(variables) == 1 else "input"
        text = "\n\n".join(filter(None, [variables.pop(name, ""), *self.documents]))
        if require_answer:
            self._require_input_and_answer(text)
        return Case(
            input=text,
            input_name=self.input_name or name,
            variables=variables,
            messages=tuple(self.messages),
            attachments=tuple(self.attachments),
            rephrasings=tuple(self.rephrasings),
            transcript=self.transcript,
            expected=self.expected,
            rubric=tuple(self.rubric),
            checks=tuple(self.checks),
            tags=tuple(sorted(set(self.tags))),
            source=self.source,
            matter=self.matter,
            keep=tuple(self.keep),
            redact=tuple(self.redact),
            revised="\n".join(self.revised),
            origin=self.origin,
        )

    def _require_input_and_answer(self, text: str) -> None:
        if not (text or any(self.inputs.values()) or self.messages or self.attachments):
            raise Unusable("the input is empty. Fill it in, or remove the row.")
        if self.expected in (None, "", {}) and not self.rubric and not self.checks:
            because = f" once its {' and '.join(self.left_out)} check is left out" if self.left_out else ""
            raise Unusable(f"there is nothing to check{because}. Give it an expected answer or a rubric, or remove it.")
