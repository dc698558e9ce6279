"""Commits a resource's record, and writes its file when its time comes.

A page's links can be rewritten only once their targets have names, so the writing is done in
batches between items, and for the rest when the crawl closes.
"""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from sitecopy.crawl.control import TICK, Control
from sitecopy.crawl.files import FileWriter
from sitecopy.engine.items import current_lease
from sitecopy.engine.parts import parts_of
from sitecopy.engine.saver import Saver
from sitecopy.items import Resource


class RewritePipeline:
    """The last of our pipelines: the URL joins the copy here, whole, and gets its file's name."""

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
        lease = current_lease()
        if lease and lease.record:
            self._saver.commit(lease)
            _set_path(item, lease.record.path)
        return item

    async def _write_while_crawling(self) -> None:
        with self._control.guard():
            while not (self._closing.is_set() or self._control.halted):
                has_written = await self._files.write_due()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), 0.001 if has_written else TICK)


def _set_path(item: Any, path: str | None) -> None:
    if isinstance(item, Resource):
        item.path = path
    elif ItemAdapter.is_item(item) and "path" in (fields := ItemAdapter(item)):
        with suppress(AttributeError):  # the user's item may be frozen
            fields["path"] = path
