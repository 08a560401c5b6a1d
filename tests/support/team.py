"""A team's home folder with a real vault, and simulated models on loopback."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

from app.cli import main
from app.demo.loopback import ModelServer
from heldout.case import Case, Incoming, Side
from heldout.spending import Account, Use
from jobs.workspace import Workspace
from vault import Vault, create_vault
from vault.cases import case_facts
from vault.runs import begin_run
from vault.split import add_cases

PROGRAM = str(Path(sys.executable).with_name("heldout"))


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


class Clock:
    """The real time, until a test sets it."""

    def __init__(self):
        self.time = None

    def __call__(self):
        return self.time or datetime.now(UTC)

    def advance(self, **duration):
        self.time = self() + timedelta(**duration)


def until(look, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def sums(count, start=0, **more):
    """Cases that `adder` can answer."""
    return [Case(input=f"What is {n} + 1000?", expected=str(n + 1000), **more) for n in range(start, start + count)]


def request(workspace, planned, worker=None):
    """Begins the run, whatever else is under way."""
    with workspace.vault.write() as writing:
        return begin_run(writing, planned, worker)


def number_in(messages):
    return int(messages[-1]["content"].split("What is ")[1].split()[0])


def adder(wrong=lambda n: False):
    """A simulated model that is wrong on the sums that `wrong` picks."""
    return lambda messages: "7" if wrong(number_in(messages)) else str(number_in(messages) + 1000)


def asker(worker):
    """Asks made-up questions, which hold no case."""
    return worker.client.asker(Account(Use.DOCTOR, "test"), ())


class Team:
    def __init__(self, home, database_url, server, heldout):
        self.home, self.database_url, self.server, self.heldout = home, database_url, server, heldout
        self.keyring = home / "heldout.keyring"
        self.clock = Clock()
        roles = {"channel": "C1", "custodians": ["U1"], "graders": ["U2", "U4", "U5"], "developers": ["U3"]}
        self.settings = {"models": {}, "slack": roles, "suites": {}}
        self.save()
        create_vault(database_url, self.keyring)
        self.vault = Vault(database_url, self.keyring, self.clock)
        self.processes = []

    @property
    def workspace(self):
        return Workspace(self.home / "heldout.yaml", self.vault, os.environ)

    def save(self):
        (self.home / "heldout.yaml").write_text(yaml.safe_dump(self.settings, sort_keys=False), encoding="utf-8")

    def model(self, name, simulated, **settings):
        self.server.models[name] = simulated
        self.settings["models"][name] = {
            "model": f"openai/{name}",
            "api_base": self.server.url,
            "retries": 0,
        } | settings
        self.save()

    def suite(self, name="sums", cases=(), **settings):
        """By default every model so far is a candidate, every case is sealed, and no sample is drawn."""
        capabilities = {"right": {"check": "number", "bar": "low"}}
        defaults = {"candidates": list(self.settings["models"]), "sealed_share": 1, "capabilities": capabilities}
        self.settings["suites"][name] = defaults | {"grading": {"sample": 0}} | settings
        self.save()
        return self.add(name, cases) if cases else None

    def add(self, name, cases):
        suite = self.workspace.config.suite(name)
        return add_cases(self.vault, name, suite, [Incoming.of(case) for case in cases], "U1")

    def case_ids(self, name="sums", side=Side.SEALED):
        return sorted(facts.id for facts in case_facts(self.vault, name).values() if facts.side == side)

    def run(self, name="sums", **options):
        """A whole run by the test's clock. Returns the finished `Run`."""
        from jobs.running.engine import Engine
        from jobs.running.planning import plan_run

        workspace = self.workspace
        with Engine(workspace) as engine:
            return engine.finish(request(workspace, plan_run(workspace, name, "U1", **options)).id)

    def start(self, *arguments, **environ):
        """The real program in a process of its own, with its output in `process.log`."""
        log = self.home.parent / f"process-{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen([PROGRAM, *arguments], env=os.environ | environ, stdout=output, stderr=output)
        process.log = log
        self.processes.append(process)
        return process

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        self.vault.close()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty HELDOUT_HOME, which is also the current folder."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(("HELDOUT_", "SLACK_")) and not name.startswith(("HELDOUT_TEST_", "HELDOUT_CACHE")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HELDOUT_HOME", str(folder))
    monkeypatch.setenv("HELDOUT_USER", "U1")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def heldout(home, monkeypatch):
    """`heldout("run", "sums", "--json")` runs the command line in this process."""

    def call(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ran(ended.value.code or 0, out.getvalue(), err.getvalue())

    return call


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def team(home, database_url, model_server, heldout, monkeypatch):
    monkeypatch.setenv("HELDOUT_DATABASE_URL", database_url)
    made = Team(home, database_url, model_server, heldout)
    yield made
    made.close()
