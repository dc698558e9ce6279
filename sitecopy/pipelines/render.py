"""Runs a saved page in the browser, follows what that finds, and records how to write the page."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler

from sitecopy.crawl.control import Control, Stopped
from sitecopy.crawl.guarding import PageGuard
from sitecopy.crawl.rendering import PageRenderings
from sitecopy.engine.items import current_lease
from sitecopy.engine.leases import Lease, Stage
from sitecopy.engine.links import LinkRequests
from sitecopy.engine.parts import parts_of
from sitecopy.engine.posting import PostSender
from sitecopy.engine.responses import stored_response
from sitecopy.engine.subresources import Subresources
from sitecopy.frontier.base import Mark
from sitecopy.handlers.tabs import Tabs
from sitecopy.store.bodies import Bodies
from sitecopy.store.records import SAVED, Capture, Edit
from sitecopy.web import limits, media
from sitecopy.web.documents import Document


class RenderPipeline:
    """Holds a page's item until the browser has had its say about the page."""

    def __init__(
        self,
        tabs: Tabs,
        renderings: PageRenderings,
        guard: PageGuard,
        links: LinkRequests,
        bodies: Bodies,
        control: Control,
        schedule: Callable[[Request], None],
    ) -> None:
        self._tabs = tabs
        self._renderings = renderings
        self._guard = guard
        self._links = links
        self._bodies = bodies
        self._control = control
        self._schedule = schedule

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        crawl, tabs = parts.crawl, Tabs.from_crawler(crawler)

        def may_interact() -> bool:
            is_anonymous = not (crawl.access.credentials.in_use or parts.options.storage_state)
            return parts.options.interact and (is_anonymous or crawl.config.interact_given)

        renderings = PageRenderings(
            crawl.opening.folder,
            crawl.opening.recorder.scales,
            crawl.control,
            tabs,
            Subresources.from_crawler(crawler),
            PostSender.from_crawler(crawler).send,
            may_interact,
            lambda: crawl.access.credentials.in_use,
            crawler.stats.inc_value,
        )
        return cls(
            tabs,
            renderings,
            crawl.page_guard,
            parts.links,
            crawl.site.store.bodies,
            crawl.control,
            lambda request: crawler.engine.crawl(request),
        )

    async def open_spider(self) -> None:
        await self._tabs.start()

    async def close_spider(self) -> None:
        await self._tabs.close()

    async def process_item(self, item: Any) -> Any:
        lease = current_lease()
        record = lease.record if lease and lease.is_saved else None
        if not (lease and record and record.capture and record.parsed):
            return item
        capture, document = record.capture, record.parsed.document
        if (
            record.visit.outcome in SAVED
            and not lease.job.marks & (Mark.NOT_A_PAGE | Mark.NO_LINKS)
            and document.has_scripts
            and capture.content.media_type in media.HTML
            and capture.url.startswith("http")
            and capture.head.edit is not Edit.BROWSER
        ):
            try:
                with self._control.guard():
                    async with self._control.interruptible():
                        await self._render(lease, capture, document)
            except Stopped:
                lease.stage = Stage.STOPPED
        return item

    async def _render(self, lease: Lease, capture: Capture, document: Document) -> None:
        rendering = await self._renderings.update(lease.job, capture, document)
        if rendering is None:
            return
        self._guard.note(rendering.anchors)
        for _, request in self._links.of(
            lease.job,
            rendering.links,
            lambda: stored_response(self._bodies, capture, limits.DOCUMENT_SIZE),
            document.nofollow,
        ):
            self._schedule(request)
