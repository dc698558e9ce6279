"""A cache for what is asked once for each link of each page."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")


class Cache(dict[_K, _V]):
    """`cache[key]` is `make(key)`. It is emptied when it is full.

    A hit in an `lru_cache` takes twice as long, since that also writes to three scattered nodes.
    """

    def __init__(self, make: Callable[[_K], _V], size: int = 1 << 14) -> None:
        self._make = make
        self._size = size

    def __missing__(self, key: _K) -> _V:
        if len(self) >= self._size:
            self.clear()
        value = self[key] = self._make(key)
        return value
