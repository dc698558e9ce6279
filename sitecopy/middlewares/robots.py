"""Fetches each origin's robots.txt once, and holds requests to it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import islice
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured, StopDownload
from scrapy.statscollectors import StatsCollector

from sitecopy.config.modes import conduct_of, coverage_of
from sitecopy.config.options import Options
from sitecopy.crawl.decoding import unpacked
from sitecopy.crawl.exchange import Exchange, Purpose, Reply
from sitecopy.engine.fetching import Fetcher
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.refusals import RequestRefused
from sitecopy.errors import Exit, FetchError
from sitecopy.frontier.base import Job, Mark
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.scope.robots import Robots
from sitecopy.site.refusal import Refused
from sitecopy.web import codings, urls
from sitecopy.web.documents import Role
from sitecopy.web.politeness import Gate

_MOST_PIECES = 8
_BOUND = (Purpose.COPY, Purpose.SCRIPT_POST, Purpose.OTHER, Purpose.COMPARE, Purpose.GLANCE)


class RobotsMiddleware:
    """Refuses what robots.txt disallows, and gives the host's gate its Crawl-delay."""

    def __init__(
        self,
        options: Options,
        robots: Robots,
        profiles: Profiles,
        gate: Gate,
        fetcher: Fetcher,
        save: Callable[[str, Reply], Awaitable[None]],
        stats: StatsCollector,
    ) -> None:
        """`save` puts a robots.txt into the copy."""
        self._options = options
        self._robots = robots
        self._profiles = profiles
        self._gate = gate
        self._fetcher = fetcher
        self._save = save
        self._stats = stats
        self._fetching: dict[str, asyncio.Task[None]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        options, crawl = parts.options, parts.crawl
        if not options.robots or not (options.recursive or options.page_requisites):
            raise NotConfigured
        if options.web_archive and "robots" not in crawl.config.given:
            raise NotConfigured  # it spoke for a server that is not asked, perhaps in another year

        async def save(url: str, reply: Reply) -> None:
            job = Job(url, 0, Role.ASSET, Mark.NOT_A_START | Mark.NO_LINKS)
            exchange = Exchange(job, earlier=crawl.site.version(url))
            is_kept = options.no_clobber and crawl.opening.folder.existing.name_of(url)
            if crawl.follower.keeps(url) and not is_kept:
                parts.saver.save_at_once(exchange, await crawl.classifier.classify(exchange, reply))

        fetcher = Fetcher(crawler, parts.originals)
        gate = crawl.opening.gate
        return cls(options, crawl.robots, crawl.profiles, gate, fetcher, save, crawler.stats)

    async def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        job, parts = exchange.job, urls.split(exchange.job.url)
        if exchange.purpose not in _BOUND or parts.scheme[:4] != "http":
            return
        if job.is_start and not conduct_of(self._options).asks_robots_first:
            return
        if request.meta.get("dont_obey_robotstxt"):
            return
        if not self._robots.knows(parts.origin):
            if parts.origin not in self._fetching:
                self._fetching[parts.origin] = asyncio.ensure_future(self._learn(parts))
            await self._fetching[parts.origin]
        # The user asked for a start URL by name, so that is no robot's doing.
        refusal = None if job.is_start else self._robots.judge(job.url)
        if refusal and job.chain and not self._options.judge_redirects:
            exchange.job = replace(job, marks=job.marks | Mark.NO_LINKS)  # as wget does
        elif refusal:
            if job.role is Role.PAGE:
                refusal = self._profiles.clutter(job.url, is_disallowed=True) or refusal
            self._stats.inc_value(f"sitecopy/refused/{refusal.rule}")
            raise RequestRefused(refusal)

    async def _learn(self, site: urls.Parts) -> None:
        body = b""
        try:
            body = await self._fetch(Job(f"{site.origin}/robots.txt", role=Role.ASSET))
        except FetchError as error:
            if self._options.robots_errors == "refuse":
                self._robots.unreachable(site.origin, str(error), error.code)
                return
        except (Refused, IgnoreRequest, StopDownload):
            pass  # it leads to where we do not go; RFC 9309, 2.3.1.2 reads that as "none"
        if delay := self._robots.learn(site.origin, body):
            self._gate.set_crawl_delay(site.authority, delay)

    async def _fetch(self, job: Job) -> bytes:
        job, reply = await self._fetcher.fetch(job, Purpose.ROBOTS)
        status = reply.head.status
        if status >= 500 or status == 429:
            raise FetchError(f"status {status}", Exit.SERVER)
        if not (200 <= status < 300 and reply.body):
            return b""
        coding = codings.known(reply.head.headers.content_encoding)
        body = b"".join(islice(unpacked(reply.body, coding), _MOST_PIECES))
        if coverage_of(self._options).saves_robots_txt and self._options.writes_folder:
            await self._save(job.url, reply)
        return body
