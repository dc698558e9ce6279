"""Puts a resource and its links into the store."""

from __future__ import annotations

import logging

from sitecopy.crawl import examine
from sitecopy.crawl.record import Recorded
from sitecopy.crawl.session import STORE_ERRORS
from sitecopy.engine.component import Component
from sitecopy.items import Resource
from sitecopy.store.records import Outcome
from sitecopy.util.text import format_size, printable

logger = logging.getLogger("sitecopy")

_SCRIPT_BUILT_LISTED = 5


class SavePipeline(Component):
    def process_item(self, item: object) -> object:
        crawl = self.crawl
        if isinstance(item, Resource) and not crawl.broken:
            with crawl.guard():
                item.recorded = self._record(item)
            if item.recorded:
                crawl.flights.recorded(item.recorded.visit)
                _describe(item, item.recorded)
                self._count(item, item.recorded)
        return item

    def _record(self, item: Resource) -> Recorded:
        recorder = self.crawl.recorder
        try:
            return recorder.record(item.exchange, item.result)
        except STORE_ERRORS:
            raise
        except Exception as error:  # a fault of ours on one odd page must not end every run
            item.exchange.earlier = None
            return recorder.record(item.exchange, examine.of_exception(item.url, error))

    def _count(self, item: Resource, recorded: Recorded) -> None:
        tally, outcome = self.crawl.tally, recorded.visit.outcome
        tally.done += 1
        self.crawler.stats.inc_value(f"sitecopy/{outcome}")
        if (
            recorded.parsed
            and recorded.parsed.document.script_built
            and self.options.render == "off"
        ):
            tally.script_built_count += 1
            if len(tally.script_built) < _SCRIPT_BUILT_LISTED:
                tally.script_built.append(item.url)
        level = logging.DEBUG if outcome in (Outcome.ABSENT, Outcome.REFUSED) else logging.INFO
        if outcome is Outcome.FAILED:
            tally.failed += 1
            level = logging.WARNING
        if logger.isEnabledFor(level):
            note = item.detail or format_size(item.size or 0)
            logger.log(level, "%s %s", outcome, printable(f"{item.url[:500]} ({note})"))


def _describe(item: Resource, recorded: Recorded) -> None:
    visit, capture = recorded.visit, recorded.capture
    item.outcome, item.status, item.depth = visit.outcome.value, visit.status, visit.depth
    item.referrer, item.detail, item.path = (
        visit.referrer or None,
        visit.detail or None,
        recorded.path,
    )
    if capture:
        content = capture.content
        item.content_type, item.size, item.sha256 = content.media_type, content.size, content.digest
