"""Lets a saved resource go: its lease ends, and its file is written when its time comes.

A page's links can be rewritten only once their targets have names, so the writing is done in
batches between items, and for the rest when the crawl closes.
"""

from __future__ import annotations

import asyncio
import time

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from sitecopy.crawl.session import TICK
from sitecopy.engine.component import Component
from sitecopy.items import Resource
from sitecopy.store.records import Outcome
from sitecopy.web.documents import Role


class RewritePipeline(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._closing = asyncio.Event()
        self._writing: asyncio.Task[None] | None = None

    def open_spider(self) -> None:
        self._writing = asyncio.ensure_future(self._write_while_crawling())

    async def close_spider(self) -> None:
        self._closing.set()
        if self._writing:
            await self._writing

    def process_item(self, item: object) -> object:
        if not isinstance(item, Resource):
            return item
        crawl, recorded = self.crawl, item.recorded
        with crawl.guard():
            crawl.flights.release(item.exchange, done=bool(recorded) and not crawl.broken)
        outcome = recorded.visit.outcome if recorded else Outcome.ABSENT
        if outcome in (Outcome.ABSENT, Outcome.REFUSED) or item.exchange.job.role is Role.SITEMAP:
            raise DropItem("no resource of the copy", log_level="DEBUG")
        return item

    async def _write_while_crawling(self) -> None:
        crawl = self.crawl
        with crawl.guard():
            while not (self._closing.is_set() or crawl.halted):
                urls = crawl.folder.take(time.time())
                if urls:
                    await crawl.write(urls)
                try:
                    await asyncio.wait_for(self._closing.wait(), 0.001 if urls else TICK)
                except TimeoutError:
                    continue
