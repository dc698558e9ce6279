"""What holds for every download, whichever handler makes it: politeness, quota and stopping."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

from scrapy import Request
from scrapy.http import HtmlResponse, Response

from sitecopy.config.modes import conduct_of
from sitecopy.config.options import Options
from sitecopy.crawl.budget import Budget
from sitecopy.crawl.control import Control, Stopped
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.responses import FileResponse, raw_headers
from sitecopy.frontier.base import Job
from sitecopy.scope.exclusions import Exclusions
from sitecopy.site.refusal import Refused
from sitecopy.web import accept, limits, urls
from sitecopy.web.open_files import IdleConnections, most_downloads
from sitecopy.web.outages import Outages
from sitecopy.web.politeness import STRAIN_STATUSES, Gate, RateLimit, back_off

Download = Callable[[Request], Awaitable[Response]]

_ENCODINGS = {"auto": "gzip, br, zstd", "gzip": "gzip", "none": "identity"}
_LARGEST_PROBE = 1 << 20


@dataclass(slots=True)
class LiveTransfer:
    """A download for the copy that is under way."""

    job: Job
    began: float
    received: int = 0
    total: int | None = None


class Transport:
    """Lets a download through its host's gate, and tells the gate how the host is doing."""

    def __init__(
        self,
        options: Options,
        gate: Gate,
        rate_limit: RateLimit | None,
        outages: Outages,
        control: Control,
        budget: Budget,
        exclusions: Exclusions,
    ) -> None:
        self._exclusions = exclusions
        self._gate = gate
        self._control = control
        self._budget = budget
        self._first_pause = back_off(1, options.waitretry)
        self._room = asyncio.Semaphore(most_downloads())
        self.idle = IdleConnections(most_downloads())
        self.outages = outages
        self.rate_limit = rate_limit
        self.has_limited_rate = rate_limit is not None
        self.transfers: dict[Request, LiveTransfer] = {}
        """The longest-running first."""
        self._acts_as_browser = conduct_of(options).acts_as_browser
        self._headers = {
            "User-Agent": options.user_agent,
            **accept.ANYTHING,
            "Accept-Encoding": _ENCODINGS[options.compression],
        }
        if options.ignore_length:
            self._headers["Connection"] = "close"

    def limit_rate(self, rate: int) -> None:
        """From now on, for the transfers under way too. 0 lifts the limit."""
        self.rate_limit = RateLimit(rate) if rate else None
        self.has_limited_rate |= bool(rate)

    def default_headers(self, exchange: Exchange) -> dict[str, str]:
        """Any that the request has by now take their place."""
        job, headers = exchange.job, self._headers.copy()
        if self._acts_as_browser:
            headers |= accept.as_browser(job.asked_for, job.role, job.marks)
        if exchange.wants_uncompressed:
            headers["Accept-Encoding"] = _ENCODINGS["none"]
        return headers

    async def send(self, request: Request, download: Download) -> Response:
        """Raises Stopped if the crawl stops first."""
        exchange = exchange_of(request)
        host = exchange.job.host
        async with self._control.interruptible(exchange.job_of_copy):
            self._check_wanted(exchange)
            self.outages.admit(host)
            async with self.turn(host):
                self._budget.share_bytes()
                if exchange.purpose is Purpose.COPY and self._budget.is_spent():
                    raise Stopped
                sent = time.monotonic()
                with self._listed(request, exchange):
                    response = await download(request)
                self._budget.share_bytes()  # before another worker has this connection
                if exchange.purpose is Purpose.COPY and request.method == "GET":
                    self._note_answer(host, exchange, response, sent)
                self._report(host, response, request.meta.get("download_latency", 0.0))
                return response

    async def relay(self, request: Request, download: Download) -> Response:
        """As `send`, for a download that asks another host, and takes its own turns there."""
        exchange = exchange_of(request)
        async with self._control.interruptible(exchange.job_of_copy):
            self._check_wanted(exchange)
            await self._control.wait_out_pause()
            self._budget.share_bytes()
            if exchange.purpose is Purpose.COPY and self._budget.is_spent():
                raise Stopped
            with self._listed(request, exchange):
                return await download(request)

    def _check_wanted(self, exchange: Exchange) -> None:
        """It may have been skipped or excluded on its way through the middlewares."""
        if (job := exchange.job_of_copy) and (refusal := self._exclusions.refuse(job)):
            raise Refused(refusal)

    @contextmanager
    def _listed(self, request: Request, exchange: Exchange) -> Iterator[None]:
        if job := exchange.job_of_copy:
            self.transfers[request] = LiveTransfer(job, time.monotonic())
        try:
            yield
        finally:
            self.transfers.pop(request, None)

    @asynccontextmanager
    async def turn(self, host: str) -> AsyncIterator[None]:
        """The gate comes first, so that a host that keeps us waiting takes no room from others."""
        await self._gate.enter(host)
        try:
            if not self._room.locked():
                async with self._room:
                    yield
                return
        finally:
            self._gate.leave(host)
        # Requests that waited for room behind the gate would start with no pause between them.
        async with self._room:
            await self._gate.enter(host)
            try:
                yield
            finally:
                self._gate.leave(host)

    def _note_answer(self, host: str, exchange: Exchange, response: Response, sent: float) -> None:
        held = exchange.earlier.capture if exchange.earlier else None
        if response.status == 304 and held:
            is_page = "html" in held.content.media_type
            is_large = held.content.size > _LARGEST_PROBE
        elif response.status == 200:
            is_page = isinstance(response, HtmlResponse)
            length = response.headers.get("Content-Length") or b""  # `spider` reads no body
            size = int(length) if length.isdigit() and len(length) < 20 else len(response.body)
            is_large = isinstance(response, FileResponse) or size > _LARGEST_PROBE
        else:
            return
        url = exchange.job.url
        if is_large:
            url, is_page = f"{urls.split(url).origin}/robots.txt", False
        self.outages.answered(host, url, sent, is_page=is_page)

    def _report(self, host: str, response: Response, latency: float) -> None:
        if response.status not in STRAIN_STATUSES:
            is_page = response.status == 200 and isinstance(response, HtmlResponse)
            self._gate.answered(host, latency, is_page=is_page)
            return
        pause = raw_headers(response.headers).retry_after(time.time())
        is_usable = pause is not None and pause <= limits.RETRY_AFTER
        self._gate.strained(host, pause if pause is not None and is_usable else self._first_pause)
