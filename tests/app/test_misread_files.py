"""Each kind of file that was once misread, through `heldout add`. The index says what right looks like."""

import json
import re

import pytest

from tests.conftest import SHARED_DATA
from vault.cases import case_facts

INDEX = SHARED_DATA / "files" / "index.jsonl"
LINES = [json.loads(line) for line in INDEX.read_text(encoding="utf-8").splitlines()] if INDEX.exists() else [None]


def texts(value):
    if isinstance(value, dict | list):
        return " ".join(map(texts, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value)


def holds(text, pattern):
    """The index writes the end of a line as a space, as between the paragraphs of the van's lease."""
    return any(re.search(pattern, one, re.IGNORECASE | re.DOTALL) for one in (text, text.replace("\n", " ")))


def faults(wanted, found):
    for key, value in wanted.items():
        part, _, how = key.rpartition("_")
        if how in ("has", "lacks"):
            yield from (one for one in value if holds(found[part], one) != (how == "has"))
        elif key in ("cases", "attachments", "tags") and found[key] != (sorted(value) if key == "tags" else value):
            yield key


@pytest.mark.parametrize("line", LINES, ids=lambda line: line and " ".join(line["add"][:2]))
def test_a_file_is_read_as_the_index_says(shared_data, team, line):
    team.model("judge", lambda messages: '{"points": [{"text": "Gives the answer"}]}')
    team.suite(sealed_share=0, candidates=[], judge="judge", capabilities={"right": {"check": line["check"]}})
    for path, *options in filter(None, (line.get("first"), line["add"])):
        ran = team.heldout("add", "sums", shared_data / "files" / path, *options, "--yes", "--no-anonymise")
    if not line["cases"]:
        assert (ran.code, team.case_ids(side="open")) == (2, [])
        assert all(name in ran.err for name in line["or_refused_naming"])
        return
    assert ran.code == 0, ran.err
    cases = [json.loads(one) for one in team.heldout("export", "sums").out.splitlines()]
    found = {
        "cases": len(cases),
        "input": texts([[case["input"], case.get("variables")] for case in cases]),
        "expected": texts([[case["expected"], case.get("checks")] for case in cases]),
        "rubric": texts([point["text"] for case in cases for point in case["rubric"]]),
        "message": ran.err,
        "attachments": sum(len(case.get("files", ())) for case in cases),
        "tags": sorted({tag for facts in case_facts(team.vault, "sums").values() for tag in facts.tags}),
    }
    assert not min((list(faults(wanted, found)) for wanted in (line, *line.get("or", ()))), key=len)
