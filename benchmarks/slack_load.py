"""Whether Slack stays responsive while a run keeps the service busy.

    python -m benchmarks.slack_load [--mode socket|http]

A real `heldout serve` works through 2,000 cases against a simulated model that answers at once, which is the hardest
case for it. Meanwhile twenty people each ask a question at the same instant, ten times, half a second apart, and one
more opens a modal each time. Slack is the stand-in. Exits 1 when a target is missed.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import yaml

from app.demo.loopback import ModelServer
from heldout.case import Case, Incoming
from jobs.running.planning import plan_run
from jobs.workspace import Workspace
from tests.support.strict_slack import StrictSlack
from tests.support.team import request
from vault import Vault, create_vault
from vault.split import add_cases

CASES, PEOPLE, ROUNDS, GAP = 2000, 20, 10, 0.5
ACK_TARGET, MODAL_TARGET = 0.3, 1.0


def make_workspace(home: Path, models: ModelServer, channel: str) -> Workspace:
    suite = {"candidates": ["quick"], "sealed_share": 1, "capabilities": {"right": {"check": "number"}}}
    settings = {
        "models": {"quick": {"model": "openai/quick", "api_base": models.url, "concurrency": 64}},
        "slack": {"channel": channel, "developers": [f"U{number}MODAL" for number in range(ROUNDS)]},
        "suites": {"payslips": suite, "sums": suite},
    }
    (home / "heldout.yaml").write_text(yaml.safe_dump(settings))
    database, keyring = f"sqlite:///{home / 'heldout.db'}", home / "heldout.keyring"
    create_vault(database, keyring)
    workspace = Workspace(home / "heldout.yaml", Vault(database, keyring), {})
    for name, size in (("payslips", 50), ("sums", CASES)):
        cases = [Incoming.of(Case(input=f"{name} {number}", expected="1")) for number in range(size)]
        add_cases(workspace.vault, name, workspace.config.suite(name), cases, "benchmark")
    return workspace


@contextmanager
def serving(home: Path, slack: StrictSlack, mode: str) -> Iterator[None]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    slack.server.request_url = f"http://127.0.0.1:{port}/slack/events" if mode == "http" else None
    environ = {name: value for name, value in os.environ.items() if not name.startswith(("HELDOUT_", "SLACK_"))}
    environ |= slack.environ(mode) | {"HELDOUT_HOME": str(home), "HELDOUT_LOG": "warning"}
    command = [Path(sys.executable).with_name("heldout"), "serve", "--port", str(port)]
    with subprocess.Popen(command, env=environ) as server:
        try:
            yield
        finally:
            server.terminate()


def ask(slack: StrictSlack, user: str) -> float:
    """Seconds until the acknowledgement."""
    payload = slack.person(user).command_payload("which model should we use for pay slips?")
    started = time.monotonic()
    slack.deliver("slash_commands", payload)
    return time.monotonic() - started


def open_modal(slack: StrictSlack, user: str) -> tuple[float, float]:
    """Seconds until the modal opens, and until it holds its form."""
    person, started = slack.person(user), time.monotonic()
    slack.deliver("slash_commands", person.command_payload("try payslips"))
    modal = slack.wait_for(lambda: person.modal)
    opened = time.monotonic() - started
    slack.wait_for(lambda: modal.inputs)
    return opened, time.monotonic() - started


def measure(slack: StrictSlack, models: ModelServer, workspace: Workspace) -> bool:
    request(workspace, plan_run(workspace, "payslips", "benchmark"))
    request(workspace, plan_run(workspace, "sums", "benchmark"))
    slack.wait_for(lambda: len(models.requests) > 150, seconds=300)
    acks, modals = [], []
    with ThreadPoolExecutor(PEOPLE * ROUNDS) as people:
        for number in range(ROUNDS):
            acks += [people.submit(ask, slack, f"U{person}") for person in range(PEOPLE)]
            modals.append(people.submit(open_modal, slack, f"U{number}MODAL"))
            time.sleep(GAP)
    calls_made = len(models.requests) - 50
    slack.wait_for(lambda: sum("for payslips" in message.text for message in slack.api.messages) == len(acks), 60)
    median, p99, worst = np.percentile([ack.result() for ack in acks], [50, 99, 100]) * 1000
    opened, filled = np.max([modal.result() for modal in modals], axis=0)
    print(f"{len(acks)} commands acknowledged and answered; the run had made {calls_made:,} of {CASES:,} calls")
    print(f"acknowledgement: median {median:.0f} ms, p99 {p99:.0f} ms (target 300), worst {worst:.0f} ms")
    print(f"slowest of {len(modals)} modals: open in {opened:.2f} s (target 1), filled in {filled:.2f} s")
    if calls_made >= CASES:
        print("The run ended before the commands did, so this measures nothing. Shorten GAP.")
    return calls_made < CASES and p99 < ACK_TARGET * 1000 and opened < MODAL_TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mode", choices=("socket", "http"), default="socket")
    mode = parser.parse_args().mode
    with (
        tempfile.TemporaryDirectory() as home,
        ModelServer({"quick": lambda _: "1"}) as models,
        StrictSlack() as slack,
    ):
        workspace = make_workspace(Path(home), models, slack.channel)
        with serving(Path(home), slack, mode):
            return 0 if measure(slack, models, workspace) else 1


if __name__ == "__main__":
    sys.exit(main())
