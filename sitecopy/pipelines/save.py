"""Puts a resource's body into the store, and its links into the queue."""

from __future__ import annotations

from typing import Any, Self

from scrapy.crawler import Crawler

from sitecopy.engine.items import current_lease
from sitecopy.engine.leases import Leases
from sitecopy.engine.parts import parts_of
from sitecopy.engine.saver import Saver


class SavePipeline:
    """From here on the resource is kept, whatever later pipelines do with its item."""

    def __init__(self, saver: Saver, leases: Leases) -> None:
        self._saver = saver
        self._leases = leases

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        return cls(parts.saver, parts.leases)

    def process_item(self, item: Any) -> Any:
        if lease := current_lease():
            self._saver.save(lease)
            self._leases.tell_waiters(lease)
        return item
