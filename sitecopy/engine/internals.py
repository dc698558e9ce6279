"""Every use of a name that Scrapy does not document. tests/core/test_internals.py guards them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from pydispatch import dispatcher
from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import Crawler
from scrapy.spiders import CrawlSpider, Rule


def finished(engine: ExecutionEngine, requests: Iterable[Request]) -> set[Request]:
    """Those of `requests` that are neither downloading, nor with the spider or the pipelines."""
    slot = engine._slot
    return set(requests) - slot.inprogress if slot else set(requests)


def wake(engine: ExecutionEngine) -> None:
    """Have an idle engine ask the scheduler for work now, not at its next heartbeat."""
    if engine._slot and not engine._slot.closing:
        engine._slot.nextcall.schedule()


def has_receivers(crawler: Crawler, signal: object) -> bool:
    """Sending a signal to nobody takes twenty times as long as asking this."""
    return bool(dispatcher.getReceivers(crawler.signals.sender, signal))


def take_rules(spider: CrawlSpider, is_wanted: Callable[[Rule], bool]) -> list[Rule]:
    """Take these compiled rules from the spider, so that CrawlSpider applies only the others."""
    taken = [rule for rule in spider._rules if is_wanted(rule)]
    spider._rules = [rule for rule in spider._rules if rule not in taken]
    return taken


def has_rules(spider: CrawlSpider) -> bool:
    return bool(spider._rules)


def default_callback(spider: CrawlSpider) -> Callable[..., Any]:
    """What Scrapy calls for a request that names no callback."""
    return spider._parse
