import json

import pytest

from heldout.case import RubricPoint
from intake import ReadOptions, as_record, read_cases
from tests.support.documents import pdf, picture


@pytest.mark.parametrize(
    "header",
    [
        "input,expected",
        "Question,Expected Answer",
        "PROMPT,ideal",
        "Input text,Correct answer",
        "userQuery,groundTruth",
        "Text of the clause,Gold label",
        "Question (as asked),Answer text",
        "source,target",
        "Pay slip,Expected output",
    ],
)
def test_usual_names_are_recognised_alone_or_in_a_phrase(read, header):
    [case] = read("a.csv", f"Question ID,{header},Answer type\n7,q,a,short\n").cases
    assert (case.text, case.expected) == ("q", "a")


def test_the_account_says_how_each_column_was_read(read):
    [account] = read("a.csv", "id,Question,Answer,Matter No,Tags\n1,q,a,m,t\n").accounts
    assert account.parts == {
        "id": "not used",
        "Question": "input {{question}}",
        "Answer": "expected answer",
        "Matter No": "matter",
        "Tags": "tags",
    }


def test_several_inputs_become_variables_and_several_answers_become_fields(read):
    [case] = read("a.csv", "Question,Contract text,Expected net pay,Expected date\nq,c,1,2\n").cases
    assert case.variables == {"question": "q", "contract_text": "c"}
    assert case.expected == {"net_pay": "1", "date": "2"}


def test_the_suites_prompt_and_fields_name_columns(read):
    text = "Circuit,text,Net Pay,Category\nNinth,t,5,c\n"
    [case] = read("a.csv", text, prompt_variables=("circuit", "text"), fields=("netPay", "category")).cases
    assert (case.variables, case.tags) == ({"circuit": "Ninth", "text": "t"}, ())
    assert case.expected == {"netPay": "5", "category": "c"}


def test_options_outrank_the_usual_names(read):
    options = {"input_columns": ("b",), "expected_columns": ("C",), "matter_column": "client"}
    [case] = read("a.csv", "input,answer,B,c,client,matter\n1,2,3,4,5,6\n", **options).cases
    assert (case.text, case.expected, case.matter) == ("3", "4", "5")


def test_a_misspelt_column_gets_the_nearest_name(refusal):
    assert "Did you mean 'clause'?" in refusal("a.csv", "clause,answer\nSECRET,1\n", input_columns=("clase",))


def test_two_possible_answers_are_settled_aloud(read):
    reading = read("a.csv", "query,answer,reference\nq,a model said,right\n")
    assert reading.cases[0].expected == "right"
    assert "--expected" in reading.warnings[0]


def test_a_blank_field_says_nothing_and_null_says_absent(read):
    cases = read("a.csv", "input,a,b\nq,1,\nq,1,null\n", fields=("a", "b")).cases
    assert [case.expected for case in cases] == [{"a": "1"}, {"a": "1", "b": None}]


@pytest.mark.parametrize("answer", [0, False, [], ["a", "b"], {"total": None}, "[1]", "{{client}}"])
def test_an_answer_in_json_is_kept_as_it_is(read, answer):
    assert read("a.jsonl", json.dumps({"input": "q", "expected": answer})).cases[0].expected == answer


@pytest.mark.parametrize(("written", "read_as"), [("12,5", "12.5"), ("-1.234,50", "-1234.50"), ("1,234", "1,234")])
def test_a_decimal_comma_is_rewritten_only_where_it_is_certain(read, written, read_as):
    text = f"input;expected\nq;{written}\n"
    assert read("a.csv", text, number_fields=(None,)).cases[0].expected == read_as
    assert read("a.csv", text).cases[0].expected == written


def test_rows_with_nothing_to_check_are_refused_together(refusal):
    message = refusal("a.csv", "input,expected\nSECRET,1\nSECRET,\nSECRET, \nSECRET\n")
    assert message.startswith("a.csv, row 3: there is nothing to check")
    assert message.endswith("Also check a.csv, row 4, row 5.")


def test_files_of_one_name_are_told_apart_by_their_paths(write):
    paths = [write(f"{folder}/train.csv", "input,expected\nq,1") for folder in "ab"]
    assert [case.origin for case in read_cases(paths, ReadOptions()).cases] == [f"{path}, row 2" for path in paths]


def test_an_empty_input_is_refused(refusal):
    assert "row 2: the input is empty" in refusal("a.csv", "input,expected\n,SECRET\n")


def test_a_row_of_totals_is_not_taken_for_a_case(refusal):
    assert "row 3 looks like a row of totals" in refusal("a.csv", "input,expected\nq,1\nTotal,1\n")


