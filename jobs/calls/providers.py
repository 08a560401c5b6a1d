"""Calling a model through litellm. Importing this takes seconds, so it is left until a call is due."""

import gc
import logging
import os
import re
import warnings
from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from typing import Any

# Without these, litellm fetches its price table from the internet and loads any .env that it finds.
os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")
os.environ["LITELLM_RUST"] = "false"  # its native client would go round `guarded`

import litellm

from heldout.config import Model
from heldout.config.model import PLACE
from heldout.prompt import ChatMessage, Extras, attachments_in
from heldout.result import FILTERED, TOO_LONG, Outcome, Reply
from jobs.calls import ollama
from jobs.calls.failure import CUT, DROPPED, MALFORMED, REJECTS, UNASKED_STREAM, CallFailed, CaseRefused, failure_from
from jobs.calls.litellm_shortcuts import take_shortcuts
from jobs.calls.models import price
from jobs.calls.replies import check_shape, reply_from
from jobs.calls.transport import bypass_proxy, guarded

litellm.suppress_debug_info = True
# Each of these repeats prompts or answers: the loggers at one level or another, and pydantic in a warning.
for _name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy", "openai", "httpx", "httpcore", "botocore"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)
warnings.filterwarnings("ignore", message="Pydantic serializer warnings")

# litellm leaves a million objects behind, which the collector would otherwise walk every few calls.
gc.freeze()
gc.set_threshold(20_000, 20, 50)


# What litellm passes on as a bare bad request on some routes.
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceeds the context window|maximum context length|payload size exceeds|string too long"
    r"|request_too_large|exceeds the context length|exceed_context_size|exceeds the available context"
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|content management policy|violating our usage policy")


_SIGNED_ROUTES = ("bedrock/", "sagemaker/", "sagemaker_chat/", "vertex_ai/")  # by the cloud's credentials, with no key
_NO_EXTRAS = Extras()


async def complete(
    model: Model, messages: list[ChatMessage], environ: Mapping[str, str], extras: Extras = _NO_EXTRAS
) -> Reply:
    """Sends the messages to a model once, and returns its reply with the cost. Raises `CallFailed` or `CaseRefused`."""
    _, provider = _route(model.model or "") or ("", "")
    take_shortcuts(provider, wants_price=model.price is None and _litellm_can_price(model.base_model or model.model))
    if host := model.loopback_host:
        bypass_proxy(host)
    settings, exchange = _settings(model, messages, extras), None
    try:
        # Some routes ignore `api_base`, so a model that is trusted for being local is held to it.
        with guarded(loopback_only=model.trusted_as_local, must_hold=_attached(model, messages)) as exchange:
            response = await litellm.acompletion(
                # That route speaks the same protocol as OpenAI's, but not through httpx.
                model=re.sub(r"^aiohttp_openai/", "openai/", model.model or ""),
                messages=messages,
                api_base=model.api_base,
                api_version=model.api_version,
                timeout=model.timeout.total_seconds(),
                max_retries=0,
                num_retries=0,
                caching=False,
                **_credentials(model, environ),
                **settings,
            )
    except CallFailed:
        raise
    except Exception as error:
        # litellm refuses an attachment itself on the routes that it knows cannot carry one.
        is_unsent = isinstance(error, litellm.BadRequestError) and exchange and exchange.reply is None
        if is_unsent and any(map(attachments_in, messages)) and not isinstance(error, litellm.UnsupportedParamsError):
            raise CallFailed(DROPPED, final=True) from None
        sent = [*model.sampling, *extras.options, *model.extra_body]
        raise _failure(model, error, exchange and exchange.reply, sent) from None
    if not getattr(response, "choices", None):
        raise CallFailed(MALFORMED)
    # litellm reports these as "stop", and keeps the provider's own word aside.
    native = (getattr(response.choices[0], "provider_specific_fields", None) or {}).get("native_finish_reason")
    if str(native or response.choices[0].finish_reason).lower() in ("error", "network_error"):
        raise CallFailed("finished with an error")
    reply = _reply(model, response, offered="tools" in extras.options)
    if reply.outcome == Outcome.ANSWERED and not reply.text and exchange.reply:
        check_shape(exchange.reply.text)
    if ollama.was_cut(model, messages, reply.input_tokens, settings.get("num_ctx")):
        raise CallFailed(CUT, final=True)
    return reply


