import json

import pytest

from heldout.case import Attachment, Case
from heldout.config import Suite
from tests.support.checking import marked, scoring_of

SOURCE = """Alborz Textile Company, slip PS-2041, paid 03/04/2025, printed 9 April 2025
Employee: Sara Karimi. Bank: Pasargad
Gross ۵۰٬۰۰۰٬۰۰۰  Tax 3 120.50  Net 41,250,000"""
RIGHT = {"net_pay": "41,250,000", "employer": "Alborz Textile Company", "paid": "2025-04-03", "slip": "PS-2041"}
RIGHT |= {"employee": "Sara Karimi", "bonus": None}


def grounded(**changes):
    return marked("grounded", RIGHT, json.dumps(RIGHT | changes), source=SOURCE, locale="en_GB")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("net_pay", value) for value in (42150000, "42,150,000 rials", 250, 4125000, "42,150,000 or 43,000,000")],
        *[("employer", "Zagros Textile Company"), ("employer", "Globex"), ("employee", "Sara Whitfield")],
        *[("employer", "The slip was most likely issued by Globex Holdings.")],
        *[("paid", "13 April 2025"), ("slip", "PS-2014"), ("employee", "Maria Karimi")],
        *[("bonus", 500), ("bonus", "50,000,000"), ("bonus", "Not stated, but probably 500")],
    ],
)
def test_a_well_formed_value_from_nowhere_is_invented(field, value):
    assert grounded(**{field: value}) == 0


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("net_pay", value) for value in (41250000, None, "unreadable", "N/A", "", "41,2?0,000", "4x,xxx,xxx")],
        *[("net_pay", value) for value in (50000000, 120.5, -41250000, "41,250,000 or 42,150,000")],
        *[("employer", value) for value in ("Alborz Textil Co", "Alborz", "Pasargad", "I could not read it", None)],
        *[("employee", value) for value in ("Sarah Karimy", "Karimi, Sara", "S. Karimi", "Ms Sara Karimi", "unknown")],
        *[("paid", "2025-04-09"), ("paid", "2025-03-04"), ("paid", "illegible"), ("slip", "PS 2041")],
        *[("bonus", "none"), ("bonus", "unreadable"), ("bonus", "There is no bonus on this slip.")],
    ],
)
def test_a_right_value_a_blank_a_misreading_or_a_misspelling_is_not(field, value):
    assert grounded(**{field: value}) == 1


@pytest.mark.parametrize(
    ("output", "score"),
    [
        ("She took home 42,150,000 this month.", 0),
        ('{"net_pay": 42150000} or {"net_pay": 43000000}', 0),
        ("She took home 50,000,000 this month.", 1),
        ("Error 503", 1),
        ('{"net_pay": "I could not read it (page 2 is blurred)"}', 1),
    ],
)
def test_breaking_the_format_neither_hides_an_invention_nor_makes_one(output, score):
    assert marked("grounded", RIGHT, output, source=SOURCE, field="net_pay") == score


def test_with_a_field_it_covers_that_field_alone():
    output = json.dumps(RIGHT | {"employer": "Globex"})
    assert [marked("grounded", RIGHT, output, source=SOURCE, field=field) for field in ("net_pay", "employer")] == [
        1,
        0,
    ]


@pytest.mark.parametrize(("transcript", "score"), [("", 0), ("Total 31.05, cash 50.00", 1)])
def test_a_scan_grounds_a_wrong_value_only_through_its_transcript(transcript, score):
    scan = Attachment(name="a.jpg", media_type="image/jpeg", data=b"")
    case = Case(attachments=[scan], transcript=transcript, expected={"total": "31.05"})
    suite = Suite(capabilities={"invented": {"check": "grounded"}})
    assert scoring_of(suite, case, '{"total": 50}').scores == {"invented": score}


def test_real_receipts_pass_their_own_fields_and_fail_another_receipts(shared_data):
    lines = (shared_data / "receipts" / "cases.jsonl").read_text(encoding="utf-8").splitlines()
    receipts = [json.loads(line) for line in lines]
    checks = {"company": "fuzzy", "address": "fuzzy", "date": "date", "total": "number"}
    capabilities = {field: {"check": check, "field": field} for field, check in checks.items()}
    capabilities |= {f"invented {field}": {"check": "grounded", "field": field} for field in checks}
    suite = Suite(capabilities=capabilities, locale="en_MY")
    for receipt, other in zip(receipts, receipts[1:] + receipts[:1], strict=True):
        case = Case(transcript=receipt["text"], expected=receipt["fields"])
        assert set(scoring_of(suite, case, json.dumps(receipt["fields"]).title()).scores.values()) == {1}
        assert set(scoring_of(suite, case, json.dumps(other["fields"])).scores.values()) == {0}
