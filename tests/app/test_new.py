import re

import pytest

from heldout.config import load_config

FIELDS = "Read pay slips: net pay # and more\nfields\nNet pay, employer\nnumber\nhigh\n\nlow\n\nyes\n"
MODELS = "models:\n  small: {model: openai/s, size: 8}\n  big: {model: openai/b, size: 70}\n"


def new(heldout, home, text, answers):
    (home / "heldout.yaml").write_bytes(text.encode())
    return heldout("new", "slips", stdin=answers)


def test_the_answers_become_bars_and_a_sealed_share(heldout, home):
    new(heldout, home, MODELS, FIELDS)
    suite = load_config(home / "heldout.yaml").suite("slips")
    assert (suite.about, suite.candidates, suite.sealed_share) == (FIELDS.split("\n")[0], ("small", "big"), 0.33)
    assert "net_pay and employer" in suite.prompt
    assert [(it.check, it.field, it.bar) for it in suite.capabilities.values()] == [
        ("number", "net_pay", "high"),
        ("text", "employer", "low"),
        ("grounded", None, "critical"),
    ]


@pytest.mark.parametrize("models", ["", MODELS])
@pytest.mark.parametrize("shape", ["answer", "list", "review"])
def test_the_defaults_seal_everything_for_every_kind_of_work(heldout, home, models, shape):
    assert new(heldout, home, models, f"A task\nno such kind\n{shape}\n\n\n\n").code == 0
    suite = load_config(home / "heldout.yaml").suite("slips")
    assert (suite.sealed_share, suite.judge) == (1, "big" if models and shape == "review" else None)


@pytest.mark.parametrize(
    "text",
    [
        "# ours",
        "suites: {}  # ours\n",
        "suites:\n#  ours: {}\n" + MODELS,
        "suites:\r\n    # ours\r\n    old: {about: Kept}\r\n",
    ],
)
def test_the_rest_of_the_file_is_kept(heldout, home, text):
    assert new(heldout, home, text, FIELDS).code == 0
    assert b"ours" in (home / "heldout.yaml").read_bytes()
    assert set(load_config(home / "heldout.yaml").suites) == ({"slips", "old"} if "old" in text else {"slips"})


@pytest.mark.parametrize(
    ("text", "answers", "cause"),
    [
        ("suites:\n  slips: {about: Ours}\n", FIELDS, "already has a suite"),
        ("suites: {old: {about: Ours}}\n", FIELDS, "Paste the suite"),
        (MODELS, "A task\n", "answers ran out"),
    ],
)
def test_a_refusal_changes_nothing(heldout, home, text, answers, cause):
    ran = new(heldout, home, text, answers)
    assert (ran.code, cause in ran.err) == (2, True)
    assert [path.read_text() for path in home.iterdir()] == [text]


def test_the_strongest_model_judges_and_is_no_candidate_and_a_schedule_is_priced_first(heldout, home):
    models = "".join(
        f"  {name}: {{model: openai/{name}, no_training: true, price: {{input: {rate}, output: 0}}}}\n"
        for name, rate in (("first", 1), ("dear", 10), ("last", 2))
    )
    ran = new(heldout, home, f"models:\n{models}", "Review\nreview\n\n\n\nmany\n10\n16\nweekly\n")

    suite = load_config(home / "heldout.yaml").suite("slips")
    assert (suite.judge, suite.candidates, suite.schedule) == ("dear", ("first", "last"), "0 6 * * 1")
    # 10 cases of 10,000 tokens, each read by all and judged twice. The cents depend on the judge's wording.
    assert re.search(r"\$2\.6\d, \$2\.3\d of it for the judge", ran.err)
    assert re.search(r"about \$11\.\d\d a month", ran.err).start() < ran.err.index("How often")


def test_the_locale_and_the_teams_own_names_are_asked_last(heldout, home):
    new(heldout, home, "", FIELDS + "no such place\nde-DE\nKestrel, Inc.\nMoss, Ida; R. Vance\n")
    suite = load_config(home / "heldout.yaml").suite("slips")
    assert (suite.locale, suite.anonymise.keep, suite.ours) == ("de_DE", ("Kestrel, Inc.",), ("Moss, Ida", "R. Vance"))
