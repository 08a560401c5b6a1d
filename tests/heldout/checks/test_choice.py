import pytest

from tests.support.checking import marked

OPTIONS = "Which city?\nA) Lyon\nB) Paris\nC) Nice"


@pytest.mark.parametrize(
    ("output", "choice"),
    [
        ("yes.", "Yes"),
        ("**No**, it is not hearsay.", "No"),
        ("No it does not.", "No"),
        ("Yes, there is no exception for it.", "Yes"),
        ("Yes - the court says no such rule survives.", "Yes"),
        ("Is it hearsay (yes/no)?\nAnswer: No", "No"),
        ("One might say yes. On balance, the answer is no.", "No"),
        ("[Yes]", "Yes"),
        ("False", "No"),
        ('{"answer": true}', "Yes"),
        ("No. It is not true that the case was overruled.", "No"),
        ("<think>Yes?</think>No", "No"),
        ("Yes or no", None),
        ("Yes and no.", None),
        ("Yes/No", None),
        ("Yes, if it is offered for its truth; otherwise no.", None),
        ("Yes, if signed. No, if not.", None),
        ("The answer is yes if it was signed, and no if it was not.", None),
        ("There is no way to tell.", None),
        ("No idea.", None),
        ("I cannot say yes.", None),
        ("It depends. Yes, in some states.", None),
        ("Nothing is known.", None),
        ("Yesterday", None),
        ("It would be wrong to say yes.", None),
        ("This concerns false imprisonment.", None),
        ("Yes? I think not.", "No"),
    ],
)
def test_an_output_passes_for_at_most_one_of_yes_and_no(output, choice):
    assert [option for option in ("Yes", "No") if marked("choice", option, output)] == ([choice] if choice else [])


@pytest.mark.parametrize(
    ("output", "choice"),
    [
        *[("B", "B"), ("(b)", "B"), ("B) Paris", "B"), ("Paris", "B"), ("The answer is A.", "A"), ("**C.** Nice", "C")],
        ("A city on the Seine is wanted, so I choose B.", "B"),
        ("A is wrong and C is incorrect. B fits.", "B"),
        ("B. Option A lies on the Rhône.", "B"),
        *[("A or B", None), ("A, B", None), ("A) Lyon\nB) Paris\nC) Nice", None), ("A good question.", None)],
        ("Answer: A and B", None),
        ("B) Lyon", None),
    ],
)
def test_an_output_passes_for_at_most_one_letter(output, choice):
    passed = [letter for letter in "ABC" if marked("choice", letter, output, source=OPTIONS)]
    assert passed == ([choice] if choice else [])


@pytest.mark.parametrize(
    ("output", "choice"),
    [
        ("This is hearsay.", "hearsay"),
        ("This is not hearsay.", "not hearsay"),
        ("NOT_HEARSAY", "not hearsay"),
        ("Label: Other", "other"),
        ("Hearsay, like the other statement.", "hearsay"),
        ("It isn't hearsay.", None),
        ("non-hearsay", None),
        ("It doesn't seem to be hearsay.", None),
        ("Either hearsay or not hearsay.", None),
    ],
)
def test_listed_choices_are_found_in_prose(output, choice):
    choices = ["hearsay", "not hearsay", "other"]
    passed = [option for option in choices if marked("choice", option, output, choices=choices)]
    assert passed == ([choice] if choice else [])


def test_yes_and_no_work_as_yaml_reads_them():
    assert marked("choice", "Yes", "Yes, it does.", choices=[True, False]) == 1


def test_with_no_known_rivals_only_a_bare_answer_passes():
    assert [marked("choice", "billing", output) for output in ("Billing.", "billing or refunds")] == [1, 0]


@pytest.mark.parametrize(
    ("output", "score"),
    [("The sentiment is **positive**.", 1), ("It is not positive.", 0), ("The sentiment is positive or mixed.", 0)],
)
def test_an_unlisted_choice_passes_as_all_that_a_short_sentence_asserts(output, score):
    assert marked("choice", "positive", output) == score
