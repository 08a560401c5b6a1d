"""A case: an input and what is right for it. Its facts are stored apart, so that statistics never open its text."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, Field, JsonValue

from heldout.sealed import Confidential
from heldout.tools import Tool, ToolCall
from heldout.wording import count

MOST_LIKELY_DIGESTS = 12


class Side(StrEnum):
    """Which side of the split a case is on."""

    OPEN = "open"
    SEALED = "sealed"


class Message(Confidential):
    """One turn of a chat. An assistant's may call tools, and one whose role is "tool" holds a call's result."""

    role: str
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""  # the call that this turn answers

    def as_sent(self) -> dict[str, JsonValue]:
        """The turn as OpenAI's chat API takes it."""
        turn: dict[str, JsonValue] = {"role": self.role, "content": self.content}
        if self.tool_calls:
            turn |= {"content": self.content or None, "tool_calls": [call.as_sent() for call in self.tool_calls]}
        return turn | ({"tool_call_id": self.tool_call_id} if self.tool_call_id else {})

    def parts(self) -> Iterator[tuple[str, str]]:
        """Its texts, each with a label: the content, then each call's name and arguments."""
        if self.content or not self.tool_calls:
            yield self.role, self.content
        for call in self.tool_calls:
            yield f"{self.role} calls", call.name
            for name, value in call.arguments.items():
                yield from ((f"with {name}", text) for text in _leaves(value))


def _leaves(value: JsonValue) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _leaves(member)
    else:
        yield value if isinstance(value, str) else json.dumps(value)


class Attachment(Confidential):
    """An image or a PDF, sent to models as it is."""

    name: str
    media_type: str
    data: bytes
    # Of a page that was drawn from a PDF, which file and page. Its pixels differ from machine to machine.
    drawn_from: str = Field(default="", exclude=True)

    def digest(self) -> str:
        """A digest, equal for the same file or page."""
        return self.drawn_from or hashlib.sha256(self.data).hexdigest()

    @property
    def longest_side(self) -> int:
        """An image's width or height in pixels, whichever is greater. Zero for a file that cannot be read as one."""
        from PIL import Image

        try:
            with Image.open(io.BytesIO(self.data)) as image:  # which reads only its header
                return max(image.size)
        except (OSError, ValueError, Image.DecompressionBombError):
            return 0


class RubricPoint(Confidential):
    """One thing that a good output does, or leaves alone."""

    text: str
    weight: float = Field(default=1, gt=0)
    decisive: bool = False  # missing it fails the case
    leave_alone: bool = False  # a needless change loses it
    model_labelled: bool = False  # drafted by a model, and not yet approved by a person


class CaseCheck(Confidential):
    """A check that belongs to one case, as other tools' files hold them."""

    check: str
    value: JsonValue = None
    negate: bool = False
    ignore_case: bool = True


class Logged(Confidential):
    """What a log says of a case besides its text."""

    model: str  # whose output stands as the expected answer
    trusted: bool = False  # it counts without a grader's word
    aside: bool = False  # it was drawn for its thumbs-down, and not at random


