import pytest
from faker import Faker
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.case import Case
from tests.support.anonymising import anonymised, outcomes
from tests.support.checking import marked

PERSIAN_DIGITS = str.maketrans("0123456789,", "۰۱۲۳۴۵۶۷۸۹٬")
ENGLISH = ("Employee: {}", "Phone: {}", "Account number: {}", "E-mail: {}", "Net pay: {}", "Paid on: {}")
PERSIAN = ("نام و نام خانوادگی: {}", "تلفن: {}", "شماره حساب: {}", "ایمیل: {}", "خالص پرداختی: {}", "تاریخ: {}")
CHECKS = ("text", "text", "text", "text", "number", "date")
FAKERS = {locale: Faker(locale) for locale in ("en_GB", "de_DE", "es_ES", "tr_TR", "fa_IR")}


@st.composite
def pay_slips(draw):
    """The lines of an invented slip, and the answers as a clerk might have typed them."""
    locale = draw(st.sampled_from(list(FAKERS)))
    fake = FAKERS[locale]
    fake.seed_instance(draw(st.integers(0, 10**6)))
    pay = draw(st.integers(1000, 10**10))
    name, account = f"{fake.first_name()} {fake.last_name()}", fake.numerify("%#########")
    answers = [name, fake.numerify("0912 ### ####"), account, fake.ascii_safe_email(), str(pay), fake.date()]
    shown = [
        draw(st.sampled_from([name, name.upper()])) if name.isascii() else name,
        *answers[1:4],
        f"{pay:,}",
        answers[5],
    ]
    if locale == "fa_IR":
        shown = [value if "@" in value else value.translate(PERSIAN_DIGITS) for value in shown]
    labels = PERSIAN if locale == "fa_IR" else ENGLISH
    return "\n".join(label.format(value) for label, value in zip(labels, shown, strict=True)), answers


def read_off(slip):
    """What a flawless model answers."""
    return [line.partition(": ")[2] for line in slip.split("\n")]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(pay_slips())
def test_a_correct_answer_is_still_correct_after_anonymising_and_the_old_one_is_not(slip):
    text, answers = slip
    case = anonymised(Case(input=text, expected=dict(zip("abcdef", answers, strict=True))))
    for index, check in enumerate(CHECKS):
        expected, old, new = case.expected["abcdef"[index]], read_off(text)[index], read_off(case.input)[index]
        assert marked(check, answers[index], old) == 1
        assert marked(check, expected, new) == 1
        assert marked(check, expected, old) == (0 if check == "text" else 1)


@pytest.mark.parametrize(
    ("text", "answer", "read"),
    [
        ("Paid by card 4111 1111 1111 1234", "1234", lambda text: text[-4:]),
        ("Paid by card 4111111111111234", "1234", lambda text: text[-4:]),
        ("Paid by card 4111 1111 1111 1111", "4111111111111111", lambda text: text[-19:].replace(" ", "")),
        ("Tel +44 20 7946 0958", "020 7946 0958", lambda text: "0" + text[8:]),
        ("Account number 31926819", 31926819, lambda text: int(text[-8:])),
        ("She lives at 14 Alder Road, Leeds", "Leeds", lambda text: text.rpartition(", ")[2]),
        ("She lives at 14 Alder Road, Leeds", 14, lambda text: int(text.split()[3])),
        ("It was signed by Sara Karimi", "KARIMI", lambda text: text.split()[-1].upper()),
        ("It was signed by Mr B", "B", lambda text: text[-1]),
    ],
)
def test_an_answer_that_is_part_or_another_form_of_an_identifier_follows_it(text, answer, read):
    case = anonymised(Case(input=text, expected=answer))
    assert case.expected == read(case.input)


def test_a_birth_date_agrees_however_it_is_written():
    case = anonymised(Case(input="Date of birth: 21st March 1984", expected="1984-03-21"), birth_dates=True)
    assert case.expected != "1984-03-21"
    assert marked("date", case.expected, case.input.partition(": ")[2]) == 1


@pytest.mark.parametrize("answer", ["Yes", "No", "Hearsay", "Entailment", "C", 100, 4.5, True, None, {"Price": 4500.5}])
def test_labels_figures_and_field_names_stay(answer):
    case = Case(
        input="Mr C. Price, employee no. 4500, of 100 Elm Road, paid 4,500.", expected=answer, tags=("Billing",)
    )
    changed = anonymised(case)
    assert (changed.expected, changed.tags) == (answer, ("Billing",))
    assert changed.input.endswith("paid 4,500.")
    assert "Price" not in changed.input


def test_an_answer_that_names_someone_outside_the_input_is_replaced_and_flagged():
    outside, inside = outcomes(
        Case(input="Who signed the lease?", expected="Ingrid Halvorsen"),
        Case(input="Halvorsen, Ingrid signed it. Who signed?", expected="Ingrid Halvorsen"),
    )
    assert "Halvorsen" not in outside.case.expected
    assert (outside.has_unseen_answer, inside.has_unseen_answer) == (True, False)
