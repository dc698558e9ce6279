"""The Scrapy scheduler: makes a Request of a job only when it can be sent."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Self, cast

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from sitecopy.crawl.exchange import exchange_of
from sitecopy.engine.component import crawl_of

if TYPE_CHECKING:
    from sitecopy.spiders.sitecopy import SitecopySpider

# A subclass's request waits in the downloader for one of ours, so they must not fill it.
_MOST_ADOPTED = 8

WAKE = Request("about:wake")
"""Scheduling this makes an idle engine ask for work now, not at its next heartbeat."""


class FrontierScheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._crawl = crawl_of(crawler)
        self._leased: deque[Request] = deque()
        """Retries, and what a browser is waiting for."""
        self._others: deque[Request] = deque()
        self._others_seen: set[bytes] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def has_pending_requests(self) -> bool:
        crawl = self._crawl
        if self._leased or self._others:
            return not crawl.halted
        with crawl.guard():
            return crawl.flights.may_start() and crawl.frontier.has_work()
        return False

    def enqueue_request(self, request: Request) -> bool:
        if request is WAKE:
            return True
        if exchange_of(request):
            self._leased.append(request)
            return True
        fingerprint = self._crawler.request_fingerprinter.fingerprint(request)
        if fingerprint in self._others_seen and not request.dont_filter:
            return False
        self._others_seen.add(fingerprint)
        self._others.append(request)
        return True

    def next_request(self) -> Request | None:
        if self._leased:
            return self._leased.popleft()
        if self._others and self._crawl.begun and self._adopted() < _MOST_ADOPTED:
            return self._others.popleft()
        with self._crawl.guard():
            if exchange := self._crawl.flights.next():
                return cast("SitecopySpider", self._crawler.spider).request_for(exchange)
        return None

    def _adopted(self) -> int:
        return sum(not exchange_of(request) for request in self._crawler.engine.downloader.active)
