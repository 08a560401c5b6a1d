"""What is known of a model before it is called: what a call will cost, and what would stop it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

from heldout.case import CaseFacts
from heldout.config import Config, Model
from heldout.prompt import ChatMessage, Extras, attachments_in, text_in, unfilled
from heldout.wording import count
from heldout.wording import listed as in_words
from jobs.calls.apps import OWN_PLACEHOLDERS, body_placeholders
from jobs.workspace import Workspace

# Rough on purpose: they stand in only until a model's first reply.
CHARACTERS_PER_TOKEN = 4
TOKENS_PER_ATTACHMENT = 1500
ANSWER_TOKENS = 300
FEWEST_CACHED_TOKENS = 1024
_FILLING_THE_CACHE = 1.25  # times the price of input, at a provider that caches on request
# Taken as the limits of a model that has none in the configuration or in litellm's table.
_MOST_INPUT_TOKENS, _MOST_OUTPUT_TOKENS = 200_000, 32_000
_FRAMING_TOKENS = 20  # around each message
_TOOL_TOKENS = 1000  # the instructions that a provider adds for tools
_NO_EXTRAS = Extras()

_TAKE_NO_PDFS = ("deepseek/", "ollama/", "ollama_chat/")  # whatever the model: litellm sends on only the text


class _ImageLimits(NamedTuple):
    megabytes: float  # of the file, where providers count its base64 form, a third larger
    side: float = float("inf")
    side_among_many: float = float("inf")  # where a request has over `_MANY_IMAGES`


_MANY_IMAGES = 20
_IMAGE_LIMITS = {
    "anthropic/": _ImageLimits(7.5, 8000, 2000),
    "claude-": _ImageLimits(7.5, 8000, 2000),
    "bedrock/": _ImageLimits(3.75, 8000),
    "vertex_ai/claude": _ImageLimits(3.75, 8000, 2000),
    "azure/": _ImageLimits(20),
    "gemini/": _ImageLimits(15),
}


class Quote(NamedTuple):
    """The price of one call in USD. Both are zero for a model that is free or has no known price."""

    likely: float
    most: float


def quote(model: Model, messages: list[ChatMessage], extras: Extras = _NO_EXTRAS) -> Quote:
    """Prices a call. At the most, every byte sent is a token and the answer is as long as the model allows."""
    if model.price_per_call is not None or not has_price(model):
        return Quote(model.price_per_call or 0, model.price_per_call or 0)
    texts = [*map(text_in, messages), *map(json.dumps, extras.options.values())]
    attachments, row = sum(len(attachments_in(message)) for message in messages), listed(model)
    likely = sum(map(len, texts)) / CHARACTERS_PER_TOKEN + attachments * TOKENS_PER_ATTACHMENT
    most: float = sum(len(text.encode(errors="replace")) + _FRAMING_TOKENS for text in texts)
    most += (row.get("max_input_tokens") or _MOST_INPUT_TOKENS) if attachments else 0
    most += _TOOL_TOKENS * bool(extras.options)
    longest = model.max_tokens or row.get("max_output_tokens") or _MOST_OUTPUT_TOKENS
    return Quote(price(model, likely, min(longest, ANSWER_TOKENS)) or 0, price(model, most, longest) or 0)


class Rates(NamedTuple):
    """A model's USD for each token."""

    fresh: float
    written: float
    cached: float  # input that is read from the provider's cache
    stored: float  # input that is put there


def rates_of(model: Model) -> Rates | None:
    """Gives the rates in the configuration, or else in litellm's table. None for a model not priced by the token."""
    if model.price_per_call is not None or not has_price(model):
        return None
    if own := model.price:
        cached = own.input if own.cached_input is None else own.cached_input
        stored = own.input * (_FILLING_THE_CACHE if caches_on_request(model) else 1)
        return Rates(*(rate / 1_000_000 for rate in (own.input, own.output, cached, stored)))
    row = listed(model)
    fresh, written = row["input_cost_per_token"], row.get("output_cost_per_token") or 0
    if "claude" in (model.base_model or model.model or "") and not caches_on_request(model):
        return Rates(fresh, written, fresh, fresh)
    cached, stored = (row.get(f"cache_{act}_input_token_cost") or fresh for act in ("read", "creation"))
    return Rates(fresh, written, cached, stored)


def price(
    model: Model, input_tokens: float, output_tokens: float, cached_tokens: float = 0, stored_tokens: float = 0
) -> float | None:
    """Gives the USD that a call of this size costs, or None where the model has no known price.

    Of its input, `cached_tokens` are read from the provider's cache, and `stored_tokens` are put there.
    """
    if not (rates := rates_of(model)):
        return model.price_per_call
    fresh = (input_tokens - cached_tokens - stored_tokens) * rates.fresh
    return fresh + cached_tokens * rates.cached + stored_tokens * rates.stored + output_tokens * rates.written


def caches_on_request(model: Model) -> bool:
    """Tells whether the model is Claude, by a route that can ask it to cache. Other providers cache unasked."""
    route = model.model or ""
    is_resold = route.startswith(("bedrock/", "vertex_ai/", "azure_ai/", "openrouter/")) and "claude" in route
    # Some resold ones refuse a request that asks.
    return route.startswith(("anthropic/", "claude-")) or (
        is_resold and bool(listed(model).get("supports_prompt_caching"))
    )


