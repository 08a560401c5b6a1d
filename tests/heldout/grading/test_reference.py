import pytest

from heldout.case import Case, CaseCheck, RubricPoint
from heldout.errors import BadInput
from heldout.grading.reference import corrected, parts_of

RUBRIC = (RubricPoint(text="Cap it", weight=2, decisive=True, model_labelled=True), RubricPoint(text="Shorten it"))


@pytest.mark.parametrize("expected", ["007", 12.5, True, ["a", "b"], {"pay": 1, "bonus": None}, " padded\n"])
def test_submitting_the_form_untouched_changes_nothing(expected):
    case = Case(
        expected=expected, rubric=RUBRIC, checks=(CaseCheck(check="json"), CaseCheck(check="contains", value=["x"]))
    )
    assert corrected(case, {part.name: part.text for part in parts_of(case)}) == case


def test_a_reworded_point_keeps_its_weight_and_an_emptied_one_goes():
    after = corrected(Case(rubric=RUBRIC), {"point-1": "Cap liability", "point-2": " ", "new-point": "Name the law"})
    assert after.rubric == (
        RubricPoint(text="Cap liability", weight=2, decisive=True),
        RubricPoint(text="Name the law"),
    )


def test_a_check_that_copies_the_expected_answer_follows_it():
    case = Case(
        expected="Lyon", checks=(CaseCheck(check="equals", value="Lyon"), CaseCheck(check="contains", value="L"))
    )
    assert [check.value for check in corrected(case, {"expected": "Paris"}).checks] == ["Paris", "L"]


@pytest.mark.parametrize(
    ("edits", "complaint"),
    [({"expected": "pay: 2"}, "must be JSON"), ({"expected": ""}, "no reference"), ({"point-9": "x"}, "no part named")],
)
def test_a_correction_that_would_spoil_the_case_is_refused(edits, complaint):
    with pytest.raises(BadInput, match=complaint):
        corrected(Case(expected={"pay": 1}), edits)
