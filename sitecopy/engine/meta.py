"""Everything that sitecopy keeps in `request.meta`. No body is ever there."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from scrapy import Request

from sitecopy.crawl.exchange import Exchange
from sitecopy.frontier.base import Job

EXCHANGE = "sitecopy"
"""An Exchange, on every request that is in the downloader."""
ORIGIN = "sitecopy_origin"
"""An Origin, on a request that is on its way from the spider to the scheduler."""
PREPARE_PAGE = "sitecopy_prepare_page"
"""A PreparePage, on a request whose purpose is RENDER."""
RENDER_SLOT = "sitecopy:render"
"""The download slot of those requests. They reach no server, so it has no delay."""

PreparePage = Callable[[Any], Awaitable[None]]
"""Is given the browser's page before anything is loaded into it."""


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a request comes from."""

    page: Job | None
    """The job whose answer led to it; None for a start request."""
    job: Job | None = None
    """The job that it stands for, if sitecopy made it of a link or a redirect."""
    is_urgent: bool = False
    """A browser waits for it."""


def exchange_of(request: Request) -> Exchange:
    exchange: Exchange = request.meta[EXCHANGE]
    return exchange


def origin_of(request: Request) -> Origin | None:
    """None for a request that an extension or a pipeline gave to the engine."""
    origin: Origin | None = request.meta.get(ORIGIN)
    return origin


def adopt(request: Request, page: Job | None) -> None:
    """Note that a request came of `page`, whatever a copy of some other meta says."""
    origin = origin_of(request)
    if origin is None or origin.page is not page:
        request.meta[ORIGIN] = Origin(page)


def meta_for(exchange: Exchange) -> dict[str, Any]:
    return {
        EXCHANGE: exchange,
        "depth": exchange.job.depth,
        "verbatim_url": True,  # or Scrapy would escape the URL in its own way
        "handle_httpstatus_all": True,  # the copy records every answer
    }


def wants_browser(request: Request) -> bool:
    return bool(request.meta.get("playwright"))
