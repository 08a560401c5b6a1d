import json
import re

import pytest

from heldout.case import Case
from heldout.grading.agreement import judge_setup, rule_setup
from heldout.grading.dispute import Grade, Question
from jobs.grading import grades
from jobs.grading.disputes import changing_disputes
from jobs.grading.review import tend
from tests.support.api import audited
from tests.support.grading import disputes, grade, judged_suite, quick_run, riddles, solver, verdict_of
from vault import gate, outbox
from vault.verdicts import judge_check


def sample(team):
    return [dispute for dispute in disputes(team) if dispute.draws]


def grade_all(team, verdicts_on, tiebreaker="U1"):
    """In one transaction, for speed. `verdicts_on(case, output)` gives each person's verdict, or None for a skip."""
    access, questions = gate.Access("test", "test"), (Question(capability="right"),)
    drawn = [dispute for dispute in sample(team) if dispute.unsettled]
    cases = gate.read_cases(team.vault, {one.subject.case_id for one in drawn}, access).unseal()
    outputs = gate.read_outputs(team.vault, [one.result_id for one in drawn], access).unseal()
    with changing_disputes(team.workspace, "riddles") as suite_disputes:
        for dispute in drawn:
            for name, passed in verdicts_on(cases[dispute.subject.case_id], outputs[dispute.result_id].text).items():
                dispute = suite_disputes.by_id[dispute.id]
                if passed is None:
                    suite_disputes.put(dispute.but(skipped_by=dispute.skipped_by | {name}))
                elif dispute.unsettled:
                    given = Grade(grader=name, answers={"right": (passed,)}, at=suite_disputes.writing.now)
                    grades.enter_grade(suite_disputes, dispute.id, questions, given, custodian=name == tiebreaker)


def test_the_first_sample_is_drawn_once_and_then_a_few_each_week(team):
    team.model("small", solver())
    judged_suite(team, riddles(12), grading={"sample": 6, "weekly_sample": 2, "daily_cap": 4})
    for _ in range(2):
        quick_run(team)
    assert (len(sample(team)), len(outbox.posts(team.vault, "dispute")), verdict_of(team).open_disputes) == (6, 2, 0)
    grade_all(team, lambda *_: {"U2": True, "U4": True})
    for days, drawn in ((6, 6), (1, 8), (7, 8)):  # and none are added to a week's that nobody graded
        team.clock.advance(days=days)
        tend(team.workspace)
        assert len(sample(team)) == drawn


def test_an_overdue_sample_is_asked_a_few_at_a_time_and_none_of_it_is_dropped(team):
    team.model("small", solver())
    judged_suite(team, riddles(8), grading={"sample": 8})
    quick_run(team)

    def after(**duration):
        team.clock.advance(**duration)
        tend(team.workspace)
        check = judge_check(team.vault, team.workspace.config, "riddles")
        return sum(one.unsettled for one in sample(team)), check.waiting, check.drawn

    assert [after(days=27), after(days=1)] == [(8, 8, 8), (5, 8, 8)]
    grade(team, next(one for one in sample(team) if not one.unsettled), U2=True, U4=True)  # by its old button
    grade_all(team, lambda *_: {"U2": True, "U4": True})
    assert after(days=1) == (2, 2, 8)
    team.settings["suites"]["riddles"]["grading"]["sample"] = 0
    team.save()
    assert after(days=1)[0] == 0


def test_outputs_that_rules_decided_are_drawn_apart_from_the_judge_s(team):
    team.model("small", solver(wrong=[1, 3]))
    judged_suite(team, check="auto", grading={"sample": 30})
    quick_run(team)
    for setup, drawn in ((judge_setup, [{"right": (False,)}] * 2), (rule_setup, [{"right": (True,)}] * 3)):
        key = setup(team.workspace.config, "riddles")
        assert [one.draws[key].verdicts for one in sample(team) if key in one.draws] == drawn


