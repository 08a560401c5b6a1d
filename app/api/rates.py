"""Limiting how often each caller may ask."""

import time
from collections import Counter
from collections.abc import Callable

_WINDOW_SECONDS = 60


class RateLimit:
    """Counts start afresh each minute, so memory holds a minute's callers at most."""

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