def has_price(model: Model) -> bool:
    """Tells whether the configuration or litellm's table gives the model a price."""
    return bool(model.price) or model.price_per_call is not None or bool(listed(model).get("input_cost_per_token"))


def listed(model: Model) -> Mapping[str, float]:
    """Gives the model's row in litellm's table, which is empty for most that a team hosts itself."""
    if not model.model:
        return {}
    from jobs.calls.providers import known_to_litellm

    return known_to_litellm(model.base_model or model.model)


def all_listed() -> Mapping[str, Any]:
    """Gives the whole of litellm's table, by model."""
    from jobs.calls.providers import litellm_table

    return litellm_table()


def missing_price(config: Config, name: str, *, developers: bool = False) -> str | None:
    """Says why no cap could hold the model's calls, as a clause with its remedy.

    The developers' budget is on by default, so under it alone an unpriced model on loopback is taken to be free.
    """
    model = config.model(name)
    needed = config.spending.capped or (developers and not model.loopback_host)
    if not needed or model.imported or has_price(model):
        return None
    return f"{name} has no known price, so no spending cap can hold; give it `price` or `price_per_call`"


def model_problems(workspace: Workspace, name: str, cases: Sequence[CaseFacts] = ()) -> Iterator[str]:
    """Yields what would stop a model from being asked these cases, each as a clause with its remedy."""
    model = workspace.config.models.get(name)
    if model is None:
        yield f"{name} is no longer under `models`; put it back"
        return
    for variable in model.unusable_variables(workspace.environ):
        yield f"{name} needs a key; set {variable}" + ", to one line of ASCII" * bool(workspace.environ.get(variable))
    if model.model:
        yield from _provider_problems(name, model, model.model)
    if model.app:
        yield from _body_problems(name, body_placeholders(model.app), cases)
    if oversized := [case.id for case in cases if image_excess(model, case.images)]:
        excess = next(filter(None, (image_excess(model, case.images) for case in cases)))
        yield (
            f"{name} would refuse {count(len(oversized), 'case')} ({in_words(oversized[:3])}), for {excess}; "
            "add them again with smaller images, or give it `max_image_mb` if its provider now takes more"
        )
    for media_type in sorted({media_type for case in cases for media_type in case.media_types}):
        kind = "images" if media_type.startswith("image/") else "pdfs"
        if not model.imported and not _takes(model, kind):
            yield f"{name} cannot take the suite's {media_type} attachments; remove it, or set `{kind}: true` if it can"
    if unpriced := missing_price(workspace.config, name):
        yield unpriced


def image_excess(model: Model, images: Sequence[tuple[int, int]]) -> str | None:
    """Names the provider's limit that a case's images pass, given their bytes and longest sides. None if they fit."""
    known = (limits for route, limits in _IMAGE_LIMITS.items() if (model.model or "").startswith(route))
    limits = _ImageLimits(model.max_image_mb) if model.max_image_mb else next(known, None)
    if not limits:
        return None
    side = min(limits.side, limits.side_among_many) if len(images) > _MANY_IMAGES else limits.side
    if any(size > limits.megabytes * 2**20 for size, _ in images):
        return f"an image over {limits.megabytes:g} MB"
    return f"an image over {side:,} pixels a side" if any(longest > side for _, longest in images) else None


def _body_problems(name: str, used: set[str], cases: Sequence[CaseFacts]) -> Iterator[str]:
    if not used - {"system", "tools", "tool_choice", "response_format"}:
        yield f"the body of {name} is wrong; " + "use {{prompt}}, {{messages}}, {{attachments}} or a variable in it"
    wanted = " ".join(f"{{{{{one}}}}}" for one in sorted(used - OWN_PLACEHOLDERS))
    for variables in {case.variables for case in cases}:
        if missing := unfilled(wanted, variables):
            known = in_words(dict.fromkeys(("prompt", "messages", *variables)), "or")
            yield f"the body of {name} is wrong, as some cases have no {{{{{missing[0]}}}}}; use {known}"


def _provider_problems(name: str, model: Model, litellm_name: str) -> Iterator[str]:
    from jobs.calls import providers

    if not providers.is_routable(litellm_name):
        yield f"litellm knows no provider for {litellm_name!r}; write {name} as provider/model, such as openai/my-model"
    elif litellm_name.startswith("vertex_ai/") and not (find_spec("google") and find_spec("google.auth")):
        yield f"{name} needs Google's library to sign in; install google-auth beside Heldout"
    elif not model.variables and not model.api_base and (missing := providers.missing_variables(litellm_name)):
        yield f"{name} needs a key; set {missing[0]}, or name another variable in `api_key_env`"


def _takes(model: Model, kind: str) -> bool:
    if (stated := getattr(model, kind)) is not None:
        return bool(stated)
    if model.app:
        return bool(body_placeholders(model.app) & {"messages", "attachments"})
    if kind == "pdfs" and (model.model or "").startswith(_TAKE_NO_PDFS):
        return False
    row = listed(model)
    return not row or bool(row.get("supports_vision" if kind == "images" else "supports_pdf_input"))
