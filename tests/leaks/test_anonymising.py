import json

from PIL import Image

from app.importing import anonymising
from tests.support.browser import fetch, served
from tests.support.leaks import MARKER


def test_an_original_reaches_no_file_log_or_unattended_terminal(watch, tmp_path):
    team = watch.team
    team.suite(sealed_share=0, capabilities={"who": {"check": "text"}})
    name = f"Sara {MARKER.title()}"
    source = tmp_path / "source.jsonl"
    row = {"input": f"Ms {name} ({MARKER}@example.org) signed.", "expected": name, "tags": [f"client:{MARKER}"]}
    source.write_text(json.dumps(row | {"rubric": f"Names {name}", "matter": MARKER}))

    assert watch.heldout("anonymise", source, "--json").code == 0
    assert watch.heldout("add", "sums", source).code == 2
    assert watch.heldout("add", "sums", source, "--yes").code == 0
    assert "signed" in watch.heldout("export", "sums").out
    source.unlink()
    assert watch.leaks() == []


def test_a_saved_review_of_a_scan_leaves_no_original_on_disk(watch, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(anonymising, "choose_reader", lambda languages: None)
    watch.team.suite(capabilities={"who": {"check": "text"}})
    scan, source = tmp_path / f"{MARKER}.png", tmp_path / "source.jsonl"
    Image.new("RGB", (200, 100), "white").save(scan)
    source.write_text(json.dumps({"input": "Who signed?", "image": scan.name, "expected": MARKER}))
    with served(lambda: watch.team.heldout("add", "sums", source, stdin="yes\n")) as (address, _):
        box = {"area": [5, 5, 90, 40], "reads": MARKER, "answer": "change"}
        assert fetch(f"{address}pages/0", {"boxes": [box | {"area": MARKER}]}).status == 400
        assert fetch(f"{address}pages/0", {"boxes": [box], "checked": True}).status == 200
    source.unlink()
    (saved,) = (tmp_path / "state").rglob("*.note")
    watch.also("its name", saved.name)
    assert saved.stat().st_mode & 0o077 == 0
    assert watch.leaks() == []
