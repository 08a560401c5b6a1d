import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.demo.cases import write_docx, write_redlines
from heldout.errors import BadInput
from intake import ReadOptions, read_cases
from tests.support.anonymising import anonymised
from tests.support.documents import commented, paragraph, run, tracked

LONG = "The tenant shall keep the premises in good repair throughout the whole of the term"


@pytest.fixture
def redline(tmp_path):
    def redline(*body, comments=None):
        write_docx(tmp_path / "draft.docx", "".join(body), comments or {})
        return read_cases([tmp_path / "draft.docx"], ReadOptions()).cases[0]

    return redline


def points(case):
    return [point.text for point in case.rubric]


def test_a_change_and_its_comment_are_one_point_and_the_input_is_the_draft_as_received(redline):
    change = commented(1, tracked("del", "ten") + tracked("ins", "three"))
    case = redline(paragraph("It lasts ", change, " years."), comments={1: "Decisive: too long."})
    assert case.input == "It lasts ten years."
    assert points(case) == [
        "In the clause “It lasts ten years.”: replace “ten” with “three”. Reason: Decisive: too long."
    ]
    assert case.rubric[0].decisive


def test_a_change_to_part_of_a_word_quotes_the_whole_word(redline):
    case = redline(paragraph("Pay in ", tracked("del", "3"), tracked("ins", "6"), "0 days"))
    assert "replace “30” with “60”" in points(case)[0]


def test_a_change_to_part_of_a_number_in_groups_quotes_the_whole_number(redline):
    case = redline(paragraph("Ring 020 ", tracked("del", "7946"), tracked("ins", "7123"), " 0958 on 2 days"))
    assert "replace “020 7946 0958” with “020 7123 0958”" in points(case)[0]


def test_what_a_redline_inserts_is_anonymised_although_the_rubric_quotes_it_without_its_label(redline):
    change = tracked("del", "31926819") + tracked("ins", "44812290")
    case = redline(paragraph("The fees are payable monthly in arrears to account number ", change))
    assert "44812290" in case.model_dump_json()
    assert "44812290" not in anonymised(case).model_dump_json()


def test_changes_with_different_reasons_are_different_points(redline):
    first, second = commented(1, tracked("del", "promptly ")), commented(2, tracked("ins", " in full"))
    case = redline(paragraph("Pay ", first, "the agreed rent", second), comments={1: "Vague.", 2: "No set-off."})
    assert [text.split(": ", 1)[1] for text in points(case)] == [
        "delete “promptly ”. Reason: Vague.",
        "insert “ in full” after “Pay promptly the agreed rent”. Reason: No set-off.",
    ]


def test_a_comment_that_explains_no_change_is_a_point_too(redline):
    case = redline(paragraph(commented(1, run(LONG))), comments={1: "Ask about the roof.", 2: "Anchored nowhere."})
    assert [text.rpartition("Comment: ")[2] for text in points(case)] == ["Ask about the roof.", "Anchored nowhere."]


def test_untouched_clauses_are_told_apart_and_cannot_carry_a_review_that_does_nothing(redline):
    untouched = [paragraph(f"{LONG} and {word} it") for word in ("paint", "clean", "insure", "heat")]
    case = redline(paragraph("Lease"), paragraph(tracked("del", "No pets.")), *untouched)
    change, *left = case.rubric
    assert len({point.text for point in left if point.leave_alone}) == 4
    assert sum(point.weight for point in left) <= change.weight / 2


def test_an_excerpt_never_stops_inside_a_name_or_a_number(redline):
    case = redline(paragraph("Notices go by phone to Ann Lee 020 7946 0018 at the office", tracked("ins", " only")))
    assert "beginning “Notices go by phone to Ann Lee 020 7946 0018 at”" in points(case)[0]


def test_paragraph_marks_are_rejected_like_other_changes(redline):
    case = redline(paragraph("One, ", mark="ins"), paragraph("two."), paragraph("Three", mark="del"), paragraph("Four"))
    assert case.input == "One, two.\nThree\nFour"
    assert [text.rpartition(": ")[2] for text in points(case)] == [
        "start a new paragraph after it.",
        "join it to the next paragraph.",
    ]


def test_a_paragraph_typed_after_another_is_only_an_addition(redline):
    case = redline(paragraph("One.", mark="ins"), paragraph(tracked("ins", "New.")), paragraph("Two."))
    assert (case.input, points(case)) == ("One.\nTwo.", ["After the clause “One.”, add: “New.”."])


