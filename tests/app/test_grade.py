import re
from pathlib import Path

import pytest

from heldout.case import Attachment, Case, RubricPoint, Side
from tests.support.grading import disputes, grade, judged_suite, quick_run, riddles, score_of, solver


@pytest.fixture
def two_disputes(team):
    team.model("small", solver(vague=[0, 1]))
    judged_suite(team)
    quick_run(team)
    return disputes(team)


def test_a_team_with_no_slack_grades_blind_at_the_terminal(team, monkeypatch):
    team.settings["slack"] = {}
    team.model("small", solver(vague=[0, 1]))
    judged_suite(team)
    quick_run(team)
    for person in ("ana", "ben"):
        monkeypatch.setenv("HELDOUT_USER", person)
        ran = team.heldout("grade", stdin=f"what?\nPASS: fine by {person}\ny\n")
        before, after = ran.out.split("Your grade is recorded", 1)
        assert not any(hint in before for hint in ("small", "judge", "fine by"))
        assert ("small" in after, "fine by ana" in after) == (True, True)
    assert score_of(team, "small") == 1
    assert "Nothing is waiting" in team.heldout("grade").out


def test_lowering_the_setting_settles_what_a_lone_grader_has_done(team, two_disputes):
    team.settings["slack"] = {}
    team.save()
    assert "grading.agree to 1" in team.heldout("grade", stdin="pass\npass\n").out
    team.settings["suites"]["riddles"]["grading"]["agree"] = 1
    team.save()
    team.heldout("grade")
    assert score_of(team, "small") == 1


@pytest.mark.parametrize("typed", ["pass\n", "pass\nquit\n", "skip\npass\n"])
def test_stopping_or_skipping_keeps_the_grades_given(team, two_disputes, typed):
    assert team.heldout("grade", "riddles", stdin=typed).code == 0
    assert sum(len(dispute.grades) for dispute in disputes(team)) == 1


def test_token_holders_grade_from_a_laptop_unless_they_also_develop(team, two_disputes, api):
    dispute = two_disputes[0].id
    for person in ("ana", "ben"):
        ran = api.heldout(api.token("grader", person), "grade", "--dispute", dispute, stdin="pass\n")
    assert "Settled" in ran.out

    api.token("developer", "cai")
    token = api.token("grader", "cai")
    assert api.heldout(token, "grade", "--json").json == {"disputes": []}
    refused = api.heldout(token, "grade", "--dispute", two_disputes[1].id)
    assert (refused.code, refused.out, "developers never" in refused.err) == (1, "", True)


def test_a_custodian_answers_a_report_in_the_same_session(team, two_disputes, api):
    dispute = two_disputes[0].id
    api.heldout(api.token("grader"), "grade", "--dispute", dispute, stdin="reference: any kind will do\n")
    ran = team.heldout("grade", stdin="correct\nof that kind\n")
    assert "U2 says that the reference is wrong: any kind will do" in ran.out
    assert ("Rescored 1 stored output" in ran.out, score_of(team, "small")) == (True, 0.8)


def test_a_custodian_reads_the_points_that_were_reported(team, api):
    team.model("small", solver(vague=[0]))
    judged_suite(team, [Case(input="Solve riddle 0.", rubric=[RubricPoint(text="Names the fruit")])], check="rubric")
    quick_run(team)
    api.heldout(api.token("grader"), "grade", stdin="reference: it is no fruit\n")
    assert "1. Names the fruit" in team.heldout("grade", stdin="keep\n").out.partition("it is no fruit")[0]


def test_an_output_cannot_steer_the_terminal_and_a_scan_does_not_outlast_its_case(team):
    team.model("small", lambda _: "something \x1b[2J[red]")
    judged_suite(team, riddles(1, attachments=(Attachment(name="a.png", media_type="image/png", data=b"scan"),)))
    quick_run(team)
    ran = team.heldout("grade", stdin="yes\nFail. Too vague\n")
    assert disputes(team)[0].grades[0].comment == "Too vague"
    assert ("\x1b" in ran.out, "[red]" in ran.out) == (False, True)
    assert not Path(re.search(r"file://(\S+scan-1.png)", ran.out)[1]).parent.exists()


def test_disagreements_are_read_with_the_judges_reasons(team):
    team.model("small", solver())
    judged_suite(team, riddles(2), grading={"sample": 2})
    quick_run(team)
    for dispute, passed in zip(disputes(team), (True, False), strict=True):
        grade(team, dispute, U2=passed, U4=passed)
    assert "--disagreements" in team.heldout("agreement").out
    shown = team.heldout("grade", "--disagreements", stdin="\n").out
    assert ("1 of 1" in shown, "As the judge sees it" in shown) == (True, True)


def test_asking_for_a_dispute_names_what_is_mistyped(team):
    team.model("small", solver())
    judged_suite(team, sealed_share=0)
    case = team.case_ids("riddles", Side.OPEN)[0]
    assert "Run the suite first" in team.heldout("dispute", "riddles", case, "small").err
    quick_run(team)
    assert "Did you mean 'small'?" in team.heldout("dispute", "riddles", case, "smal").err
    assert "no such dispute" in team.heldout("grade", "--dispute", "nonsense").err
    assert team.heldout("dispute", "riddles", case, "small", "--json").json["disputes"][0]["state"] == "open"
