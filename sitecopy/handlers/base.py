"""What HTTP and FTP transfers share: the limits, the signals, and keeping a cut download."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Response
from twisted.python.failure import Failure

from sitecopy.config.access import Access
from sitecopy.config.options import Options
from sitecopy.crawl.control import Control, Stopped
from sitecopy.crawl.exchange import Exchange, Purpose, Reply
from sitecopy.crawl.room import Room
from sitecopy.crawl.tally import Tally
from sitecopy.engine import internals
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.responses import Originals, response_for, scrapy_headers
from sitecopy.engine.transport import Transport
from sitecopy.errors import Exit, FetchError, TransientError
from sitecopy.handlers.header_log import log_head
from sitecopy.links.find import can_hold_links
from sitecopy.scope.resolver import AddressGuard
from sitecopy.site.refusal import Refusal, Refused
from sitecopy.store.records import Head
from sitecopy.store.spool import Body, Partials, Spool
from sitecopy.util.text import format_size
from sitecopy.web import limits, media, urls
from sitecopy.web.codings import Undecodable

_ENDLESS_TYPES = ("text/event-stream", "multipart/x-mixed-replace")

Read = Callable[[int], Awaitable[bytes]]


class _Cut(Exception):
    """A signal's receiver has raised StopDownload."""

    def __init__(self, stop: StopDownload, reply: Reply) -> None:
        self.stop = stop
        self.reply = reply


