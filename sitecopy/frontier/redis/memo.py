"""The run's notes (traps, moved start URLs), shared through Redis."""

from __future__ import annotations

from contextlib import suppress

from sitecopy.frontier.base import Memo
from sitecopy.frontier.redis.connection import Connection, Down


class SharedMemo:
    """What this worker wrote or read is in its own memo too, for when Redis cannot say."""

    def __init__(self, connection: Connection, own: Memo, unsent: dict[str, str]) -> None:
        self._connection, self._own, self._unsent = connection, own, unsent
        self._read: dict[str, str] = {}

    def get(self, key: str) -> str:
        if key in self._unsent:
            return self._unsent[key]
        with suppress(Down):
            if value := self._connection.note(key):
                self._read[key] = value
        return self._read.get(key) or self._own.get(key)

    def set(self, key: str, value: str) -> None:
        self._read.pop(key, None)
        self._own.set(key, value)
        self._unsent[key] = value

    def keep_what_was_read(self) -> None:
        """Apart from `get`, which is also called where the store may not be written."""
        while self._read:
            key, value = self._read.popitem()
            self._own.set(key, value)
