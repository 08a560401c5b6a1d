import pytest

from jobs.drift.monitor import follow_run
from jobs.running.planning import plan_run
from tests.support.drift import MONDAYS, notices, serving
from tests.support.team import adder, request, sums

RIGHT, JUST_UNDER = adder(), adder(wrong=lambda n: n == 0)


@pytest.fixture
def rerun(team):
    """Makes a run, with the smaller model answering as given. Returns how many changed picks were told."""
    team.model("small", RIGHT, size=8)
    team.model("large", RIGHT, size=70)
    team.suite(cases=sums(3), schedule=MONDAYS, drift={"recheck_gap": "30d"})
    with serving(team) as service:

        def run(small):
            team.server.models["small"] = small
            made = service.engine.finish(request(team.workspace, plan_run(team.workspace, "sums", "U1")).id)
            follow_run(service.engine.worker, made)  # as after a kill
            return len(notices(team, "pick"))

        run(RIGHT)
        yield run


def test_a_pick_that_wavers_at_the_bar_is_told_only_once_it_has_lasted(team, rerun):
    assert list(map(rerun, [JUST_UNDER, JUST_UNDER, RIGHT, *[JUST_UNDER] * 4])) == [0, 0, 0, 0, 0, 1, 1]
    assert "The pick for sums has changed from small. Use large" in notices(team, "pick")[0].text


def test_a_pick_that_clearly_fails_a_bar_or_is_no_longer_listed_is_told_at_once(team, rerun):
    team.suite(candidates=["large"], schedule=MONDAYS, drift={"recheck_gap": "30d"})
    assert rerun(RIGHT) == 1
    team.server.models["large"] = adder(wrong=lambda n: n >= 3)
    team.add("sums", sums(7, start=3))
    assert rerun(RIGHT) == 2
