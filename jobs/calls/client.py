"""The model client: the one way to call a model or an app, for any purpose.

It sends sealed text only where it may go, records the exposure, and holds each call to the spending caps.
Timeouts and retries are its own, and nothing is answered from a cache.
"""

import asyncio
import importlib
import random
import re
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from typing import Any, TypeVar

import aiohttp

from heldout.config import Model, Suite
from heldout.errors import NotApproved
from heldout.prompt import ChatMessage, Extras
from heldout.result import Outcome, Reply
from heldout.spending import Account
from jobs import metrics
from jobs.calls import limits
from jobs.calls.approval import Approvals, Cases
from jobs.calls.apps import ask_app
from jobs.calls.failure import NO_KEY, TIMED_OUT, CallFailed, CaseRefused
from jobs.calls.limits import Allowance
from jobs.calls.models import missing_price, quote
from jobs.calls.prompt_cache import FirstReadings, as_sent
from jobs.calls.reservations import Reservation, Reservations
from jobs.workspace import Workspace

# `Client.ask`, for one account and one case's text. It takes a model's name in the configuration.
Ask = Callable[[str, list[ChatMessage]], Awaitable[Reply]]

Returned = TypeVar("Returned")

MAX_OUTPUT_CHARACTERS = 1_000_000
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 120
_NO_EXTRAS = Extras()
_LEAST_THROTTLES = 8  # of one call, before it is given up while others get through
_NO_COUNTS = "{name} reports no token counts, so no spending cap can hold; give it `price_per_call`"
_MODEL_NAME = re.compile(r"[\w./:@+=-]{1,120}")


