"""Listing ids, and reading a sealed case."""

import pytest

from heldout.case import Attachment, Case
from tests.support.custody import execute, fails, in_matters, problems, succeeds
from tests.support.team import adder, sums


def test_a_custodian_finds_a_failure_and_reads_it_on_the_record(team, monkeypatch):
    team.model("m", adder(wrong=lambda n: n == 1))
    team.suite(cases=sums(3))
    team.run()
    monkeypatch.setenv("HELDOUT_USER", "U7")
    fails(team.heldout("inventory", "sums", "--failed"), 2, "--reason")
    (failed,) = team.heldout("inventory", "sums", "--failed", "--reason", "triage", "--json").json["cases"]
    assert failed["failed"] == {"m": ["right"]}

    shown = succeeds(team.heldout("reveal", "sums", failed["id"][:7].upper(), "--reason", "Is the reference right?"))
    assert "What is 1 + 1000?" in shown.out
    assert "m: right 0%\n  7" in shown.out
    entries = team.heldout("audit", "show", "--actor", "U7", "--case", failed["id"], "--json").json["entries"]
    assert [entry["action"] for entry in entries] == ["reveal cases", "read cases", "read outputs"]
    assert {entry["details"]["reason"] for entry in entries} == {"Is the reference right?"}
    most_worn = team.heldout("inventory", "sums", "--json").json["cases"][0]
    assert (most_worn["id"], most_worn["people"], most_worn["providers"]) == (failed["id"], ["U1", "U7"], ["m"])

    execute(team, "DELETE FROM record WHERE kind = 'reason'")
    assert ["reason record" in problem for problem in problems(team)] == [True, True]


def test_the_inventory_shows_matters_and_no_text(team):
    team.suite(cases=in_matters(2, 1))
    assert len({case["matter"] for case in team.heldout("inventory", "sums", "--json").json["cases"]}) == 2
    shown = team.heldout("inventory", "sums").out
    assert (len(shown.splitlines()), "What is" in shown, "Client" in shown) == (4, False, False)
    fails(team.heldout("inventory", "sum"), 2, "Did you mean 'sums'?")


@pytest.mark.parametrize("reason", [[], ["--reason", " "], ["--reason", "x" * 1001]])
def test_with_no_reason_there_is_no_read(team, reason):
    team.suite(cases=sums(1))
    ran = team.heldout("reveal", "sums", *team.case_ids(), *reason)
    fails(ran, 2, "--reason")
    assert ran.out == ""


def test_with_an_unwritable_log_there_is_no_read(team):
    team.suite(cases=sums(1))
    execute(team, "ALTER TABLE audit RENAME TO elsewhere")
    ran = team.heldout("reveal", "sums", *team.case_ids(), "--reason", "why")
    assert (ran.code, ran.out) == (3, "")


def test_a_case_cannot_drive_the_terminal_or_choose_where_its_scan_is_saved(team):
    scan = Attachment(name="../../escaped.png", media_type="image/png", data=b"pixels")
    team.suite(cases=[Case(input="\x1b[2Jhello", expected="1", attachments=(scan,))])
    (one,) = team.case_ids()
    assert "\x1b" not in succeeds(team.heldout("reveal", "sums", one, "--reason", "why", "--save", "scans")).out
    assert [(path.name, path.read_bytes()) for path in (team.home / "scans").iterdir()] == [(f"{one}-1.png", b"pixels")]
