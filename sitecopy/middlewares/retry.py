"""Tries again after a pause: the one that the server asks for, or else a growing one."""

from __future__ import annotations

import asyncio
import logging
from contextlib import suppress

from scrapy import Request
from scrapy.http import Response

from sitecopy.crawl.analyse import unpacked
from sitecopy.crawl.exchange import Exchange, Reply, exchange_of
from sitecopy.engine.component import Component
from sitecopy.errors import FetchError, TransientError
from sitecopy.frontier.base import Mark
from sitecopy.util.text import printable
from sitecopy.web import botcheck, codings, limits
from sitecopy.web.politeness import back_off

logger = logging.getLogger(__name__)


class RetryMiddleware(Component):
    async def process_response(self, request: Request, response: Response) -> Request | Response:
        exchange = exchange_of(request)
        if exchange is None or exchange.reply is None:
            return response
        head, body = exchange.reply.head, exchange.reply.body
        if head.status < 400:
            truncated = head.status == 200 and _is_truncated(exchange.reply)
            return (truncated and await self._again(request, exchange, "truncated")) or response
        asked = head.headers.retry_after(head.fetched)
        if asked is None and str(head.status) not in self.options.retry_on_http_error:
            return response
        if (asked or 0) > limits.RETRY_AFTER or botcheck.is_challenge(
            head.headers, body.data if body else b""
        ):
            return response
        return await self._again(request, exchange, f"status {head.status}", asked) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        exchange = exchange_of(request)
        if exchange is None or not isinstance(exception, TransientError):
            return None
        return await self._again(request, exchange, str(exception))

    async def _again(
        self, request: Request, exchange: Exchange, cause: str, asked: float | None = None
    ) -> Request | None:
        # A try that brought a download nearer to its end is not held against it.
        progressed = exchange.progressed and self.options.tries != 1
        exchange.failures = 0 if progressed else exchange.failures + 1
        tries = self.options.tries
        if exchange.job.marks & Mark.GUESS and asked is None:
            tries = 1 if tries == 1 else 2
        if 0 < tries <= exchange.failures or request.method not in ("GET", "HEAD"):
            return None
        pause = max(asked or 0, back_off(exchange.failures, self.options.waitretry))
        logger.info("retry in %.1f s: %s (%s)", pause, printable(request.url), printable(cause))
        self.crawler.stats.inc_value("sitecopy/retries")
        exchange.reply, exchange.progressed = None, False
        async with self.crawl.interruptible():
            await asyncio.sleep(pause)
        return request.copy()


def _is_truncated(reply: Reply) -> bool:
    """For a small body whose end only its coding marks. Any other is checked when it is parsed."""
    headers = reply.head.headers
    if not (reply.body and reply.body.data and headers.get("content-encoding")):
        return False
    if headers.content_length is not None or headers.get("transfer-encoding"):
        return False
    with suppress(FetchError):
        try:
            for _ in unpacked(reply.body, codings.known(headers.get("content-encoding"))):
                pass
        except TransientError:
            return True
    return False
