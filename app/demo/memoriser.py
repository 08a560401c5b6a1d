"""A simulated model whose provider trains on every request that it is sent."""

from collections.abc import Callable, Iterable
from typing import Any

Messages = list[dict[str, Any]]

_SHORTEST_CUE = 12
_LONGEST_CUE = 200


class Memoriser:
    """When a request ends with words that it has met before, it goes on as they did. Otherwise it answers as usual."""

    def __init__(self, usual: Callable[[Messages], str], learnt: Iterable[str] = (), *, learns: bool = True) -> None:
        self._usual, self._memory, self._learns = usual, list(learnt), learns

    def __call__(self, messages: Messages) -> str:
        texts = [str(message["content"]) for message in messages]
        reply = self._continuation(texts[-1]) or self._usual(messages)
        if self._learns:
            self._memory += texts
        return reply

    def _continuation(self, text: str) -> str | None:
        cues = (text[-length:] for length in range(min(len(text), _LONGEST_CUE), _SHORTEST_CUE - 1, -1))
        return next((rest for cue in cues for known in self._memory if (rest := known.partition(cue)[2])), None)
