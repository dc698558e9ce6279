"""The time that a page has left in the browser."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from sitecopy.util.clock import CLOCK

MOST_PAUSED = 10
"""The clock stands still for no more than this many times the page's own time."""

_T = TypeVar("_T")


class Deadline:
    """It can stand still, so that the crawl's politeness is not held against the page."""

    def __init__(self, seconds: float) -> None:
        self._waiting = 0
        self.restart(seconds)

    def restart(self, seconds: float) -> None:
        self._since = CLOCK.now()
        self._end = self._since + seconds
        self._last_end = self._end + MOST_PAUSED * seconds

    @property
    def left(self) -> float:
        """In seconds; negative once it has passed."""
        now = CLOCK.now()
        return min(self._end + (now - self._since if self._waiting else 0), self._last_end) - now

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    async def bound(self, work: Awaitable[_T], grace: float = 0.0) -> _T:
        """Raises TimeoutError, and cancels the work, `grace` seconds after the deadline."""
        task = asyncio.ensure_future(work)
        try:
            while not task.done():
                if (left := self.left + grace) <= 0:
                    raise TimeoutError
                await asyncio.wait([task], timeout=max(left, 0.05))
            return task.result()
        finally:
            task.cancel()

    def _count(self, change: int) -> None:
        now = CLOCK.now()
        if self._waiting:
            self._end += now - self._since
        self._since = now
        self._waiting += change
