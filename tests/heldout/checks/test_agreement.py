import json

from benchmarks.checks_agreement import TARGET, agreement


def test_fuzzy_agrees_with_people_on_three_answers_in_four(shared_data):
    lines = (shared_data / "grades" / "nq301.jsonl").read_text(encoding="utf-8").splitlines()
    assert agreement("fuzzy", [json.loads(line) for line in lines]) >= TARGET
