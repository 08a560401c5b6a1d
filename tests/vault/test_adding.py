import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.case import Case, Incoming, Side
from heldout.seal.draw import draw
from jobs.running.planning import plan_run
from tests.support.api import audited
from tests.support.team import adder, request, sums
from vault.cases import case_facts, census
from vault.gate import audiences
from vault.split import add_cases, audit
from vault.tries import ration

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
shares = st.sampled_from([0.1, 0.25, 0.33, 1 / 3, 0.5, 0.8])


def sides(team):
    return {case_id: facts.side for case_id, facts in case_facts(team.vault, "sums").items()}


def split(matters, share, chance):
    return draw(matters, [chance.random() for _ in matters], share)


def ask_for_a_score(team):
    return request(team.workspace, plan_run(team.workspace, "sums", "U1"))


def test_a_third_is_sealed_by_default(team):
    team.suite()
    del team.settings["suites"]["sums"]["sealed_share"]
    team.save()
    added = team.add("sums", sums(27))
    assert (added.added, added.open, added.sealed) == (27, 18, 9)


def test_only_an_exact_repeat_is_skipped_also_from_an_earlier_import(team):
    assert team.suite(cases=[*sums(4), *sums(2)]).skipped == 2
    corrected = sums(1)[0].model_copy(update={"expected": "9"})
    added = team.add("sums", [*sums(3, start=2), corrected])
    assert (added.added, added.skipped) == (2, 2)
    assert team.suite("other", cases=sums(4)).added == 4


def test_a_side_is_permanent_and_a_matter_keeps_it_whatever_the_share_becomes(team):
    team.suite(cases=[case for n in range(6) for case in sums(2, start=2 * n, matter=f"m{n}")], sealed_share=0.5)
    before = sides(team)
    team.suite(cases=[sums(1, start=50 + n, matter=f" M{n}")[0] for n in range(6)], sealed_share=1)
    assert before.items() <= sides(team).items()
    matters = Counter((facts.matter, facts.side) for facts in case_facts(team.vault, "sums").values())
    assert sorted(matters.values()) == [3] * 6
    assert census(team.vault, "sums").sealed == 9


@pytest.mark.parametrize("size", [1, 2, 3])
def test_very_small_imports_still_split_at_about_their_share(size):
    chance = random.Random(0)
    sealed = sum(split([[()]] * size, 1 / 3, chance).count(Side.SEALED) for _ in range(600 // size))
    assert 150 < sealed < 250


def test_an_import_that_fails_at_its_last_step_leaves_nothing(team, monkeypatch):
    team.suite()
    with monkeypatch.context() as broken:
        broken.setattr(audit, "append", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            team.add("sums", sums(5))
    assert sides(team) == {}
    assert team.add("sums", sums(5)).near_duplicates == 0
    assert [entry["added"] for entry in audited(team.vault, "add cases")] == [5]


@seeded
@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), shares, st.integers(0, 1000))
def test_the_suite_and_each_tag_get_their_share(sizes, share, seed):
    matters = [[(f"tag{number}",)] for number, size in enumerate(sizes) for _ in range(size)]
    chosen = split(matters, share, random.Random(seed))
    sealed = Counter(matter[0][0] for matter, side in zip(matters, chosen, strict=True) if side == Side.SEALED)
    assert abs(sealed.total() - share * len(matters)) <= 1
    assert all(abs(sealed[f"tag{number}"] - share * size) <= 1 for number, size in enumerate(sizes))


@seeded
@given(st.lists(st.integers(1, 8), min_size=1, max_size=30), shares, st.integers(0, 1000))
def test_matters_of_any_sizes_miss_the_share_by_half_the_largest_at_most(sizes, share, seed):
    chosen = split([[()] * size for size in sizes], share, random.Random(seed))
    sealed = sum(size for size, side in zip(sizes, chosen, strict=True) if side == Side.SEALED)
    assert abs(sealed - share * sum(sizes)) <= max(sizes) / 2 + 0.5


def test_a_case_is_as_likely_to_be_sealed_wherever_it_stands_in_the_file():
    draws = [split([[()]] * 9, 1 / 3, random.Random(seed)) for seed in range(600)]
    assert all(150 < column.count(Side.SEALED) < 250 for column in zip(*draws, strict=True))


def test_once_a_score_is_out_sealed_cases_join_in_fives_and_each_five_add_a_try(team):
    team.model("a", adder())
    team.suite(cases=sums(6))
    assert team.add("sums", sums(1, start=10)).waiting == 0
    ask_for_a_score(team)

    assert [team.add("sums", sums(2, start=start)).waiting for start in (20, 30)] == [2, 4]
    assert len(plan_run(team.workspace, "sums", "U1").cases) == 7
    assert ration(team.vault, "sums").allowance.left == 5

    assert team.add("sums", sums(1, start=40)).waiting == 0
    assert len(plan_run(team.workspace, "sums", "U1").cases) == 12
    assert ration(team.vault, "sums").allowance.left == 6


def test_open_cases_never_wait_and_neither_fill_a_batch_nor_add_a_try(team):
    team.model("a", adder())
    team.suite(cases=sums(6))
    ask_for_a_score(team)
    team.add("sums", sums(1, start=10))
    assert team.suite(cases=sums(10, start=20), sealed_share=0).waiting == 1
    assert len(plan_run(team.workspace, "sums", "U1").cases) == 16
    assert ration(team.vault, "sums").allowance.left == 5


def test_copies_of_sealed_cases_add_no_try(team):
    team.model("a", adder())
    team.suite(cases=sums(20))
    ask_for_a_score(team)
    assert team.add("sums", [Case(input=case.input.upper(), expected="1") for case in sums(5)]).sealed == 5
    assert ration(team.vault, "sums").allowance.earned == 0


def test_whoever_adds_cases_and_a_judge_that_drafted_for_them_have_seen_the_sealed_ones(team):
    team.suite(sealed_share=0.5)
    incoming = [Incoming.of(case).model_copy(update={"drafted_by": "judge"}) for case in sums(6)]
    add_cases(team.vault, "sums", team.workspace.config.suite("sums"), incoming, "U4")
    with team.vault.read() as reading:
        seen = [(one.kind, one.viewer, one.cases) for one in audiences(reading, "sums")]
    assert seen == [("person", "U4", 3), ("provider", "judge", 3)]
