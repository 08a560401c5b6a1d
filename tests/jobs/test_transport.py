"""Redirects and oversized replies on litellm's routes, counted at loopback servers."""

import asyncio
import gzip
import json
import os
import sys
import threading
from contextlib import suppress

import httpx
import httpx2
import pytest
from aiohttp import web

from app.demo.loopback import Loopback, completion
from heldout.config import Model
from jobs.calls import transport
from jobs.calls.failure import CallFailed
from jobs.worker import Worker
from tests.support.team import asker

PLANTED = "the heron's seventh key"
OPENAI = completion("m", "1001")
ANTHROPIC = {
    "id": "1",
    "type": "message",
    "role": "assistant",
    "model": "m",
    "content": [{"type": "text", "text": "1001"}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 9, "output_tokens": 2},
}
GEMINI = {
    "candidates": [{"content": {"role": "model", "parts": [{"text": "1001"}]}, "finishReason": "STOP"}],
    "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 2, "totalTokenCount": 11},
}
BEDROCK = {
    "output": {"message": {"role": "assistant", "content": [{"text": "1001"}]}},
    "stopReason": "end_turn",
    "usage": {"inputTokens": 9, "outputTokens": 2, "totalTokens": 11},
}
OLLAMA = {"model": "m", "done": True, "prompt_eval_count": 9, "eval_count": 2}
ROUTES = {
    "openai/m": OPENAI,
    "azure/m": OPENAI,
    "aiohttp_openai/m": OPENAI,
    "hosted_vllm/m": OPENAI,
    "mistral/m": OPENAI,
    "openrouter/m": OPENAI,
    "anthropic/claude-haiku-4-5": ANTHROPIC,
    "gemini/gemini-2.5-flash": GEMINI,
    "bedrock/converse/m": BEDROCK,
    "ollama/m": OLLAMA | {"response": "1001"},
    "ollama_chat/m": OLLAMA | {"message": {"role": "assistant", "content": "1001"}},
    "app": "1001",
}


class Provider:
    """Gives `reply()` to each request that holds the planted text, at any path."""

    def __init__(self):
        self.reply, self.asked = web.Response, 0
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._answer)
        self.server = Loopback(app)
        self.url, self.requests = self.server.url, 0

    async def _answer(self, request):
        self.requests += 1
        if "seventh key" not in await request.text():
            return web.Response(status=404)
        self.asked += 1
        return self.reply()


@pytest.fixture
def provider(monkeypatch):
    made = Provider()
    # Otherwise litellm asks Ollama's usual port about the model, and AWS's library looks for credentials.
    monkeypatch.setenv("OLLAMA_API_BASE", made.url)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "dummy")
    yield made
    made.server.close()


@pytest.fixture
def elsewhere():
    made = Provider()
    yield made
    made.server.close()


@pytest.fixture
def ask(team, provider):
    def ask(route, url=provider.url):
        place = {"app": {"url": url}} if route == "app" else {"model": route, "api_base": url}
        team.settings["models"]["m"] = place | {"retries": 2, "price_per_call": 0}
        team.save()
        return worker.wait(asker(worker)("m", [{"role": "user", "content": PLANTED}]))

    with Worker(team.workspace) as worker:
        yield ask


def packed(body, status=200):
    headers = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
    return web.Response(body=gzip.compress(body, 1), status=status, headers=headers)


def chunked(body):
    async def pieces():
        for start in range(0, len(body), 4096):
            yield body[start : start + 4096]

    return web.Response(body=pieces(), content_type="application/json")


def test_no_route_follows_a_redirect_or_tries_again(ask, provider, elsewhere):
    for route in ROUTES:
        for status in (301, 302, 303, 307, 308):
            provider.asked = 0
            provider.reply = lambda status=status: web.Response(status=status, headers={"Location": elsewhere.url})
            error = ask(route).error
            assert (route, elsewhere.requests, provider.asked, error) == (route, 0, 1, f"redirect refused {status}")


def test_every_route_reads_a_reply_up_to_the_limit_and_no_further(ask, provider, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 50_000)
    forms = {
        "plain": lambda body: web.Response(body=body, content_type="application/json"),
        "chunked": chunked,
        "compressed": packed,
    }
    for route, answer in ROUTES.items():
        body = json.dumps(answer).encode().ljust(50_000)
        for name, form in forms.items():
            provider.reply = lambda form=form, body=body: form(body)
            assert "1001" in ask(route).text, (route, name)
            provider.asked, provider.reply = 0, lambda form=form, body=body: form(body + b" ")
            assert (route, name, ask(route).error, provider.asked) == (route, name, "reply too large 413", 1)


def test_an_error_reply_is_limited_too(ask, provider, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 50_000)
    provider.reply = lambda: packed(b" " * 60_000, status=500)
    assert {ask(route).error for route in ROUTES if route != "app"} == {"reply too large 413"}


def test_an_endless_reply_is_dropped_while_it_is_read(ask, provider):
    sent = []

    async def endless():
        while True:
            sent.append(1_000_000)
            yield b" " * sent[-1]

    provider.reply = lambda: web.Response(body=endless(), content_type="application/json")
    assert ask("openai/m").error == "reply too large 413"
    assert sum(sent) < 3 * transport.MAX_REPLY_BYTES


