import pytest

from tests.support.checking import marked


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        *[("Acme Ltd", " acme   LTD. "), ("Acme, Inc.", '"Acme Inc"'), ("Straße", "STRASSE"), ("José", "Jose\u0301")],
        *[("ABC", "ＡＢＣ"), ("علی کریمی", "علي كريمي"), ("می‌شود", "میشود"), ("King's", "King’s"), ("U.S.", "US")],
        *[("Paris", "**Paris**"), ("Paris", "Answer: Paris"), ("Paris", "The answer is Paris."), (True, "Yes")],
        *[("Paris", "It lies on the Seine.\n\n**Final answer:** Paris"), ("Paris", '{"answer": "Paris"}')],
        *[("Paris", "```\nParis\n```"), (["Peking", "Beijing"], "beijing"), ("{{client}}", "{{client}}")],
        ("SS21/39,47400", "SS 21/39, 47400"),
        ("LOT 3, 40300 SHAH ALAM.", "Lot 3,\n40300 Shah Alam"),
    ],
)
def test_text_ignores_case_spacing_unicode_forms_and_wrapping(expected, output):
    assert marked("text", expected, output) == 1


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        *[("Paris", "not Paris"), ("Paris", "Paris or Lyon"), ("Paris", "Answer: Paris or Lyon"), ("Paris", "Pariss")],
        *[("Paris", "Answer: Lyon\nAnswer: Paris"), ("Paris", '["Paris", "Lyon"]'), ("C++", "C"), ("A*", "A")],
        *[("1.5", "15"), ("1,5", "15"), ("500", "-500"), ("007", "7"), ("...", "!"), (True, "No"), ("{{client}}", "")],
        ("1, 5", "15"),
        ("Paris", "Answer: Paris\n\nOr it might be Lyon."),
    ],
)
def test_text_passes_nothing_else(expected, output):
    assert marked("text", expected, output) == 0


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        *[("Mohammad Karimi", "Mohamad Karimi"), ("John Smith", "Jon Smith"), ("José Núñez", "Jose Nunez")],
        *[("Acme Trading Limited", "ACME TRADING LTD."), ("Acme Ltd", "Acme"), ("S&Y Tailoring", "S & Y TAIL ORING")],
        *[("B. R. Ambedkar", "It was Dr. B.R. Ambedkar."), ("four years", "4 years"), ("Plants", "plant")],
        *[("the Noahic Covenant", "Noahic covenant"), ("adenosine diphosphate (ADP)", "ADP")],
        *[("10–12 years", "10 to 12 years"), ("about 5 litres", "It holds 5 litres."), ("in Paris", "Paris, France")],
        (["Lyon", "Paris", "Nice", "Lille"], "The cities are Paris, Nice, Lille and Lyon."),
        ("Paris", "The capital is Paris, not Lyon."),
        ("LOT 3, JALAN PELABUR 23/1, 40300 SHAH ALAM, SELANGOR.", "Lot 3 Jalan Pelabor 23/1 40300 Shah Alam"),
    ],
)
def test_fuzzy_forgives_a_slip_an_abbreviation_and_a_sentence_around(expected, output):
    assert marked("fuzzy", expected, output) == 1


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        *[("Austria", "Australia"), ("Iran", "Iraq"), ("enforceable", "unenforceable"), ("employer", "employee")],
        *[("Henry VIII", "Henry VII"), ("Invoice 20417", "Invoice 20471"), ("30 days", "days"), ("Acme Ltd", "Ltd")],
        *[("Alborz Textile Company", "Zagros Textile Company"), ("Schedule A", "Schedule B"), ("500", "-500")],
        *[("President", "the Vice President"), ("New York City", "York City"), ("compliant", "non-compliant")],
        *[("Paris", "It is not Paris."), ("Paris", "Paris or Lyon"), ("Paris", "Lyon, or maybe Paris")],
        *[("Paris", "Lyon, Paris, Nice, Lille"), ("Paris", "Paris is large, but the answer here was Lyon.")],
        *[("Paris", "- Lyon\n- Paris\n- Nice"), ("Paris", "I don't think it is Paris."), ("John Smith", "John")],
        *[(["Paris", "Nice"], "Lyon, Paris, Nice, Lille"), (["York", "York City"], "Leeds or York City")],
        *[("in force", "It ended by force majeure."), ("about 5 litres", "about 6 litres")],
        *[("The tenant is liable", "The tenant is not liable"), ("Acme Ltd", "Acme Inc"), ("Paris", "Lyon\nParis")],
    ],
)
def test_fuzzy_does_not_pass_a_lookalike_a_denial_or_a_hedge(expected, output):
    assert marked("fuzzy", expected, output) == 0


def test_the_fuzzy_threshold_sets_how_much_is_forgiven():
    assert [marked("fuzzy", "Whitfield", "Witfeld", threshold=level) for level in (0.7, 0.85)] == [1, 0]
    assert marked("fuzzy", "John Smith", "Jon Smith", threshold=1) == 0


@pytest.mark.parametrize(
    ("expected", "output", "score"),
    [
        ("force majeure", "See the **Force\nMajeure** clause.", 1),
        (["Peking", "Beijing"], "It is Beijing now.", 1),
        ("北京", "首都是北京市", 1),
        ("cat", "a category", 0),
        ("250", "41,250,000", 0),
        ("500", "-500", 0),
        ("41,250,000", "141,250,000", 0),
    ],
)
def test_contains_looks_for_whole_words_and_whole_numbers(expected, output, score):
    assert marked("contains", expected, output) == score


def test_contains_takes_phrases_from_the_capability_and_then_needs_no_reference():
    phrases = {"all_of": ["notice", "30 days"], "any_of": ["email", "post"], "none_of": "guarantee"}
    outputs = ("Notice by post, 30 days.", "Notice by post.", "Notice, 30 days.", "I guarantee 30 days notice by post.")
    assert [marked("contains", None, output, **phrases) for output in outputs] == [1, 0, 0, 0]
    assert marked("contains", None, "", none_of="guarantee") == 0


def test_pattern_comes_from_the_capability_or_else_from_the_case():
    assert [marked("pattern", None, output, pattern=r"^INV-\d{4}$") for output in ("INV-2041", "INV-20")] == [1, 0]
    assert [marked("pattern", r"colou?r", output) for output in ("a color", "a collar")] == [1, 0]


@pytest.mark.parametrize("setting", ["pattern", "extract"])
def test_a_pattern_that_would_never_finish_leaves_the_case_unscored(setting):
    assert marked("pattern", "a", "a" * 60 + "!", **{setting: r"^(a|aa)+$"}) is None