class StreamingHandler(ABC):
    """A download handler whose bodies go to a file once they are large, and can be resumed."""

    lazy = True
    uses_transport = True

    def __init__(
        self,
        crawler: Crawler,
        options: Options,
        access: Access,
        guard: AddressGuard,
        transport: Transport,
        originals: Originals,
        partials: Partials,
        control: Control,
        tally: Tally,
        room: Room,
        for_log: Callable[[Head], Head],
    ) -> None:
        self._for_log = for_log
        self.crawler = crawler
        self.options = options
        self.access = access
        self.guard = guard
        self.transport = transport
        self._originals = originals
        self._partials = partials
        self._control = control
        self._tally = tally
        self._room = room

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        crawl = parts.crawl
        return cls(
            crawler,
            parts.options,
            crawl.access,
            crawl.guard,
            parts.transport,
            parts.originals,
            crawl.partials,
            crawl.control,
            crawl.tally,
            crawl.room,
            crawl.concealment.for_log,
        )

    @abstractmethod
    async def transfer(self, request: Request, exchange: Exchange, spool: Spool) -> Reply:
        """Make one try. Network trouble is raised as a FetchError, disk trouble as an OSError."""

    @abstractmethod
    async def close(self) -> None: ...

    async def download_request(self, request: Request) -> Response:
        return await self.transport.send(request, self._download)

    async def _download(self, request: Request) -> Response:
        try:
            return self._originals.present(request, await self._try(request))
        except _Cut as cut:
            response = _partial_response(request, cut.reply)
            if not cut.stop.fail:
                return response
            cut.stop.response = response
            raise cut.stop from None
        except Undecodable as error:
            exchange = exchange_of(request)
            if exchange.wants_uncompressed:
                raise
            exchange.wants_uncompressed = True  # as wget asks, which so never meets the fault
            raise TransientError(str(error), error.code) from None
        except TimeoutError:
            raise
        except OSError as error:
            self._control.halt("error", self._control.disk_error(error))
            raise Stopped from None

    async def _try(self, request: Request) -> Reply:
        exchange = exchange_of(request)
        whose = "" if exchange.purpose is Purpose.COPY else f"{exchange.purpose.name}{id(exchange)}"
        is_tail = self.start_pos(exchange) > 0  # it is never resumed, nor taken for a beginning
        spool = Spool(self._partials, ("tail" if is_tail else whose) + exchange.job.url)
        if is_tail:
            spool.discard()
        had = spool.size
        try:
            return await self.transfer(request, exchange, spool)
        except BaseException as error:
            is_passing = isinstance(error, TransientError)
            is_final = isinstance(error, FetchError | Refused | _Cut) and not is_passing
            if is_final or is_tail:
                spool.discard()
            exchange.progressed = not is_final and spool.keep() and spool.size > had
            raise

    def start_pos(self, exchange: Exchange) -> int:
        return self.options.start_pos if exchange.purpose is Purpose.COPY else 0

    def headers_received(self, request: Request, head: Head, sent: float) -> None:
        if self.options.server_response:
            log_head(self._for_log(head))
        request.meta["download_latency"] = time.monotonic() - sent
        if not internals.has_receivers(self.crawler, signals.headers_received):
            return
        length = head.headers.content_length
        stop = self._signal(
            signals.headers_received,
            request,
            headers=scrapy_headers(head.headers),
            body_length=-1 if length is None else length,
        )
        if stop:
            raise _Cut(stop, Reply(head, None))

    def bytes_received(
        self, request: Request, head: Head, data: bytes, so_far: Callable[[], Body]
    ) -> None:
        exchange_of(request).transferred += len(data)
        self._tally.transferred += len(data)
        if not internals.has_receivers(self.crawler, signals.bytes_received):
            return
        if stop := self._signal(signals.bytes_received, request, data=data):
            raise _Cut(stop, Reply(head, so_far()))

    def wants_body(self, exchange: Exchange, head: Head) -> bool:
        """For a good answer. Raises if the body is not to be had."""
        media_type, job = head.headers.content_type[0], exchange.job
        if exchange.purpose is Purpose.GLANCE:
            return False
        if self.options.spider and exchange.purpose is Purpose.COPY:
            follows = self.options.recursive or self.options.page_requisites
            sniffed = media.sniff(media_type, urls.split(job.url).file, b"<html>")
            scripts = self.options.script_links
            return follows and can_hold_links(sniffed, job.url, job.role, scripts=scripts)
        if exchange.existing and exchange.existing.stands(head):
            return False
        if media_type in _ENDLESS_TYPES or head.headers.get("icy-name"):
            raise FetchError("it is a live stream, which has no end", Exit.PROTOCOL)
        self._check_size(exchange, head.headers.content_length or 0, is_whole=True)
        self._room.check_for(job.url, head.headers.content_length or 0)
        return True

    async def receive(self, request: Request, spool: Spool, read: Read) -> None:
        assert spool.head is not None
        exchange, started, transport = exchange_of(request), time.monotonic(), self.transport
        transfer = transport.transfers.get(request)
        if transfer:
            transfer.received, transfer.total = spool.size, spool.head.headers.content_length
        is_unbounded = spool.head.headers.content_length is None
        while chunk := await read(transport.rate_limit.chunk if transport.rate_limit else 1 << 20):
            await spool.write(chunk)
            if transfer:
                transfer.received = spool.size
            self.bytes_received(request, spool.head, chunk, spool.beginning)
            if is_unbounded:
                self._check_size(exchange, spool.size)
                self._check_stream(spool.head, spool.size, time.monotonic() - started)
            if transport.rate_limit:
                # A read that began before the limit may be far larger than its chunks.
                await self._pay(len(chunk))

    async def _pay(self, size: int) -> None:
        while size > 0 and (limit := self.transport.rate_limit):
            await limit.pay(min(size, limit.chunk))
            size -= limit.chunk

    def _signal(self, signal: object, request: Request, **facts: Any) -> StopDownload | None:
        crawler = self.crawler
        results = crawler.signals.send_catch_log(
            signal, request=request, spider=crawler.spider, **facts
        )
        for _, result in results:
            if isinstance(result, Failure) and isinstance(result.value, StopDownload):
                return result.value
        return None

    def _check_size(self, exchange: Exchange, size: int, *, is_whole: bool = False) -> None:
        most = self.options.max_file_size
        is_bounded = exchange.purpose in (Purpose.SCRIPT_POST, Purpose.COMPARE)
        if is_bounded and size > limits.DOCUMENT_SIZE:
            raise FetchError(f"its answer is larger than {format_size(limits.DOCUMENT_SIZE)}")
        if 0 < most < size and exchange.purpose in (Purpose.COPY, Purpose.SCRIPT_POST):
            reason = f"it is larger than {format_size(most)}"
            raise Refused(Refusal("max_file_size", reason, f"max_file_size={size * is_whole}"))

    def _check_stream(self, head: Head, size: int, seconds: float) -> None:
        options = self.options
        if size > limits.DOCUMENT_SIZE and head.headers.content_type[0] in media.HTML:
            sign = f"a page of more than {format_size(limits.DOCUMENT_SIZE)}"
        elif 0 < options.max_stream_size < size:
            sign = f"past max_stream_size, {format_size(options.max_stream_size)}"
        elif self.transport.has_limited_rate:
            return  # then the pace is ours, not the server's
        elif 0 < options.max_stream_time < seconds:
            sign = f"past max_stream_time, {options.max_stream_time:g} s"
        elif seconds > limits.TRICKLE_SECONDS and size < seconds * limits.TRICKLE_RATE:
            sign = f"a trickle for {seconds:.0f} s"
        else:
            return
        raise FetchError(f"the body seems endless: {sign}", Exit.PROTOCOL)


def _partial_response(request: Request, reply: Reply) -> Response:
    try:
        response = response_for(request.url, reply)
    except FetchError:  # the start of a compressed body
        response = Response(request.url, reply.head.status, scrapy_headers(reply.head.headers))
    response.flags.append("download_stopped")
    return response
