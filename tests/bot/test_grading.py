import io
import re
from contextlib import closing
from datetime import timedelta
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from aiohttp import web
from PIL import Image
from sqlalchemy import select

from app.api.scans import attach_scans, viewable
from app.demo.loopback import Loopback
from heldout.case import Attachment, Case, RubricPoint, Side
from heldout.config.slack import Role
from heldout.grading.dispute import Grader
from jobs.grading import grades
from jobs.grading.review import tend
from tests.support.api import audited
from tests.support.grading import (
    amended_contract,
    contract_judge,
    disputes,
    grade,
    judged_suite,
    long_contract,
    quick_run,
    riddles,
    score_of,
    solver,
    threads_in,
)
from tests.support.team import Team, adder, sums
from vault import outbox, tokens
from vault._custody import erasure
from vault._storage.tables import ExposureRow

SWAYING = ("small", "As the judge sees it", "Machine", "unsure")


@pytest.fixture
def disputed(team, connect_slack):
    """`disputed(...)` runs a suite in which the judge is unsure of `vague` riddles, and gives its Slack."""

    def start(cases=None, vague=(0,), answer=None, mode="socket", run=quick_run, **settings):
        team.model("small", answer or solver(vague), size=8)
        judged_suite(team, cases, **settings)
        run(team, "riddles")
        slack = connect_slack(team.workspace, mode)
        slack.settle()
        return slack

    return start


def people(slack, *names):
    return [slack.person(name) for name in names]


@pytest.mark.parametrize("mode", ["socket", "http"])
def test_a_dispute_runs_from_its_thread_through_a_tie_to_a_changed_pick(team, disputed, mode):
    team.model("large", solver(), size=400)
    slack = disputed(bar=0.9, mode=mode, run=Team.run)
    ana, ben, cai, developer = people(slack, "U2", "U4", "U5", "U3")
    (thread,) = threads_in(slack)
    (digest,) = (post for post in slack.posts if post.id == thread.thread)
    assert "0 of 2 grades in." in thread.text
    assert digest.text == "To grade: 1 output of riddles. 2 grades would settle riddles.  [Start grading]"
    before = developer.command("which model for riddles?").text
    assert ("Use large" in before, "1 dispute is open" in before) == (True, True)

    modal = ana.click(thread, "Grade")
    assert all(text in modal.text for text in ("Solve riddle 0.", "something of that kind", "apple"))
    after = ana.submit(verdict="pass", comment="Close enough for me")
    assert ("As the judge sees it" in after.text, "small" in after.text) == (True, True)

    assert not any(hint in ben.click(thread, "Grade").text for hint in (*SWAYING, "Close enough"))
    assert "Close enough for me" in ben.submit(verdict="fail").text
    handover = slack.thread(digest)[-1]
    assert "@U5, you have 1 output to grade." in handover.text
    assert "Use large" in developer.command("which model for riddles?").text

    assert not any(hint in cai.click(handover, "Start grading").text for hint in (*SWAYING, "Close enough"))
    assert "Settled" in cai.submit(verdict="pass").text
    changed = "It now counts. The pick is small. Before grading, it was large."
    assert thread.text == f"riddles, dispute {disputes(team)[0].id}. Settled.\n{changed}\n[Grade]"
    assert sorted(slack.api.pinged) == ["U2", "U4", "U5"]
    assert "Use small" in developer.command("which model for riddles?").text


def test_a_suite_with_its_own_graders_is_closed_to_the_others(team, disputed):
    slack = disputed(graders=["U7", "U8"])
    (thread,) = threads_in(slack)
    assert sorted(slack.api.pinged) == ["U7", "U8"]
    assert "Solve riddle" not in slack.person("U2").click(thread, "Grade").text
    assert "Solve riddle" not in slack.person("U2").command("grade").text
    for own in people(slack, "U7", "U8"):
        assert "Solve riddle 0." in own.click(thread, "Grade").text
        own.submit(verdict="pass")
    assert "Settled" in thread.text


