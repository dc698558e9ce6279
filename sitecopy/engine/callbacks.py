"""Calls the callbacks of the user's requests, as Scrapy would if it had sent each itself."""

from __future__ import annotations

from collections.abc import AsyncIterator, Container
from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders import CrawlSpider
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from sitecopy.engine import internals, meta
from sitecopy.engine.leases import Lease

_NOT_THE_USERS = (meta.EXCHANGE, "handle_httpstatus_all", "verbatim_url")


class Callbacks:
    """One response can answer several of the user's requests, the callers of its lease."""

    def __init__(self, spider: CrawlSpider) -> None:
        self._spider = spider

    def handles(self, caller: Request, status: int) -> bool:
        """Whether its callback wants this status, by the rules of Scrapy's HttpErrorMiddleware."""
        if 200 <= status < 300 or caller.meta.get("handle_httpstatus_all"):
            return True
        settings = self._spider.crawler.settings
        statuses: Container[int] | None = caller.meta.get("handle_httpstatus_list")
        if statuses is None:
            if settings.getbool("HTTPERROR_ALLOW_ALL") and not 300 <= status < 400:
                return True
            allowed = list(map(int, settings.getlist("HTTPERROR_ALLOWED_CODES")))
            statuses = getattr(self._spider, "handle_httpstatus_list", allowed)
        return status in statuses

    async def answer(self, lease: Lease, caller: Request, response: Response) -> AsyncIterator[Any]:
        _share_meta(lease, caller)
        response = response.replace(request=caller)
        if self.handles(caller, response.status):
            callback = caller.callback or internals.default_callback(self._spider)
            output = callback(response, **caller.cb_kwargs)
        else:
            output = _errback(caller, HttpError(response, "Ignoring non-200 response"))
        async for result in as_async_generator(
            await ensure_awaitable(iterate_spider_output(output))
        ):
            yield result

    async def fail(self, lease: Lease, caller: Request, error: BaseException) -> AsyncIterator[Any]:
        _share_meta(lease, caller)
        if not isinstance(error, IgnoreRequest | StopDownload):
            cause, error = error, IgnoreRequest(f"{lease.job.url}: {error}")
            error.__cause__ = cause
        output = iterate_spider_output(_errback(caller, error))
        async for result in as_async_generator(await ensure_awaitable(output)):
            if isinstance(result, Request):  # what an errback gives passes no spider middleware
                meta.adopt(result, lease.job)
            yield result


def _share_meta(lease: Lease, caller: Request) -> None:
    """What the downloader has noted, such as `playwright_page`, is for the callback to see."""
    is_template = caller is lease.callers[0]
    for key, value in lease.request.meta.items():
        if key not in _NOT_THE_USERS and (is_template or key.startswith(("download_", "depth"))):
            caller.meta[key] = value


def _errback(caller: Request, error: BaseException) -> Any:
    if caller.errback is None:
        return ()  # the copy has logged and recorded it
    failure = Failure(error)  # type: ignore[no-untyped-call]
    failure.request = caller  # type: ignore[attr-defined]
    output = caller.errback(failure)
    return () if isinstance(output, Failure) else output
