"""Tries again after a pause: the one that the server asks for, or else a growing one."""

from __future__ import annotations

import asyncio
import logging
import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector

from sitecopy.config.options import Options
from sitecopy.crawl.control import Control
from sitecopy.crawl.exchange import Purpose
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.responses import raw_headers
from sitecopy.errors import TransientError
from sitecopy.frontier.base import Mark
from sitecopy.util.text import printable
from sitecopy.web import botcheck, limits
from sitecopy.web.politeness import back_off

logger = logging.getLogger(__name__)


class RetryMiddleware:
    """Repeats a request that met a passing failure, up to `tries` times in all."""

    def __init__(self, options: Options, control: Control, stats: StatsCollector) -> None:
        self._options = options
        self._control = control
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        return cls(parts.options, parts.crawl.control, crawler.stats)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status < 400:
            return response
        headers = raw_headers(response.headers)
        asked = headers.retry_after(time.time())
        if asked is None and str(response.status) not in self._options.retry_on_http_error:
            return response
        if (asked or 0) > limits.RETRY_AFTER or botcheck.is_challenge(headers, response.body):
            return response
        return await self._again(request, f"status {response.status}", asked) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, TransientError):
            return None
        return await self._again(request, str(exception))

    async def _again(
        self, request: Request, cause: str, asked: float | None = None
    ) -> Request | None:
        exchange, tries = exchange_of(request), self._options.tries
        is_safe = request.method in ("GET", "HEAD") and exchange.purpose is not Purpose.RENDER
        if not is_safe or request.meta.get("dont_retry"):
            return None
        # A try that brought a download nearer to its end is not held against it.
        has_progressed = exchange.progressed and tries != 1
        exchange.failures = 0 if has_progressed else exchange.failures + 1
        if exchange.job.marks & Mark.GUESS and asked is None:
            tries = 1 if tries == 1 else 2
        if 0 < tries <= exchange.failures:
            return None
        pause = max(asked or 0, back_off(exchange.failures, self._options.waitretry))
        logger.info("retry in %.1f s: %s (%s)", pause, printable(request.url), printable(cause))
        self._stats.inc_value("sitecopy/retries")
        exchange.progressed = False
        async with self._control.interruptible():
            await asyncio.sleep(pause)
        return request.copy()
