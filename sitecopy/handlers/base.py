"""What HTTP and FTP transfers share: the host's gate, the limits, and keeping a cut download."""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Awaitable, Callable

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitecopy.crawl.exchange import Exchange, Purpose, Reply, Stopped, exchange_of
from sitecopy.engine.component import crawl_of
from sitecopy.errors import Exit, FetchError, TransientError
from sitecopy.links.find import can_hold_links
from sitecopy.scope.refusal import Refusal, Refused
from sitecopy.scope.resolver import AddressGuard
from sitecopy.store.records import Head
from sitecopy.store.spool import Spool
from sitecopy.util.text import format_size
from sitecopy.web import limits, media, urls
from sitecopy.web.politeness import STRAIN_STATUSES, back_off

_ENDLESS_TYPES = ("text/event-stream", "multipart/x-mixed-replace")

Read = Callable[[int], Awaitable[bytes]]


class StreamingHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.crawl = crawl_of(crawler)
        self.options = self.crawl.options
        self.guard = AddressGuard(self.crawl)

    @abstractmethod
    async def transfer(self, request: Request, exchange: Exchange, spool: Spool) -> Reply:
        """Make one try. Network trouble is raised as a FetchError, disk trouble as an OSError."""

    async def download_request(self, request: Request) -> Response:
        crawl, exchange = self.crawl, exchange_of(request)
        assert exchange is not None
        host = exchange.job.host
        async with crawl.interruptible():
            await crawl.gate.enter(host)
            try:
                if exchange.purpose is Purpose.COPY and not crawl.flights.may_start():
                    raise Stopped
                exchange.reply = reply = await self._try(request, exchange)
            finally:
                crawl.gate.leave(host)
        headers: dict[str, list[bytes]] = {}
        for name, value in reply.head.headers:
            headers.setdefault(name.title(), []).append(value.encode("latin-1"))
        body = reply.body.data if reply.body else b""
        return Response(request.url, reply.head.status, headers, body, request=request)

    async def _try(self, request: Request, exchange: Exchange) -> Reply:
        whose = "" if exchange.purpose is Purpose.COPY else exchange.purpose.name
        spool = Spool(self.crawl.partials, whose + request.url)
        had = spool.size
        try:
            try:
                return await self.transfer(request, exchange, spool)
            except BaseException as error:
                final = isinstance(error, FetchError | Refused) and not isinstance(
                    error, TransientError
                )
                if final:
                    spool.discard()
                exchange.progressed = not final and spool.keep() and spool.size > had
                raise
        except TimeoutError:
            raise
        except OSError as error:
            self.crawl.halt("error", self.crawl.disk_error(error))
            raise Stopped from None

    def answered(self, request: Request, exchange: Exchange, head: Head, sent: float) -> None:
        """Tell the gate how the host is doing, before the next request is let through."""
        host = exchange.job.host
        request.meta["download_latency"] = latency = time.monotonic() - sent
        if head.status in STRAIN_STATUSES:
            pause = head.headers.retry_after(head.fetched)
            if pause is None or pause > limits.RETRY_AFTER:
                pause = back_off(1, self.options.waitretry)
            self.crawl.gate.strained(host, pause)
        else:
            self.crawl.gate.answered(host, latency)

    def wants_body(self, exchange: Exchange, head: Head) -> bool:
        """For a good answer. Raises if the body is not to be had."""
        media_type, job = head.headers.content_type[0], exchange.job
        if self.options.spider and exchange.purpose is Purpose.COPY:
            follows = self.options.recursive or self.options.page_requisites
            sniffed = media.sniff(media_type, urls.split(job.url).file, b"<html>")
            return follows and can_hold_links(sniffed, job.url, job.role)
        if media_type in _ENDLESS_TYPES or head.headers.get("icy-name"):
            raise FetchError("it is a live stream, which has no end", Exit.PROTOCOL)
        self._check_size(exchange, head.headers.content_length or 0)
        return True

    async def receive(self, exchange: Exchange, spool: Spool, read: Read) -> None:
        assert spool.head is not None
        crawl, started = self.crawl, time.monotonic()
        rate_limit, unbounded = crawl.rate_limit, spool.head.headers.content_length is None
        while chunk := await read(rate_limit.chunk if rate_limit else 1 << 20):
            exchange.transferred += len(chunk)
            crawl.tally.transferred += len(chunk)
            await spool.write(chunk)
            if unbounded:
                self._check_size(exchange, spool.size)
                self._check_stream(spool.head, spool.size, time.monotonic() - started)
            if rate_limit:
                await rate_limit.pay(len(chunk))

    def _check_size(self, exchange: Exchange, size: int) -> None:
        most = self.options.max_file_size
        if 0 < most < size and exchange.purpose is Purpose.COPY:
            reason = f"it is larger than {format_size(most)}"
            raise Refused(Refusal("max_file_size", reason, "a larger max_file_size"))

    def _check_stream(self, head: Head, size: int, seconds: float) -> None:
        options = self.options
        if size > limits.DOCUMENT_SIZE and head.headers.content_type[0] in media.HTML:
            sign = f"a page of more than {format_size(limits.DOCUMENT_SIZE)}"
        elif 0 < options.max_stream_size < size:
            sign = f"past max_stream_size, {format_size(options.max_stream_size)}"
        elif options.limit_rate:
            return  # then the pace is ours, not the server's
        elif 0 < options.max_stream_time < seconds:
            sign = f"past max_stream_time, {options.max_stream_time:g} s"
        elif seconds > limits.TRICKLE_SECONDS and size < seconds * limits.TRICKLE_RATE:
            sign = f"a trickle for {seconds:.0f} s"
        else:
            return
        raise FetchError(f"the body seems endless: {sign}", Exit.PROTOCOL)
