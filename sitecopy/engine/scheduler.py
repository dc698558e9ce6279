"""The Scrapy scheduler: makes a Request of a job only when it can be sent."""

from __future__ import annotations

from typing import Self

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.statscollectors import StatsCollector

from sitecopy.crawl.control import Control
from sitecopy.engine.leases import Leases
from sitecopy.engine.parts import parts_of
from sitecopy.engine.queue import RequestQueue


class FrontierScheduler(BaseScheduler):
    """Keeps the queue in the frontier, which outlives a kill and which workers can share."""

    def __init__(
        self, queue: RequestQueue, leases: Leases, control: Control, stats: StatsCollector
    ) -> None:
        self._queue = queue
        self._leases = leases
        self._control = control
        self._count = stats.inc_value

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        return cls(parts.queue, parts.leases, parts.crawl.control, crawler.stats)

    def has_pending_requests(self) -> bool:
        self._leases.sweep()
        if self._control.halted:
            return False
        if self._control.is_paused or self._control.is_being_steered:
            return True
        with self._control.guard():
            return not self._control.has_begun or bool(self._leases) or self._queue.has_work()
        return False

    def enqueue_request(self, request: Request) -> bool:
        is_taken = self._leases.requeue(request)
        if not (is_taken or self._control.broken):
            with self._control.guard():
                is_taken = self._queue.add(request)
        if is_taken:
            self._count("scheduler/enqueued")
        return is_taken

    def next_request(self) -> Request | None:
        request = self._leases.start_next() or self._lease()
        if request is None:
            # Only now, so that the engine's turn costs one sweep however many requests it takes.
            self._leases.sweep()
            request = self._lease()
        if request is not None:
            self._count("scheduler/dequeued")
        return request

    def close(self, reason: str) -> None:
        self._leases.sweep()

    def _lease(self) -> Request | None:
        if self._control.has_begun and not (self._control.halted or self._control.is_paused):
            with self._control.guard():
                self._queue.lease_next()
        return self._leases.start_next()
