"""A vault that release de66c6e marked is marked again by whichever command comes first."""

import gzip
import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from heldout.run import Purpose, Status
from heldout.seal.tries import Finding
from jobs import upgrade
from jobs.scheduler import Scheduler
from jobs.workspace import Workspace
from tests.formats.generate_marked import TOWNS, explainer, namer
from tests.support import grading
from tests.support.team import adder
from vault import Vault, disputes, runs
from vault.cases import active_cases
from vault.drift import read_monitor, read_series
from vault.tries import _keep, answer_of, load_try
from vault.verdicts import verdict

FIXTURE = Path(__file__).with_name("marking-0")
THEN = json.loads((FIXTURE / "then.json").read_text())


@pytest.fixture
def old(home, model_server):
    """The old vault, untouched, with its models answering as they last did."""
    (home / "heldout.db").write_bytes(gzip.decompress((FIXTURE / "vault.sqlite.gz").read_bytes()))
    shutil.copyfile(FIXTURE / "throwaway.keyring", home / "heldout.keyring")
    (home / "heldout.keyring").chmod(0o600)
    settings = re.sub(r"http://127\S+", model_server.url, (FIXTURE / "heldout.yaml").read_text())
    (home / "heldout.yaml").write_text(settings)
    model_server.models |= {
        "wordy": namer(wordy=lambda n: n > 1),
        "chatty": namer(wordy=lambda n: True),
        "fell": adder(wrong=lambda n: n > 1),
        "explainer": explainer(),
        "judge": grading.judge,
    }
    with closing(Vault(f"sqlite:///{home}/heldout.db", home / "heldout.keyring")) as vault:
        workspace = Workspace(home / "heldout.yaml", vault, os.environ)
        yield SimpleNamespace(vault=vault, workspace=workspace, server=model_server, settings=home / "heldout.yaml")


def scores(found):
    return {one["name"]: one["capabilities"]["right"]["score"] for one in found["candidates"]}


def baseline(old, name, suite="depots"):
    with old.vault.read() as reading:
        cases = {case.id: case for case in active_cases(reading, suite)}
        return read_monitor(reading, name, read_series(reading, suite, (name,))[name], cases).baseline["right"]


def test_outputs_are_marked_again_with_no_model_called_and_all_else_stands(old, heldout):
    with old.vault.read() as reading:
        grades = disputes.released_grades(reading, "riddles")
    assert not verdict(old.vault, old.workspace.config, "depots").measured

    assert scores(THEN["depots"]) == {"wordy": 0, "chatty": 0}
    first = heldout("which", "depots", "--json")
    assert scores(first.json) == {"wordy": 1, "chatty": 1}
    assert "No model is called" in first.err
    assert not any(town in first.out + first.err for town in TOWNS)
    assert scores(heldout("which", "riddles", "--json").json) == scores(THEN["riddles"])
    with old.vault.read() as reading:
        assert grades
        assert disputes.released_grades(reading, "riddles") == grades
    tries = heldout("tries", "list", "depots", "--json").json
    assert tries["allowance"] == THEN["tries"]["allowance"]
    assert tries["tries"][0].items() >= THEN["tries"]["tries"][0].items()
    points = heldout("history", "depots", "--json").json["points"]
    assert {point["capabilities"]["right"]["score"] for point in points} == {1}
    assert len({point["series"] for point in points if point["candidate"] == "wordy"}) == 1
    states = {
        one["name"]: (one["state"], one["passes_owed"])
        for suite in heldout("status", "--json").json["suites"][:2]
        for one in suite["candidates"]
    }
    assert states == {"wordy": ("watching", 0), "chatty": ("watching", 0), "fell": ("alert", 0)}
    assert heldout("audit", "verify").code == 0
    assert old.server.requests == []


@pytest.mark.slow
def test_monitoring_goes_on_with_no_alert_and_no_enrolment_and_catches_a_real_drop(old, heldout):
    for _ in range(2):
        cycle = heldout("watch", "depots", "--all", "--json").json
        assert cycle["alerts"] == []
        assert {notice["kind"] for notice in cycle["notices"]} <= {"pick"}
    assert len(old.server.requests) == 2 * 2 * 8 * 3  # the two runs, and no pass

    old.server.models["wordy"] = namer(wordy=lambda n: n > 1, wrong=lambda n: n > 3)
    (alert,) = heldout("watch", "depots", "--all", "--json").json["alerts"]
    assert (alert["candidate"], alert["before"], alert["after"]) == ("wordy", 1, 0.5)


@pytest.mark.slow
def test_a_paused_run_finishes_without_paying_again(old, heldout):
    (paused,) = runs.runs_of(old.vault, "paused")
    stored = runs.count_results(old.vault, paused.id)
    assert (paused.status, 0 < stored < 10) == (Status.PAUSED, True)
    assert scores(heldout("run", "paused", "--json").json) == {"explainer": 1}
    assert [run.id for run in runs.runs_of(old.vault, "paused")] == [paused.id]
    assert len(old.server.requests) == 10 - stored


@pytest.mark.slow
def test_the_judge_waits_for_rescore_which_prices_it_first(old, heldout):
    assert "heldout rescore riddles" in " ".join(heldout("which", "riddles", "--json").json["notes"])
    calls = heldout("rescore", "riddles", "--estimate", "--json").json["calls"]
    assert (calls > 0, old.server.requests) == (True, [])
    ran = heldout("rescore", "riddles", "--json")
    assert f"makes {calls} calls to the judge" in ran.err
    assert [request["model"] for request in old.server.requests] == ["judge"] * calls
    assert "rescore" not in " ".join(ran.json["notes"])
    assert scores(ran.json) == scores(THEN["riddles"])


@pytest.mark.slow
def test_about_counts_only_where_a_judge_reads_it(old, heldout):
    heldout("status")
    old.settings.write_text(re.sub(r"(?m)^  (depots|riddles):\n", r"\g<0>    about: New\n", old.settings.read_text()))
    assert heldout("which", "depots").code == 0
    assert "heldout rescore" in heldout("which", "riddles").out


@pytest.mark.slow
def test_an_interrupted_upgrade_is_finished_by_two_servers_at_once(old, monkeypatch):
    before, store, stored = baseline(old, "wordy"), upgrade.replace_scores, []

    def stop_at_the_ninth(*arguments):
        stored.append(store(*arguments))
        if len(stored) == 9:
            raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(upgrade, "replace_scores", stop_at_the_ninth)
        with pytest.raises(KeyboardInterrupt):
            upgrade.upgrade_suite(old.workspace, "depots")
    with ThreadPoolExecutor() as servers:
        list(servers.map(Scheduler.look, [Scheduler(old.workspace), Scheduler(old.workspace)]))
    assert baseline(old, "wordy") == {case: (1,) * len(scores) for case, scores in before.items()}
    assert {run.purpose for run in runs.runs_of(old.vault, "depots") if run.has_old_marks} == {Purpose.TRY}


@pytest.mark.slow
def test_a_try_that_the_upgrade_overtook_is_not_judged_across_two_kinds_of_marks(old):
    upgrade.upgrade_suite(old.workspace, "depots")
    one = load_try(old.vault, THEN["tries"]["tries"][0]["id"])
    waiting = one.answer.model_copy(update={"outcome": Finding.RUNNING})
    with old.vault.write() as writing:
        _keep(writing, one.model_copy(update={"answer": waiting}))
    assert answer_of(old.vault, waiting.id).outcome == Finding.UNMEASURED
