import json

import pytest

from heldout.errors import BadInput
from intake import ReadOptions, read_cases


def checks_of(case):
    return [(check.check, check.value, check.negate, check.ignore_case) for check in case.checks]


@pytest.mark.parametrize(
    ("cell", "check"),
    [
        ("Paris", ("equals", "Paris", False, False)),
        ("Note: 4", ("equals", "Note: 4", False, False)),
        ("icontains: {{city}}", ("contains", "Rome", False, True)),
        ("not-contains:sorry", ("contains", "sorry", True, False)),
        ('"contains-any:a, b"', ("contains_any", ["a", "b"], False, False)),
        ('"contains-all:a,b"', ("contains", ["a", "b"], False, False)),
        ("regex:^\\d+$", ("pattern", "^\\d+$", False, False)),
        ("starts-with:Yes", ("starts_with", "Yes", False, False)),
        ("is-json", ("json", None, False, True)),
        ("similar(0.8):Hello", ("meaning", "Hello", False, False)),
    ],
)
def test_an_expected_cell_becomes_a_check(read, cell, check):
    assert checks_of(read("a.csv", f"city,__expected\nRome,{cell}\n").cases[0]) == [check]


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("fn:SECRET", "javascript (fn:)"),
        ("javascript: SECRET", "javascript"),
        ("python:SECRET", "python"),
        ("not-ruby:SECRET", "ruby"),
        ("file://SECRET.py:check", "script (file://)"),
        ("contains:file://SECRET.js", "script (file://)"),
        ("equals:{{ SECRET | upper }}", "template"),
        ("levenshtein(3):SECRET", "levenshtein"),
    ],
)
def test_a_check_that_is_not_run_is_named_and_never_taken_for_an_answer(read, refusal, cell, name):
    reading = read("a.csv", f"body,__expected1,__expected2\nSECRET,{cell},contains:x\n")
    assert (reading.cases[0].expected, len(reading.cases[0].checks)) == (None, 1)
    assert reading.warnings == [f"Left out the {name} check, which Heldout does not run, in a.csv, row 2."]
    assert f"row 2: there is nothing to check once its {name} check" in refusal(
        "a.csv", f"body,__expected\nSECRET,{cell}"
    )


def test_a_configuration_gives_its_tests_with_their_defaults(read, write):
    write("lease.txt", "The lease.")
    text = """
defaultTest:
  vars: {tone: dry}
  assert: [{type: llm-rubric, value: "Is {{ tone }}", weight: 2}]
tests:
  - description: first
    vars: {contract: file://lease.txt}
    metadata: {area: tax}
    assert:
      - {type: is-json, value: {type: array, minItems: 1}}
      - {type: assert-set, assert: [{type: contains, value: 007}]}
      - {type: equals, value: x, transform: output.trim()}
"""
    reading = read("promptfooconfig.yaml", text)
    [case] = reading.cases
    assert (case.variables, case.tags, case.source) == (
        {"contract": "The lease.", "tone": "dry"},
        ("area:tax",),
        "first",
    )
    assert [(point.text, point.weight) for point in case.rubric] == [("Is dry", 2)]
    assert [check[:2] for check in checks_of(case)] == [("json", {"type": "array", "minItems": 1}), ("contains", "007")]
    assert "transform" in reading.warnings[0]


def test_a_test_with_nothing_left_is_refused_with_its_line(refusal):
    tests = [{"vars": {"q": "SECRET"}, "assert": [{"type": kind, "value": "SECRET"}]} for kind in ("equals", "python")]
    assert refusal("a.jsonl", "\n".join(map(json.dumps, tests))).startswith(
        "a.jsonl, line 2: there is nothing to check"
    )


def test_tests_in_another_file_are_not_passed_over(refusal):
    assert "Add that file itself" in refusal("a.yaml", "prompts: [SECRET]\ntests: file://tests.csv\n")


def test_every_peers_file_reads_as_expected_or_is_refused_for_nothing_to_check(shared_data):
    for name, expected in json.loads((shared_data / "peers/expected.json").read_text()).items():
        paths = [shared_data / "peers" / name]
        assert len(read_cases(paths, ReadOptions(require_answers=False)).cases) == expected["cases"], name
        if name in ("promptfoo/simple-csv.csv", "promptfoo/simple-test.csv"):
            with pytest.raises(BadInput, match="row 2: there is nothing to check"):
                read_cases(paths, ReadOptions())
        else:
            assert len(read_cases(paths, ReadOptions()).cases) == expected["cases"], name


def test_metadata_columns_are_tags_and_rubrics_are_filled_in(shared_data):
    case = read_cases([shared_data / "peers/promptfoo/csv-metadata.csv"], ReadOptions()).cases[1]
    assert (case.text, case.tags) == ("quantum physics", ("advanced,theory", "category:science", "physics", "quantum"))
    assert checks_of(case) == [("contains", "quantum", False, False)]
    assert case.rubric[0].text == "Does this describe quantum physics accurately?"


def test_a_quoted_value_keeps_its_commas(read):
    cell = r'contains-any: "2,400", plain ,"a \"b\", c","d ""e"""'.replace('"', '""')
    assert read("a.csv", f'q,__expected\nx,"{cell}"\n').cases[0].checks[0].value == [
        "2,400",
        "plain",
        'a "b", c',
        'd "e"',
    ]


@pytest.mark.parametrize(
    ("test", "inputs"),
    [
        ("vars: {a: [x, y], b: [p, q]}", ["x p", "y p", "x q", "y q"]),
        ("vars: {a: ['1', '2']}", ["1 all", "2 all"]),
        ("vars: {a: [1, 2]}", ['["1", "2"] all']),
        ("vars: {a: [x, y], b: p}, options: {disableVarExpansion: true}", ['["x", "y"] p']),
        ("vars: {a: 'file://*.txt'}", ["one all", "two all"]),
    ],
)
def test_a_list_or_a_pattern_of_files_gives_a_case_for_each(read, write, test, inputs):
    for name in ("one", "two"):
        write(f"{name}.txt", name)
    text = f"defaultTest: {{vars: {{b: [all]}}, assert: [{{type: contains, value: z}}]}}\ntests: [{{{test}}}]"
    assert [" ".join(case.variables.values()) for case in read("a.yaml", text).cases] == inputs


def test_a_check_under_another_heading_is_pointed_out(read):
    [warning] = read("a.csv", "input,expected\nCapital?,contains: Paris\nFee?,cost: 5\n").warnings
    assert warning.startswith("The answer in a.csv, row 2 is read word for word.")
