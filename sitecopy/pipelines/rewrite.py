"""Rewrites a saved resource's links, and writes its file.

That can be done only once its targets have names, so it is done in batches between items, and for
the rest when the crawl closes.
"""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Any, Self

from scrapy.crawler import Crawler

from sitecopy.crawl.control import TICK, Control
from sitecopy.crawl.files import FileWriter
from sitecopy.engine.items import current_lease
from sitecopy.engine.parts import parts_of
from sitecopy.engine.saver import Saver


class RewritePipeline:
    """The last of our pipelines: it has each file written once, when its targets are settled."""

    def __init__(self, saver: Saver, files: FileWriter, control: Control) -> None:
        self._saver = saver
        self._files = files
        self._control = control
        self._closing = asyncio.Event()
        self._writing: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        return cls(parts.saver, parts.crawl.files, parts.crawl.control)

    def open_spider(self) -> None:
        self._writing = asyncio.ensure_future(self._write_while_crawling())

    async def close_spider(self) -> None:
        self._closing.set()
        if self._writing:
            await self._writing

    def process_item(self, item: Any) -> Any:
        if lease := current_lease():
            self._saver.release(lease)
        return item

    async def _write_while_crawling(self) -> None:
        with self._control.guard():
            while not (self._closing.is_set() or self._control.halted):
                has_written = await self._files.write_ready()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), 0.001 if has_written else TICK)
