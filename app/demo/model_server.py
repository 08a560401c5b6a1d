"""A loopback server that speaks OpenAI's chat API for simulated models. It belongs to the demo and the tests."""

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any, Self

from aiohttp import web

from app.demo.slack_loop import Loopback

# Takes the chat messages. It gives the answer's text, or a whole HTTP response, and may be async.
Simulated = Callable[[list[dict[str, Any]]], Any]


def completion(model: str, text: str | None, prompt_tokens: int = 10, finish_reason: str = "stop") -> dict[str, Any]:
    answer_tokens = len(text or "") // 4 + 1
    return {
        "id": "simulated",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}],
        "usage": {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": answer_tokens,
            "total_tokens": prompt_tokens + answer_tokens,
        },
    }


class ModelServer:
    """Change `models` and `versions` at any time, as a provider would."""

    def __init__(self, models: Mapping[str, Simulated] | None = None) -> None:
        self.models = dict(models or {})
        self.versions: dict[str, str] = {}
        self.requests: list[dict[str, Any]] = []
        web_app = web.Application(client_max_size=100_000_000)
        web_app.router.add_post("/v1/chat/completions", self._answer)
        self._loopback = Loopback(web_app)
        self.url = f"{self._loopback.url}/v1"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._loopback.close()

    async def _answer(self, request: web.Request) -> web.StreamResponse:
        body = await request.json()
        self.requests.append(body)
        name = body["model"]
        if name not in self.models:
            return web.json_response({"error": {"message": "no such model"}}, status=404)
        answer = self.models[name](body["messages"])
        if inspect.isawaitable(answer):
            answer = await answer
        if isinstance(answer, web.StreamResponse):
            return answer
        prompt_tokens = len(json.dumps(body["messages"], ensure_ascii=False)) // 4
        return web.json_response(completion(self.versions.get(name, name), answer, prompt_tokens))