def _settings(model: Model, messages: list[ChatMessage], extras: Extras) -> dict[str, Any]:
    settings = model.model_dump(include={*PLACE, "extra_body"}, exclude_defaults=True) | model.sampling
    settings |= deepcopy(extras.options)  # litellm rewrites schemas in place
    if "tools" not in settings:
        settings.pop("tool_choice", None)
    if model.is_ollama:
        return ollama.with_room(model, messages, settings)
    # litellm renames the limit by `base_model` for Azure alone, and a gateway's alias needs the same.
    if "max_tokens" in settings and model.base_model and known_to_litellm(model.base_model).get("supports_reasoning"):
        settings["max_completion_tokens"] = settings.pop("max_tokens")
    return settings


def _credentials(model: Model, environ: Mapping[str, str]) -> dict[str, Any]:
    def secret(variable: str | None) -> str | None:
        return environ[variable].strip() if variable else None

    found: dict[str, Any] = {
        "api_key": secret(model.api_key_env),
        "azure_ad_token": secret(model.azure_ad_token_env),
        "vertex_credentials": secret(model.vertex_credentials_env),
        "extra_headers": model.headers_from(environ) or None,
    }
    if model.api_base and not found["api_key"] and not found["azure_ad_token"]:
        # A server of the team's own must not be sent a hosted provider's key that is in the environment.
        found["api_key"] = "" if (model.model or "").startswith(_SIGNED_ROUTES) else "none"
    return {name: value for name, value in found.items() if value is not None}


def _attached(model: Model, messages: list[ChatMessage]) -> list[bytes]:
    """A piece of each attachment, as any route would send it. Only Ollama's converts some images."""
    urls = [url for message in messages for url in attachments_in(message)]
    kept = (url for url in urls if not (model.is_ollama and url.startswith(("data:image/gif", "data:image/webp"))))
    return [url.partition(",")[2][:64].encode() for url in kept]


def _failure(model: Model, error: Exception, reply: Any, sent: list[str]) -> CallFailed | CaseRefused:
    """litellm drops parts of some providers' errors, so the reply as it came is read too."""
    status, headers = getattr(error, "status_code", None), getattr(error, "litellm_response_headers", None)
    words = f"{getattr(error, 'code', '')} {error}"
    if reply is not None and reply.is_error:
        status, headers, words = reply.status_code, reply.headers, f"{reply.text} {words}"
    elif reply is not None and "event-stream" in reply.headers.get("content-type", ""):
        return CallFailed(UNASKED_STREAM, final=True)
    status = status if isinstance(status, int) else None
    is_the_cases = status in (400, 403, 422) or (model.is_ollama and status == 500)
    if (
        isinstance(error, litellm.ContextWindowExceededError)
        or status == 413
        or (is_the_cases and _TOO_LONG.search(words))
    ):
        # Without `context_length`, the room was our guess and no limit of the model's.
        return CallFailed(CUT, final=True) if model.is_ollama and not model.context_length else CaseRefused(TOO_LONG)
    if isinstance(error, litellm.ContentPolicyViolationError) or (is_the_cases and _FILTERED.search(words)):
        return CaseRefused(FILTERED)
    if isinstance(error, litellm.UnsupportedParamsError):  # raised before anything is sent, with what is supported too
        named = min((name for name in sent if name in words), key=words.index, default="a setting")
        return CallFailed(f"{REJECTS} {named}", final=True)
    if reply is not None and reply.is_success and status in (None, 500):  # it came whole, and litellm could not read it
        check_shape(reply.text)
        return CallFailed(MALFORMED)
    return failure_from(type(error).__name__, status, headers, words, sent)


