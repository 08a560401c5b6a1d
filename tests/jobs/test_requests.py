"""Whole suites with tools, a schema, a streamed app and a scorer, with each request checked as it was received."""

import json

import pytest

from heldout.case import Case
from heldout.errors import BadInput
from heldout.run import Setup
from tests.support import providers
from tests.support.team import adder, sums
from vault.tries import ration

ROUTES = {
    "openai": "openai/gpt-4o-mini",
    "anthropic": "anthropic/claude-haiku-4-5",
    "gemini": "gemini/gemini-2.5-flash",
}
PARTS = {"type": "object", "properties": {"part": {"type": "string"}}, "required": ["part"]}
ORDER = {"type": "function", "function": {"name": "order", "description": "Orders a part", "parameters": PARTS}}
STOCK = {"type": "function", "function": {"name": "stock", "parameters": PARTS}}


def behind(team, gateway, answer, **settings):
    """Each route as a model, whose provider gives what `answer` makes of the request's text."""
    for name, model in ROUTES.items():
        team.settings["models"][name] = {"model": model, "api_base": f"{gateway.url}/{name}", "retries": 0} | settings
    gateway.reply = lambda got: getattr(providers, got.path.split("/")[1])(**answer(json.dumps(got.body)))


def received(gateway, route, words=""):
    return next(got for got in gateway.received if got.path.startswith(f"/{route}") and words in json.dumps(got.body))


def scores(ran):
    assert ran.code == 0, ran.err
    return {one["name"]: [it["score"] for it in one["capabilities"].values()] for one in ran.json["candidates"]}