def test_opening_a_sealed_case_is_audited_and_is_an_exposure(team, disputed):
    slack = disputed()
    slack.person("U2").click(threads_in(slack)[0], "Grade")
    assert [entry["shown_to"] for entry in audited(team.vault, "read outputs")] == [["U2"]]
    with team.vault.read() as reading:
        seen = reading.connection.scalars(select(ExposureRow.case_id).where(ExposureRow.viewer == "U2")).all()
    assert seen == [disputes(team)[0].subject.case_id]


def test_someone_who_becomes_a_developer_with_the_modal_open_can_do_no_more(team, disputed):
    slack = disputed()
    ana = slack.person("U2")
    ana.click(threads_in(slack)[0], "Grade")
    team.settings["slack"]["developers"].append("U2")
    team.save()
    assert "developers never" in ana.submit(verdict="pass").text
    assert "Solve riddle" not in ana.click(threads_in(slack)[0], "Grade").text
    assert disputes(team)[0].grades == ()


def test_a_grader_who_holds_a_developers_token_is_shown_no_sealed_case(team, disputed):
    slack = disputed()
    tokens.issue(team.vault, "U1", "U2", Role.DEVELOPER, timedelta(days=1))
    shown = slack.person("U2").click(threads_in(slack)[0], "Grade").text
    assert ("developers never" in shown, "riddle 0" in shown) == (True, False)


def test_erasing_an_open_case_takes_its_text_out_of_its_thread(team, disputed):
    slack = disputed(sealed_share=0)
    (thread,), (dispute,) = threads_in(slack), disputes(team)
    assert "Solve riddle 0." in thread.text
    plan = erasure.plan(team.vault, "riddles", [dispute.subject.case_id], [], whole=True, may_return=False)
    erasure.erase(team.vault, plan.withdrawal, "U1", "The client asked.")
    slack.settle()
    assert thread.text == "This dispute's case is gone."
    assert "riddle 0" not in repr(thread.content)


def test_a_repeated_submission_counts_once_and_a_correction_starts_from_the_old_grade(team, disputed):
    slack = disputed()
    ana = slack.person("U2")
    ana.click(threads_in(slack)[0], "Grade")
    graded = ana.submit(verdict="pass", comment="Fine")
    slack.repeat()
    assert len(disputes(team)[0].grades) == 1
    ana.click(graded, "Correct my grade")
    assert "right pass (since corrected)" in ana.submit(verdict="fail").text
    assert disputes(team)[0].grades[-1].comment == "Fine"


def test_next_and_skip_move_through_my_queue_and_home_counts_it(team, disputed):
    team.settings["slack"]["graders"] = ["U2", "U4"]
    slack = disputed(vague=[0, 1, 2], grading={"daily_cap": 2})
    ana = slack.person("U2")
    home = ana.home()
    assert "2 outputs to grade. 1 other could use a grade. 6 grades would settle riddles." in home.text
    seen = [ana.click(home, "Start grading").text]
    seen.append(ana.submit(verdict="pass").text)
    assert ("recorded" in seen[-1], "5 grades would settle" in seen[-1]) == (True, True)
    seen.append(ana.click(ana.modal, "Skip").text)  # nobody was asked about the third, and it could change the pick
    assert "Nothing is waiting for you" in ana.click(ana.modal, "Not my area").text
    assert sorted(re.search(r"riddle (\d)", text)[1] for text in seen) == ["0", "1", "2"]


def test_a_reminder_leads_to_the_queue_and_is_dropped_once_the_work_is_done(team, disputed):
    slack = disputed()
    team.clock.advance(days=1)
    slack.servers.stop()
    tend(team.workspace)
    grade(team, disputes(team)[0], U4=True)
    slack.servers.start(team.workspace)
    slack.settle()
    (reminder,) = slack.direct_messages("U2")
    assert slack.direct_messages("U4") == []
    assert "Solve riddle 0." in slack.person("U2").click(reminder, "Start grading").text


