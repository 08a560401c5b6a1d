import json

import pytest

CLEAN = [("pass", "pass")] * 4 + [("pass", "fail"), ("fail", "pass"), ("fail", "pass")] + [("fail", "fail")] * 3


@pytest.fixture
def agreement(heldout, home):
    def of(rows, *options):
        (home / "labels.csv").write_text("\n".join(map(",".join, [("Human", "Judge"), *rows])), encoding="utf-8")
        return heldout("agreement", "--file", "labels.csv", *options)

    return of


@pytest.mark.parametrize(
    ("human", "judge"),
    [("pass fail", "pass fail"), ("Yes NO", "TRUE False"), ("1 0", "1.0 0.0"), ("✓ ✗", "Correct. incorrect")],
)
def test_labels_are_read_however_each_column_spells_them(agreement, human, judge):
    spellings = [dict(zip(("pass", "fail"), words.split(), strict=True)) for words in (human, judge)]
    found = agreement([(spellings[0][one], f" {spellings[1][other]}") for one, other in CLEAN], "--json").json
    assert (found["agreement"], found["kappa"], found["false_passes"]) == pytest.approx((0.7, 0.4, 0.4))


def test_rows_that_lack_a_label_are_skipped_and_counted(agreement):
    found = agreement([*CLEAN, ("", "pass"), ("fail", "N/A"), ("pass", "#N/A")], "--json").json
    assert (found["outputs"], found["skipped"], found["agreement"]) == (10, 3, 0.7)


def test_a_typo_is_named_and_not_taken_for_a_third_class(agreement):
    ran = agreement([*CLEAN, ("pas", "pass")])
    assert (ran.code, "row 12" in ran.err, "'pas'" in ran.err) == (2, True, True)


@pytest.mark.parametrize(
    ("rows", "code"),
    [([("pass", "")], 3), ([("1", f"0.{n}1") for n in range(20)], 2), ([("1", "5"), ("0", "2"), ("1", "4")], 2)],
)
def test_columns_that_cannot_be_compared_give_no_figure(agreement, rows, code):
    ran = agreement(rows, "--json")
    assert (ran.code, ran.out, ran.err.count("\n")) == (code, "", 1)


def test_none_is_no_label_beside_pass_and_fail_and_is_queried_beside_named_classes(agreement):
    assert agreement([*CLEAN, ("None", "pass")], "--json").json["skipped"] == 1
    ran = agreement([("minor", "minor"), ("major", "major"), ("major", "None")])
    assert (ran.code, "row 4" in ran.err, "may be a class" in ran.err) == (2, True, True)


def test_kappa_is_null_and_explained_where_every_label_is_the_same(agreement):
    assert agreement([("pass", "yes")] * 3, "--json").json["kappa"] is None
    assert "Kappa needs both" in agreement([("pass", "yes")] * 3).out


@pytest.mark.parametrize(
    ("study", "column", "name"),
    [("nq301", "judge_gpt4", "gpt4"), ("pandalm", "judge_gpt35", "gpt35"), ("pandalm", "judge_pandalm7b", "pandalm7b")],
)
def test_published_labels_give_the_published_figures(heldout, shared_data, study, column, name):
    published = json.loads((shared_data / "grades/expected.json").read_text())[study][f"{name}_vs_human"]
    found = heldout("agreement", "--file", shared_data / f"grades/{study}.jsonl", "--judge", column, "--json").json
    assert {
        "n": found["outputs"],
        "agreement": round(found["agreement"], 4),
        "kappa": round(found["kappa"], 4),
    } == published
