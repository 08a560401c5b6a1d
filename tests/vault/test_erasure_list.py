"""What a restore must not undo: tries spent and exposures."""

import json

import pytest

from jobs.tries import Proposal, plan_try
from tests.support.custody import fails, problems, succeeds
from tests.support.team import adder, sums
from vault.tries import begin_try


@pytest.fixture
def listed(team):
    return team.home / "heldout.keyring.erasures"


@pytest.fixture(params=["replace", "empty database", "replace with the list lost"])
def restore(request, team, listed, monkeypatch):
    def restore():
        options = [] if request.param == "empty database" else ["--replace"]
        if not options:
            monkeypatch.setenv("HELDOUT_DATABASE_URL", "sqlite:///other.db")
        if "lost" in request.param:
            listed.unlink()
            options.append("--no-erasure-list")
        return succeeds(team.heldout("restore", "vault.backup", *options))

    return restore


def spend(team, suite="sums"):
    for prompt in ("{{input}}", "Think. {{input}}"):
        team.suite(suite, prompt=prompt)
        team.run(suite)


def seal(team, suite="sums"):
    health = team.heldout("seal", suite, "--json").json
    return health["tries"]["left"], {one["viewer"]: one["cases"] for one in health["exposures"]}


def reveal(team, monkeypatch, person, *case_ids):
    with monkeypatch.context() as patched:
        patched.setenv("HELDOUT_USER", person)
        succeeds(team.heldout("reveal", "sums", *case_ids, "--reason", "A look"))


def add_again(team, suite):
    team.suite(suite)
    rows = "".join(f"{case.input},{case.expected},again\n" for case in sums(5))
    (team.home / "work.csv").write_text(f"input,expected,tags\n{rows}")
    succeeds(team.heldout("add", suite, "work.csv", "--yes", "--no-anonymise"))


def test_a_restore_refunds_no_try_and_forgets_no_exposure(team, restore, monkeypatch):
    team.model("m", adder())
    team.suite(cases=sums(5))
    succeeds(team.heldout("backup", "vault.backup"))
    spend(team)
    reveal(team, monkeypatch, "U3", *team.case_ids()[:2])
    restore()
    assert (seal(team), problems(team)) == ((4, {"U1": 5, "U3": 2, "m": 5}), [])


def test_a_prompt_can_be_tried_though_the_run_that_paid_for_the_first_is_gone(team):
    team.model("m", adder())
    team.suite(cases=sums(5))
    succeeds(team.heldout("backup", "vault.backup"))
    team.run()
    succeeds(team.heldout("restore", "vault.backup", "--replace"))
    team.suite(prompt="Another. {{input}}")
    planned = plan_try(team.workspace, "sums", "U3", Proposal("Think. {{input}}"), "m")
    assert begin_try(team.workspace.vault, planned).tries_left == 3


@pytest.mark.parametrize("suite", ["sums", "renamed"])
def test_cases_added_again_under_new_ids_bring_their_tries_and_exposures(team, restore, monkeypatch, suite):
    succeeds(team.heldout("backup", "vault.backup"))
    team.model("m", adder())
    team.suite(cases=sums(5))
    spend(team)
    reveal(team, monkeypatch, "U3", team.case_ids()[0])
    restore()
    add_again(team, suite)
    assert seal(team, suite) == (4, {"U1": 5, "U3": 1, "m": 5})


def test_a_copy_of_a_suite_shares_its_tries_and_an_unrelated_suite_does_not(team):
    team.model("m", adder())
    team.suite(cases=sums(5))
    add_again(team, "copy")
    team.suite("other", [*sums(1), *sums(5, start=50)])
    spend(team, "copy")
    assert [seal(team, suite)[0] for suite in ("sums", "copy", "other")] == [4, 4, 5]


def test_replacing_the_vault_refunds_none_of_the_months_spend(team):
    team.model("m", adder(), price={"input": 1000, "output": 1000})
    team.suite(cases=sums(2))
    succeeds(team.heldout("backup", "vault.backup"))
    unspent = team.heldout("status", "--json").json["spending"]
    team.run()
    spent = team.heldout("status", "--json").json["spending"]
    succeeds(team.heldout("restore", "vault.backup", "--replace"))
    assert team.heldout("status", "--json").json["spending"] == spent != unspent


def test_an_erased_cases_exposures_leave_the_list(team, listed, monkeypatch):
    team.suite(cases=sums(2))
    succeeds(team.heldout("backup", "vault.backup"))
    reveal(team, monkeypatch, "U3-once", one := team.case_ids()[0])
    assert "U3-once" in listed.read_text()
    succeeds(team.heldout("erase", "sums", one, "--yes"))
    succeeds(team.heldout("restore", "vault.backup", "--replace"))
    assert ("U3-once" in listed.read_text(), seal(team)[1]) == (False, {"U1": 1})


@pytest.mark.parametrize(("command", "left"), [("erase", []), ("retire", ["open"])])
def test_a_withdrawal_reaches_the_same_case_under_an_earlier_id(team, command, left):
    succeeds(team.heldout("backup", "empty.backup"))
    team.suite(cases=sums(1))
    succeeds(team.heldout("backup", "vault.backup"))
    succeeds(team.heldout("restore", "empty.backup", "--replace"))
    team.add("sums", sums(1))
    succeeds(team.heldout(command, "sums", *team.case_ids(), "--yes"))
    succeeds(team.heldout("restore", "vault.backup", "--replace"))
    assert [case["side"] for case in team.heldout("inventory", "sums", "--json").json["cases"]] == left


def test_only_what_is_new_is_written(team, listed):
    team.model("m", adder())
    team.suite(cases=sums(5))
    team.run()
    before = listed.read_bytes()
    team.run()
    assert listed.read_bytes() == before


def test_a_note_cannot_be_taken_out_and_a_list_cut_short_is_reported(team, listed, monkeypatch):
    team.suite(cases=sums(2))
    succeeds(team.heldout("backup", "vault.backup"))
    for person in ("U3", "U4"):
        reveal(team, monkeypatch, person, team.case_ids()[0])
    whole = listed.read_text()
    notes = json.loads(whole)["notes"]
    listed.write_text(json.dumps(json.loads(whole) | {"notes": [notes[0], notes[2]]}))
    monkeypatch.setenv("HELDOUT_DATABASE_URL", "sqlite:///other.db")
    fails(team.heldout("restore", "vault.backup"), 1, "was altered")
    listed.write_text(whole[:-30])
    assert "cut short" in succeeds(team.heldout("restore", "vault.backup")).err
    assert seal(team)[1] == {"U1": 2, "U3": 1}


def test_nothing_is_revealed_that_cannot_be_listed(team, listed, monkeypatch):
    team.suite(cases=sums(1))
    listed.unlink()
    listed.mkdir()
    monkeypatch.setenv("HELDOUT_USER", "U3")
    ran = team.heldout("reveal", "sums", *team.case_ids(), "--reason", "A look")
    fails(ran, 2, "erasure list")
    assert ran.out == ""


def test_a_worker_that_cannot_write_beside_its_keyring_still_runs(team, listed, caplog):
    team.model("m", adder())
    team.suite(cases=sums(1))
    team.run()
    listed.unlink()
    listed.mkdir()
    team.model("n", adder())
    team.suite()
    team.run()
    assert "erasure list" in caplog.text
    listed.rmdir()
    succeeds(team.heldout("backup", "vault.backup"))
    assert '\\"viewer\\":\\"n\\"' in listed.read_text()
