"""What a window has loaded. None of it is in the store until the window has closed."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field
from typing import IO

from sitecopy.web.headers import RawHeaders
from sitecopy.web.posts import Post


@dataclass(frozen=True, slots=True)
class Loaded:
    """One response, with its body decoded."""

    url: str
    status: int
    reason: str
    headers: RawHeaders
    fetched: float
    asked: RawHeaders
    """The request's headers."""
    page: str
    """The document that asked for it, or its own URL if it is one."""
    post: Post | None
    span: tuple[int, int]
    """The body's start in the spool, and its size."""


@dataclass(slots=True)
class Traffic:
    spool: IO[bytes]
    """A file with no name, so that a kill leaves nothing of a login behind."""
    loaded: list[Loaded] = field(default_factory=list)
    typed: dict[str, str] = field(default_factory=dict)
    """The last value of each password field."""
    first_typed: float = float("inf")
    cookies: set[str] = field(default_factory=set)
    """Each as name=value."""
    private: set[str] = field(default_factory=set)
    """URLs that were at an address which the site may not lead to."""
    left_out: Counter[str] = field(default_factory=Counter)

    def keep(self, body: bytes) -> tuple[int, int]:
        start = self.spool.seek(0, os.SEEK_END)
        self.spool.write(body)
        return start, len(body)

    def body_of(self, loaded: Loaded) -> bytes:
        self.spool.seek(loaded.span[0])
        return self.spool.read(loaded.span[1])