class Case(Confidential):
    """An input and what is right for it: an expected answer, fields, a rubric or checks of its own."""

    input: str = ""
    input_name: str = "input"  # the column it came from, which a prompt may use in place of {{input}}
    variables: dict[str, str] = Field(default_factory=dict)
    messages: tuple[Message, ...] = ()
    tools: tuple[Tool, ...] = ()  # offered beside the suite's
    attachments: tuple[Attachment, ...] = ()
    rephrasings: tuple[str, ...] = ()  # other ways to put `input`
    transcript: str = ""  # what the attachments say, where known; never sent to a candidate

    # One answer, a list of accepted answers (or of items to find), or fields by name. A null field means "absent".
    expected: JsonValue = None
    rubric: tuple[RubricPoint, ...] = ()
    checks: tuple[CaseCheck, ...] = ()

    tags: tuple[str, ...] = ()  # "family:value", or a bare word
    source: str = ""

    # These can name a client, so they guide the import and are no part of the stored case.
    matter: str = Field(default="", exclude=True)
    keep: tuple[str, ...] = Field(default=(), exclude=True)
    redact: tuple[str, ...] = Field(default=(), exclude=True)
    earlier: "Case | None" = Field(default=None, exclude=True)  # as version 0.1 read it, if that differs
    revised: str = Field(default="", exclude=True)  # a redline's changed clauses, which show what an insertion is
    origin: str = Field(default="", exclude=True)  # such as "slips.csv, row 4", for messages and for custodians
    logged: Logged | None = Field(default=None, exclude=True)

    @property
    def text(self) -> str:
        """The whole input as a person would read it."""
        parts = [f"{label}: {text}" for message in self.messages for label, text in message.parts()]
        parts += [f"{name}: {value}" for name, value in self.variables.items()]
        return "\n\n".join([*parts, self.input] if self.input else parts)

    @property
    def images(self) -> tuple[tuple[int, int], ...]:
        """The bytes and the longest side of each attached image."""
        return tuple((len(it.data), it.longest_side) for it in self.attachments if it.media_type.startswith("image/"))

    @property
    def reference_facts(self) -> dict[str, Any]:
        """The fields of its `CaseFacts` that follow from its reference, and so change when that is corrected."""
        expected = "" if self.expected is None else json.dumps(self.expected, ensure_ascii=False)
        return {
            "reference_length": len(expected) + len(self.transcript),
            "rubric_points": len(self.rubric),
            "rubric_length": sum(len(point.text) for point in self.rubric if not point.leave_alone),
            "leave_alone_points": sum(point.leave_alone for point in self.rubric),
            "model_labelled": any(point.model_labelled for point in self.rubric),
        }

    def digest(self) -> str:
        """A digest, equal for exact repeats whatever the file was called and however its columns were ordered."""
        return next(self.digests_under([self.tags]))

    def untagged_digest(self) -> str:
        """A digest, equal for cases that differ only in their tags."""
        return next(self.digests_under([()]))

    def digests_under(self, tag_sets: Iterable[tuple[str, ...]], matter: str = "") -> Iterator[str]:
        """The digest that it would have with each set of tags: that of its JSON, with the keys in order.

        `matter` is the digest of its matter's name, for a case that no longer holds the name.
        """
        apart = {"input_name", "source", "attachments", "tags"}
        content = self.model_dump(mode="json", exclude=apart, exclude_defaults=True)
        content["attachments"] = [attachment.digest() for attachment in self.attachments]
        content["matter"] = matter or matter_digest(self.matter)
        closing = {key: content.pop(key) for key in list(content) if key > "tags"}
        opening = hashlib.sha256(json.dumps(content, sort_keys=True)[:-1].encode())  # the long part, hashed once
        for tags in tag_sets:
            rest, whole = closing | ({"tags": tags} if tags else {}), opening.copy()
            whole.update(f", {json.dumps(rest, sort_keys=True)[1:]}".encode() if rest else b"}")
            yield whole.hexdigest()

    def input_digest(self) -> str:
        """Digests what a model is given, whatever the answer, the tags, the spacing and the order of the columns."""
        texts = [self.input, *(text for message in self.messages for _, text in message.parts())]
        texts += sorted(f"{name}: {value}".casefold() for name, value in self.variables.items())
        files = sorted(attachment.digest() for attachment in self.attachments)
        return hashlib.sha256(" ".join(" ".join([*texts, *files]).casefold().split()).encode()).hexdigest()


def matter_digest(name: str) -> str:
    """A digest of a matter's name. Empty for a case that names no matter, which is then a matter by itself."""
    folded = " ".join(name.casefold().split())
    return hashlib.sha256(folded.encode()).hexdigest() if folded else ""


class Incoming(Confidential):
    """A case ready to be sealed, with digests in place of the original that it was made from."""

    case: Case
    original_digest: str
    untagged_digest: str = ""
    earlier_digest: str = ""  # of what version 0.1 read, if that differs
    likely_digests: tuple[str, ...] = Field(default=(), max_length=MOST_LIKELY_DIGESTS)  # under other tags
    input_digest: str = ""
    matter_digest: str
    anonymised: bool
    surrogates: tuple[str, ...] = ()  # words that anonymising brought in, which differ from copy to copy
    drafted_by: str = ""  # the judge that was sent its note
    origin: str = ""  # its file and row, which only a custodian is told
    logged: Logged | None = None
    public: bool = False  # its text stood in a Slack message, so it cannot be sealed

    @property
    def proposed(self) -> bool:
        """Whether it must wait for a grader to confirm its answer."""
        return self.logged is not None and not self.logged.trusted

    @property
    def aside(self) -> bool:
        """Whether it stays out of every total."""
        return self.logged is not None and self.logged.aside

    @property
    def digests(self) -> list[str]:
        """All that its original may be known by."""
        return [self.original_digest, *filter(None, (self.untagged_digest, self.earlier_digest))]

    @classmethod
    def of(cls, original: Case, anonymised: Case | None = None) -> Self:
        """Wraps the anonymised case if there is one, and otherwise the original."""
        return cls(
            case=anonymised or original,
            original_digest=original.digest(),
            untagged_digest=original.untagged_digest(),
            earlier_digest=original.earlier.digest() if original.earlier else "",
            input_digest=original.input_digest(),
            matter_digest=matter_digest(original.matter),
            anonymised=anonymised is not None,
            origin=original.origin,
            logged=original.logged,
        )


