import json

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
