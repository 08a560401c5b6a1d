"""Planting a marker in sealed text, and searching for it everywhere that it must not be."""

import base64
import logging
import re

import pytest
from aiohttp import web
from sqlalchemy import inspect, text

from heldout.case import Attachment, Case, CaseCheck, Message, RubricPoint

MARKER = "zqxsealedmarker"


def marked_cases(count, start=0, attachments=False):
    """The marker is in every field that is sealed. Tags are left clean, because slice names are released."""
    return [
        Case(
            input=f"What is {n} + 1000? {MARKER} {n}",
            variables={"client": f"{MARKER} client"},
            messages=(Message(role="assistant", content=f"{MARKER} turn"),),
            attachments=(Attachment(name=f"{MARKER}.png", media_type="image/png", data=MARKER.encode()),) * attachments,
            rephrasings=(f"What is {n} + 1000 again? {MARKER}",),
            transcript=f"{MARKER} transcript",
            expected=f"{MARKER} answer {n}",
            rubric=(RubricPoint(text=f"{MARKER} point"),),
            checks=(CaseCheck(check="contains", value=MARKER),),
            source=f"{MARKER} source",
            matter=f"{MARKER} matter {n}",
        )
        for n in range(start, start + count)
    ]


def echoing_error(status=400):
    """A simulated provider that repeats the prompt in its error."""
    return lambda messages: web.json_response({"error": {"message": f"Bad prompt: {messages}"}}, status=status)


def holds_marker(content):
    content = content if isinstance(content, bytes) else str(content).encode(errors="replace")
    if MARKER.encode() in content.lower() or MARKER.encode().hex().encode() in content:
        return True
    for run in re.findall(rb"[A-Za-z0-9+/_-]{20,}", content):
        shifted = (run[shift:] for shift in range(4))
        if any(MARKER.encode() in base64.urlsafe_b64decode(one[: len(one) // 4 * 4]).lower() for one in shifted):
            return True
    return False


class Watch:
    """Collects the terminal's output and every log record, with the root logger at DEBUG."""

    def __init__(self, team, caplog, capfd):
        self.team, self.caplog, self.capfd = team, caplog, capfd
        self.seen = {}

    def heldout(self, *arguments, **options):
        ran = self.team.heldout(*arguments, **options)
        self.seen[f"{len(self.seen)}: heldout {arguments}"] = ran.out + ran.err
        return ran

    def also(self, name, content):
        self.seen[name] = content

    def leaks(self):
        """The names of the places that hold the marker."""
        places = self.seen | {"logs": self.caplog.text, "terminal": "".join(self.capfd.readouterr())}
        places |= {str(path): path.read_bytes() for path in self.team.home.parent.rglob("*") if path.is_file()}
        with self.team.vault.read() as reading:
            database = inspect(reading.connection)
            for schema in set(database.get_schema_names()) - {"information_schema"}:
                for table in database.get_table_names(schema):
                    rows = reading.connection.execute(text(f'SELECT * FROM "{schema}"."{table}"')).all()
                    places[f"table {schema}.{table}"] = repr([tuple(row) for row in rows])
        return [name for name, content in places.items() if holds_marker(content)]


@pytest.fixture
def watch(team, caplog, capfd, monkeypatch):
    monkeypatch.setenv("HELDOUT_LOG", "debug")
    caplog.set_level(logging.DEBUG)
    return Watch(team, caplog, capfd)
