"""The HTTP API.

Tokens, roles, limits and the audit of refusals are dealt with here, for every operation.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from aiohttp import web
from pydantic import ValidationError

from app.api.errors import NotAllowed, status_of
from app.api.operation import Caller, Operation, all_operations
from heldout.errors import BadInput, HeldoutError
from jobs.workspace import Workspace
from vault import audit, tokens
from vault.tokens import Token

_WINDOW_SECONDS = 60

log = logging.getLogger(__name__)

REQUESTS_A_MINUTE = 600  # for each token
REFUSALS_A_MINUTE = 60  # for each address; it bounds what a stranger can add to the audit log
_BODY_SECONDS = 30
_OPERATIONS_AT_ONCE = 8


class RateLimit:
    """Limits each caller's requests. Counts start afresh each minute, so memory holds a minute's callers at most."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.per_minute = per_minute
        self._clock = clock
        self._window_ends = clock() + _WINDOW_SECONDS
        self._counts: Counter[str] = Counter()

    def wait(self, caller: str) -> int:
        """Counts a request. Gives 0 if it may go ahead, and otherwise the seconds until one may."""
        now = self._clock()
        if now >= self._window_ends:
            self._window_ends = now + _WINDOW_SECONDS
            self._counts.clear()
        self._counts[caller] += 1
        return 0 if self._counts[caller] <= self.per_minute else int(self._window_ends - now) + 1


@dataclass
class _Rejection(Exception):
    status: int
    code: str
    message: str
    headers: dict[str, str] = field(default_factory=dict)


def attach_api(web_app: web.Application, workspace: Workspace) -> None:
    """Adds a route for every operation."""
    api = _Api(workspace)
    for operation in all_operations().values():
        web_app.router.add_post(operation.path, partial(api.answer, operation))


class _Api:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Its own, so that slow operations hold up neither Slack nor /healthz.
        self._threads = ThreadPoolExecutor(_OPERATIONS_AT_ONCE, "api")
        self._requests = RateLimit(REQUESTS_A_MINUTE)
        self._refusals = RateLimit(REFUSALS_A_MINUTE)

    async def answer(self, operation: Operation[Any, Any], request: web.Request) -> web.Response:
        headers = {"Cache-Control": "no-store"}
        try:
            return web.json_response(body=await self._perform(operation, request), headers=headers)
        except _Rejection as raised:
            rejection = raised
        except HeldoutError as error:
            rejection = _Rejection(*status_of(error), str(error))
        except Exception:
            log.exception("An operation failed: operation=%s", operation.name)
            rejection = _Rejection(
                500, "unexpected", "The service met an unexpected fault. A custodian can see its log."
            )
        problem = {"code": rejection.code, "error": rejection.message}
        return web.json_response(problem, status=rejection.status, headers=headers | rejection.headers)

    async def _perform(self, operation: Operation[Any, Any], request: web.Request) -> bytes:
        token = await self._authenticate(operation, request)
        _keep_to(self._requests, token.id)
        caller = Caller(self._workspace, token.person, token.role)
        try:
            if not caller.holds(operation.role):
                raise NotAllowed(
                    f"This is for a {operation.role}, and yours is a {token.role}'s token. Ask a custodian."
                )
            body = await _body(request, operation.most_bytes)
            return await asyncio.get_running_loop().run_in_executor(self._threads, _perform, operation, caller, body)
        except NotAllowed:
            await self._audit_refusal(operation, request, token, "not allowed")
            raise

    async def _authenticate(self, operation: Operation[Any, Any], request: web.Request) -> Token:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        token = await asyncio.to_thread(tokens.recognise, self._workspace.vault, secret)
        state = token.state(self._workspace.now()) if token else "unknown" if secret else "missing"
        if token and state == "valid":
            return token
        await self._audit_refusal(operation, request, token, f"token {state}")
        message = f"The token is {state}. Set HELDOUT_TOKEN to a valid one, which a custodian can issue."
        raise _Rejection(401, "not_signed_in", message, {"WWW-Authenticate": "Bearer"})

    async def _audit_refusal(
        self, operation: Operation[Any, Any], request: web.Request, token: Token | None, reason: str
    ) -> None:
        address = request.remote or ""
        _keep_to(self._refusals, token.id if token else address)
        await asyncio.to_thread(
            audit.record,
            self._workspace.vault,
            token.person if token else "unknown",
            "refuse request",
            operation=operation.name,
            reason=reason,
            token=token.id if token else None,
            address=address,
        )


def _keep_to(limit: RateLimit, caller: str) -> None:
    if seconds := limit.wait(caller):
        message = f"That is over the limit of {limit.per_minute} requests a minute. Try again in {seconds} s."
        raise _Rejection(429, "too_many_requests", message, {"Retry-After": str(seconds)})


async def _body(request: web.Request, most_bytes: int) -> bytes:
    too_large = _Rejection(413, "too_large", f"The request is over the limit of {most_bytes // 1024:,} KiB. Send less.")
    if (request.content_length or 0) > most_bytes:
        raise too_large
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            return await request.clone(client_max_size=most_bytes + 1).read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (TimeoutError, ConnectionError, web.RequestPayloadError):
        raise BadInput("The request's body did not arrive whole. Send it again.") from None


def _perform(operation: Operation[Any, Any], caller: Caller, body: bytes) -> bytes:
    try:
        asked = operation.request_type.model_validate_json(body)
    except ValidationError as invalid:
        first = invalid.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))[:80] or "the body"
        raise BadInput(f"The request is wrong at {place}: {first['msg']}. See docs/api.md.") from None
    return operation.answer_type.dump_json(operation.perform(caller, asked))
