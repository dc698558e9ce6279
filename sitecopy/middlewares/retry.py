"""Tries again after a pause: the one that the server asks for, or else a growing one."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector

from sitecopy.config.options import Options
from sitecopy.crawl.control import Control, Stopped
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.engine.meta import exchange_of, meta_for
from sitecopy.engine.parts import parts_of
from sitecopy.engine.responses import raw_headers
from sitecopy.errors import Exit, FetchError, TransientError
from sitecopy.frontier.base import Job, Mark
from sitecopy.util.text import printable
from sitecopy.web import botcheck, limits
from sitecopy.web.outages import OUTAGE_STATUSES, Health, Outages
from sitecopy.web.politeness import back_off

logger = logging.getLogger(__name__)

_FAILURES_TO_SUSPECT = 2
_MOST_OUTAGES = 3
"""For one URL, which may itself be what brings the server down."""


class RetryMiddleware:
    """Repeats a request that met a passing failure, up to `tries` times in all.

    Before its last try, it makes sure that the host is up. The tries that fell into an outage do
    not count. Only a few requests of a host are leased at a time, so its queue waits with them.
    """

    def __init__(
        self,
        options: Options,
        control: Control,
        outages: Outages,
        download: Callable[[Request], Awaitable[Response]],
        stats: StatsCollector,
    ) -> None:
        self._outages = outages
        self._download = download
        self._options = options
        self._control = control
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        outages = parts.transport.outages
        crawler.signals.connect(outages.stop, signals.spider_closed)
        return cls(
            parts.options,
            parts.crawl.control,
            outages,
            lambda request: crawler.engine.download_async(request),
            crawler.stats,
        )

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status < 400:
            return response
        headers = raw_headers(response.headers)
        asked = headers.retry_after(time.time())
        if asked is None and str(response.status) not in self._options.retry_on_http_error:
            return response
        if (asked or 0) > limits.RETRY_AFTER or botcheck.is_challenge(headers, response.body):
            return response
        cause, may_be_down = f"status {response.status}", response.status in OUTAGE_STATUSES
        return await self._again(request, cause, asked, may_be_down=may_be_down) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, TransientError):
            return await self._again(request, str(exception), may_be_down=True)
        # A name that has stopped resolving, say, is final only if the rest of the host works.
        is_network = isinstance(exception, FetchError) and exception.code is Exit.NETWORK
        if is_network and self._options.retry_connrefused and self._may_repeat(request):
            health = await self._check_host(exchange_of(request), time.monotonic())
            return request.copy() if health is Health.BACK else None
        return None

    def _may_repeat(self, request: Request) -> bool:
        is_safe = request.method in ("GET", "HEAD")
        is_wanted = self._options.tries != 1 and not request.meta.get("dont_retry")
        return is_safe and is_wanted and exchange_of(request).purpose is not Purpose.RENDER

    async def _again(
        self, request: Request, cause: str, asked: float | None = None, *, may_be_down: bool
    ) -> Request | None:
        exchange, tries = exchange_of(request), self._options.tries
        if not self._may_repeat(request):
            return None
        # A try that brought a download nearer to its end is not held against it.
        exchange.failures = 0 if exchange.progressed else exchange.failures + 1
        if exchange.job.marks & Mark.GUESS and asked is None:
            tries = 2
        failed_at, host = time.monotonic(), exchange.job.host
        if 0 < tries <= exchange.failures:
            is_doubtful = may_be_down and self._outages.is_suspect(host)
            is_back = is_doubtful and await self._check_host(exchange, failed_at) is Health.BACK
            return request.copy() if is_back else None
        pause = max(asked or 0, back_off(exchange.failures, self._options.waitretry))
        logger.info("retry in %.1f s: %s (%s)", pause, printable(request.url), printable(cause))
        self._stats.inc_value("sitecopy/retries")
        exchange.progressed = False
        async with self._control.interruptible(exchange.job_of_copy):
            await asyncio.sleep(pause)
        is_due = exchange.failures in (_FAILURES_TO_SUSPECT, tries - 1)
        if may_be_down and (is_due or self._outages.is_suspect(host)):
            health = await self._check_host(exchange, failed_at)
            return None if health is Health.LOST else request.copy()
        return request.copy()

    async def _check_host(self, exchange: Exchange, failed_at: float) -> Health:
        if exchange.outages >= _MOST_OUTAGES:
            return Health.UP
        async with self._control.interruptible(exchange.job_of_copy):
            health = await self._outages.check(exchange.job.host, failed_at, self._probe)
        if health is Health.BACK:
            exchange.failures = 0
            exchange.outages += 1
        return health

    async def _probe(self, url: str) -> FetchError | None:
        meta = meta_for(Exchange(Job(url, marks=Mark.NOT_A_START), Purpose.OTHER))
        meta |= {"dont_retry": True, "dont_cache": True, "dont_obey_robotstxt": True}
        self._stats.inc_value("sitecopy/probes")
        try:
            response = await self._download(Request(url, meta=meta, dont_filter=True))
        except Stopped:
            raise
        except FetchError as error:
            return error if error.code is Exit.NETWORK else None
        except Exception:  # a middleware has refused it, which shows no outage
            return None
        if response.status in OUTAGE_STATUSES:
            return FetchError(f"status {response.status}", Exit.SERVER)
        return None
