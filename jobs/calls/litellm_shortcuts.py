"""Cutting short the parts of litellm that take a third of each call, and have no setting.

They reach into its internals, which is one reason for its upper bound in pyproject.toml.
"""

import asyncio
import math
import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple

import litellm
from litellm._internal_context import is_internal_call
from litellm.litellm_core_utils.litellm_logging import Logging

# On these, preparing a request waits for nothing. Others may fetch a token, or make the whole call, while they prepare.
_NEVER_WAIT = ("openai", "anthropic")
_MOST_KINDS = 1000  # a provider could name a new model in every reply
_TIER = re.compile(r"above_(\d+)k_tokens")
_NOT_FLAT = re.compile(r"_pricing|per_second|per_request|per_character")  # by the hour of the day, among others


class _Rates(NamedTuple):
    """USD a token, for prompts of up to `most_tokens`."""

    fresh: float
    cached: float
    written: float
    most_tokens: float

    def price(self, usage: Any) -> float:
        cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
        read = (usage.prompt_tokens - cached) * self.fresh + cached * self.cached
        return float(read + usage.completion_tokens * self.written)


class _Threads(ThreadPoolExecutor):
    """litellm prepares each request in a thread, and handing it over costs more than preparing it."""

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        inner = next(iter(getattr(work, "args", ())), None)  # it comes as `partial(context.run, partial(completion))`
        if not _needs_no_thread.get() or getattr(inner, "func", None) is not litellm.main.completion:
            return super().submit(work, *arguments, **keywords)
        done: Future[Any] = Future()
        done.set_result(work())
        return done


_needs_no_thread: ContextVar[bool] = ContextVar("needs_no_thread", default=False)
_wants_price: ContextVar[bool] = ContextVar("wants_price", default=True)
_full_price = Logging.response_cost_calculator
# By kind of reply, the rates that gave the full price, or None if there was more to it.
_rates: dict[tuple[object, ...], _Rates | None] = {}


def take_shortcuts(provider: str, *, wants_price: bool) -> None:
    """Spares this task's next calls litellm's record for callbacks, a needless thread, and pricing unless wanted."""
    _give_threads(asyncio.get_running_loop())
    _needs_no_thread.set(provider in _NEVER_WAIT)
    is_internal_call.set(True)
    _wants_price.set(wants_price)


@cache
def _give_threads(loop: asyncio.AbstractEventLoop) -> None:
    loop.set_default_executor(_Threads())


def _price(call: Any, result: Any, *arguments: Any, **keywords: Any) -> Any:
    """Prices a reply at its model's flat rates, once litellm's full pricing has agreed on a reply of the same kind.

    The full pricing spends its time looking for regions, tiers, surcharges and costs that a provider reports.
    """
    if not _wants_price.get():
        return None
    kind = _kind(call, result)
    if kind and (rates := _rates.get(kind)) and result.usage.prompt_tokens <= rates.most_tokens:
        return rates.price(result.usage)
    price = _full_price(call, result, *arguments, **keywords)
    if kind and price and kind not in _rates and len(_rates) < _MOST_KINDS:
        provider = call.model_call_details.get("custom_llm_provider")
        names = (name for model in (result.model, call.model) for name in (f"{provider}/{model}", model))
        listed = next((_flat_rates(row) for name in names if (row := litellm.model_cost.get(name))), None)
        if not listed or result.usage.prompt_tokens <= listed.most_tokens:
            _rates[kind] = listed if listed and math.isclose(listed.price(result.usage), price) else None
    return price


def _flat_rates(row: dict[str, Any]) -> _Rates | None:
    if any(map(_NOT_FLAT.search, row)):
        return None
    first_tier = min((int(tier[1]) * 1000 for key in row if (tier := _TIER.search(key))), default=math.inf)
    fresh, cached = row.get("input_cost_per_token") or 0, row.get("cache_read_input_token_cost") or 0
    return _Rates(fresh, cached, row.get("output_cost_per_token") or 0, first_tier - 1)


def _kind(call: Any, result: Any) -> tuple[object, ...] | None:
    """Everything that bears on the price but the counts. None where the provider gives a cost of its own."""
    if not isinstance(result, litellm.ModelResponse) or not (usage := getattr(result, "usage", None)):
        return None
    parts = [*usage, *(usage.prompt_tokens_details or ()), *(usage.completion_tokens_details or ())]
    # A word in a reply's usage, such as its speed or region, can change the price.
    counted = [(name, value if isinstance(value, str) else None) for name, value in parts if value]
    reported = "llm_provider-x-litellm-response-cost" in (result._hidden_params.get("additional_headers") or ())
    if reported or any("cost" in name for name, _ in counted):
        return None
    place = call.model_call_details.get("custom_llm_provider"), call.litellm_params.get("api_base")
    return *place, call.model, result.model, getattr(result, "service_tier", None), *counted


Logging.response_cost_calculator = _price