@pytest.mark.parametrize("sealed_share", [0, 1])
def test_a_hostile_output_of_100_kb_pings_nobody_and_can_be_read_to_its_end(disputed, sealed_share):
    output = "something <!channel> @here <https://example.invalid|click> " + " ".join(f"w{n}" for n in range(17_000))
    slack = disputed(riddles(1), answer=lambda _: output, sealed_share=sealed_share)
    ana = slack.person("U2")
    modal = ana.click(threads_in(slack)[0], "Grade")
    shown = [modal.text]
    while "Next page" in modal.buttons:
        modal = ana.click(modal, "Next page")
        shown.append(modal.text)
    assert re.findall(r"w\d+", " ".join(shown)) == re.findall(r"w\d+", output)
    assert "recorded" in ana.submit(verdict="fail").text
    assert set(slack.api.pinged) == {"U2", "U4"}


def rubric_case(points):
    return Case(input="Solve riddle 0.", rubric=tuple(RubricPoint(text=f"Says thing {n}") for n in range(points)))


def test_a_rubric_is_asked_point_by_point(team, disputed):
    slack = disputed([rubric_case(4)], check="rubric", grading={"agree": 1})
    ana = slack.person("U2")
    assert "4. Says thing 3" in ana.click(threads_in(slack)[0], "Grade").text
    after = ana.submit({"point-1": "pass", "point-2": "fail", "point-3": "pass", "point-4": "pass"})
    assert ("right 75%, missed point 2" in after.text, score_of(team, "small")) == (True, 0.75)


def test_a_rubric_too_long_for_a_modal_points_to_the_terminal(disputed):
    slack = disputed([rubric_case(51)], check="rubric")
    modal = slack.person("U2").click(threads_in(slack)[0], "Grade")
    assert ("heldout grade --dispute" in modal.text, modal.inputs) == (True, {})


def test_two_doubted_points_of_a_contract_take_one_screen_and_a_half_done_form_is_kept(team, connect_slack):
    team.model("small", amended_contract)
    judged_suite(team, [long_contract()], check="rubric", grading={"agree": 1})
    team.server.models["judge"] = contract_judge(unsure_of=(8, 20))
    quick_run(team)
    slack = connect_slack(team.workspace)
    slack.settle()
    ana = slack.person("U2")

    modal = ana.click(threads_in(slack)[0], "Grade")
    assert list(modal.inputs) == ["point-2", "point-5", "comment"]
    assert ("~108 days.~ *a week.*" in modal.text, "makes the change" in modal.text) == (True, False)
    assert len(modal.text.split()) <= 400
    assert "Page 1 of" in ana.click(modal, "Whole text").text
    ana.choose("point-2", "fail")
    for length in range(1, 41):  # each keystroke, faster than any is stored
        view = ana.submission_payload(ana.modal, {"comment": "z" * length}, complete=False)
        keystroke = {"type": "block_actions", "actions": [{"type": "plain_text_input", "action_id": "comment"}]}
        slack.deliver("interactive", view | keystroke)
    slack.settle()
    ana.close_modal()
    ana.click(threads_in(slack)[0], "Grade")
    ana.submit({"point-5": "pass"})

    assert (score_of(team, "small"), disputes(team)[0].grades[0].comment) == (pytest.approx(32 / 33), "z" * 40)
    assert "on_character_entered" in str(modal.inputs["comment"])


@pytest.mark.parametrize("error", ["restricted_action_thread_locked", "thread_not_found"])
def test_a_locked_or_deleted_thread_holds_up_no_other_post(team, disputed, error):
    slack = disputed()
    slack.fail("chat.postMessage", error)
    grade(team, disputes(team)[0], U2=True, U4=False)
    slack.settle()
    grades.report_reference(team.workspace, Grader("U2"), disputes(team)[0].id, "")
    slack.settle()

    assert (len(slack.direct_messages("U1")), outbox.backlog(team.vault).waiting) == (1, 0)