def test_a_loopback_model_is_not_reached_through_a_proxy(ask, provider, elsewhere, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "http_proxy": elsewhere.url, "no_proxy": "intranet"})
    transport.bypass_proxy.cache_clear()
    provider.reply = lambda: web.json_response(OPENAI)
    assert (ask("openai/m").text, elsewhere.requests) == ("1001", 0)


@pytest.mark.parametrize("library", [httpx, httpx2])
def test_the_rules_hold_for_any_client_inside_a_call_and_for_none_outside(library, provider, elsewhere):
    provider.reply = lambda: web.Response(status=307, headers={"Location": elsewhere.url})

    def post():
        library.post(provider.url, content=PLANTED, follow_redirects=True, verify=False, trust_env=False)

    async def post_async():
        async with library.AsyncClient(follow_redirects=True, verify=False, trust_env=False) as client:
            await client.post(provider.url, content=PLANTED)

    for send in (post, lambda: asyncio.run(post_async())):
        with pytest.raises(CallFailed, match="redirect"), transport.guarded(loopback_only=False):
            send()
    assert elsewhere.requests == 0
    post()
    assert elsewhere.requests == 1


def test_only_a_route_that_may_wait_is_prepared_in_a_thread(ask, provider, monkeypatch):
    provider.reply = lambda: web.json_response(OPENAI)
    ask("openai/m")  # loads litellm
    main, threads = sys.modules["litellm.main"], []

    def prepare(*arguments, plain=main.completion, **keywords):
        threads.append(threading.current_thread().name)
        return plain(*arguments, **keywords)

    monkeypatch.setattr(main, "completion", prepare)
    for route in ("openai/m", "anthropic/claude-haiku-4-5", "bedrock/converse/m"):
        provider.reply = lambda route=route: web.json_response(ROUTES[route])
        assert ask(route).text == "1001"
    assert [name == "calls" for name in threads] == [True, True, False]


@pytest.mark.parametrize("route", ["openai/gpt-4o-mini", "anthropic/claude-sonnet-4-5", "gemini/gemini-2.5-pro"])
def test_the_quick_price_is_litellms_full_one_through_tiers_and_caches(route, team, provider, monkeypatch):
    from jobs.calls import providers  # first, to keep litellm off the network

    shortcuts = sys.modules["jobs.calls.litellm_shortcuts"]
    model, served = Model(model=route, api_base=provider.url), route.partition("/")[2]

    def cost(read, cached):
        openai = {"prompt_tokens": read, "completion_tokens": 70, "prompt_tokens_details": {"cached_tokens": cached}}
        anthropic = {"input_tokens": read - cached, "output_tokens": 70, "cache_read_input_tokens": cached}
        gemini = {"promptTokenCount": read, "candidatesTokenCount": 70, "cachedContentTokenCount": cached}
        body = {
            "openai": OPENAI | {"model": served, "usage": openai},
            "anthropic": ANTHROPIC | {"model": served, "usage": anthropic},
            "gemini": GEMINI | {"usageMetadata": gemini | {"totalTokenCount": read + 70}},
        }[route.partition("/")[0]]
        provider.reply = lambda: web.json_response(body)
        return worker.wait(providers.complete(model, [{"role": "user", "content": PLANTED}], {})).cost

    counts = [(250_000, 0), (1000, 0), (1000, 800), (5000, 300), (200_001, 0), (300_000, 250_000), (4000, 0)]
    with Worker(team.workspace) as worker:
        monkeypatch.setattr(shortcuts, "_rates", {})
        quick = [cost(*count) for count in counts]
        assert all(shortcuts._rates.values())
        assert 0 < len(shortcuts._rates) < len(counts)
        monkeypatch.setattr(shortcuts, "_kind", lambda *_: None)
        assert quick == pytest.approx([cost(*count) for count in counts])
    assert len(set(quick)) == len(counts)


def test_a_cost_that_the_provider_reports_is_never_replaced_by_the_tables(team, provider):
    from jobs.calls import providers

    model = Model(model="openrouter/openai/gpt-4o", api_base=provider.url)
    with Worker(team.workspace) as worker:
        for reported in (1000 * 2.5e-6, 0.5):  # the first is what the table gives
            usage = {"prompt_tokens": 1000, "completion_tokens": 0, "cost": reported}
            provider.reply = lambda usage=usage: web.json_response(OPENAI | {"model": "openai/gpt-4o", "usage": usage})
            assert worker.wait(providers.complete(model, [{"role": "user", "content": PLANTED}], {})).cost == reported


def test_a_refused_look_up_is_not_blamed_for_a_later_outage(provider):
    provider.reply = lambda: web.Response(status=307)

    def look_up_and_call(client):
        with suppress(CallFailed):
            client.post(provider.url, content=PLANTED)
        client.get(provider.url).raise_for_status()

    with pytest.raises(httpx.HTTPStatusError), transport.guarded(loopback_only=True):
        look_up_and_call(httpx.Client(verify=False, trust_env=False))


def test_a_model_trusted_as_local_is_held_to_loopback():
    sent = []
    client = httpx.Client(transport=httpx.MockTransport(sent.append))  # opens no socket
    local = Model(model="openai/m", api_base="http://127.0.0.1:1").trusted_as_local
    with pytest.raises(CallFailed, match="leaves loopback"), transport.guarded(loopback_only=local):
        client.post("https://provider.invalid", content=PLANTED)
    assert sent == []
