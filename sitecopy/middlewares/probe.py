"""wget's --spider, which asks with HEAD."""

from __future__ import annotations

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from sitecopy.config.modes import conduct_of
from sitecopy.crawl.exchange import Purpose
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.responses import Originals

_WITHOUT_HEAD = (405, 500, 501)


class ProbeMiddleware:
    """Sends a GET only for a document whose links are wanted, or where HEAD is not understood."""

    def __init__(self, originals: Originals) -> None:
        self._originals = originals

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        options = parts.options
        if not (options.spider and conduct_of(options).checks_with_head) or options.method:
            raise NotConfigured
        return cls(parts.originals)

    def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        is_plain = exchange.purpose is Purpose.COPY and request.method == "GET"
        if is_plain and request.url.startswith("http") and not exchange.is_probed:
            exchange.is_probed, request.method = True, "HEAD"

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if request.method != "HEAD" or not exchange_of(request).is_probed:
            return response
        reply = self._originals.sent(request)
        is_wanted = 200 <= response.status < 300 and reply is not None and reply.body is not None
        if is_wanted or response.status in _WITHOUT_HEAD:
            return request.replace(method="GET")
        return response
