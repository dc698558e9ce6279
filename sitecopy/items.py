"""The item: one row for each resource, without its body."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class Resource:
    """What became of one URL. Feeds export the fields; see docs/reference/extending.md."""

    url: str
    outcome: str = ""
    status: int | None = None
    content_type: str | None = None
    size: int | None = None
    sha256: str | None = None
    path: str | None = None
    depth: int = 0
    referrer: str | None = None
    detail: str | None = None
