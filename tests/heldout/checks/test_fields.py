import pytest

from heldout.case import Case
from heldout.config import Suite
from heldout.result import Outcome
from tests.support.checking import DOES_NOT_APPLY, marked, scoring_of

SLIP = {"net_pay": "41,250,000", "employer": "Acme Ltd"}
SCHEMA = {"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}}


def both_fields(output, **options):
    return [marked("auto", SLIP, output, field=field, **options) for field in SLIP]


@pytest.mark.parametrize(
    "output",
    [
        '{"net_pay": 41250000, "employer": "Acme Ltd"}',
        'Sure {happy to}! [1]\n```json\n{"netPay": "41,250,000", "Employer": "Acme Ltd"}\n```\nThe gross was 5.',
        '{"result": {"net pay": {"amount": 41250000, "currency": "IRR"}, "employer": "Acme Ltd"}}',
        '[{"net_pay": 41250000, "employer": "Acme Ltd"}]',
        "{'net_pay': 41250000, 'employer': 'Acme Ltd'}",
        '{"net_pay": 41,250,000, "employer": "Acme Ltd",}',
        '{\r\n  "net_pay": 41250000, // in rials\r\n  "employer": "Acme Ltd"\r\n}',
        "- **Net pay:** 41,250,000 rials\n- **Employer**: Acme Ltd",
        "| Net pay | 41,250,000 |\n| Employer | Acme Ltd |",
        "<net_pay>41250000</net_pay><employer>Acme Ltd</employer>",
        "## Net pay\n41,250,000\n\n**Employer**\nAcme Ltd",
        "{“net_pay”: 41250000, “employer”: “Acme Ltd”}",
        'As {"net_pay": "<sum>", "employer": "<name>"}: {"net_pay": 41250000, "employer": "Acme Ltd"}',
        "The net pay is 41,250,000 and the employer is Acme Ltd.",
        '<think>{"net_pay": 1, "employer": "X"}</think>{"net_pay": 41250000, "employer": "Acme Ltd"}',
        '{"net_pay": 1, "employer": "X"}\nSorry. Corrected:\n{"net_pay": 41250000, "employer": "Acme Ltd"}',
    ],
)
def test_fields_are_read_from_whatever_surrounds_them(output):
    assert both_fields(output) == [1, 1]


@pytest.mark.parametrize(
    "output",
    [
        '{"gross_pay": 41250000, "employee": "Acme Ltd"}',
        '{"net_pay": null, "employer": null, "note": "41,250,000 from Acme Ltd"}',
        '{"net_pay": 1, "employer": "X"} or {"net_pay": 41250000, "employer": "Acme Ltd"}',
        '[{"net_pay": 1, "employer": "X"}, {"net_pay": 41250000, "employer": "Acme Ltd"}]',
        '{"net_pay": [41250000, 42150000], "employer": ["Acme Ltd", "Globex"]}',
        '{"net_pay": 1, "employer": "X", "previous": {"net_pay": 41250000, "employer": "Acme Ltd"}}',
        "Previous net pay: 41,250,000\nFormer employer: Acme Ltd",
        "41,250,000 Acme Ltd",
        '{"net_pay": 1, "net_pay": 41250000, "employer": "X", "employer": "Acme Ltd"}',
        '{"net_pay": 41250000, "employer": "Acme Ltd"}\nCorrection: the net pay is 1 and the employer is Globex.',
    ],
)
def test_the_right_value_in_the_wrong_place_or_among_others_is_a_miss(output):
    assert both_fields(output) == [0, 0]


@pytest.mark.parametrize(
    "output",
    [
        *("<think>9</think>5", "<THINKING>9</THINKING>\n5", "9 or so</think>5", "[THINK]9[/THINK]5"),
        *("5<reasoning>9</reasoning>", "5<think>9", "<think>9<think>8</think>7</think>5"),
        "<|channel|>analysis<|message|>9<|end|><|start|>assistant<|channel|>final<|message|>5<|return|>",
    ],
)
def test_reasoning_is_never_scored(output):
    assert (marked("text", "5", output), marked("contains", "9", output)) == (1, 0)


def test_a_truncated_reply_keeps_its_whole_fields_and_loses_the_cut_one():
    assert both_fields('{"net_pay": 41250000, "employer": "Acme', outcome=Outcome.TRUNCATED) == [1, 0]
    assert marked("number", "41,250", "It is 41,250", outcome=Outcome.TRUNCATED) == 0
    assert marked("grounded", "41,250,000", "It is 41,25", outcome=Outcome.TRUNCATED) == 1


@pytest.mark.parametrize(
    ("outcome", "text"), [(Outcome.EMPTY, ""), (Outcome.TRUNCATED, ""), (Outcome.REFUSED, '{"net_pay": 41250000}')]
)
def test_an_empty_or_refused_reply_is_a_miss_and_no_invention(outcome, text):
    assert both_fields(text, outcome=outcome) == [0, 0]
    assert marked("grounded", SLIP, text, outcome=outcome) == 1


def test_a_path_reaches_into_nested_json():
    expected = {"items": [{"total": "5"}, {"total": "7"}]}
    assert marked("number", expected, '{"items": [{"total": 6}, {"total": 7}]}', field="items.1.total") == 1
    assert marked("number", expected, '{"items": [{"total": 6}, {"total": 7}]}') == 0


def test_a_field_that_holds_a_list_needs_the_same_members_in_any_order():
    outputs = ('{"sums": [7, 5]}', '{"sums": [5, 5]}', '{"sums": [5, 7, 9]}')
    assert [marked("number", {"sums": ["5", "7.00"]}, output, field="sums") for output in outputs] == [1, 0, 0]


def test_extract_takes_the_first_group_of_the_first_match():
    assert marked("number", "3", "<b>3</b> then <b>4</b>", extract="<b>(.*?)</b>") == 1
    assert marked("number", "3", "3", extract="<b>(.*?)</b>") == 0


@pytest.mark.parametrize(
    ("output", "score"),
    [
        *[('{"bonus": null}', 1), ('{"bonus": "N/A"}', 1), ('{"net_pay": 5}', 1), ("Bonus: not stated", 1)],
        *[('{"bonus": 500}', 0), ('{"bonus": "unreadable"}', 0), ("I cannot help with that.", 0), ("", 0)],
    ],
)
def test_an_absent_field_is_right_only_when_the_output_gives_none(output, score):
    assert marked("number", {"net_pay": "5", "bonus": None}, output, field="bonus") == score


def test_a_capability_skips_a_case_that_lacks_its_field():
    assert marked("text", {"net_pay": "5"}, '{"employer": "Acme"}', field="employer") == DOES_NOT_APPLY


def test_a_lone_expected_answer_belongs_to_the_suites_only_field():
    suite = Suite(capabilities={"pay": {"check": "number", "field": "net_pay"}, "invented": {"check": "grounded"}})
    assert scoring_of(suite, Case(expected="500"), '{"net_pay": 500, "tax": 9}').scores == {"pay": 1, "invented": 1}


@pytest.mark.parametrize(
    ("output", "valid", "fits"),
    [
        ('Here:\n```json\n{"total": 5}\n```', 1, 1),
        ('{"total": "5"}', 1, 0),
        ("[1, 2]", 1, 0),
        ('{"total": NaN}', 0, 0),
        ("{'total': 5}", 0, 0),
        ('{"a": oops, "b": {"total": 5}}', 0, 0),
        ('{"a": {"total": 5}', 0, 0),
        ("As the note says [1], it is five.", 0, 0),
        ("[" * 100_000, 0, 0),
    ],
    ids=range(9),
)
def test_json_must_be_whole_and_valid_and_fit_the_schema(output, valid, fits):
    assert (marked("json", None, output), marked("json", None, output, schema=SCHEMA)) == (valid, fits)


def test_a_schema_neither_hangs_nor_looks_outside_itself():
    slow = {"properties": {"code": {"pattern": "^(a|aa)+$"}}}
    assert marked("json", None, f'{{"code": "{"a" * 60}!"}}', schema=slow) is None
    assert marked("json", None, '{"total": 5}', schema={"$ref": "urn:elsewhere"}) is None


def test_patterns_for_keys_are_applied_under_the_time_limit():
    schema = {"patternProperties": {"^n_": {"type": "number"}, "^(a|aa)+$": {}}, "additionalProperties": False}
    outputs = ('{"n_1": 5, "aa": "x"}', '{"n_1": "five"}', '{"other": 5}', '{"": 5}', f'{{"{"a" * 60}!": 5}}')
    assert [marked("json", None, output, schema=schema) for output in outputs] == [1, 0, 0, 0, None]


@pytest.mark.parametrize("check", ["text", "fuzzy"])
@pytest.mark.parametrize(
    ("output", "score"),
    [
        ("Employer: Acme Ltd | Net pay: 500", 1),
        ("| Employer | Acme Ltd | sure |", 1),
        ("| Employer | Net pay |\n|---|---|\n| Acme Ltd | 500 |", 1),
        ("| Employer | Net pay |\n|---|---|\n| Acme Ltd | 500 |\n| Globex | 600 |", 0),
        ("Employer: Acme Ltd | Globex", 0),
        ('{"employer": ["Acme Ltd", "Globex"]}', 0),
    ],
)
def test_a_bar_parts_cells_and_fields_but_hides_no_second_answer(check, output, score):
    assert marked(check, {"employer": "Acme Ltd"}, output, field="employer") == score


@pytest.mark.parametrize(
    ("check", "expected", "output"),
    [
        ("number", "1234.56", "1,234.56 or unknown"),
        ("number", "1234.56", "Unreadable, or $1,234.56"),
        ("date", "2025-03-04", "4 March 2025 (or possibly not stated)"),
        ("choice", "No", "No or unknown"),
        ("choice", "No", "I have no.. idea"),
    ],
)
def test_an_answer_offered_beside_not_knowing_is_a_miss(check, expected, output):
    assert marked(check, expected, output) == 0
