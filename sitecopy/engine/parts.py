"""Builds what the Scrapy components share, once for each crawler."""

from __future__ import annotations

from collections.abc import Callable
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from sitecopy.config.configure import Config
from sitecopy.crawl.parts import Crawl
from sitecopy.crawl.status import Status
from sitecopy.engine import internals
from sitecopy.engine.leases import Lease, Leases
from sitecopy.engine.links import LinkRequests
from sitecopy.engine.queue import RequestQueue
from sitecopy.engine.requests import Requests
from sitecopy.engine.responses import Originals
from sitecopy.engine.saver import Saver
from sitecopy.engine.start_method import StartMethod
from sitecopy.engine.transport import Transport
from sitecopy.web.outages import Outages

_BUSY_QUEUE = 100


class EngineParts:
    """Like Crawl, it has no behaviour: only `from_crawler` methods read it."""

    def __init__(
        self, crawler: Crawler, config: Config, status: Status, *, is_inspection: bool
    ) -> None:
        """An inspection is `scrapy fetch`, `parse` or `shell`: it follows no links."""

        def is_busy() -> bool:
            has_spare = len(self.leases) > config.options.connections
            return has_spare and frontier.queued() >= _BUSY_QUEUE

        def end(lease: Lease) -> None:
            self.crawl.tripwire.release(lease.exchange)
            self.saver.end(lease)
            self.originals.forget(lease.request)

        def fingerprint(request: Request) -> bytes:
            return crawler.request_fingerprinter.fingerprint(request)

        self.status = status
        self.is_inspection = is_inspection
        self.crawl = crawl = Crawl(config, is_busy)
        self.options = options = crawl.config.options
        frontier = crawl.opening.frontier
        self.originals = Originals(crawl.partials)
        outages = Outages(options.max_outage, frontier.memo if crawl.opening.fleet else None)
        self.transport = Transport(
            options,
            crawl.opening.gate,
            crawl.opening.rate_limit,
            outages,
            crawl.control,
            crawl.budget,
            crawl.exclusions,
        )
        credentials = crawl.access.credentials
        start_method = StartMethod(options.method, credentials, crawl.site.store)
        self.requests = Requests(credentials, start_method)
        self.links = LinkRequests(crawl.follower, self.requests)
        self.leases = Leases(config, lambda out: internals.finished(crawler.engine, out), end)
        self.saver = Saver(
            crawl.control,
            crawl.drafter,
            crawl.opening,
            crawl.follower,
            crawl.budget,
            crawl.tally,
            lambda key: crawler.stats.inc_value(key),
        )
        self.queue = RequestQueue(
            crawl.site,
            frontier,
            crawl.follower,
            crawl.starts,
            crawl.budget,
            self.leases,
            self.requests,
            fingerprint,
            follows_links=not is_inspection,
        )


_BY_CRAWLER: WeakKeyDictionary[Crawler, EngineParts] = WeakKeyDictionary()


def register(crawler: Crawler, parts: EngineParts) -> None:
    _BY_CRAWLER[crawler] = parts


def is_copy(crawler: Crawler) -> bool:
    return crawler in _BY_CRAWLER


def parts_of(crawler: Crawler) -> EngineParts:
    """Raises NotConfigured for a spider that is not ours, so that our components leave it alone."""
    if crawler not in _BY_CRAWLER:
        # `scrapy shell` builds the components before the spider.
        prepare: Callable[[Crawler], None] | None = getattr(
            crawler.spidercls, "prepare_shell", None
        )
        if prepare is None:
            raise NotConfigured
        prepare(crawler)
    return _BY_CRAWLER[crawler]
