"""The spider. For each answer it yields a Request for each new link, and then one item."""

from __future__ import annotations

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import nullcontext
from typing import Any, Self, cast

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.spiders import CrawlSpider, Rule
from twisted.python.failure import Failure

from sitecopy.config.configure import PREFIX
from sitecopy.config.options import Options
from sitecopy.crawl.status import Status
from sitecopy.engine import arguments as spider_arguments
from sitecopy.engine import internals, wiring
from sitecopy.engine.answers import Answers
from sitecopy.engine.callbacks import Callbacks
from sitecopy.engine.leases import Lease, Stage
from sitecopy.engine.links import is_site_rule
from sitecopy.engine.parts import EngineParts, is_copy, parts_of, register
from sitecopy.errors import SitecopyError
from sitecopy.frontier.base import Job
from sitecopy.linkextractors import SiteLinkExtractor
from sitecopy.web.documents import Role


class SitecopySpider(CrawlSpider):
    """Copies a site. A subclass can have `start`, `rules` and callbacks, as any CrawlSpider can."""

    name = "sitecopy"
    rules: Sequence[Rule] = (Rule(SiteLinkExtractor()),)  # type: ignore[arg-type]
    _unstarted: Sequence[str] = ()

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        wiring.install(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        # Options never become attributes: one named `start` would hide that method.
        own = spider_arguments.take_own_arguments(cls, SitecopySpider, arguments)
        spider = super().from_crawler(crawler, *args, **own)
        if not is_copy(crawler):
            # `scrapy fetch` and `scrapy parse` put a start() of their own on the class.
            is_inspection = cls.start.__module__.startswith("scrapy.commands")
            _prepare(crawler, spider, arguments, is_inspection=is_inspection)
        spider._connect(parts_of(crawler))
        crawler.signals.connect(spider._start_the_rest, signals.spider_idle)
        return spider

    @classmethod
    def prepare_shell(cls, crawler: Crawler) -> None:
        """Build the crawl for `scrapy shell`, which has no spider until its first fetch."""
        _prepare(crawler, cls, {}, is_inspection=True)

    async def start(self) -> AsyncIterator[Any]:
        self._unstarted = ()
        for url in self._start_urls:
            callbacks = {"callback": None, "errback": None} if self._has_callbacks else {}
            yield self._requests.for_link(Job(url), None, **callbacks)

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """Gives `scrapy parse` the links and the item. A crawl gets them whatever the callback."""
        lease = self._leases.for_url(response.url)
        if lease is None or not self._is_inspection:
            return []
        return [
            *self._answers.requests(lease, response),
            *filter(None, [self._answers.item(lease)]),
        ]

    async def on_response(self, response: Response) -> AsyncIterator[Any]:
        """The callback of every request that is sent. It calls the user's own."""
        lease = self._lease_of(response.request)
        # A sitemap has up to 50,000 links, so only one at a time has them in memory.
        async with self._sitemap_turn if lease.job.role is Role.SITEMAP else nullcontext():
            await self._answers.take_response(lease, response)
            async for output in self._with_copy(lease, response, self._respond(lease, response)):
                yield output

    async def on_failure(self, failure: Failure) -> AsyncIterator[Any]:
        lease, error = self._lease_of(getattr(failure, "request", None)), failure.value
        assert error is not None
        self._answers.take_failure(lease, error)
        async for output in self._with_copy(lease, None, self._fail(lease, error)):
            yield output

    def _start_the_rest(self) -> None:
        """When idle: the URLs in the option `start`, if a subclass's start() skipped ours."""
        urls, self._unstarted = self._unstarted, ()
        for url in urls:
            self.crawler.engine.crawl(self._requests.for_link(Job(url), None))

    async def _with_copy(
        self, lease: Lease, response: Response | None, users: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        """The user's output, then the copy's. A fault in the user's code does not lose the page."""
        fault = None
        try:
            async for output in users:
                yield output
        except Exception as error:
            fault = error
        if not self._is_inspection:
            try:
                with self._control.guard():
                    for request in self._answers.requests(lease, response):
                        yield request
            except Exception as error:  # in a Rule of the user's
                self._answers.note_lost_links(lease, error)
                fault = error
            if item := self._answers.item(lease):
                yield item
            elif not lease.exchange.is_repeat:
                self._saver.save(lease)
        if fault:
            raise fault

    async def _respond(self, lease: Lease, response: Response) -> AsyncIterator[Any]:
        answers, callers = self._answers, lease.callers
        if onward := answers.onward(lease, response):
            # A stored redirect comes as a 304, and a response can stand for another URL's.
            status = response.status if response.status != 304 else 302
            moving = [
                caller
                for caller in callers
                if lease.diversion
                or self._requests.is_ours(caller)
                or not self._callbacks.handles(caller, status)
            ]
            for request in answers.onward_requests(lease, onward, status, moving):
                yield request
            callers = [caller for caller in callers if caller not in moving]
        for caller in callers:
            if not self._requests.is_ours(caller):
                whole = answers.whole(lease, response)
                async for output in self._callbacks.answer(lease, caller, whole):
                    yield output

    async def _fail(self, lease: Lease, error: BaseException) -> AsyncIterator[Any]:
        for caller in lease.callers:
            if not (self._requests.is_ours(caller) or lease.stage is Stage.STOPPED):
                async for output in self._callbacks.fail(lease, caller, error):
                    yield output

    def _lease_of(self, request: Request | None) -> Lease:
        lease = self._leases.of(request)
        assert lease is not None  # only the scheduler gives a request these callbacks
        return lease

    def _connect(self, parts: EngineParts) -> None:
        crawl = parts.crawl
        self._leases, self._requests, self._saver = parts.leases, parts.requests, parts.saver
        self._control, self._is_inspection = crawl.control, parts.is_inspection
        self._requests.callback, self._requests.errback = self.on_response, self.on_failure
        self._callbacks = Callbacks(self)
        self._sitemap_turn = asyncio.Lock()
        self._answers = Answers(
            crawl.opening.folder,
            crawl.control,
            crawl.classifier,
            crawl.drafter,
            crawl.follower,
            parts.originals,
            parts.requests,
            parts.links,
            parts.queue,
        )
        self._start_urls = parts.options.start
        # A start() of the user's replaces `start_urls`, as anywhere, but not an option.
        is_option = not self.start_urls or set(self._start_urls) != set(self.start_urls)
        self._unstarted = self._start_urls if is_option and not parts.is_inspection else ()

        site_rules = internals.take_rules(self, is_site_rule)
        has_stock_rules = internals.has_rules(self)
        is_own = [rule for rule in self.rules if is_site_rule(rule)] != list(SitecopySpider.rules)
        walks = any(rule.callback or rule.errback for rule in site_rules) or (
            has_stock_rules and bool(site_rules) and is_own
        )
        parts.links.use_rules(site_rules, self._rule_callback if walks else None)
        has_start_callback = type(self).parse_start_url is not CrawlSpider.parse_start_url
        self._has_callbacks = walks or has_stock_rules or has_start_callback

    def _rule_callback(self, rule: Rule) -> Callable[..., Any]:
        def callback(response: Response, **cb_kwargs: Any) -> AsyncIterator[Any]:
            users = cast("Callable[..., Any] | None", rule.callback)
            return self.parse_with_rules(response, users, rule.cb_kwargs | cb_kwargs, rule.follow)

        return callback


def _prepare(
    crawler: Crawler,
    spider: SitecopySpider | type[SitecopySpider],
    arguments: dict[str, Any],
    *,
    is_inspection: bool,
) -> None:
    """Check the options and open the store. A SitecopyError goes into the job's status too."""
    is_job = "_job" in arguments  # the API's caller chooses its value, which may be empty
    settings, job = crawler.settings, str(arguments.pop("_job", ""))
    root = arguments.get("output_root") or settings.get(f"{PREFIX}OUTPUT_ROOT")
    status = Status(str(root or Options.output_root), job)
    kind, on_finish = crawler.spidercls, ""
    try:
        has_own_start = is_inspection or kind.start is not SitecopySpider.start
        config = spider_arguments.read_config(
            spider,
            settings,
            arguments,
            has_own_start=has_own_start,
            is_confined=is_job,
            is_inspection=is_inspection,
        )
        scratch = tempfile.TemporaryDirectory(prefix="sitecopy-") if is_inspection else None
        if scratch:
            config = spider_arguments.for_inspection(config, scratch.name)
        on_finish = config.options.on_finish
        if not settings.frozen:
            wiring.install(settings)  # again, in case a subclass's update_settings did not
            wiring.tune(settings, config.options, is_subclass=kind is not SitecopySpider)
        parts = EngineParts(crawler, config, status, is_inspection=is_inspection)
        if parts.options.web_archive and not settings.frozen:
            wiring.use_web_archive(settings)
    except SitecopyError as error:
        status.write(state="failed", exit_code=int(error.code), error=str(error))
        status.hand_over(on_finish)
        raise
    if scratch:
        parts.crawl.resources.callback(scratch.cleanup)
    register(crawler, parts)
