"""Contributing with no secret, and a custodian's acceptance."""

import json
import os
from contextlib import chdir
from unittest.mock import patch

import pytest

from heldout.case import Case, Incoming
from heldout.errors import BadInput
from tests.support.custody import fails, problems, sides, succeeds
from tests.support.team import sums
from vault import envelopes
from vault._custody import contributions
from vault._keys.keyring import Keyring
from vault.cases import case_facts
from vault.split import add_cases

ADD = "--yes", "--no-anonymise"


@pytest.fixture
def laptop(team, api):
    team.suite(cases=sums(1))
    succeeds(team.heldout("contributions", "invite", "--out", api.laptop / "heldout.invitation"))
    return api.laptop


def write_cases(folder, numbers, matter=""):
    rows = ({"input": f"What is {n} + 1000?", "expected": str(n + 1000), "matter": matter} for n in numbers)
    (folder / "work.jsonl").write_text("\n".join(map(json.dumps, rows)))


def offline(team, laptop, *arguments):
    environ = {name: value for name, value in os.environ.items() if not name.startswith("HELDOUT_")}
    with patch.dict(os.environ, environ | {"HELDOUT_USER": "dana"}, clear=True), chdir(laptop):
        return team.heldout("contribute", *arguments)


def envelope_of(team, laptop, numbers, matter=""):
    write_cases(laptop, numbers, matter)
    return (
        laptop
        / succeeds(offline(team, laptop, "sums", "work.jsonl", *ADD, "--note", "It got this wrong", "--json")).json[
            "file"
        ]
    )


def waiting(team):
    return team.heldout("contributions", "list", "--json").json["contributions"]


def people(team):
    return sorted(case["people"] for case in team.heldout("inventory", "sums", "--json").json["cases"])


def test_an_envelope_waits_for_a_custodian_and_all_who_read_it_are_exposed(team, laptop):
    envelope = envelope_of(team, laptop, [5, 6, 7])
    assert {path.name for path in laptop.iterdir()} == {"heldout.invitation", "work.jsonl", envelope.name}
    shown = succeeds(team.heldout("contributions", "review", envelope)).out
    assert all(words in shown for words in ("dana (unverified)", "It got this wrong", "What is 7 + 1000?"))
    assert ([one["cases"] for one in waiting(team)], sides(team)) == ([3], ["sealed"])

    fails(team.heldout("contributions", "accept", envelope, "--leave-out", "4"), 2, "from 1 to 3")
    accepted = team.heldout("contributions", "accept", envelope.stem[:6], "--leave-out", "2", "--from", "U3", "--json")
    assert accepted.json["sealed"] == 2
    assert (people(team), waiting(team), problems(team)) == ([["U1"], ["U1", "U3"], ["U1", "U3"]], [], [])
    fails(team.heldout("contributions", "accept", envelope), 1, "earlier")


@pytest.mark.parametrize(
    ("first_released", "was", "anonymised"),
    [(False, ("old",), False), (True, ("old",), False), (True, (), True), (True, ("new",), True)],
)
def test_a_contribution_with_other_tags_updates_them_and_stores_nothing_twice(
    team, laptop, first_released, was, anonymised
):
    case = Case(input="Ask ann@mill.example: what is 5 + 1000?", expected="1005", matter="Mill", tags=was)
    item = Incoming.of(case, case.model_copy(update={"input": "Ask someone else"}) if anonymised else None)
    item = item.model_copy(update={"untagged_digest": ""} if first_released else {})
    add_cases(team.vault, "sums", team.workspace.config.suite("sums"), [item], "U1")
    (laptop / "work.csv").write_text(f"input,expected,matter,tags\n{case.input},1005,Mill,new;rare\n")
    sent = offline(team, laptop, "sums", "work.csv", *ADD[: 2 - anonymised], "--json").json
    added = team.heldout("contributions", "accept", laptop / sent["file"], "--json").json
    assert (added["added"], added["retagged"], people(team)) == (0, 1, [["U1"], ["U1", "dana"]])
    assert sorted(facts.tags for facts in case_facts(team.vault, "sums").values()) == [(), ("new", "rare")]
    assert team.heldout("add", "sums", laptop / "work.csv", *ADD, "--json").json["added"] == 0


def test_a_custodian_is_warned_that_an_invitation_lists_the_terms_to_redact(team):
    team.suite(anonymise={"redact": ["Acme"]})
    assert "`redact` terms" in succeeds(team.heldout("contributions", "invite")).err


def test_a_rejected_contribution_is_deleted(team, laptop):
    succeeds(team.heldout("contributions", "reject", envelope_of(team, laptop, [5]), "--reason", "Not ours"))
    assert (waiting(team), sides(team)) == ([], ["sealed"])
    assert "Not ours" in team.heldout("audit", "show", "--action", "reject").out


