"""What holds for every download, whichever handler makes it: politeness, quota and stopping."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable

from scrapy import Request
from scrapy.http import Response

from sitecopy.config.options import Options
from sitecopy.crawl.budget import Budget
from sitecopy.crawl.control import Control, Stopped
from sitecopy.crawl.exchange import Purpose
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.responses import raw_headers
from sitecopy.folder.layouts import layout_of
from sitecopy.web import limits
from sitecopy.web.politeness import STRAIN_STATUSES, Gate, RateLimit, back_off

Download = Callable[[Request], Awaitable[Response]]

_ENCODINGS = {"auto": "gzip, br, zstd", "gzip": "gzip", "none": "identity"}


class Transport:
    """Lets a download through its host's gate, and tells the gate how the host is doing."""

    def __init__(self, options: Options, gate: Gate, control: Control, budget: Budget) -> None:
        self._gate = gate
        self._control = control
        self._budget = budget
        self._first_pause = back_off(1, options.waitretry)
        self.rate_limit = RateLimit(options.limit_rate) if options.limit_rate else None
        self.default_headers = {
            "User-Agent": options.user_agent,
            "Accept": layout_of(options).accept,
            "Accept-Encoding": _ENCODINGS[options.compression],
        }

    async def send(self, request: Request, download: Download) -> Response:
        """Raises Stopped if the crawl stops first."""
        exchange = exchange_of(request)
        host = exchange.job.host
        async with self._control.interruptible():
            await self._gate.enter(host)
            try:
                if exchange.purpose is Purpose.COPY and self._budget.is_spent():
                    raise Stopped
                response = await download(request)
                self._report(host, response, request.meta.get("download_latency", 0.0))
                return response
            finally:
                self._gate.leave(host)

    def _report(self, host: str, response: Response, latency: float) -> None:
        if response.status not in STRAIN_STATUSES:
            self._gate.answered(host, latency)
            return
        pause = raw_headers(response.headers).retry_after(time.time())
        is_usable = pause is not None and pause <= limits.RETRY_AFTER
        self._gate.strained(host, pause if pause is not None and is_usable else self._first_pause)
