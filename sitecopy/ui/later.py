"""Reads from a store in another thread, so that a screen can answer before a large copy has."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

PATIENCE = 0.5
"""Seconds that a screen waits for anything, before it shows that it is waiting."""

_T = TypeVar("_T")
_KEPT = 32


class Later:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(2, "reading")
        self._work: dict[Hashable, Future[Any]] = {}

    def begin(self, key: Hashable, read: Callable[[], _T]) -> Future[_T]:
        """`key` stands for all that the result depends on."""
        if key not in self._work:
            done = [known for known, future in self._work.items() if future.done()]
            for known in done[:-_KEPT]:
                del self._work[known]
            self._work[key] = self._threads.submit(read)
        return self._work[key]

    async def get(self, key: Hashable, read: Callable[[], _T]) -> _T | None:
        """None if it is not ready yet."""
        future = self.begin(key, read)
        if not await until(future.done):
            return None
        if future.exception():
            self._work.pop(key, None)
        return future.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


async def until(condition: Callable[[], object], seconds: float = PATIENCE) -> bool:
    end = asyncio.get_running_loop().time() + seconds
    while not condition():
        if asyncio.get_running_loop().time() > end:
            return False
        await asyncio.sleep(0.02)
    return True
