import pytest

from heldout.case import Case, RubricPoint
from heldout.grading.dispute import Question
from heldout.grading.excerpts import as_text, briefly, excerpts_for
from heldout.grading.sheet import reasons_for
from heldout.result import Output
from tests.support.grading import long_contract

CLAUSES = long_contract().input.split("\n\n")[:5]
CASE = Case(input="\n\n".join(CLAUSES))
DELETE = Question(capability="it", points=(RubricPoint(text=f"Delete the clause “{CLAUSES[2]}”."),), whole=False)


@pytest.mark.parametrize("instead", ["", "3. Not used."])
def test_a_clause_that_a_rewritten_contract_lacks_is_struck_out_beside_what_replaced_it(instead):
    [excerpt] = excerpts_for([DELETE], CASE, CASE.input.replace(CLAUSES[2], instead))

    assert as_text(excerpt).startswith("The clause, which the output leaves out: [-3. Notices.")
    assert as_text(excerpt).endswith("-]\nIn its place: {+3. Not used.+}" if instead else "-]")


def test_a_word_kept_by_chance_does_not_split_a_change():
    output = CASE.input.replace("It lasts 103 days.", "Either party lasts a week.")
    [excerpt] = excerpts_for([DELETE], CASE, output)
    assert "[-It lasts 103 days.-] {+Either party lasts a week.+}" in as_text(excerpt)


def test_a_point_does_not_repeat_a_whole_clause():
    assert len(briefly(DELETE, CASE).points[0].text.split()) < 20


def test_a_grader_is_told_the_judges_view_of_the_points_that_they_graded():
    output = Output(text="", reasons={"it": "1. Fine.\n2. No cap."}, points={"it": (True, False)})
    assert reasons_for(DELETE.model_copy(update={"numbers": (2,)}), output) == "Point 2 missed. No cap."