def test_a_contributor_is_told_the_same_whether_or_not_the_case_is_sealed_already(team, api, laptop, connect_slack):
    token, replies, ids = api.token("member"), set(), []
    for guess in (0, 5):
        write_cases(laptop, [guess])
        ran = succeeds(api.heldout(token, "contribute", "sums", "work.jsonl", *ADD))
        ids.append(waiting(team)[-1]["id"])
        replies.add((ran.out + ran.err).replace(ids[-1], "ID"))
    assert len(replies) == 1
    slack = connect_slack(team.workspace)
    slack.settle()
    assert "U9 contributed 1 case to sums" in slack.direct_messages("U1")[0].text

    assert "Do not tell the contributor" in team.heldout("contributions", "accept", ids[0]).err
    succeeds(team.heldout("contributions", "accept", ids[1]))
    assert people(team) == [["U1", "U9"], ["U9"]]


def test_a_review_is_not_lost_when_the_service_refuses(team, api, laptop, monkeypatch):
    monkeypatch.setattr(contributions, "MOST_WAITING", 1)
    write_cases(laptop, [5])
    token = api.token("member")
    succeeds(api.heldout(token, "contribute", "sums", "work.jsonl", *ADD))
    fails(api.heldout(token, "contribute", "sums", "work.jsonl", *ADD), 1, "The envelope was kept")
    assert team.heldout("contributions", "accept", *laptop.glob("*.envelope"), "--json").json["added"] == 1


def test_contributions_outlive_a_rotation_and_an_envelope_outlives_it_until_its_key_is_destroyed(team, laptop):
    received, early, late = (envelope_of(team, laptop, [number]) for number in (5, 6, 7))
    succeeds(team.heldout("contributions", "review", received))
    assert "new invitation" in succeeds(team.heldout("keys", "rotate")).err
    succeeds(team.heldout("contributions", "accept", early))
    succeeds(team.heldout("keys", "destroy", "1", "--yes"))
    succeeds(team.heldout("contributions", "accept", received.stem))
    fails(team.heldout("contributions", "accept", late), 2, "new invitation")
    assert len(sides(team)) == 3


def test_an_erasure_reaches_a_waiting_contribution_also_in_a_backup(team, laptop):
    accepted, pending = envelope_of(team, laptop, [5, 6]), envelope_of(team, laptop, [7], matter="Acme")
    for envelope in (accepted, pending):
        succeeds(team.heldout("contributions", "review", envelope))
    succeeds(team.heldout("backup", "vault.backup"))
    before = team.case_ids()
    succeeds(team.heldout("contributions", "accept", accepted))
    assert team.heldout("erase", "sums", "--matter", "acme", "--yes", "--json").json["contributed"] == 1
    succeeds(team.heldout("erase", "sums", min(set(team.case_ids()) - set(before)), "--yes"))
    succeeds(team.heldout("restore", "vault.backup", "--replace"))
    assert ([(one["id"], one["cases"]) for one in waiting(team)], problems(team)) == ([(accepted.stem, 1)], [])


def test_cases_that_no_longer_fit_the_suite_are_refused(team, laptop):
    envelope = envelope_of(team, laptop, [5])
    team.suite(prompt="{{question}} for {{client}}")
    fails(team.heldout("contributions", "accept", envelope), 2, "Case 1 of this contribution does not fit")
    assert len(waiting(team)) == 1


def test_bad_input_gets_one_line(team, laptop):
    write_cases(laptop, [5])
    fails(offline(team, laptop, "other", "work.jsonl"), 2, "The invitation is for sums")
    fails(offline(team, laptop, "sums", "work.jsonl", "--invitation", "work.jsonl"), 2, "is no invitation")
    fails(offline(team, laptop, "sums", "work.jsonl", "--out", "work.jsonl"), 2, "exists already")
    fails(offline(team, laptop, "sums", "work.jsonl", "--note", "x" * 1001), 2, "Shorten it")
    fails(team.heldout("contributions", "accept", laptop / "heldout.invitation"), 2, "is no envelope")
    fails(team.heldout("contributions", "accept", "0123456789"), 2, "No waiting contributions")
    fails(team.heldout("contributions", "invite", "--out", "heldout.keyring"), 2, "left as it is")


def test_an_envelope_opens_only_whole_and_only_in_its_own_vault_and_epoch():
    keyring = Keyring.generate()
    keyring = keyring.model_copy(update={"epoch_secrets": dict.fromkeys((1, 2), keyring.epoch_secrets[1])})
    letter = envelopes.Letter(suite="sums", contributor="dana", cases=(Incoming.of(sums(1)[0]),))
    envelope = envelopes.Invitation.of(keyring, 1, {}).seal(letter)
    assert envelopes.unseal(keyring, envelope) == letter
    sealed = envelope.sealed
    changes = [{"sealed": sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :]} for at in range(len(sealed))]
    for change in (
        *changes,
        {"sealed": b""},
        {"sealed": sealed[:-1]},
        {"epoch": 2},
        {"format": 2},
        {"vault": "0" * 16},
    ):
        with pytest.raises(BadInput):
            envelopes.unseal(keyring, envelope.model_copy(update=change))