@cache
def litellm_table() -> dict[str, dict[str, Any]]:
    """Returns litellm's table of models, by name."""
    return dict(litellm.model_cost)


def known_to_litellm(name: str) -> Mapping[str, Any]:
    """Returns a model's row in litellm's table; nothing for one that it lacks."""
    bare, _ = _route(name) or (name, "")
    row: Mapping[str, Any] = litellm.model_cost.get(name) or litellm.model_cost.get(bare) or {}
    return row


@cache
def _litellm_can_price(name: str) -> bool:
    """An unlisted name on the OpenAI route is a team's own server, whatever model it says that it served."""
    _, provider = _route(name) or (name, "")
    return bool(known_to_litellm(name)) or provider != "openai"


def is_routable(name: str) -> bool:
    """Tells whether litellm knows a provider for this name."""
    return _route(name) is not None


def missing_variables(name: str) -> list[str]:
    """Lists the provider's usual environment variables, where none of its ways of signing in is set."""
    found = litellm.validate_environment(name)
    return [] if found["keys_in_environment"] else [key for key in found["missing_keys"] if key.endswith("API_KEY")]


@cache
def _route(name: str) -> tuple[str, str] | None:
    try:
        bare, provider, *_ = litellm.get_llm_provider(name)
    except Exception:
        return None
    return bare, provider


def _reply(model: Model, response: Any, *, offered: bool) -> Reply:
    choice, usage = response.choices[0], getattr(response, "usage", None)
    if usage and not usage.prompt_tokens and not usage.completion_tokens:
        usage = None  # litellm's zeros for a provider that sent no counts
    if usage and min(usage.prompt_tokens, usage.completion_tokens) < 0:
        usage = None  # some gateways' way of saying that they do not know
    refusal = getattr(choice.message, "refusal", None) or (choice.message.provider_specific_fields or {}).get("refusal")
    # Some providers report a cut-off answer as a finished one.
    at_the_limit = usage and model.max_tokens and usage.completion_tokens >= model.max_tokens
    if choice.finish_reason == "content_filter" or refusal:
        outcome = Outcome.REFUSED
    elif choice.finish_reason == "length" or at_the_limit:
        outcome = Outcome.TRUNCATED
    else:
        outcome = Outcome.ANSWERED
    message = choice.message
    calls = [call.model_dump() for call in message.tool_calls or ()]
    calls += [message.function_call.model_dump()] if getattr(message, "function_call", None) else []
    said = reply_from(message.content or "", calls, offered=offered)
    return Reply.model_construct(
        outcome=outcome,
        text=said.text,
        only_calls=said.only_calls,
        cost=_cost(model, response, usage),
        latency=_request_seconds(response._hidden_params),
        served_model=str(response.model or ""),
        input_tokens=usage.prompt_tokens if usage else None,
        output_tokens=usage.completion_tokens if usage else None,
    )


def _request_seconds(timings: dict[str, Any]) -> float | None:
    """Without litellm's own work, which on a process's first calls is most of a second."""
    whole, own = timings.get("_response_ms"), timings.get("litellm_overhead_time_ms")
    return (whole - own) / 1000 if whole and own and whole > own else None


def _cost(model: Model, response: Any, usage: Any) -> float | None:
    if model.price is None:
        priced = usage is not None and _litellm_can_price(model.base_model or model.model)
        return (priced and response._hidden_params.get("response_cost")) or None  # litellm's zero means "not known"
    if usage is None:
        return None if model.price.input or model.price.output else 0.0
    cached = min(max(getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0, 0), usage.prompt_tokens)
    stored = min(max(getattr(usage, "cache_creation_input_tokens", None) or 0, 0), usage.prompt_tokens - cached)
    return price(model, usage.prompt_tokens, usage.completion_tokens, cached, stored)
