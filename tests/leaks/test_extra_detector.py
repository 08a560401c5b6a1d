import json

import pytest

from tests.support.leaks import MARKER

TEXT = f"the parcel was left with quill, as {MARKER} asked"


@pytest.fixture
def add(watch, tmp_path):
    def call(reply, **settings):
        watch.team.model("finder", lambda messages: reply, **settings)
        watch.team.suite(sealed_share=0, capabilities={"who": {"check": "text"}}, anonymise={"detector": "finder"})
        source = tmp_path / "source.jsonl"
        source.write_text(json.dumps({"input": TEXT, "expected": "quill"}))
        ran = watch.heldout("add", "sums", source, "--yes")
        source.unlink()
        return ran, [json.loads(line) for line in watch.heldout("export", "sums").out.splitlines()]

    return call


def test_what_the_extra_detector_finds_is_replaced_and_reaches_nothing_else(add, watch):
    _, (case,) = add(json.dumps({"names": ["quill", MARKER, "Nobody Here", "with"]}))
    assert case["input"].startswith(f"the parcel was left with {case['expected']}, as ")
    assert "quill" not in case["input"]
    assert watch.leaks() == []


def test_an_unreadable_reply_seals_nothing_and_is_not_quoted(add, watch):
    ran, cases = add(f"I think {MARKER} is one.")
    assert (ran.code, cases, watch.leaks()) == (3, [], [])


def test_a_model_that_may_train_on_it_is_sent_nothing(add, watch):
    ran, cases = add('{"names": []}', no_training=False)
    assert (ran.code, cases, watch.team.server.requests) == (2, [], [])
