"""One URL's way through Scrapy. This is all that sitecopy keeps in `request.meta`."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from scrapy import Request

from sitecopy.frontier.base import Job
from sitecopy.store.records import Head, Version, Visit
from sitecopy.store.spool import Body

if TYPE_CHECKING:
    from aiohttp import DigestAuthMiddleware

_KEY = "sitecopy"


class Purpose(Enum):
    COPY = auto()
    """A job from the frontier."""
    ROBOTS = auto()
    LOGIN = auto()
    OTHER = auto()
    """A subclass's request that is not a GET: it is sent, but is no part of the copy."""


class Stopped(Exception):
    """The crawl is stopping; the URL stays in the frontier."""


@dataclass(frozen=True, slots=True)
class Reply:
    head: Head
    body: Body | None
    """None if it was not wanted."""


@dataclass(slots=True, eq=False)
class Exchange:
    job: Job
    purpose: Purpose = Purpose.COPY
    earlier: Version | None = None
    last_visit: Visit | None = None
    reply: Reply | None = None
    """None if the store answered, or a file that was in the folder already (`local`)."""
    local: bytes | None = None
    transferred: int = 0
    failures: int = 0
    progressed: bool = False
    """The last try added to a download that can be resumed."""
    challenged: bool = False
    digest_auth: DigestAuthMiddleware | None = None
    secret_headers: set[str] = field(default_factory=set)

    def request(self, **arguments: Any) -> Request:
        meta = {
            _KEY: self,
            "depth": self.job.depth,
            "verbatim_url": True,  # or Scrapy would escape the URL in its own way
            "handle_httpstatus_all": True,
        }
        return Request(self.job.url, meta=meta, dont_filter=True, **arguments)

    def attach(self, request: Request) -> None:
        request.meta[_KEY] = self


def exchange_of(request: Request) -> Exchange | None:
    """None for a request that a subclass or another component made."""
    found: Exchange | None = request.meta.get(_KEY)
    return found
