import hashlib
import json

import pytest

from heldout.case import Case, Incoming, Side
from heldout.tags import Spellings
from intake import ReadOptions, read_cases
from tests.support.documents import docx, numbering, paragraph, tracked, workbook
from tests.support.team import adder, sums
from vault.cases import case_facts
from vault.split import add_cases

PLAINLY = ("--yes", "--no-anonymise")


def add(team, name, content, *options, suite="sums", stdin=""):
    (team.home / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return team.heldout("add", suite, team.home / name, *(options or (*PLAINLY, "--json")), stdin=stdin)


def table(*tags):
    return "input,expected,tags\n" + "".join(f"What is {n} + 1?,{n + 1},{tag}\n" for n, tag in enumerate(tags))


def tags_of(team):
    return sorted(facts.tags for facts in case_facts(team.vault, "sums").values())


def add_as_first_released(team, name, content):
    (team.home / name).write_bytes(content)
    cases = read_cases([team.home / name], ReadOptions(as_earlier=True)).cases
    incoming = [Incoming.of(case).model_copy(update={"untagged_digest": ""}) for case in cases]
    add_cases(team.vault, "sums", team.workspace.config.suite("sums"), incoming, "ida")


def test_the_digest_is_that_of_the_case_as_sorted_json():
    case = Case(input="é", tags=("a",), transcript="t", variables={"v": "1"})
    content = {"attachments": [], "input": "é", "matter": "", "tags": ["a"], "transcript": "t", "variables": {"v": "1"}}
    assert case.digest() == hashlib.sha256(json.dumps(content).encode()).hexdigest()
    assert Case().digest() == hashlib.sha256(b'{"attachments": [], "matter": ""}').hexdigest()


def test_new_tags_replace_the_old_in_the_suites_spelling_and_nothing_is_stored_twice(team):
    team.suite(sealed_share=0)
    add(team, "a.csv", table("Area:Tax", "easy"))
    added = add(team, "a.csv", table("area:law", "EASY", "AREA:TAX")).json
    assert (added["added"], added["skipped"], added["retagged"]) == (1, 2, 1)
    assert tags_of(team) == [("Area:Tax",), ("Area:law",), ("easy",)]
    assert "Area:law" in team.heldout("export", "sums").out
    assert [add(team, "a.csv", table(*tags)).json["retagged"] for tags in (["", ""], ["Area:Tax", "easy"])] == [0, 1]


def test_retagging_a_scored_case_moves_it_between_no_slices_and_undoes_no_erasure(team):
    team.model("small", adder(wrong=lambda n: n == 0))
    team.suite(candidates=["small"], sealed_share=1)
    tags = ["kind:a"] * 6 + ["kind:b"] * 6
    add(team, "a.csv", table(*tags))
    team.run()
    before = team.heldout("which", "sums", "--json").json["slices"]
    assert add(team, "a.csv", table("kind:b", *tags[1:])).json["retagged"] == 1
    assert before
    assert team.heldout("which", "sums", "--json").json["slices"] == before
    assert team.heldout("erase", "sums", team.case_ids()[0], "--reason", "Asked", "--yes").code == 0
    assert add(team, "a.csv", table(*["kind:c"] * 12)).json["added"] == 0


def test_a_file_that_reads_better_than_it_did_is_not_stored_again_even_with_new_tags(team):
    def sheet(tag):
        rows = [["input", "expected", "tags"], [1250.5, "pay", tag]]
        return workbook(rows, lambda one: setattr(one["A2"], "number_format", '"£"#,##0.00'))

    redline = docx(paragraph("Rent", tracked("ins", " only"), level=0), numbering=numbering(("decimal", "%1.")))
    team.suite(sealed_share=1, capabilities={"right": {"check": "auto"}})
    add_as_first_released(team, "a.xlsx", sheet("old"))
    add_as_first_released(team, "a.docx", redline)
    ran = add(team, "a.docx", redline)
    assert (ran.json["added"], "1 stored case would be read differently" in ran.err) == (0, True)
    assert [add(team, "a.xlsx", sheet(tag)).json["added"] for tag in ("old", "new", "newer")] == [0, 0, 0]
    assert (tags_of(team), len(team.case_ids(side=Side.SEALED))) == ([(), ("newer",)], 2)


@pytest.mark.parametrize("scored_before", [False, True])
def test_tags_that_were_stored_in_two_spellings_are_one(team, monkeypatch, scored_before):
    team.model("small", adder(wrong=lambda n: n == 0))
    team.suite(candidates=["small"], sealed_share=1, slices={"by": "KIND"})
    tags = ["KIND:HARD"] * 6 + ["KIND:hard"] * 6 + ["kind:Easy"] * 6
    with monkeypatch.context() as as_first_released:
        as_first_released.setattr(Spellings, "of", lambda self, tags: tuple(tags))
        team.add("sums", [sums(1, n, tags=(tag,))[0] for n, tag in enumerate(tags)])
        if scored_before:
            team.run()
            assert len(team.heldout("which", "sums", "--json").json["slices"]) == 3
    team.run()
    assert set(team.heldout("cases", "sums", "--json").json["tags"]) == {"kind:hard", "kind:Easy"}
    verdict = team.heldout("which", "sums", "--json").json
    assert {(one["by"], one["name"]) for one in verdict["slices"]} == {("kind", "hard"), ("kind", "Easy")}
    assert {(one["name"], one["cases"]) for one in verdict["tags"]} == {("kind:hard", 12), ("kind:Easy", 6)}
    assert "cannot be sliced" not in str(verdict)


def test_tags_that_were_stored_in_two_spellings_are_exported_as_one(team, monkeypatch):
    with monkeypatch.context() as as_first_released:
        as_first_released.setattr(Spellings, "of", lambda self, tags: tuple(tags))
        team.suite(cases=[*sums(1, tags=("HARD",)), *sums(1, 1, tags=("hard",))], sealed_share=0)
    assert [json.loads(line)["tags"] for line in team.heldout("export", "sums").out.splitlines()] == [["hard"]] * 2


def test_whose_changes_is_asked_unless_nobody_is_to_be_asked(team):
    both = docx(paragraph("Rent", tracked("ins", " and rates", "Rue"), tracked("ins", " in arrears", "Ida")))
    team.suite(sealed_share=0, capabilities={"right": {"check": "auto"}})
    refused = add(team, "a.docx", both)
    assert (refused.code, "'Ida' and 'Rue'" in refused.err) == (2, True)
    assert add(team, "a.docx", both, "--no-anonymise", stdin="7\nida\n").code == 0
    assert json.loads(team.heldout("export", "sums").out)["input"] == "Rent and rates"
