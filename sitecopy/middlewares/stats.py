"""Scrapy's `downloader/*` statistics."""

from __future__ import annotations

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector
from scrapy.utils.python import global_object_name

from sitecopy.crawl.exchange import Purpose
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.responses import Originals

_LINE_OVERHEAD = len("  HTTP/1.1\r\n\r\n")


class StatsMiddleware:
    """Counts what went over the wire.

    Scrapy's DownloaderStats would count a decoded body, nothing of one that is in a file, and
    answers from the store as well.
    """

    def __init__(self, originals: Originals, stats: StatsCollector) -> None:
        self._originals = originals
        self._count = stats.inc_value  # Scrapy's collector is slow to look a method up

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("DOWNLOADER_STATS"):
            raise NotConfigured
        return cls(parts_of(crawler).originals, crawler.stats)

    def process_request(self, request: Request) -> None:
        if exchange_of(request).purpose is not Purpose.RENDER:
            self._count("downloader/request_count")
            self._count(f"downloader/request_method_count/{request.method}")

    def process_response(self, request: Request, response: Response) -> Response:
        reply, count = self._originals.sent(request), self._count
        if reply is not None:
            head = reply.head
            sent = len(head.method) + len(request.url) + len(head.request_headers)
            count("downloader/request_bytes", sent + len(request.body) + _LINE_OVERHEAD)
            received = sum(len(name) + len(value) + 4 for name, value in head.headers)
            received += len(head.reason) + (reply.body.size if reply.body else 0)
            count("downloader/response_bytes", received + _LINE_OVERHEAD)
            count("downloader/response_count")
            count(f"downloader/response_status_count/{head.status}")
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._count("downloader/exception_count")
        kind = global_object_name(type(exception))
        self._count(f"downloader/exception_type_count/{kind}")