class Added(BaseModel):
    """What became of the cases of one import, in counts."""

    added: int
    open: int
    sealed: int
    skipped: int
    retagged: int = 0  # of those skipped, the ones whose stored case took their tags
    proposed: int = 0  # of those added, the ones that join no run until a grader confirms their answer
    from_logs: int = 0  # of the sealed ones
    withheld: int = 0  # of those skipped, the ones from a Slack message that repeat or resemble a sealed case
    waiting: int = 0  # sealed cases that will count once they fill a batch
    near_duplicates: int = 0  # new cases that closely resemble another case, and were placed with it
    straddling: int = 0  # of those, the ones whose like is on the other side, because both sides were settled already
    settled: int = 0  # new cases that had a side already, from any suite or an earlier import
    shares_tries_with: tuple[str, ...] = ()  # suites that have the same sealed cases

    def describe(self, suite_name: str) -> str:
        """What was added and skipped, in a few sentences. They are for a custodian: a repeat tells what is held."""
        sides = f": {self.open:,} open, {self.sealed:,} sealed" if self.added else ""
        sentences = [f"Added {count(self.added, 'case')} to {suite_name}{sides}."]
        if self.retagged:
            sentences.append(f"Updated the tags of {count(self.retagged, 'case')}.")
        if repeats := self.skipped - self.withheld - self.retagged:
            sentences.append(f"Skipped {count(repeats, 'exact repeat')}.")
        if self.withheld:
            sentences.append(
                f"Left out {count(self.withheld, 'case')} from a Slack message, for being like a sealed one, which "
                f"that channel has therefore seen. `heldout inventory {suite_name}` marks it, for you to retire."
            )
        if self.proposed:
            sentences.append(
                f"{count(self.proposed, 'proposed case')} will join no run until a grader confirms the answer: "
                "`heldout grade`, or /heldout grade in Slack."
            )
        if self.waiting:
            sentences.append(f"{count(self.waiting, 'sealed case')} will count once there are enough to fill a batch.")
        return " ".join(sentences)


class CaseFacts(Confidential):
    """What is known of a case without opening its text."""

    id: str
    side: Side
    matter: str  # opaque
    fingerprint: str  # keyed digest of the original
    untagged: str = ""  # and of the original without its tags. A case from version 0.1 has none.
    retagged: str = ""  # and of the later original that its tags are from
    # Those above differ from suite to suite, and these do not. A case from before them has neither.
    key: str = ""  # keyed digest of the original's input
    matter_key: str = ""  # and of its matter's name, if it has one
    copies: tuple[str, ...] = ()  # the ids of sealed cases with the same input
    also_open: bool = False  # it is sealed, yet a copy or a near-duplicate is open
    tags: tuple[str, ...] = ()
    length: int
    variables: tuple[str, ...] = ()  # the names that a prompt may use
    media_types: tuple[str, ...] = ()  # one per attachment
    images: tuple[tuple[int, int], ...] = ()  # each one's bytes and longest side
    rephrasings: int = 0
    reference_length: int = 0  # with the transcript's, which a judge reads too
    rubric_points: int = 0
    rubric_length: int = 0  # of the points that are not leave-alone
    leave_alone_points: int = 0
    model_labelled: bool = False  # some of its rubric was drafted by a model, and approved by no person
    anonymised: bool
    added_at: datetime
    waiting: bool = False  # sealed after a score was out, and not run until it is one of a batch
    revision: int = 0  # rises when the reference is corrected
    proposed: bool = False  # not run until a grader confirms or corrects its answer
    earns_try: bool = False  # once it is confirmed
    answered_by: str = ""  # the model whose output is its reference, until a person confirms or corrects that
    from_log: bool = False
    aside: bool = False  # drawn for its thumbs-down, so it is scored in a slice and in no total
    in_channel: bool = False  # it is sealed, yet someone sent its like from a Slack message

    @property
    def is_run(self) -> bool:
        """Whether a run covers it."""
        return not (self.waiting or self.proposed)

    @property
    def fingerprints(self) -> list[str]:
        """All that its suite knows its original by."""
        return list(dict.fromkeys(filter(None, (self.fingerprint, self.untagged, self.retagged))))