class Client:
    """One worker's calls. Use it on that worker's event loop."""

    def __init__(self, workspace: Workspace, worker: str, most_at_once: int | None) -> None:
        self._workspace, self._worker, self._most_at_once = workspace, worker, most_at_once
        self._models: dict[str, Model] = {}
        self._allowances: dict[str, Allowance] = {}
        self._providers: Any = None
        self._session: aiohttp.ClientSession | None = None
        self._approvals = Approvals(workspace)
        self._first_readings = FirstReadings()
        self._reservations = Reservations(workspace, worker)
        self._uncounted: set[tuple[str, str]] = set()  # each job and model whose replies had no token counts
        self.resources = AsyncExitStack()
        self.resources.push_async_callback(self._reservations.close)

    async def ask(
        self,
        name: str,
        messages: list[ChatMessage],
        account: Account,
        cases: Cases,
        *,
        extras: Extras = _NO_EXTRAS,
        suite: Suite | None = None,
        retries: int | None = None,
        counted: bool = False,
    ) -> Reply:
        """Sends messages to a configured model. `account` pays, and `cases` says whose text the messages hold.

        A call that fails is a reply too, with the outcome FAILED. One that may not be made raises NotApproved or
        CapReached. Only candidates' calls are `counted` in the metrics: a judge's tell how many outputs a rule failed.
        A candidate is called with the settings that its `suite` has for it.
        """
        config = self._workspace.config
        model = suite.tuned(name, config.model(name)) if suite else config.model(name)
        if model.unusable_variables(self._workspace.environ):
            return Reply(outcome=Outcome.FAILED, error=NO_KEY)
        if model.model and not self._providers:
            self._providers = await asyncio.to_thread(importlib.import_module, "jobs.calls.providers")
        if unpriced := missing_price(config, name, developers=account.developers):
            raise NotApproved(unpriced)
        price, attempts, throttles = quote(model, messages, extras), 0, list[float]()
        retries = model.retries if retries is None else retries
        while True:
            try:
                async with self._first_readings.turn(name, model, messages), self._allowance(name, model).slot(model):
                    reservation = await self._reservations.reserve(account, name, price)
                    try:
                        if config.spending.capped and (account.job, name) in self._uncounted:
                            raise NotApproved(_NO_COUNTS.format(name=name))
                        await self._approvals.approve(account.job, name, cases)
                    except BaseException:
                        self._reservations.settle(reservation, 0)
                        raise
                    metrics.CALLS.labels(name).inc(counted)
                    return await self._attempt_and_settle(reservation, model, as_sent(model, messages), extras)
            except CallFailed as failure:
                metrics.CALL_FAILURES.labels(name).inc(failure.worth_retrying)
                if failure.throttled and retries:  # the whole model waits, and no retry is used up
                    throttles.append(time.monotonic())
                    starved = (
                        len(throttles) >= _LEAST_THROTTLES and throttles[-1] - throttles[0] > limits.PATIENCE_SECONDS
                    )
                    if (
                        self._allowance(name, model).slow_down(min(failure.retry_after, _LONGEST_PAUSE_SECONDS))
                        and not starved
                    ):
                        continue
                if failure.throttled or not failure.worth_retrying or attempts == retries:
                    return Reply(outcome=Outcome.FAILED, error=failure.code)
                backoff = _FIRST_PAUSE_SECONDS * 2**attempts * random.uniform(0.5, 1)
                pause = min(max(backoff, failure.retry_after), _LONGEST_PAUSE_SECONDS)
            attempts += 1
            await asyncio.sleep(pause)

    def asker(self, account: Account, cases: Cases) -> Ask:
        """Gives `ask` for one account and one case's text, as a judge or a drafter takes it."""
        return lambda name, messages: self.ask(name, messages, account, cases)

    async def expect(self, name: str, account: Account, cases: Cases) -> None:
        """Records in one commit the exposure of cases that are about to be sent, so that each call needs none."""
        await self._approvals.approve(account.job, name, cases)

    async def _attempt_and_settle(
        self, reservation: Reservation, model: Model, messages: list[ChatMessage], extras: Extras
    ) -> Reply:
        cost, assumed = reservation.likely, True  # as when the call is abandoned
        try:
            reply = await self._attempt(model, messages, extras)
            if reply.cost is not None or reply.error:  # with an error, the case was turned away unread
                cost, assumed = reply.cost or 0, False
            elif reservation.quote.most and reply.input_tokens is None:
                self._uncounted.add((reservation.job.account.job, reservation.model))
            return reply
        except CallFailed as failure:  # a model that ran out of time may have gone on writing to its limit
            cost = reservation.most if failure.timed_out else cost * failure.may_be_billed
            raise
        finally:
            self._reservations.settle(reservation, cost, assumed=assumed)

    def _allowance(self, name: str, model: Model) -> Allowance:
        self._models[name] = model
        if name not in self._allowances:
            vault = self._workspace.vault
            self._allowances[name] = Allowance(
                vault, self._worker, name, lambda: self._models[name], self._most_at_once
            )
        return self._allowances[name]

    async def _attempt(self, model: Model, messages: list[ChatMessage], extras: Extras) -> Reply:
        started = time.perf_counter()
        try:
            # The clients' own timeouts never fire on a reply that drips in.
            async with asyncio.timeout(model.timeout.total_seconds()):
                if model.app:
                    reply = await ask_app(await self._app_session(), model, messages, self._workspace.environ, extras)
                else:
                    reply = await self._providers.complete(model, messages, self._workspace.environ, extras)
        except TimeoutError:
            raise CallFailed(TIMED_OUT) from None
        except CaseRefused as refusal:
            return Reply(outcome=Outcome.REFUSED, error=str(refusal))
        except CallFailed:
            raise
        except Exception as error:  # a reply of a shape that nobody foresaw
            raise CallFailed(type(error).__name__) from None
        return tidied(reply, model, latency=reply.latency or time.perf_counter() - started)

    async def _app_session(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                timeout=aiohttp.ClientTimeout(),
                cookie_jar=aiohttp.DummyCookieJar(),  # or an app could carry one case over into the next
            )
            self.resources.push_async_callback(self._session.close)
        return self._session


async def all_of(calls: Iterable[Awaitable[Returned]]) -> list[Returned]:
    """Awaits them together. An error is raised only when all have ended, so that nothing paid for is cut short."""
    ended = await asyncio.gather(*calls, return_exceptions=True)
    if error := next((one for one in ended if isinstance(one, BaseException)), None):
        raise error
    return [one for one in ended if not isinstance(one, BaseException)]


def tidied(reply: Reply, model: Model, latency: float | None) -> Reply:
    """Makes a reply safe to store, whatever was sent back."""
    text = reply.text[:MAX_OUTPUT_CHARACTERS].encode(errors="replace").decode()
    outcome = Outcome.TRUNCATED if len(reply.text) > MAX_OUTPUT_CHARACTERS else reply.outcome
    return reply.model_copy(
        update={
            "text": text,
            "outcome": Outcome.EMPTY if outcome == Outcome.ANSWERED and not text.strip() else outcome,
            "cost": reply.cost if model.price_per_call is None else model.price_per_call,
            "served_model": reply.served_model if _MODEL_NAME.fullmatch(reply.served_model) else "",
            "latency": latency,
        }
    )
