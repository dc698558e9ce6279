"""The jobs that this process holds, from the frontier's lease to its acknowledgement."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Request

from sitecopy.config.configure import Config
from sitecopy.config.modes import conduct_of
from sitecopy.crawl.control import Stopped
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.frontier.base import Job
from sitecopy.items import Resource
from sitecopy.site.refusal import Refusal
from sitecopy.site.transition import Failure, Record

MOST_JOBS = 256
_MOST_JOBS_RENDERING = 192
_MOST_BYTES = 6 << 20
_MOST_BYTES_RENDERING = 32 << 20
"""Pages wait for the browser's first samples, and meanwhile others can be fetched."""


class Stage(Enum):
    """How far a lease has come."""

    SENT = auto()
    ANSWERED = auto()
    """The spider has seen its response or its failure."""
    SAVED = auto()
    """Its record is part of the copy, and its links are queued."""
    RELEASED = auto()
    """Its file may be written."""
    DROPPED = auto()
    """A pipeline has dropped its item, and its links go with that."""
    STOPPED = auto()
    """The crawl stopped first, so the job stays in the frontier."""


@dataclass(slots=True, eq=False)
class Lease:
    """One URL on its way from the scheduler to the end of the item pipelines."""

    exchange: Exchange
    request: Request
    """The one that is in the engine now; a retry replaces it."""
    callers: list[Request] = field(default_factory=list)
    """The user's requests for this URL. The first gave `request` its headers and meta."""
    diversion: Request | None = None
    """What a downloader middleware asked for instead, at another URL."""
    size: int | None = None
    """Of the response in memory; None while it is downloading."""
    stage: Stage = Stage.SENT
    record: Record | None = None
    instead: Failure | Refusal | None = None
    """What to record if the item is never saved."""
    yielded: dict[str, Job] = field(default_factory=dict)
    """The links that the spider has yielded, until they reach the scheduler."""
    held_jobs: list[Job] = field(default_factory=list)
    held_steps: list[Callable[[], None]] = field(default_factory=list)
    """With `held_jobs`, what the scheduler has to do for those links once the item is saved."""

    @property
    def job(self) -> Job:
        return self.exchange.job

    @property
    def is_saved(self) -> bool:
        return self.stage is Stage.SAVED or self.stage is Stage.RELEASED

    def leave_out(self, reason: str) -> None:
        self.instead = Refusal("middleware", reason)


class Leases:
    """The one owner of every lease. `sweep` ends each, whatever became of its request.

    Scrapy has no signal for "this request is over": a middleware can drop or replace it at many
    points. So a lease ends when the engine no longer has its request, and at no other time.
    """

    def __init__(
        self,
        config: Config,
        finished: Callable[[Iterable[Request]], set[Request]],
        end: Callable[[Lease], None],
    ) -> None:
        """`finished` picks the requests that have left the engine; `end` records their fate."""
        self._config = config
        self._asks_in_turn = conduct_of(config.options).asks_in_turn
        self._finished = finished
        self._end = end
        self.uses_browser = False
        self.connections = 0
        """If set, it takes the place of every host's option."""
        self._running: dict[Request, Lease] = {}
        self._waiting: dict[Request, Lease] = {}
        """Those whose requests are about to go to the engine."""
        self._by_url: dict[str, Lease] = {}
        self._downloading: Counter[str] = Counter()
        self._bytes = 0
        self._waiters: dict[Lease, list[asyncio.Future[Record]]] = {}

    def __len__(self) -> int:
        return len(self._running) + len(self._waiting)

    @property
    def is_full(self) -> bool:
        if self.uses_browser:
            return len(self) >= _MOST_JOBS_RENDERING or self._bytes > _MOST_BYTES_RENDERING
        return len(self) >= MOST_JOBS or self._bytes > _MOST_BYTES

    def has_room(self, host: str) -> bool:
        connections = self.connections or self._config.for_host(host).connections
        if connections == 1 and self._asks_in_turn:
            return not self._downloading[host]
        # Twice the connections, so that a request is ready whenever one comes free.
        return self._downloading[host] < 2 * connections

    def of(self, request: Request | None) -> Lease | None:
        return self._running.get(request) if request else None

    def for_url(self, url: str) -> Lease | None:
        return self._by_url.get(url)

    def for_item(self, item: Any) -> Lease | None:
        """The lease whose Resource this is, even if it has been copied into another type."""
        url = None
        if isinstance(item, Resource):
            url = item.url
        elif ItemAdapter.is_item(item) and "outcome" in (fields := ItemAdapter(item)):
            url = fields.get("url")
        lease = self._by_url.get(url) if isinstance(url, str) else None
        return lease if lease and lease.record and lease.stage is Stage.ANSWERED else None

    def add(self, lease: Lease) -> None:
        self._waiting[lease.request] = lease
        self._downloading[lease.job.host] += 1
        if lease.exchange.purpose is Purpose.COPY:
            self._by_url[lease.job.url] = lease

    def rename(self, lease: Lease, job: Job) -> None:
        self._by_url[job.url] = self._by_url.pop(lease.job.url)
        lease.exchange.job = job

    def start_next(self) -> Request | None:
        """A request that waits to go to the engine."""
        for request in self._waiting:
            self._running[request] = self._waiting.pop(request)
            return request
        return None

    def hand_on(self, lease: Lease, request: Request) -> None:
        """`request` takes the place of the lease's. It is lost unless `requeue` sees it next."""
        del self._running[lease.request]
        self._running[request], lease.request = lease, request

    def requeue(self, request: Request) -> bool:
        """False if the request is not one that was handed a lease."""
        lease = self._running.get(request)
        if lease is None or lease.size is not None:
            return False
        self._waiting[request] = self._running.pop(request)
        return True

    def landed(self, lease: Lease, size: int) -> None:
        """The download is over, one way or another."""
        if lease.size is None:
            lease.size = size
            self._bytes += size
            self._downloading[lease.job.host] -= 1

    async def record_of(self, lease: Lease) -> Record:
        """As soon as it is saved, which is before any rendering. Raises Stopped."""
        if lease.is_saved and lease.record:
            return lease.record
        waiter: asyncio.Future[Record] = asyncio.get_running_loop().create_future()
        self._waiters.setdefault(lease, []).append(waiter)
        return await waiter

    def tell_waiters(self, lease: Lease) -> None:
        for waiter in self._waiters.pop(lease, ()):
            if waiter.done():
                continue
            if lease.is_saved and lease.record:
                waiter.set_result(lease.record)
            else:
                waiter.set_exception(Stopped())

    def stop_waiters(self) -> None:
        for lease in list(self._waiters):
            self.tell_waiters(lease)

    def sweep(self) -> None:
        for request in self._finished(self._running):
            lease = self._running.pop(request)
            self.landed(lease, 0)
            self._bytes -= lease.size or 0
            if self._by_url.get(lease.job.url) is lease:
                del self._by_url[lease.job.url]
            self._end(lease)
            self.tell_waiters(lease)
