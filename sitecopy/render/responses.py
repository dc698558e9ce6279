"""What the browser is given for a request. Light to import."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from sitecopy.store.records import Capture
from sitecopy.web.documents import Link


@dataclass(frozen=True, slots=True)
class BrowserResponse:
    """One response, without following its redirect."""

    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    capture: Capture | None = None
    location: str | None = None


Obtain = Callable[[Link, Mapping[str, str]], Awaitable[BrowserResponse | None]]
"""Fetches a link with these extra headers; None if it is refused or cannot be had."""
