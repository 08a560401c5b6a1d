"""Tool arguments, headers, the scorer and the webhook."""

import base64
import hmac
import json

from aiohttp import web

from heldout.case import Case, Message
from heldout.drift.summaries import Alert
from heldout.run import Setup
from heldout.tools import Tool, ToolCall
from jobs.drift.alerts import announcing, close_alert
from jobs.webhook import deliver_events
from tests.support import providers
from tests.support.leaks import MARKER
from vault import outbox
from vault.drift import Series


def test_tools_headers_a_scorer_and_the_webhook_leak_nothing(watch, gateway, monkeypatch):
    def reply(got):
        if got.path == "/hook":
            return {}
        if got.body["model"] == "echo":
            return web.json_response({"error": {"message": f"Bad request: {got}"}}, status=400)
        return providers.openai(calls=[("file", {"who": f"{MARKER} 1"})])

    team, gateway.reply = watch.team, reply
    monkeypatch.setenv("GATE", f"{MARKER}-key")
    monkeypatch.setenv("HOOK", "whsec_c2hoaA")
    team.settings["webhook"] = {"url": f"{gateway.url}/hook", "secret_env": "HOOK"}
    for name in ("caller", "echo"):
        team.model(name, None, api_base=gateway.url, headers_env={"X-Gate": "GATE"})
    earlier = ToolCall(id="c1", name="file", arguments={"who": MARKER})
    turns = (
        Message(role="assistant", content="", tool_calls=(earlier,)),
        Message(role="tool", content=MARKER, tool_call_id="c1"),
    )
    tools = (Tool(name="file", description=MARKER),)
    cases = [
        Case(
            input=f"File {n}",
            messages=turns,
            tools=tools,
            expected={"name": "file", "arguments": {"who": f"{MARKER} {n}"}},
        )
        for n in range(2)
    ]
    scorers = {
        "telling": f'cat >&2; echo \'{{"score": 1, "reason": "\'$(echo {MARKER[::-1]} | rev)\'"}}\'',
        "crashing": "tee $HOME/copy >&2; exit 1",
    }
    capabilities = {name: {"check": "command", "command": ["sh", "-c", script]} for name, script in scorers.items()}
    team.suite(cases=cases, capabilities=capabilities | {"calls": {"check": "tool_call"}})

    ran = watch.heldout("run", "sums", "--json", "--junit", "out.xml", "--markdown", "out.md")
    assert (ran.code, (team.home / "out.xml").exists()) == (3, True)
    headline = watch.heldout("which", "sums").out
    with team.vault.write() as writing, announcing(writing, "sums") as announcer:
        announcer.notice("pick", headline)
    deliver_events(team.workspace)

    *calls, hook = gateway.received
    assert (hook.path, MARKER in calls[0].headers["x-gate"], MARKER in json.dumps(calls[0].body)) == (
        "/hook",
        True,
        True,
    )
    watch.also("webhook", hook)
    assert watch.leaks() == []
    signed = f"{hook.headers['webhook-id']}.{hook.headers['webhook-timestamp']}.".encode() + gateway.raw
    assert (
        hook.headers["webhook-signature"] == "v1," + base64.b64encode(hmac.digest(b"shhh", signed, "sha256")).decode()
    )


def test_the_webhook_follows_no_redirect_and_is_sent_each_event_until_it_takes_it(team, gateway, monkeypatch):
    monkeypatch.setenv("HOOK", "shhh")
    monkeypatch.setattr("jobs.webhook._FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr("jobs.webhook._LONGEST_WAIT_SECONDS", 0)
    team.settings["webhook"] = {"url": f"{gateway.url}/hook", "secret_env": "HOOK"}
    team.suite()
    replies = iter([web.Response(status=307, headers={"Location": f"{gateway.url}/elsewhere"}), {}])
    gateway.reply = lambda got: next(replies)
    with team.vault.write() as writing, announcing(writing, "sums") as announcer:
        announcer.notice("version", "Not for the webhook.")
        announcer.notice("pick", "The pick has changed.")
    for _ in range(2):
        deliver_events(team.workspace)

    first, second = gateway.received
    assert (second.path, second.body["type"], second.body["data"]["suite"]) == ("/hook", "pick.changed", "sums")
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert outbox.backlog(team.vault).waiting == 2  # Slack is still owed both


def test_the_webhook_hears_once_of_an_alert_and_once_of_its_recovery(team, gateway, monkeypatch):
    monkeypatch.setenv("HOOK", "shhh")
    team.settings["webhook"] = {"url": f"{gateway.url}/hook", "secret_env": "HOOK"}
    team.model("a", None)
    team.suite()
    gateway.reply, now, config = lambda got: {}, team.workspace.now(), team.workspace.config
    fall = {"capability": "right", "before": 0.9, "after": 0.5, "cases": 50, "chance": 1e-4, "missed_bars": {}}
    alert = Alert(id="a1", suite="sums", candidate="a", since=now, raised_at=now, **fall)
    with team.vault.write() as writing, announcing(writing, "sums") as announcer:
        announcer.alert(alert)
    deliver_events(team.workspace)
    with team.vault.write() as writing, announcing(writing, "sums") as announcer:
        series = Series(setup=Setup.of("a", config.suite("sums"), config), alert=alert)
        close_alert(announcer, series, "recovered", "a has recovered.")
    for _ in range(2):
        deliver_events(team.workspace)

    raised, recovered = (got.body for got in gateway.received)
    assert (raised["type"], raised["data"]["after"], raised["data"]["closed"]) == ("alert.raised", 0.5, None)
    assert (recovered["type"], recovered["data"]["alert"]) == ("alert.recovered", raised["data"]["id"])