def test_a_verdict_is_silent_about_a_judge_that_was_never_called(team):
    team.model("small", solver())
    judged_suite(team, check="auto", grading={"sample": 30})
    quick_run(team)
    assert verdict_of(team).judge is None
    team.clock.advance(days=1)
    tend(team.workspace)
    assert len(audited(team.vault, "read outputs")) == 2  # once for each sample, and not repeated


def test_disputes_outside_the_sample_never_count_towards_agreement(team):
    team.model("small", solver(vague=range(5)))
    judged_suite(team, grading={"sample": 2})
    quick_run(team)
    for dispute in disputes(team):
        grade(team, dispute, U2=True, U4=True)
    assert team.heldout("agreement", "--json").json["outputs"] == 2


def test_figures_move_in_batches_and_ignore_a_change_of_mind_after_seeing_the_judge(team):
    team.model("small", solver())
    judged_suite(team, riddles(7), grading={"sample": 7})
    quick_run(team)
    counted = []
    for dispute in sample(team):
        grade(team, dispute, U2=False, U4=False)
        counted.append(team.heldout("agreement", "--json").json["outputs"])
    assert counted == [0, 0, 0, 0, 5, 5, 7]
    grade(team, dispute, U2=True, U4=True)
    assert team.heldout("agreement", "--json").json["agreement"] == 0


@pytest.mark.parametrize(("people_pass_stones", "standing"), [(False, "sound"), (True, "poor")])
def test_a_recommendation_says_how_far_its_judge_has_been_checked(team, people_pass_stones, standing):
    team.model("small", solver(wrong=range(6)))
    judged_suite(team, riddles(20), bar=0.3, grading={"sample": 30})
    quick_run(team)
    assert "is unchecked: people have graded 0 of a random sample of 20" in team.heldout("which", "riddles").out

    grade_all(team, lambda _, output: dict.fromkeys(("U2", "U4"), people_pass_stones or "stone" not in output))
    found = verdict_of(team)
    assert (found.judge, found.provisional, bool(found.warnings)) == (standing, standing == "poor", standing == "poor")

    team.model("judge", team.server.models["judge"], temperature=0.5)
    team.settings["suites"]["riddles"]["grading"]["sample"] = 0
    team.save()
    assert team.heldout("rescore", "riddles", "--json").json["judge"] == "unchecked"


@pytest.mark.slow
def test_replaying_nq301_gives_the_published_kappas(team, shared_data):
    """GPT-4's labels are the judge's, the study's two annotators are the graders, and its third breaks ties."""
    lines = (shared_data / "grades/nq301.jsonl").read_text(encoding="utf-8").splitlines()
    rows = {row["id"]: row for row in map(json.loads, lines)}
    expected = json.loads((shared_data / "grades/expected.json").read_text())["nq301"]
    team.settings["slack"]["graders"] = ["U2", "U4"]

    def recorded(messages):
        return rows[re.search(r"nq-\d+-\d+", str(messages))[0]]

    team.model("recorded", lambda messages: recorded(messages)["output"])
    cases = [
        Case(input=f"{name}: {row['question']}", expected=row["references"], source=name) for name, row in rows.items()
    ]
    judged_suite(team, cases, grading={"sample": 1000, "agree": 1})
    verdicts = {True: "Verdict: pass", False: "Verdict: fail", None: "I cannot determine that."}
    team.model("judge", lambda messages: verdicts[recorded(messages)["judge_gpt4"]])
    quick_run(team)

    grade_all(team, lambda case, _: dict(zip(("U2", "U4", "U1"), rows[case.source]["annotators"], strict=True)))

    found = team.heldout("agreement", "riddles", "--json").json
    for figures, published in ((found, expected["gpt4_vs_human"]), (found["people"], expected["annotator1_vs_2"])):
        assert {
            "n": figures["outputs"],
            "agreement": round(figures["agreement"], 4),
            "kappa": round(figures["kappa"], 4),
        } == published