def test_a_suite_with_tools_on_three_routes(team, gateway, monkeypatch, tmp_path):
    def answer(request):
        if "thanks" in request:
            return {"text": "You are welcome."}
        parts = ["Tap", "valve"] if "both" in request else ["washer"]
        return {"calls": [("order", {"part": part}) for part in parts]}

    def order(part):
        return {"name": "order", "arguments": {"part": part}}

    monkeypatch.setenv("GATEWAY_KEY", "gate-7")
    extra = {"headers": {"X-Tenant": "north"}, "headers_env": {"X-Gate": "GATEWAY_KEY"}, "extra_body": {"tier": "b"}}
    behind(team, gateway, answer, **extra)
    team.suite("parts", tools=[ORDER], tool_choice="auto", capabilities={"calls": {"check": "tool_call"}})
    chat = [
        {"role": "user", "content": "Order a washer if we are out"},
        {"role": "assistant", "tool_calls": [{"name": "stock", "arguments": {"part": "washer"}}]},
        {"role": "tool", "content": "none left"},
    ]
    rows = [
        {"input": "Order both a valve and a tap", "expected": [order("valve"), order("tap")]},
        {"input": chat, "tools": [STOCK], "expected": order("washer")},
        {"input": "That is all, thanks", "expected": []},
        {"input": "We need a hose", "expected": order("hose")},
    ]
    (tmp_path / "parts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert team.heldout("add", "parts", tmp_path / "parts.jsonl", "--yes", "--no-anonymise").code == 0

    assert scores(team.heldout("run", "parts", "--json")) == {name: [0.75] for name in ROUTES}
    openai, anthropic, gemini = (received(gateway, name, "none left") for name in ROUTES)
    for got in (openai, anthropic, gemini):
        assert (got.headers["x-tenant"], got.headers["x-gate"], got.body["tier"]) == ("north", "gate-7", "b")
    assert (openai.body["tools"], openai.body["tool_choice"]) == ([ORDER, STOCK], "auto")
    _, call, result = openai.body["messages"]
    assert (call["tool_calls"][0]["id"], result["role"]) == (result["tool_call_id"], "tool")
    assert [(tool["name"], tool["input_schema"]) for tool in anthropic.body["tools"]] == [
        ("order", PARTS),
        ("stock", PARTS),
    ]
    assert [turn["content"][-1]["type"] for turn in anthropic.body["messages"]] == ["text", "tool_use", "tool_result"]
    assert anthropic.body["tool_choice"] == {"type": "auto"}
    assert [tool["name"] for tool in gemini.body["tools"][0]["function_declarations"]] == ["order", "stock"]
    assert gemini.body["contents"][2]["parts"][0]["function_response"]["name"] == "stock"
    assert received(gateway, "openai", "thanks").body["tools"] == [ORDER]


def test_a_suite_with_a_schema_on_three_routes(team, gateway):
    form = {"type": "json_schema", "json_schema": {"name": "part", "schema": PARTS}}
    behind(team, gateway, lambda request: {"text": '{"part": "valve"}'})
    cases = [Case(input=f"One {part}, please", expected={"part": part}) for part in ("valve", "tap")]
    team.suite(cases=cases, response_format=form, capabilities={"part": {"check": "text", "field": "part"}})

    assert scores(team.heldout("run", "sums", "--json")) == {name: [0.5] for name in ROUTES}
    assert received(gateway, "openai").body["response_format"] == form
    anthropic = received(gateway, "anthropic").body
    assert (anthropic.get("output_format") or anthropic["output_config"]["format"])["schema"]["required"] == ["part"]
    assert received(gateway, "gemini").body["generationConfig"]["response_json_schema"] == PARTS


def test_a_streamed_app_whose_body_uses_the_cases_variables(team, gateway):
    gateway.reply = lambda got: providers.events(
        {"step": "search"}, *({"token": it} for it in got.body["who"]["region"]), "[DONE]"
    )
    body = {"question": "{{question}}", "who": {"region": "{{Sales Region}}"}, "tools": "{{tools}}"}
    team.settings["models"]["app"] = {
        "app": {"url": gateway.url, "body": body, "answer": "token"},
        "headers": {"X-A": 1},
    }
    cases = [
        Case(variables={"question": 'A "quote" {{x}}', "sales_region": it}, expected="far north")
        for it in ("far north", "east")
    ]
    team.suite(cases=cases, capabilities={"region": {"check": "text"}})

    assert scores(team.heldout("run", "sums", "--json")) == {"app": [0.5]}
    got = received(gateway, "", "east")
    assert (got.body, got.headers["x-a"]) == ({"question": 'A "quote" {{x}}', "who": {"region": "east"}}, "1")

    body["who"] = "{{country}}"
    team.save()
    assert "some cases have no {{country}}" in team.heldout("run", "sums").err


def test_calls_that_nothing_in_the_suite_reads_are_failed_calls_and_no_zeros(team, gateway):
    gateway.reply = lambda got: providers.openai(calls=[("add", {"a": 1000})])
    team.model("m", None, api_base=gateway.url)
    team.suite(cases=sums(2))
    ran = team.heldout("run", "sums")
    assert (ran.code, "tool calls, where the suite has no `tools`" in ran.err) == (3, True)


def test_a_model_may_have_its_own_prompt_and_settings_and_each_new_prompt_costs_a_try(team, tmp_path):
    for name in ("plain", "fussy"):
        team.model(name, adder(), temperature=0)
    own = {"prompt": "Carefully: {{input}}", "system": "Be exact.", "temperature": 1}
    team.suite(cases=sums(2), by_model={"fussy": own}, response_format={"type": "json_object"})
    team.run()

    def last(name):
        return next(request for request in reversed(team.server.requests) if request["model"] == name)

    assert (len(last("plain")["messages"]), last("plain")["temperature"], last("fussy")["temperature"]) == (1, 0, 1)
    assert [turn["content"][:9] for turn in last("fussy")["messages"]] == ["Be exact.", "Carefully"]
    assert ration(team.vault, "sums").allowance.spent == 0

    (tmp_path / "new.txt").write_text("Slowly: {{input}}")
    assert team.heldout("try", "sums", "--prompt", tmp_path / "new.txt", "--candidate", "fussy").code == 0
    assert [turn["content"][:6] for turn in last("fussy")["messages"]] == ["Be exa", "Slowly"]
    assert (last("fussy")["temperature"], last("fussy")["response_format"]) == (1, {"type": "json_object"})
    for prompt, spent in (("Slowly: {{input}}", 1), ("Untried: {{input}}", 2)):
        own["prompt"] = prompt
        team.save()
        team.run()
        assert ration(team.vault, "sums").allowance.spent == spent


def test_each_setting_starts_a_new_series_and_none_changes_the_setup_while_unset(team):
    def setup(model=None, **suite):
        team.settings["models"]["m"] = {"model": "openai/m", "temperature": 0} | (model or {})
        team.suite(**suite)
        return Setup.of("m", team.workspace.config.suite("sums"), team.workspace.config).asking

    of_model = {"headers": {"A": "b"}, "headers_env": {"A": "B"}, "extra_body": {"a": 1}, "base_model": "openai/o3"}
    of_suite = {
        "tools": [ORDER],
        "tool_choice": "none",
        "response_format": {"type": "json_object"},
        "by_model": {"m": {"seed": 1}},
    }
    changed = [setup({name: it}) for name, it in of_model.items()] + [
        setup(**{name: it}) for name, it in of_suite.items()
    ]
    assert len({setup(), *changed}) == 9
    assert setup() == "e48d3a7f4bd7029eabf77669"  # as the first release made it


@pytest.mark.parametrize(
    ("model", "suite", "cause"),
    [
        ({}, {"tools": [{"type": "web_search_preview"}]}, "a provider would run"),
        ({}, {"tools": [{"googleSearch": {}}]}, "unknown key"),
        (
            {},
            {"by_model": {"m": {"tools": [{"type": "mcp", "server_url": "https://a.example"}]}}},
            "a provider would run",
        ),
        ({}, {"by_model": {"m": {"tools": [{"name": "a", "paramters": {}}]}}}, "parameters"),
        ({"extra_body": {"web_search_options": {}}}, {}, "have the provider run a tool"),
        ({"extra_body": {"additionalModelRequestFields": {"tools": []}}}, {}, "have the provider run a tool"),
        ({"extra_body": {"stream": True}}, {}, "for Heldout to send"),
        ({"headers": {"X-A": "one\r\nX-B: two"}}, {}, "one line"),
        ({}, {"tools": [ORDER], "tool_choice": STOCK}, "not among the `tools`"),
        ({}, {"capabilities": {"own": {"check": "command"}}}, "name its program"),
    ],
)
def test_a_setting_that_cannot_be_sent_is_refused_with_its_line(home, model, suite, cause):
    from heldout.config import load_config

    settings = {"models": {"m": {"model": "openai/m"} | model}, "suites": {"s": suite}}
    (home / "heldout.yaml").write_text(json.dumps(settings, indent=1))
    with pytest.raises(BadInput, match=rf"line \d+: .*{cause}"):
        load_config(home / "heldout.yaml")


def test_a_model_that_browses_is_sent_no_sealed_case(team):
    team.model("m", adder(), model="openai/gpt-4o-search-preview", no_training=True)
    team.suite(cases=sums(2))
    assert ("searches the web" in team.heldout("run", "sums").err, team.server.requests) == (True, [])
