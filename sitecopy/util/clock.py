"""The time that this process has spent at work, by which a pause uses up no time limit."""

from __future__ import annotations

import time


class WorkClock:
    """A monotonic clock that stands still while a crawl is paused."""

    def __init__(self) -> None:
        self._lost = 0.0
        self._stood_at: float | None = None

    def now(self) -> float:
        return time.monotonic() - self._lost if self._stood_at is None else self._stood_at

    def stand_still(self) -> None:
        self._stood_at = self.now()

    def go_on(self) -> None:
        if self._stood_at is not None:
            self._lost, self._stood_at = time.monotonic() - self._stood_at, None


CLOCK = WorkClock()
