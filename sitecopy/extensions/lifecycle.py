"""Begins a run, keeps it going and ends it: the login, commits, stopping and the summary."""

from __future__ import annotations

import asyncio
import logging
import sys
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from sitecopy.config.modes import conduct_of, coverage_of
from sitecopy.crawl import remembering
from sitecopy.crawl.control import TICK, Stopped
from sitecopy.crawl.exchange import Exchange, Reply
from sitecopy.crawl.summary import profile_facts, summary
from sitecopy.engine import internals
from sitecopy.engine.fetching import Fetcher
from sitecopy.engine.launch import OUR_COMMAND
from sitecopy.engine.parts import EngineParts, parts_of
from sitecopy.engine.url_list import fetch_list
from sitecopy.errors import Exit, SitecopyError
from sitecopy.extensions.live import LiveView
from sitecopy.extensions.progress import Progress
from sitecopy.frontier.base import Job, Mark
from sitecopy.history.difference import has_changed
from sitecopy.report.patterns import given_up
from sitecopy.report.provenance import Provenance
from sitecopy.util.text import printable

logger = logging.getLogger("sitecopy")


class Lifecycle:
    """Opens and closes the parts with the spider. It is the one component that sees them all."""

    def __init__(self, crawler: Crawler, parts: EngineParts) -> None:
        self.crawler = crawler
        self._parts = parts
        self._crawl = crawl = parts.crawl
        self._options = parts.options
        self._control = crawl.control
        self._progress = Progress(
            parts.options, crawl.tally, crawl.opening.frontier, crawler.settings
        )
        self._ticking: asyncio.Task[None] | None = None
        self._tasks: list[asyncio.Task[None]] = []
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, parts_of(crawler))

    async def _opened(self) -> None:
        crawl, control, status = self._crawl, self._control, self._parts.status
        status.paths.append(crawl.site.store.path / "status.json")
        status.write(out=self._options.out, run=crawl.site.run.id)
        for line in () if self._options.quiet else remembering.lines(crawl.config):
            self._say(printable(line))
        self._progress.start()
        verb = "Resuming" if crawl.opening.is_resumed else "Starting"
        logger.info("%s run %d in %s", verb, crawl.site.run.id, self._options.out)
        control.on_halt += [self._parts.leases.stop_waiters, self._close_engine]
        if fleet := crawl.opening.fleet:
            fleet.start(lambda: internals.wake(self.crawler.engine), control.halt)
            control.on_halt.append(fleet.stop)
        self._ticking = asyncio.ensure_future(self._tick())
        self._show_live()
        crawl.room.check()
        if crawl.access.credentials.login_url or crawl.config.list_url:
            self._tasks.append(asyncio.ensure_future(self._prepare()))
        else:
            control.has_begun = True

    def _show_live(self) -> None:
        if self._parts.is_inspection:
            return
        try:
            view = LiveView(self._parts, lambda: internals.wake(self.crawler.engine))
        except OSError as error:
            logger.warning("this crawl cannot be watched or steered: %s", error)
        else:
            self._crawl.resources.callback(view.close)

    async def _prepare(self) -> None:
        """The requests that come before all others."""
        from sitecopy.engine.login import log_in  # it parses HTML, which few crawls need

        step, credentials = "the login", self._crawl.access.credentials
        try:
            fetcher = Fetcher(self.crawler, self._parts.originals)
            if credentials.login_url:
                await log_in(fetcher, credentials)
            if self._crawl.config.list_url:
                step = "input_file"
                await self._take_list(fetcher)
        except Stopped:
            return
        except SitecopyError as error:
            self._control.halt("error", error)
        except Exception as error:  # in a middleware of the user's
            self._control.halt("error", SitecopyError(f"{step} failed: {error!r}"))
        self._control.has_begun = True
        internals.wake(self.crawler.engine)

    async def _take_list(self, fetcher: Fetcher) -> None:
        crawl, options = self._crawl, self._options

        async def save(url: str, reply: Reply) -> None:
            if coverage_of(options).saves_url_list and options.writes_folder:
                job = Job(url, marks=Mark.NOT_A_START | Mark.NO_LINKS)
                exchange = Exchange(job, earlier=crawl.site.version(url))
                result = await crawl.classifier.classify(exchange, reply)
                self._parts.saver.save_at_once(exchange, result)

        listed = await fetch_list(fetcher, crawl.config.list_url, options, save)
        with self._control.guard():
            for url in listed:
                crawl.starts.add_listed(url)
            crawl.follower.offer([Job(url) for url in listed])

    async def _tick(self) -> None:
        control, tally = self._control, self._crawl.tally
        while True:
            await asyncio.sleep(TICK)
            # Scrapy has no signal for the start of a shutdown. Its shell is never "crawling".
            if not (self.crawler.crawling or self._parts.is_inspection):
                control.halt("shutdown")
            self._parts.leases.sweep()
            self._save_starts()
            control.commit()
            self._crawl.budget.share_bytes()
            self._crawl.room.check()
            if 0 < self._options.max_time <= tally.elapsed:
                control.halt("max_time")
            if not control.broken:
                self._progress.update()

    def _save_starts(self) -> None:
        if not self._control.broken:
            with self._control.guard():
                self._crawl.starts.save()

    def _close_engine(self) -> None:
        engine = self.crawler.engine
        for slot in engine.downloader.slots.values():
            slot.delay = 0  # what waits there would otherwise leave one delay at a time
        if self._ticking and self.crawler.crawling:
            closing = engine.close_spider_async(reason=self._control.halted)
            self._tasks.append(asyncio.ensure_future(closing))

    async def _closed(self, reason: str) -> None:
        crawl, control = self._crawl, self._control
        if self._ticking:
            self._ticking.cancel()
            self._ticking = None
        with crawl.resources:
            if self._parts.is_inspection:
                control.halt(reason)
                return
            self._save_starts()
            if reason == "start_error":
                control.error = SitecopyError("the spider's start() raised an exception")
            spider = self.crawler.spidercls.name
            is_our_command = self.crawler.settings.getbool(OUR_COMMAND)
            ending = await crawl.closer.close(reason, "" if is_our_command else spider)
            self._progress.stop()
            self.crawler.stats.set_value("sitecopy/exit_code", int(ending.code))
            if not self._options.quiet:
                self._say(summary(crawl.site, crawl.tally, ending))
            if control.error:
                logger.error("%s", printable(str(control.error)))
            origin = Provenance.of(crawl.site) if ending.gaps else None
            state = "stopped" if ending.stopped_by else "finished"
            self._parts.status.write(
                state="failed" if control.error else state,
                exit_code=int(ending.code),
                stopped_by=ending.stopped_by or None,
                error=control.error and str(control.error),
                totals=ending.totals,
                complete=bool(ending.gaps and ending.gaps.is_complete and not control.error),
                changed=ending.gaps and has_changed(crawl.site),
                gaps=ending.gaps and ending.gaps.as_json(),
                profiles=ending.gaps and profile_facts(crawl.site),
                patterns=ending.gaps and [each._asdict() for each in given_up(crawl.site)],
                web_archive=origin.as_json() if origin else None,
            )
        # Only now is the folder free for the command to export, publish or prune.
        if not self._parts.status.hand_over(self._options.on_finish) and not ending.code:
            self.crawler.stats.set_value("sitecopy/exit_code", int(Exit.OTHER))

    def _say(self, text: str) -> None:
        settings, options = self.crawler.settings, self._options
        if settings.get("LOG_FILE"):
            logger.info("%s", text)
            if not conduct_of(options).reports_on_stdout:
                return  # as in wget, the log file takes the place of standard error
        feeds_stdout = any(str(uri).startswith("stdout") for uri in settings.getdict("FEEDS"))
        is_free = conduct_of(options).reports_on_stdout and not (
            feeds_stdout or options.output_document
        )
        stream = sys.stdout if is_free else sys.stderr
        encoding = stream.encoding or "ascii"
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
