import pytest

from heldout.case import Case
from heldout.config import Suite
from tests.support.checking import marked, scoring_of


def scored(output, *checks):
    return scoring_of(Suite(), Case(checks=checks), output).scores["correct"]


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        ({"check": "equals", "value": "Paris", "ignore_case": False}, "Paris", "paris"),
        ({"check": "equals", "value": {"a": 1}}, '{ "a": 1.0 }', '{"a": true}'),
        ({"check": "contains", "value": "algorithm"}, "Algorithms learn.", "Rules learn."),
        ({"check": "contains", "value": ["a", "b"]}, "b a", "a"),
        ({"check": "contains_any", "value": ["a", "b"]}, "b", "c"),
        ({"check": "starts_with", "value": "Dear"}, "Dear Sir", "Oh dear"),
        ({"check": "pattern", "value": r"\d{4}"}, "in 2025", "in 25"),
        ({"check": "json"}, '"a"', 'It is {"a": 1}'),
        ({"check": "contains_json", "value": {"required": ["a"]}}, 'It is {"a": 1}', 'It is {"b": 1}'),
        ({"check": "number", "value": "1,500.5"}, "It is 1500.50", "none"),
    ],
)
def test_each_kind_of_check_and_its_negation(check, passing, failing):
    negated = check | {"negate": True}
    assert [scored(passing, check), scored(failing, check)] == [1, 0]
    assert [scored(passing, negated), scored(failing, negated)] == [0, 1]


def test_all_of_a_cases_checks_must_hold():
    checks = [{"check": "contains", "value": word} for word in ("red", "blue")]
    assert [scored("red, blue", *checks), scored("red", *checks)] == [1, 0]


def test_an_empty_reply_fails_even_a_negated_check():
    assert scored("", {"check": "contains", "value": "sorry", "negate": True}) == 0


@pytest.mark.parametrize(
    ("expected", "passing", "failing"),
    [
        ("41,250,000", "It is 41250000.", "250"),
        ("2025-03-21", "21 March 2025", "2025"),
        ("Yes", "Yes, it does.", "No, it does not."),
        ("007", "007", "7"),
        ("Acme Ltd", "ACME LTD.", "Acme"),
        ("absent", "Not stated.", "500"),
        (
            {"total": "5.00", "tags": ["red", "blue"]},
            '{"total": 5, "tags": ["blue", "red"]}',
            '{"total": 5, "tags": []}',
        ),
    ],
)
def test_auto_compares_as_the_reference_calls_for(expected, passing, failing):
    assert [marked("auto", expected, passing), marked("auto", expected, failing)] == [1, 0]
