import pytest

from tests.support.checking import DOES_NOT_APPLY, marked

ISSUES = ["unlimited liability", ["perpetual term", "no end date"], "non-solicitation", "governing law"]


def precision_and_recall(expected, output):
    return tuple(marked("list", expected, output, measure=measure) for measure in ("precision", "recall"))


@pytest.mark.parametrize(
    "output",
    [
        '["Unlimited liability", "No end date", "Late fees"]',
        'So: {"issues": [{"name": "unlimited liability"}, {"name": "perpetual term"}, {"name": "fees"}]}',
        "Found:\n1. **Unlimited liability** in clause 7\n   - cap it\n2. A perpetual term\n3. Late fees\nThanks!",
        "The issues are: unlimited liability, perpetual term and late fees.",
        "unlimited liability; perpetual term; late fees; Unlimited Liability",
        "| Issue | Clause |\n|---|---|\n| Unlimited liability | 7 |\n| Perpetual term | 5 |\n| Fees | 2 |",
        "1. unlimited liability 2. perpetual term 3. late fees",
        "Here are the issues.\n\nunlimited liability, perpetual term, late fees",
        "- unlimited liability\n- perpetual term\n- Governing law is fine",
    ],
)
def test_two_of_four_found_and_one_stray_in_any_layout(output):
    assert precision_and_recall(ISSUES, output) == (2 / 3, 2 / 4)
    assert marked("list", ISSUES, output) == 4 / 7


def test_a_field_may_be_a_list_under_a_heading():
    output = "Issues:\n- late fees\n- renewal\n\nStrengths:\n- price"
    assert marked("list", {"issues": ["renewal", "late fees"]}, output, field="issues") == 1


def test_one_item_that_names_everything_finds_one_thing():
    assert precision_and_recall(ISSUES, '["unlimited liability perpetual term governing law"]') == (1, 1 / 4)


def test_items_pair_off_in_the_best_way_whatever_their_order():
    assert precision_and_recall(["notice", "notice period"], '["notice period", "notice"]') == (1, 1)


def test_a_reference_on_one_line_is_split_without_breaking_names():
    expected = "Kevin R. Johnson,Acme, Inc.,Terms and Conditions"
    assert precision_and_recall(expected, "Acme, Inc., Kevin Johnson, Terms and Conditions") == (1, 1)


@pytest.mark.parametrize("output", ["[]", "None.", "No issues found.", '{"issues": []}'])
def test_finding_nothing_is_right_only_where_there_is_nothing(output):
    assert precision_and_recall([], output) == (1, DOES_NOT_APPLY)
    assert precision_and_recall(ISSUES, output) == (0, 0)


def test_finding_something_where_there_is_nothing_is_wrong():
    assert marked("list", [], "- late fees") == 0
