"""What a folder holds, and how one of its files links to another."""

from __future__ import annotations

from functools import lru_cache
from typing import Protocol
from urllib.parse import quote

from sitecopy.store.records import Capture


class Holdings(Protocol):
    """A folder's files by the URLs that lead to them."""

    def final(self, url: str) -> Capture | None: ...

    def path_for(self, url: str) -> str | None: ...

    def read(self, url: str) -> bytes | None: ...


@lru_cache(maxsize=1 << 15)
def reference(directory: str, target: str) -> str:
    """How a file in `directory` (with its final slash, or "") links to the file `target`."""
    up = ""
    while not target.startswith(directory):
        directory = directory[: directory.rfind("/", 0, -1) + 1]
        up += "../"
    return up + quote(target[len(directory) :], safe="/@=+!$~")
