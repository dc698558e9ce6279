"""The run's notes (traps, moved start URLs), shared through Redis."""

from __future__ import annotations

from contextlib import suppress

from sitecopy.frontier.redis.link import Down, Link
from sitecopy.scope.traps import Memo


class SharedMemo:
    """What this worker wrote or read is in its own memo too, for when Redis cannot say."""

    def __init__(self, link: Link, own: Memo, unsent: dict[str, str]) -> None:
        self._link, self._own, self._unsent = link, own, unsent
        self._read: dict[str, str] = {}

    def get(self, key: str) -> str:
        if key in self._unsent:
            return self._unsent[key]
        with suppress(Down):
            if value := self._link.note(key):
                self._read[key] = value
        return self._read.get(key) or self._own.get(key)

    def set(self, key: str, value: str) -> None:
        self._read.pop(key, None)
        self._own.set(key, value)
        self._unsent[key] = value

    def keep_what_was_read(self) -> None:
        """Apart from `get`, which is also called where the store may not be written."""
        while self._read:
            self._own.set(*self._read.popitem())
