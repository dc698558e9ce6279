"""Keeps a run going and ends it: commits, stopping, the closing work and the summary."""

from __future__ import annotations

import asyncio
import logging
import sys

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from sitecopy.crawl import closing
from sitecopy.crawl.exchange import exchange_of
from sitecopy.crawl.session import TICK
from sitecopy.crawl.status import Status
from sitecopy.crawl.summary import summary
from sitecopy.engine.component import Component
from sitecopy.engine.scheduler import WAKE
from sitecopy.errors import SitecopyError
from sitecopy.extensions.progress import Progress
from sitecopy.folder.layouts import layout_of
from sitecopy.items import Resource
from sitecopy.util.text import printable

logger = logging.getLogger("sitecopy")


class Lifecycle(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._status: Status = getattr(crawler.spider, "status")  # noqa: B009
        self._progress = Progress(self.crawl, crawler.settings)
        self._ticking: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[None] | None = None
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._item_lost, signals.item_dropped)
        crawler.signals.connect(self._item_failed, signals.item_error)
        crawler.signals.connect(self._spider_failed, signals.spider_error)

    async def _opened(self) -> None:
        crawl = self.crawl
        await crawl.helper.connect()
        self._status.paths.append(crawl.store.path / "status.json")
        self._status.write(out=self.options.out, run=crawl.run.id)
        self._progress.start()
        verb = "Resuming" if crawl.resumed else "Starting"
        logger.info("%s run %d in %s", verb, crawl.run.id, self.options.out)
        crawl.on_halt += [crawl.flights.fail_waiters, self._close_engine]
        if crawl.fleet:
            crawl.fleet.start(lambda: self.crawler.engine.crawl(WAKE), crawl.halt)
            crawl.on_halt.append(crawl.fleet.stop)
        self._ticking = asyncio.ensure_future(self._tick())

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(TICK)
            if not self.crawler.crawling:  # Scrapy has no signal for the start of a shutdown
                self.crawl.halt("shutdown")
            self.crawl.tick()
            self._progress.update()

    def _close_engine(self) -> None:
        engine = self.crawler.engine
        for slot in engine.downloader.slots.values():
            slot.delay = 0  # what waits there would otherwise leave one delay at a time
        if self._ticking and self.crawler.crawling:
            self._closing = asyncio.ensure_future(
                engine.close_spider_async(reason=self.crawl.halted)
            )

    def _item_lost(self, item: object) -> None:
        """A pipeline ahead of ours dropped it: the user does not want it saved."""
        if isinstance(item, Resource):
            with self.crawl.guard():
                self.crawl.flights.release(item.exchange, done=not self.crawl.broken)
            self.crawl.flights.fail_waiters(item.url)

    def _item_failed(self, item: object, failure: Failure) -> None:
        if isinstance(item, Resource) and self.crawl.flights.holds(item.exchange):
            self._give_up(item.url, failure)

    def _spider_failed(self, failure: Failure, response: object) -> None:
        request = response.request if isinstance(response, Response) else None
        exchange = exchange_of(request) if request else None
        if exchange and self.crawl.flights.holds(exchange):
            self._give_up(exchange.job.url, failure)

    def _give_up(self, url: str, failure: Failure) -> None:
        """A fault in the code may have left half a record, which must not be committed."""
        with self.crawl.guard():
            raise SitecopyError(f"internal error at {url}: {failure.value!r}")

    async def _closed(self, reason: str) -> None:
        crawl = self.crawl
        if self._ticking:
            self._ticking.cancel()
            self._ticking = None
        with crawl.resources:
            ending = await closing.close(crawl, reason)
            self._progress.stop()
            self.crawler.stats.set_value("sitecopy/exit_code", int(ending.code))
            if not self.options.quiet:
                self._say(summary(crawl, ending))
            if crawl.error:
                logger.error("%s", printable(str(crawl.error)))
            self._status.write(
                state="failed" if crawl.error else "stopped" if ending.stopped_by else "finished",
                exit_code=int(ending.code),
                stopped_by=ending.stopped_by or None,
                error=crawl.error and str(crawl.error),
                totals=ending.totals,
            )

    def _say(self, text: str) -> None:
        settings, options = self.crawler.settings, self.options
        if settings.get("LOG_FILE"):
            logger.info("%s", text)
        feeds_stdout = any(str(uri).startswith("stdout") for uri in settings.getdict("FEEDS"))
        stdout_is_taken = (
            feeds_stdout or not layout_of(options).reports_on_stdout or options.output_document
        )
        stream = sys.stderr if stdout_is_taken else sys.stdout
        encoding = stream.encoding or "ascii"
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