def test_a_tag_has_one_spelling_in_a_table(read):
    assert {case.tags for case in read("a.csv", "input,expected,tags\nq,1,hard\nr,2,Hard\n").cases} == {("hard",)}


def test_nan_is_a_blank_and_not_an_absent_value(read):
    [case] = read("a.jsonl", '{"input": "q", "a": 1, "b": NaN, "c": null}', fields=("a", "b", "c")).cases
    assert case.expected == {"a": 1, "c": None}


def test_the_other_parts_of_a_case_have_columns(read):
    header = "input,answer,tags,Tag: Law,difficulty,source,keep,redact,rephrasing 1,rephrasing 2"
    [case] = read("a.csv", f'{header}\nq,a,"x; y",tax,hard,s,k,"Lee, A|B",r1,r2\n').cases
    assert case.tags == ("difficulty:hard", "law:tax", "x", "y")
    assert (case.source, case.keep, case.redact, case.rephrasings) == ("s", ("k",), ("Lee, A", "B"), ("r1", "r2"))


def test_a_rubric_cell_holds_a_point_a_line(read, refusal):
    [case] = read("a.csv", 'input,rubric\nq,"1. [Decisive] [weight 2,5] Cites it\n\n- [leave alone] Keeps 4"\n').cases
    assert case.rubric == (
        RubricPoint(text="Cites it", decisive=True, weight=2.5),
        RubricPoint(text="Keeps 4", leave_alone=True),
    )
    assert "row 2: a rubric point's weight" in refusal("a.csv", "input,rubric\nSECRET,[weight 0] SECRET\n")


def test_choices_are_lettered_as_inspect_expects(read):
    [case] = read("a.jsonl", '{"input": "Pick", "choices": ["x", "y"], "target": "B"}').cases
    assert case.input == "Pick\n\nA) x\nB) y"


def test_a_file_column_attaches_images_and_reads_documents(read, write):
    write("scans/a.png", picture())
    write("b.pdf", pdf("The rent is due monthly."))
    [case] = read("a.csv", "question,file,answer\nWhen?,scans\\a.png; b.pdf,monthly\n").cases
    assert case.input == "When?\n\nThe rent is due monthly."
    assert [(file.media_type, file.data) for file in case.attachments] == [("image/png", picture())]


def test_an_input_that_names_files_is_read_as_those_files(read, write):
    write("lease.txt", "The lease.")
    assert read("a.csv", "document,answer\nlease.txt,1\n").cases[0].input == "The lease."


@pytest.mark.parametrize(
    ("reference", "cause"),
    [("SECRET.png", "does not exist"), ("../outside.txt", "outside"), ("https://example.invalid/a.png", "web address")],
)
def test_a_table_reads_only_files_in_its_own_folder(refusal, write, reference, cause):
    write("outside.txt", "SECRET")
    assert cause in refusal("inner/a.csv", f"file,answer\n{reference},1\n")


def test_what_is_exported_is_read_back_the_same(read, write):
    write("a.png", picture())
    chat = [{"role": "system", "content": "s"}, {"role": "user", "content": [{"type": "text", "text": "u"}]}]
    rows = [
        {"question": "q", "answer": {"total": 1.5, "date": None}, "tags": ["a,b", "c:d"], "source": "s"},
        {"question": "q", "context": "c", "rubric": [{"text": "two\nlines", "weight": 2, "model_labelled": True}]},
        {"messages": chat, "checks": [{"check": "contains", "value": "x", "negate": True}]},
        {"file": "a.png", "transcript": "t", "answer": ["x", "y"]},
        {"input": "=1+1", "answer": "007", "rephrasings": ["r"]},
    ]
    cases = read("a.jsonl", "\n".join(map(json.dumps, rows))).cases
    exported = "\n".join(json.dumps({"id": "x", **as_record(case)}) for case in cases)
    again = read("b.jsonl", exported).cases
    assert [(case.digest(), case.input_name) for case in again] == [(case.digest(), case.input_name) for case in cases]


def test_every_legal_table_reads_as_its_expected_file_says(shared_data):
    for name, expected in json.loads((shared_data / "legal/expected.json").read_text()).items():
        answers = [case.expected for case in read_cases([shared_data / "legal" / name], ReadOptions()).cases]
        assert {answer: answers.count(answer) for answer in answers} == expected["answers"], name


def test_receipts_are_image_cases_whose_transcript_is_not_sent(shared_data):
    cases = read_cases([shared_data / "receipts/cases.jsonl"], ReadOptions()).cases
    assert len(cases) == 30
    assert all(len(case.attachments) == 1 and case.transcript and not case.text for case in cases)
    assert all(set(case.expected) == {"company", "date", "address", "total"} for case in cases)
