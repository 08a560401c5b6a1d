"""Adding cases from Slack, and confirming those from logs, through Bolt's real dispatch."""

import json

import pytest

from app.demo.cases import write_docx
from heldout.case import Side
from tests.support.documents import paragraph, picture, tracked
from tests.support.grading import judge, verdict_of
from tests.support.leaks import MARKER, holds_marker
from tests.support.team import adder, sums
from vault import custody, gate
from vault.cases import case_facts


@pytest.fixture
def slack(team, connect_slack):
    team.model("mid", adder())
    team.suite()
    return connect_slack(team.workspace)


def accept(slack):
    custodian = slack.person("U1")
    custodian.click(custodian.command("contributions"), "Review")
    return custodian.submit()


def test_a_redline_from_the_form_is_anonymised_sealed_accepted_and_run(team, watch, connect_slack, tmp_path_factory):
    team.model("mid", lambda messages: "No change.")
    team.model("judge", judge)
    team.suite("ndas", candidates=["mid"], judge="judge", capabilities={"review": {"check": "rubric", "bar": "low"}})
    slack, path = connect_slack(team.workspace), tmp_path_factory.mktemp("laptop") / "nda.docx"
    parties = paragraph(f"Ms Henrietta Okafor signs for the project called bluefinch, under {MARKER}.")
    write_docx(path, parties + paragraph("It lasts ", tracked("del", "for ever"), tracked("ins", "three years")), {})
    lawyer = slack.person("U9")

    lawyer.command("add ndas")
    first = lawyer.submit(files=lawyer.upload(f"{MARKER}.docx", path.read_bytes()), tags="hard")
    assert "Okafor → " in first.text
    assert "bluefinch → " not in first.text
    assert "bluefinch → " in lawyer.submit(redact="bluefinch").text
    assert custody.waiting(team.vault) == []
    assert "waits for a custodian" in lawyer.submit().text

    custodian = slack.person("U1")
    assert MARKER in custodian.click(slack.direct_messages("U1")[0], "Review").text
    assert "0 open, 1 sealed" in custodian.submit().text
    team.run("ndas")

    assert verdict_of(team, "ndas").sealed_cases == 1
    sent = str(team.server.requests)
    assert "It lasts for ever" in sent
    assert "Okafor" not in sent
    assert "bluefinch" not in sent
    (item,) = custody.inventory(team.vault, "ndas")
    assert (set(item.people), item.tags) == ({"U1", "U9"}, ("hard",))
    assert custody.origins(team.vault, "ndas", "U1") == {item.id: f"{MARKER}.docx"}
    assert not holds_marker([call for call in slack.calls() if call.method not in ("views.open", "views.update")])
    watch.also("App Home", [slack.person(user).home().content for user in ("U1", "U3")])
    watch.heldout("inventory", "ndas")
    watch.heldout("cases", "ndas")
    assert watch.leaks() == []


def test_a_case_from_a_message_is_open_and_tells_nothing_of_a_sealed_twin(team, slack):
    team.add("sums", sums(6))
    developer, told = slack.person("U3"), []
    for n in (2, 70):
        assert "will be open" in developer.shortcut("add_to_heldout", f"What is {n} + 1000?").text
        developer.submit(answer=str(1000 + n))
        told.append(developer.submit().text)
        developer.close_modal()
    assert told[0] == told[1]

    assert "for being like a sealed one" in accept(slack).text
    slack.person("U1").close_modal()
    assert "1 open, 0 sealed" in accept(slack).text
    assert [case.input for _, case in gate.open_cases(team.vault, "sums")] == ["What is 70 + 1000?"]
    sealed = [item for item in custody.inventory(team.vault, "sums") if item.side == Side.SEALED]
    assert sorted(item.in_channel for item in sealed) == [False] * 5 + [True]
    seal = developer.command("seal sums").text
    assert "U3" not in seal
    assert "near-duplicate" not in seal


@pytest.mark.parametrize(
    ("name", "size", "problem"), [("song.mp3", 10, "Cannot read song.mp3"), ("big.pdf", 20_000_001, "limit of 20 MB")]
)
def test_a_file_that_cannot_be_used_loses_nothing_that_was_typed(slack, name, size, problem):
    person = slack.person("U9")
    person.command("add")
    form = person.submit(input="What is 5 + 1000?", answer="1005", files=person.upload(name, bytes(size)))
    assert problem in form.text
    if "Remove files" in form.buttons:
        person.click(form, "Remove files")
    assert "Expected answer\n1005" in person.submit().text


def test_a_scan_with_no_text_to_cover_is_stored_only_on_the_senders_word(team, slack):
    person = slack.person("U9")
    person.command("add")
    form = person.submit(answer="1005", files=person.upload("scan.png", picture(size=(64, 64))))
    assert "No text could be read" in form.text
    assert "[Preview]" in person.submit(scans="cover").text
    person.submit(scans="unchanged")
    person.submit()
    assert [one.not_anonymised for one in custody.waiting(team.vault)] == [1]


def test_a_refusal_names_its_term_in_the_senders_own_form_alone(team, connect_slack):
    team.suite(prompt=f"{{{{{MARKER}}}}} {{{{other}}}}", capabilities={"right": {"check": "text"}})
    slack = connect_slack(team.workspace)
    person = slack.person("U9")
    person.command("add")
    person.submit(input=f"{MARKER}: owes 40\nother: paid 30", answer="10")
    form = person.submit(redact=MARKER)
    assert f'list the term at the foot of this form. The term is "{MARKER}".' in form.text
    assert "[Preview]" in person.submit().text
    assert not holds_marker([call for call in slack.calls() if call.method not in ("views.open", "views.update")])


def test_only_a_custodian_reads_or_rejects_a_contribution(team, slack):
    person, custodian = slack.person("U9"), slack.person("U1")
    person.command("add")
    person.submit(input="What is 5 + 1000?", answer="1005")
    person.submit()
    (post,) = slack.direct_messages("U1")
    assert "for custodians" in slack.person("U2").click(post, "Review").text
    assert "Rejected" in custodian.click(custodian.click(post, "Review"), "Reject").text
    assert (custody.waiting(team.vault), case_facts(team.vault, "sums")) == ([], {})


def test_a_grader_confirms_corrects_and_discards_proposed_cases(team, slack):
    rows = [{"trace_id": str(n), "input": f"What is {n} + 1000?", "output": "7"} for n in range(3)]
    (team.home / "log.json").write_text(json.dumps(rows))
    assert team.heldout("add", "sums", "log.json", "--yes", "--no-anonymise", "--json").json["proposed"] == 3
    grader = slack.person("U2")
    assert "3 cases from logs" in grader.home().text

    assert "Output\n7" in grader.command("grade").text
    assert "Write the right answer" in grader.submit(verdict="wrong").text
    assert "answer" in grader.submit(verdict="wrong", answer="no number").errors
    grader.submit(verdict="wrong", answer="8")
    grader.submit(verdict="right")
    assert "the last" in grader.submit(verdict="discard").text

    facts = case_facts(team.vault, "sums")
    cases = gate.read_cases(team.vault, facts, gate.Access("U1", "test")).unseal()
    assert sorted(case.expected for case in cases.values()) == ["7", "8"]
    assert all(one.is_run and not one.answered_by for one in facts.values())
    assert all("U2" in item.people for item in custody.inventory(team.vault, "sums"))
