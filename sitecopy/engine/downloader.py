"""Scrapy's downloader, which also keeps each lease with its request through the middlewares."""

from __future__ import annotations

from typing import Any

from scrapy import Request, Spider
from scrapy.core import downloader
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.misc import load_object
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.engine import meta
from sitecopy.engine.foreign import ForeignHandlers
from sitecopy.engine.leases import Lease
from sitecopy.engine.parts import parts_of
from sitecopy.frontier.base import Job, Mark
from sitecopy.web import urls


class Downloader(downloader.Downloader):
    """Only here is it seen what the downloader middlewares, all together, made of a request."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        parts = parts_of(crawler)
        crawl = parts.crawl
        self._leases = parts.leases
        self._requests = parts.requests
        self._in_browser: set[Request] = set()
        self.per_slot_settings = {meta.RENDER_SLOT: {"delay": 0}} | self.per_slot_settings
        if schemes := _foreign_schemes(crawler):
            handlers: Any = ForeignHandlers(
                self.handlers.download_request_async,
                schemes,
                parts.transport,
                parts.originals,
                crawl.guard,
                crawl.access.proxies,
                crawl.tally,
            )
            self.handlers = handlers

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        lease = self._leases.of(request)
        if lease is None:
            _give_exchange(request)
        fetching: Deferred[Response | Request] = super().fetch(request)
        if meta.wants_browser(request):
            self._in_browser.add(request)
            fetching.addBoth(self._left_browser, request)
        return fetching.addBoth(self._fetched, lease) if lease else fetching

    def needs_backout(self) -> bool:
        # A page in the browser waits for other requests, so it must not take their places.
        return 0 < self.total_concurrency <= len(self.active) - len(self._in_browser)

    def _left_browser(self, result: Any, request: Request) -> Any:
        self._in_browser.discard(request)
        return result

    def _fetched(self, result: Response | Request | Failure, lease: Lease) -> Any:
        if isinstance(result, Request):
            result = self._hand_on(result, lease)
        if isinstance(result, Response):
            result.request = lease.request  # a stand-in may name another, with another callback
        if not isinstance(result, Request):
            self._leases.landed(lease, len(result.body) if isinstance(result, Response) else 0)
        return result

    def _hand_on(self, request: Request, lease: Lease) -> Request | Response:
        """A middleware wants `request` sent in place of the lease's."""
        target = urls.resolve(request.url)
        if target and urls.without_userinfo(target) == lease.job.url:
            self._leases.hand_on(lease, self._requests.again(request, lease))
            return request
        if request.method != "GET" and not self._requests.is_ours(request):
            lease.leave_out("a downloader middleware sent another request in its place")
            meta.adopt(request, lease.job)
            return request
        lease.diversion = request  # the spider follows it as it would a redirect
        return Response(lease.job.url, 307, {"Location": request.url})


def _give_exchange(request: Request) -> None:
    """To a request that came by `engine.download`, and perhaps with a copy of another's meta."""
    url = urls.without_userinfo(urls.resolve(request.url) or request.url)
    exchange: Exchange | None = request.meta.get(meta.EXCHANGE)
    if exchange is None or exchange.purpose is Purpose.COPY:
        job = Job(url, marks=Mark.NOT_A_START)
        request.meta[meta.EXCHANGE] = Exchange(job, Purpose.OTHER)
    elif exchange.job.url != url:
        job = Job(url, role=exchange.job.role, marks=exchange.job.marks)
        request.meta[meta.EXCHANGE] = Exchange(job, exchange.purpose)


def _foreign_schemes(crawler: Crawler) -> set[str]:
    handlers = crawler.settings.getwithbase("DOWNLOAD_HANDLERS")
    return {
        str(scheme)
        for scheme, handler in handlers.items()
        if handler and not getattr(load_object(handler), "uses_transport", False)
    }
