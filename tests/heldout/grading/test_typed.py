import re

import pytest

from heldout.case import RubricPoint
from heldout.errors import BadInput
from heldout.grading.dispute import Question
from heldout.grading.sheet import answers_in
from heldout.grading.typed import PATTERN, filled_in, read_reply

TWO = (Question(capability="it", points=(RubricPoint(text="A"),) * 2, numbers=(2, 7), whole=False),)
ONE = (Question(capability="it"),)


def graded(text, questions):
    fields, question = filled_in(read_reply(text), questions, {})
    return question or answers_in(fields, questions)["it"]


@pytest.mark.parametrize(
    ("answer", "replies"),
    [
        ((True, True), ["Pass!", "*passed*, looks fine", "LGTM", ":+1:", "both pass", "I'd say pass", "3fa9c2 pass"]),
        ((False, True), ["fail 2", "Fails on point 2 - no cap", "2: fail, 7: pass", "point 2 is not met", "fail: 2"]),
        ((True, False), ["fail #7 because it says 2 years", "pass 2, fail 7", "Pass, but fail 7", "7"]),
        ((True, False), ["2 ok 7 no", "Point 2 is fine but 7 fails", "pass 2 fail 7"]),
        (
            (True, False),
            ["pass all except 7", "Pass apart from 7: no cap", "fail all but 2", "pass on 2 and fail on 7"],
        ),
        ((True, False), ["2. Pass\n7. Fail - no cap", "• 2: pass\n• 7: fail", "This one fails on 7"]),
        ((False, False), ["Fail 2 - no cap. Fail 7 - no term.", "2 fails: no cap\n7 fails too"]),
        ((False, False), ["fail 2 and 7", "fail 2, 7: no wording", "fail all", "Both wrong."]),
    ],
)
def test_a_grade_is_read_as_people_type_it(answer, replies):
    assert {reply: graded(reply, TWO) for reply in replies} == dict.fromkeys(replies, answer)


@pytest.mark.parametrize(
    "reply", ["Fail - misses the cap", "fail: 2 years is too long", "pass except the cap", ":-1:", "fails to cap it"]
)
def test_a_fail_that_names_none_of_several_points_is_asked_about(reply):
    assert "Which point fails: 2 or 7?" in graded(reply, TWO)


def test_a_verdict_on_some_points_asks_about_the_others():
    assert "Which point fails: 7?" in graded("pass 2", TWO)


@pytest.mark.parametrize(
    "reply",
    [
        *("Pass, though point 7 is weak", "fail 2: no cap, and 7 too", "the second one", "Pass - 7 is missing"),
        *("Fail 2 (and 7)", "Fail 2; not sure about 7", "Fail 7, same for the first", "Both pass, but one is thin"),
    ],
)
def test_words_that_may_be_about_another_point_are_asked_about(reply):
    assert "Which point fails" in graded(reply, TWO)


@pytest.mark.parametrize(("answer", "expected"), [("7", (False, False)), ("pass", (False, True))])
def test_the_answer_to_our_question_keeps_what_was_said_before_it(answer, expected):
    draft, _ = filled_in(read_reply("fail 2: no cap, and see point 7"), TWO, {})
    assert answers_in(filled_in(read_reply(answer), TWO, draft)[0], TWO)["it"] == expected


@pytest.mark.parametrize(
    "reply",
    [
        *("Pass... actually no, fail", "Fail, sorry I mean pass", "Pass, not my area", "Pass, fail", "Not a pass"),
        *("Wrong - the reference is wrong", "Correct, but what about the cap?", "Missed the cap", "3fa9c2 skip"),
    ],
)
def test_what_is_not_plainly_a_grade_is_not_counted_and_its_writer_is_told(reply):
    with pytest.raises(BadInput, match="not plainly a pass or a fail"):
        graded(reply, ONE)


def test_a_long_row_of_numbers_is_read_at_once():
    assert not re.match(PATTERN, "1 " * 200 + "x", re.IGNORECASE)


def test_with_one_thing_asked_a_bare_verdict_is_enough():
    assert (graded("Fail - misses the cap", ONE), graded("pass but wordy", ONE)) == ((False,), (True,))
    assert read_reply("Fail - misses the cap").reason == "misses the cap"


@pytest.mark.parametrize(
    "talk",
    [
        "fail to see why",
        "pass me the salt",
        "passive voice",
        "pass?",
        "wrong thread",
        "2 of us agree",
        "2 no-shows today",
        "Agreed, thanks",
        "fail-safe, no?",
    ],
)
def test_talk_is_no_grade(talk):
    assert not re.match(PATTERN, talk, re.IGNORECASE)
