"""What a build uses: `--no-worse`, its reports, and the pick by exact name."""

from xml.etree import ElementTree

import pytest

from heldout.no_worse import Scores, is_worse
from tests.support.team import number_in, sums


@pytest.mark.slow
def test_a_fall_that_the_gate_passes_fails_no_worse_with_the_cases_that_broke(team):
    def model(messages):
        is_broken = "Hurry" in messages[-1]["content"] and number_in(messages) == 3
        return "7 | <b>\x1b" if is_broken else str(number_in(messages) + 1000)

    team.model("m", model)
    team.suite(cases=sums(6), sealed_share=0)
    (team.home / "new.txt").write_text("Hurry. {{input}}")
    asked = "run", "sums", "--open", "--no-worse", "--gate", "--prompt", "new.txt"
    ran = team.heldout(*asked, "--junit", "out/junit.xml", "--markdown", "summary.md")

    assert (ran.code, "worse than the suite's own" in ran.err, len(team.server.requests)) == (1, True, 6 * 2 + 8)
    (failure,) = ElementTree.parse(team.home / "out" / "junit.xml").iter("failure")
    for text in (ran.out, failure.text, summary := (team.home / "summary.md").read_text()):
        assert ("What is 3 +" in text, "What is 2 +" in text) == (True, False)
    assert "`7 ¦ <b>" in summary

    (team.home / "new.txt").write_text("Please. {{input}}")
    ran = team.heldout(*asked, "--json")
    assert (ran.code, ran.json["no_worse"]["finding"], ran.json["pick"]) == (0, "no_worse", "m")


def test_a_fall_that_reruns_do_not_repeat_is_noise():
    first = Scores({str(n): [1] for n in range(20)}, {str(n): [n >= 3] for n in range(20)})
    steady, noisy = (dict.fromkeys("012", scores) for scores in ([0, 0, 0, 0], [1, 0, 1, 1]))
    own = {case: [1, 1, 0, 1] for case in "012"}
    assert [is_worse(first, Scores(own, new), critical=False, suspects=1) for new in (steady, noisy)] == [True, False]


def test_the_pick_is_given_only_for_an_exact_name(team):
    team.model("m", lambda messages: str(number_in(messages) + 1000))
    team.suite(cases=sums(3))
    assert team.heldout("pick", "sums").code == 3
    team.run()
    assert (team.heldout("pick", "sums").out, team.heldout("pick", "sum").code) == ("m\n", 2)