def test_a_move_is_one_point(redline):
    leaving, arriving = (paragraph(tracked(kind, "Moved."), mark=kind) for kind in ("moveFrom", "moveTo"))
    case = redline(leaving, paragraph("Fixed."), arriving)
    assert case.input == "Moved.\nFixed."
    assert points(case) == ["Move “Moved.” so that it stands after the clause “Fixed.”."]


def test_tables_content_controls_and_fields_are_read_through(redline):
    def row(properties, *texts):
        return (
            f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(f'<w:tc>{paragraph(text)}</w:tc>' for text in texts)}</w:tr>"
        )

    field = "<w:r><w:instrText>REF _Ref1</w:instrText></w:r>"
    control = (
        f"<w:sdt><w:sdtPr/><w:sdtContent>{paragraph('See ', field, '4', tracked('ins', ' too'))}</w:sdtContent></w:sdt>"
    )
    case = redline(control, f"<w:tbl>{row('', 'Fee', '10')}{row('<w:ins/>', 'Cap', '99')}</w:tbl>", paragraph("End"))
    assert case.input == "See 4\nFee\t10\nEnd"
    assert "insert “ too”" in points(case)[0]
    assert "add: “Cap / 99”" in points(case)[1]


def test_an_insertion_that_was_struck_out_again_is_something_not_to_add(redline):
    case = redline(paragraph("Rent is due ", tracked("ins", tracked("del", "weekly ")), "in advance."))
    assert case.input == "Rent is due in advance."
    assert [(point.leave_alone, "do not add “weekly ”" in point.text) for point in case.rubric] == [(True, True)]


def test_authors_are_dropped_and_one_named_in_a_comment_is_redacted(redline):
    change = paragraph("Rent", commented(1, tracked("ins", " only")))
    assert "Reviewer" not in redline(change, comments={1: "Narrower."}).model_dump_json()
    assert redline(change, comments={1: "Agreed, Example Reviewer"}).redact == ("Example Reviewer",)


_PIECES = st.tuples(st.sampled_from([None, "ins", "del"]), st.text("ab ,", min_size=1, max_size=4))
_PARAGRAPHS = st.tuples(st.lists(_PIECES, max_size=5), st.sampled_from([None, "ins", "del"]))


@settings(
    derandomize=True, max_examples=200, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.lists(_PARAGRAPHS, max_size=4))
def test_any_markup_gives_the_rejected_text_and_loses_no_change(redline, drawn):
    paragraphs = [([(None, "Title"), ("ins", "!")], None), *drawn]
    body = [
        paragraph(*(tracked(kind, text) if kind else text for kind, text in pieces), mark=mark)
        for pieces, mark in paragraphs
    ]
    case = redline(*body)
    rejected = "".join(
        "".join(text for kind, text in pieces if kind != "ins") + ("" if mark == "ins" else "\n")
        for pieces, mark in paragraphs
    )
    assert case.input.split("\n") == [line for line in rejected.split("\n") if line.strip()]
    changed = [text.strip() for pieces, _ in paragraphs for kind, text in pieces if kind]
    assert all(any(text in point for point in points(case)) for text in changed)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (paragraph("SECRET"), "no tracked changes or comments"),
        ("<w:p>SECRET", "damaged"),
        ("<w:sdt>" * 5000 + "</w:sdt>" * 5000, "damaged"),
        (paragraph(tracked("ins", "SECRET") * 10_001), "limit of 10,000 tracked changes"),
    ],
    ids=["clean", "cut", "deep", "endless"],
)
def test_a_word_file_that_is_no_redline_is_refused(redline, body, cause):
    with pytest.raises(BadInput, match=cause) as refused:
        redline(body)
    assert "SECRET" not in str(refused.value)


def test_a_folder_of_redlines_gives_a_case_and_a_matter_for_each(tmp_path):
    paths = write_redlines(tmp_path)
    (tmp_path / "~$nda-01.docx").write_text("Word's lock file")
    cases = read_cases([tmp_path], ReadOptions()).cases
    assert len({case.digest() for case in cases}) == len(paths)
    assert {case.matter for case in cases} == {""}


def test_real_word_files_match_their_rejected_text_and_lose_no_change_or_comment(shared_data):
    for name, expected in json.loads((shared_data / "documents/expected_docx.json").read_text()).items():
        [case] = read_cases([shared_data / "documents" / name], ReadOptions(require_answers=False)).cases
        if "rejected_paragraphs" in expected:
            assert case.input.split("\n") == expected["rejected_paragraphs"], name
        comments = [comment["text"] for comment in expected["comments"]]
        for text in (*expected["inserted"], *expected["deleted"], *expected["moved_to"], *comments):
            assert any(text in point for point in points(case)), (name, text)