class TestReplies:
    def test_an_open_case_is_shown_and_graded_in_its_thread(self, team, disputed):
        slack = disputed(sealed_share=0)
        (thread,), (ana, ben, developer) = threads_in(slack), people(slack, "U2", "U4", "U3")
        assert ("something of that kind" in thread.text, "small" in thread.text) == (True, False)
        assert "that is for graders" in developer.reply(thread, "pass").text
        for chatter in ("fail to see why this is here", "pass me the salt", "passive voice again"):
            assert ana.reply(thread, chatter).text == ""
        unread = ana.reply(thread, "Not a pass, I think")
        assert ("not counted" in unread.text, unread.only_for) == (True, "U2")
        ana.reply(thread, "fail: too vague")
        ben.reply(thread, "*Fail.*")
        assert [one.comment for one in disputes(team)[0].grades] == ["too vague", ""]
        assert "Outcome for small: right fail. That confirms the machine's mark." in thread.text

    def test_a_reply_can_name_the_missed_points(self, team, disputed):
        slack = disputed([rubric_case(4)], check="rubric", sealed_share=0)
        ana = slack.person("U2")
        assert "not counted" in ana.reply(threads_in(slack)[0], "fail 5").text
        assert (
            "point 2 missed, point 3 met, point 4 missed"
            in ana.reply(threads_in(slack)[0], "fail 2, 4: no wording").text
        )

    def test_a_bare_fail_is_asked_about_and_a_file_or_an_edit_counts(self, team, disputed):
        slack = disputed([rubric_case(2)], check="rubric", sealed_share=0)
        (thread,), ana = threads_in(slack), slack.person("U2")

        assert ana.reply(thread, "2").text == ""
        assert "Which point fails: 1 or 2?" in ana.reply(thread, "Fail - misses the cap").text
        ana.reply_with_file(thread, "2")
        ana.edit_reply(thread, "2", "fail 1")

        given = [(one.answers["right"], one.comment) for one in disputes(team)[0].grades]
        assert given == [((True, False), "misses the cap"), ((False, True), "")]

    def test_among_several_a_reply_names_its_dispute_and_no_case_stands_in_the_channel(self, team, disputed):
        slack = disputed(vague=(0, 1), sealed_share=0)
        ana, (thread, _), (_, second) = slack.person("U2"), threads_in(slack), disputes(team)

        assert "which dispute" in ana.reply(thread, "pass").text
        ana.reply(thread, f"{second.id[:6]} pass")

        assert [len(one.grades) for one in disputes(team)] == [0, 1]
        (digest,) = (post for post in slack.posts if not post.thread and "udit" not in post.text)
        assert "riddle 0" not in digest.text
        assert sorted(slack.api.pinged) == ["U2", "U4", "U5"]

    def test_a_reply_never_grades_a_sealed_case(self, team, disputed):
        slack = disputed()
        answer = slack.person("U2").reply(threads_in(slack)[0], "pass")
        assert ("not counted" in answer.text, answer.only_for, disputes(team)[0].grades) == (True, "U2", ())


def test_a_developer_asks_for_a_dispute_by_the_id_of_an_open_case(team, disputed):
    slack = disputed(vague=(), sealed_share=0)
    developer = slack.person("U3")
    assert "SUITE CASE CANDIDATE" in developer.command("dispute riddles").text
    assert "is open" in developer.command(f"dispute riddles {team.case_ids('riddles', Side.OPEN)[0]} small").text
    assert "Solve riddle" in threads_in(slack)[0].text


def test_a_wrong_reference_goes_to_a_custodian_and_the_stored_outputs_are_rescored(team, connect_slack):
    team.model("a", adder())
    cases = [*sums(2), Case(input="What is 5 + 1000?", expected="1050")]
    team.suite(cases=cases, capabilities={"right": {"check": "number", "bar": "critical"}})
    quick_run(team, "sums")
    calls, slack = len(team.server.requests), connect_slack(team.workspace)
    slack.settle()
    (thread,), (ana, custodian) = threads_in(slack), people(slack, "U2", "U1")

    ana.click(ana.click(thread, "Grade"), "The reference is wrong")
    assert "On hold" in thread.text
    ana.submit(why="Two digits are swapped")
    (request,) = slack.direct_messages("U1")
    assert "swapped" not in request.text
    assert "Two digits are swapped" in custodian.click(request, "Review").text
    assert "no reference" in custodian.submit(expected="").errors["expected"]
    custodian.submit(expected="1005")

    assert "No longer needed" in thread.text
    assert "Use a" in custodian.command("which sums").text
    assert len(team.server.requests) == calls


