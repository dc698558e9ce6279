"""Saves a resource: its body and version go into the store, and its links into the queue."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from sitecopy.engine.items import current_lease
from sitecopy.engine.leases import Leases
from sitecopy.engine.parts import parts_of
from sitecopy.engine.saver import Saver
from sitecopy.items import Resource


class SavePipeline:
    """From here on the resource is kept, whatever later pipelines do with its item."""

    saves_at_once = True
    """It drops no item, which a subclass may."""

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
            _set_path(item, lease.record.path if lease.record else None)
        return item


def _set_path(item: Any, path: str | None) -> None:
    if isinstance(item, Resource):
        item.path = path
    elif ItemAdapter.is_item(item) and "path" in (fields := ItemAdapter(item)):
        with suppress(AttributeError):  # the user's item may be frozen
            fields["path"] = path
