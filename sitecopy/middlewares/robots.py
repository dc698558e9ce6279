"""Fetches each origin's robots.txt once, and holds requests to it."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from itertools import islice

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from sitecopy.crawl import errands
from sitecopy.crawl.analyse import unpacked
from sitecopy.crawl.exchange import Exchange, Purpose, Reply, exchange_of
from sitecopy.engine.component import Component
from sitecopy.errors import Exit, FetchError
from sitecopy.folder.layouts import layout_of
from sitecopy.frontier.base import Job, Mark
from sitecopy.scope.refusal import Refused
from sitecopy.web import codings, urls
from sitecopy.web.documents import Role


class RobotsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.options.robots or not (self.options.recursive or self.options.page_requisites):
            raise NotConfigured
        self._fetching: dict[str, asyncio.Task[None]] = {}

    async def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        if exchange is None or exchange.purpose in (Purpose.ROBOTS, Purpose.LOGIN):
            return
        job, robots, parts = exchange.job, self.crawl.robots, urls.split(request.url)
        if not parts.scheme.startswith("http"):
            return
        if job.is_start and not layout_of(self.options).asks_robots_first:
            return  # wget asks only once there is a link to judge
        if not robots.knows(parts.origin):
            if parts.origin not in self._fetching:
                self._fetching[parts.origin] = asyncio.ensure_future(self._learn(parts))
            await self._fetching[parts.origin]
        # The user asked for a start URL by name, so that is no robot's doing.
        refusal = None if job.is_start else robots.judge(job.url)
        if refusal and job.chain and not self.options.judge_redirects:
            exchange.job = replace(job, marks=job.marks | Mark.NO_LINKS)  # as wget does
        elif refusal:
            self.crawler.stats.inc_value("sitecopy/refused/robots")
            raise Refused(refusal)

    async def _learn(self, site: urls.Parts) -> None:
        crawl, body = self.crawl, b""
        job = Job(f"{site.origin}/robots.txt", role=Role.ASSET)
        try:
            exchange, reply = await errands.fetch(self.crawler, job, Purpose.ROBOTS)
            status = reply.head.status
            if status >= 500 or status == 429:
                raise FetchError(f"status {status}", Exit.SERVER)
            if 200 <= status < 300 and reply.body:
                coding = codings.known(reply.head.headers.get("content-encoding"))
                body = b"".join(islice(unpacked(reply.body, coding), 8))
                await self._save(exchange, reply)
        except FetchError as error:
            if self.options.robots_errors == "refuse":
                crawl.robots.unreachable(site.origin, str(error), error.code)
                return
        except Refused:
            pass  # it redirects to where we do not go; RFC 9309, 2.3.1.2 reads that as "none"
        if delay := crawl.robots.learn(site.origin, body):
            crawl.gate.set_crawl_delay(site.authority, delay)

    async def _save(self, exchange: Exchange, reply: Reply) -> None:
        """wget leaves the file among the others."""
        crawl, options = self.crawl, self.options
        url = exchange.job.url
        if layout_of(options).saves_robots_txt and options.writes_folder and crawl.scope.keeps(url):
            marks = Mark.NOT_A_START | Mark.NO_LINKS
            saving = Exchange(Job(url, 0, Role.ASSET, marks), earlier=crawl.site.version(url))
            saving.reply = reply
            result = await crawl.examiner.examine(saving)
            if not crawl.broken:
                with crawl.guard():
                    crawl.recorder.record(saving, result)
