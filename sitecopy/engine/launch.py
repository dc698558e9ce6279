"""Runs a crawl in this process and gives its exit code, for `scrapy crawl` and `sitecopy` alike."""

from __future__ import annotations

import asyncio
import gc
import logging
import os
from collections.abc import Mapping

from scrapy.crawler import AsyncCrawlerProcess, Crawler, CrawlerProcessBase
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.conf import feed_process_params_from_cli
from scrapy.utils.misc import load_object

from sitecopy.engine import setting_checks
from sitecopy.engine.wiring import is_debugging
from sitecopy.errors import Exit, SitecopyError

OUR_COMMAND = "STARTED_BY_SITECOPY"
"""A setting that is true unless `scrapy crawl` or another program has started the crawl."""

_SPIDER = "sitecopy.spiders.sitecopy.SitecopySpider"
_SCRAPYS_ARGUMENTS = {"self", "cls", "crawler", "crawler_or_spidercls"}


def crawl(values: Mapping[str, object], overrides: Mapping[str, object], feed: str | None) -> int:
    """Run the spider as `scrapy crawl` would, from any directory."""
    settings = Settings()
    settings.setmodule("sitecopy.settings", "project")
    if module := os.environ.get("SCRAPY_SETTINGS_MODULE"):
        try:
            settings.setmodule(module, "project")
        except ImportError as error:
            raise SitecopyError(f"SCRAPY_SETTINGS_MODULE: {error}") from None
    setting_checks.apply(settings, overrides.items())
    setting_checks.check_process(settings)
    if feed:
        try:
            feeds = feed_process_params_from_cli(settings, [], overwrite_output=[feed])
        except UsageError as error:
            raise SitecopyError(f"-O: {error}", Exit.USAGE) from None
        settings.set("FEEDS", feeds, "cmdline")
    settings.set(OUR_COMMAND, True)
    quieten_scrapy(settings)
    spider = load_object(_SPIDER)
    try:
        process = AsyncCrawlerProcess(settings)
    except ValueError as error:
        raise SitecopyError(f"bad setting: {error}", Exit.USAGE) from None
    return run(process, process.create_crawler(spider), values)


def quieten_scrapy(settings: BaseSettings) -> None:
    """Its lists of components and statistics are shown only at the DEBUG level."""
    if not is_debugging(settings):
        # A filter on each logger, because Scrapy sets their level anew as it starts.
        for name in ("scrapy.utils.log", "scrapy.addons", "scrapy.crawler", "scrapy.middleware"):
            logging.getLogger(name).addFilter(lambda record: record.levelno > logging.INFO)


def run(process: CrawlerProcessBase, crawler: Crawler, arguments: Mapping[str, object]) -> int:
    """Raises SitecopyError if the crawl cannot start."""
    if taken := arguments.keys() & _SCRAPYS_ARGUMENTS:
        raise SitecopyError(f"unknown option {min(taken)}", Exit.USAGE)
    if not is_debugging(crawler.settings):
        logging.getLogger("scrapy").setLevel(logging.WARNING)
    # The modules loaded so far stay for good, so the collector need not look at them again.
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)
    gc.enable()
    task = process.crawl(crawler, **arguments)
    process.start()
    gc.freeze()  # or the interpreter would go through everything once more as it exits
    if isinstance(task, asyncio.Task) and task.done() and not task.cancelled():
        task.result()
    if crawler.spider is None or process.bootstrap_failed:
        raise SitecopyError("the crawl could not start")
    return int(crawler.stats.get_value("sitecopy/exit_code", Exit.INTERRUPTED))
