"""The jobs that this process holds, from lease to acknowledgement, and how many it may hold."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from sitecopy.crawl.exchange import Exchange, Stopped
from sitecopy.frontier.base import Job, Mark
from sitecopy.store import visits
from sitecopy.store.records import Outcome, Visit
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

if TYPE_CHECKING:
    from sitecopy.crawl.session import Crawl

MOST_JOBS = 256
_MOST_JOBS_RENDERING = 192
_MOST_BYTES = 6 << 20


class Flights:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self.send: Callable[[Exchange, Iterable[tuple[str, str]]], None]
        """Hands an exchange to the engine at once, with extra headers; set by the spider."""
        self.limit_reached = ""
        self._passed_over = False
        self._most = MOST_JOBS if crawl.options.render == "off" else _MOST_JOBS_RENDERING
        self._held: dict[Exchange, int] = {}
        self._bytes = self._pages = 0
        self._downloading: set[Exchange] = set()
        self._by_host: Counter[str] = Counter()
        self._unrecorded: dict[str, list[asyncio.Future[Visit]]] = {}

    def next(self) -> Exchange | None:
        crawl, most_pages = self._crawl, self._crawl.options.max_pages
        if len(self._held) >= self._most or self._bytes > _MOST_BYTES or not self.may_start():
            return None
        while job := crawl.frontier.lease(self._has_room):
            if most_pages and job.role in (Role.PAGE, Role.SITEMAP) and not job.chain:
                if self._pages >= most_pages:
                    self.limit_reached, self._passed_over = "max_pages", True
                    continue  # never acknowledged, so the next run takes it up
                self._pages += job.role is Role.PAGE
            return self._take(job)
        return None

    @property
    def left_work(self) -> bool:
        """Whether a limit kept any job from being done."""
        return bool(self.limit_reached) and (self._passed_over or self._crawl.frontier.has_work())

    @property
    def is_busy(self) -> bool:
        """Whether the connections have work enough without the links of what has just landed."""
        return (
            len(self._held) > self._crawl.options.connections and self._crawl.frontier.queued() > 99
        )

    def may_start(self) -> bool:
        crawl = self._crawl
        if 0 < crawl.options.quota <= crawl.tally.transferred:
            self.limit_reached = "quota"
            return False
        return crawl.begun and not crawl.halted

    async def obtain(
        self,
        url: str,
        page: Job,
        role: Role = Role.ASSET,
        headers: Iterable[tuple[str, str]] = (),
        *,
        guess: bool = False,
    ) -> Visit:
        """Have `url` in the store now, as a link of `page`, and say what became of it.

        It is fetched once a run, whoever asks. A redirect is one step: `detail` is its target.
        Failing to fetch a `guess` is no error. Raises Stopped if the crawl stops first.
        """
        crawl = self._crawl
        target = urls.resolve(url)
        if target is None:
            return Visit(url, crawl.run.id, Outcome.FAILED, detail="not a valid URL")
        url = urls.without_userinfo(target)
        if url not in self._unrecorded:
            if visit := self._done(url):
                return visit
            link = Link(url, role, relative=True)
            job = Job(url) if url in crawl.options.start else crawl.follower.admit(page, link)
            if isinstance(job, Visit):
                return job
            if job.url != url:
                return await self.obtain(job.url, page, role, headers, guess=guess)
            if guess and not job.is_start:  # only now, so that a refusal is still recorded
                job = replace(job, marks=job.marks | Mark.GUESS)
            self.send(self._take(crawl.frontier.claim(job)), headers)
        return await self._wait_for(url)

    async def obtain_target(self, redirect: Visit, role: Role = Role.ASSET) -> Visit:
        """The same for where a redirect leads, which has been judged as a redirect already."""
        url = redirect.detail
        if url not in self._unrecorded:
            visit = visits.get(self._crawl.store, url)
            if visit and visit.run == self._crawl.run.id:
                return visit
            marks = Mark.NOT_A_START | Mark.NOT_A_PAGE
            job = Job(url, redirect.depth, role, marks, redirect.referrer, (redirect.url,))
            self.send(self._take(self._crawl.frontier.claim(job)), ())
        return await self._wait_for(url)

    def holds(self, exchange: Exchange) -> bool:
        return exchange in self._held

    def landed(self, exchange: Exchange) -> None:
        """The download is over, one way or another."""
        if exchange in self._downloading:
            self._downloading.remove(exchange)
            self._by_host[exchange.job.host] -= 1
            body = exchange.reply and exchange.reply.body
            self._held[exchange] = size = len(body.data) if body else 0
            self._bytes += size

    def recorded(self, visit: Visit) -> None:
        for waiter in self._unrecorded.pop(visit.url, ()):
            if not waiter.done():
                waiter.set_result(visit)

    def release(self, exchange: Exchange, *, done: bool) -> None:
        self.landed(exchange)
        if exchange in self._held:
            self._bytes -= self._held.pop(exchange)
            if done:
                self._crawl.frontier.ack(exchange.job)
            else:
                self._passed_over = True
                self.fail_waiters(exchange.job.url)

    def fail_waiters(self, url: str | None = None) -> None:
        for key in list(self._unrecorded) if url is None else [url]:
            for waiter in self._unrecorded.pop(key, ()):
                if not waiter.done():
                    waiter.set_exception(Stopped())

    async def _wait_for(self, url: str) -> Visit:
        if self._crawl.halted:
            raise Stopped
        waiter: asyncio.Future[Visit] = asyncio.get_running_loop().create_future()
        self._unrecorded[url].append(waiter)
        return await waiter

    def _done(self, url: str) -> Visit | None:
        visit = visits.get(self._crawl.store, url)
        if visit and visit.run == self._crawl.run.id:
            # A link may have been refused where a requisite is not.
            return None if visit.outcome is Outcome.REFUSED else visit
        return None

    def _has_room(self, host: str) -> bool:
        # Twice the connections, so that a request is ready whenever one comes free.
        return self._by_host[host] < 2 * self._crawl.config.for_host(host).connections

    def _take(self, job: Job) -> Exchange:
        exchange = Exchange(job)
        self._held[exchange] = 0
        self._downloading.add(exchange)
        self._by_host[job.host] += 1
        self._unrecorded.setdefault(job.url, [])
        return exchange
