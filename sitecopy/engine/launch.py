"""Runs a crawl in this process and gives its exit code, for `scrapy crawl` and `sitecopy` alike."""

from __future__ import annotations

import asyncio
import gc
import logging
import re
from collections.abc import Mapping
from pathlib import Path

from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.settings import BaseSettings

from sitecopy.errors import Exit, SitecopyError


def quieten_scrapy(settings: BaseSettings) -> None:
    """Its lists of components and statistics are shown only at the DEBUG level."""
    if settings.get("LOG_LEVEL") not in ("DEBUG", logging.DEBUG):
        # A filter on each logger, because Scrapy sets their level anew as it starts.
        for name in ("scrapy.utils.log", "scrapy.addons", "scrapy.crawler", "scrapy.middleware"):
            logging.getLogger(name).addFilter(lambda record: record.levelno > logging.INFO)


def _check_feeds(settings: BaseSettings) -> None:
    """Scrapy would find out only with the first item, and crawl on without the feed."""
    for uri in map(str, settings.getdict("FEEDS")):
        if not re.search(r"^\w\w+:|%\(", uri):  # a plain path
            try:
                Path(uri).parent.mkdir(parents=True, exist_ok=True)
                Path(uri).open("ab").close()
            except OSError as error:
                message = f"cannot write the feed {uri}: {error.strerror}"
                raise SitecopyError(message, Exit.FILE) from None


def run(process: CrawlerProcessBase, crawler: Crawler, arguments: Mapping[str, object]) -> int:
    """Raises SitecopyError if the crawl cannot start."""
    _check_feeds(crawler.settings)
    debugging = crawler.settings.get("LOG_LEVEL") in ("DEBUG", logging.DEBUG)
    if not debugging:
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
    if not hasattr(crawler.spider, "crawl"):
        return Exit.OK
    return int(crawler.stats.get_value("sitecopy/exit_code", Exit.INTERRUPTED))