def test_a_rescoring_that_the_cap_stops_is_told_once_and_goes_on_when_it_is_raised(team, disputed):
    slack = disputed()
    for name in ("small", "judge"):
        team.settings["models"][name]["price_per_call"] = 1
    team.settings["spending"] = {"per_run": 0.5}
    team.save()
    case_id = disputes(team)[0].subject.case_id
    grades.correct_reference(team.workspace, Grader("U1", custodian=True), "riddles", case_id, 0, {"expected": "kind"})

    for _ in range(2):
        tend(team.workspace)
        team.clock.advance(hours=1)
    slack.settle()

    assert ["spending.per_run" in post.text for post in slack.posts if "does not count yet" in post.text] == [True]
    assert "spending.per_run" in team.heldout("which", "riddles").out
    team.settings["spending"] = {"per_run": 5}
    team.save()
    tend(team.workspace)
    assert (score_of(team, "small"), "spending" in team.heldout("which", "riddles").out) == (1, False)


def test_the_judge_check_is_for_everyone_and_its_disagreements_for_graders(team, disputed):
    slack = disputed(riddles(3), vague=(), grading={"sample": 3})
    first, second, third = disputes(team)
    grade(team, first, U2=True, U4=True)
    grade(team, second, U2=False, U4=False)
    grade(team, third, U2=True, U4=False, U1=True)
    developer, cai = people(slack, "U3", "U5")
    assert (
        "that is for graders" in developer.click(developer.command("judge riddles"), "Read the disagreements (2)").text
    )

    check = cai.command("judge riddles")
    assert all(words in check.text for words in ("unchecked", "judge and people", "two people", "67%"))
    modal = cai.click(check, "Read the disagreements (2)")
    assert (second.id in modal.text, "As the judge sees it" in modal.text, modal.inputs) == (True, True, {})
    assert third.id in cai.click(modal, "Next").text
    assert "no more" in cai.click(cai.modal, "Next").text
    agreed = next(post for post in threads_in(slack) if first.id in post.text)
    assert "Others have settled" in cai.click(agreed, "Grade").text


def test_a_large_scan_is_scaled_to_what_slack_shows():
    Image.new("L", (6000, 300)).save(tiff := io.BytesIO(), "TIFF")
    scaled = viewable(Attachment(name="slip", media_type="image/tiff", data=tiff.getvalue()))
    assert (scaled.media_type, Image.open(io.BytesIO(scaled.data)).size) == ("image/jpeg", (3000, 150))


class TestScans:
    SCAN = Attachment(name="slip.png", media_type="image/png", data=b"the scan")

    @pytest.fixture
    def new_link(self, team, disputed):
        web_app = web.Application()
        attach_scans(web_app, team.workspace)
        with closing(Loopback(web_app)) as service:
            team.settings["public_url"] = service.url
            slack = disputed(riddles(1, attachments=(self.SCAN,)))
            ana = slack.person("U2")
            yield lambda: re.search(
                r"<(http[^|]+)\|Open scan 1>", str(ana.click(threads_in(slack)[0], "Grade").blocks)
            )[1]

    def fetch(self, address, method="GET"):
        try:
            reply = build_opener(ProxyHandler({})).open(Request(address, method=method))
        except HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, reply.read(), reply.headers["Cache-Control"]

    def test_a_link_works_once(self, new_link):
        link = new_link()
        assert (self.fetch(link, "HEAD")[0], self.fetch(link + "x")[0]) == (405, 410)
        assert self.fetch(link) == (200, b"the scan", "no-store")
        assert self.fetch(link)[0] == 410

    def test_a_link_ends_after_five_minutes_or_with_its_graders_role(self, team, new_link):
        link = new_link()
        team.clock.advance(minutes=5)
        assert self.fetch(link)[0] == 410
        link = new_link()
        team.settings["slack"]["graders"].remove("U2")
        team.save()
        assert self.fetch(link)[0] == 410

    def test_without_a_public_address_the_modal_points_to_the_terminal(self, disputed):
        slack = disputed(riddles(1, attachments=(self.SCAN,)))
        assert "heldout grade --dispute" in slack.person("U2").click(threads_in(slack)[0], "Grade").text
