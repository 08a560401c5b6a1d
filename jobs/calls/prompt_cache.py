"""Providers' prompt caches, which charge less for the beginning of a request that they have just read.

Only a judge's requests say that their beginning will come again. No answer is ever taken from a cache.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from heldout.config import Model
from heldout.prompt import REPEATED, ChatMessage
from jobs.calls.models import CHARACTERS_PER_TOKEN, FEWEST_CACHED_TOKENS, caches_on_request, rates_of


def as_sent(model: Model, messages: list[ChatMessage]) -> list[ChatMessage]:
    """The messages in OpenAI's form, asking for a beginning to be cached where the provider must be asked."""

    def sent(message: ChatMessage) -> ChatMessage:
        plain = {key: value for key, value in message.items() if key != REPEATED}
        if not ((beginning := _beginning(message)) and caches_on_request(model)):
            return plain
        cached = {"type": "text", "text": beginning, "cache_control": {"type": "ephemeral"}}
        return plain | {"content": [cached, {"type": "text", "text": message["content"].removeprefix(beginning)}]}

    return list(map(sent, messages))


class FirstReadings:
    """Has a call wait for one in flight that begins alike, since a cache holds only what has been read already."""

    def __init__(self) -> None:
        self._in_flight: dict[tuple[str, str], asyncio.Event] = {}

    @asynccontextmanager
    async def turn(self, name: str, model: Model, messages: list[ChatMessage]) -> AsyncIterator[None]:
        """Is entered at once by the first of such calls, and by the others when that has ended."""
        key = name, "".join(map(_beginning, messages))
        if not (key[1] and (caches_on_request(model) or ((rates := rates_of(model)) and rates.cached < rates.fresh))):
            yield
        elif first := self._in_flight.get(key):
            await first.wait()
            yield
        else:
            self._in_flight[key] = asyncio.Event()
            try:
                yield
            finally:
                self._in_flight.pop(key).set()


def _beginning(message: ChatMessage) -> str:
    """What will be sent again, if it is long enough for a provider to keep."""
    length = message.get(REPEATED, 0)
    return str(message["content"][:length]) if length >= FEWEST_CACHED_TOKENS * CHARACTERS_PER_TOKEN else ""
