"""Runs a saved page in the browser, follows what that finds, and records how to write the page."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from sitecopy.crawl.control import Stopped
from sitecopy.engine.items import current_lease
from sitecopy.engine.leases import Lease, Stage
from sitecopy.engine.parts import parts_of
from sitecopy.engine.responses import stored_response
from sitecopy.engine.subresources import Subresources
from sitecopy.errors import SitecopyError
from sitecopy.frontier.base import Job, Mark
from sitecopy.render import browser, requirements
from sitecopy.render.setup import Setup
from sitecopy.store import gaps, renderings
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.records import SAVED, Capture, Edit
from sitecopy.store.renderings import Rendering
from sitecopy.util.text import printable
from sitecopy.web import limits, media
from sitecopy.web.documents import Document, Role

if TYPE_CHECKING:
    from sitecopy.crawl.rendering import PageRenderings
    from sitecopy.handlers.tabs import Tabs

logger = logging.getLogger("sitecopy")


class RenderPipeline:
    """Holds a page's item until the browser has had its say about the page.

    Playwright is not imported before the first page that has a script.
    """

    def __init__(self, crawler: Crawler) -> None:
        parts = parts_of(crawler)
        self._crawler = crawler
        self._options = parts.options
        self._is_demanded = parts.crawl.config.demands_browser
        self._site = parts.crawl.site
        self._guard = parts.crawl.page_guard
        self._control = parts.crawl.control
        self._links = parts.links
        self._resources = Subresources.from_crawler(crawler)
        self._built: tuple[Tabs, PageRenderings] | None = None
        self._has_no_browser = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if parts_of(crawler).options.render == "off":
            raise NotConfigured
        return cls(crawler)

    async def open_spider(self) -> None:
        """What the user has asked for, and is likely to be wrong, fails before any request."""
        options = self._options
        is_doubtful = options.browser or Setup.of(options).selector or not browser.find_browser("")
        if self._is_demanded and is_doubtful:
            try:
                await self._build()[0].ready()
            except SitecopyError as error:
                self._control.halt("error", error)

    async def close_spider(self) -> None:
        if self._built:
            await self._built[0].close()

    async def process_item(self, item: Any) -> Any:
        lease = current_lease()
        record = lease.record if lease and lease.is_saved else None
        if not (lease and record and record.capture and record.parsed):
            return item
        capture, document = record.capture, record.parsed.document
        if (
            record.visit.outcome in SAVED
            and not lease.job.marks & (Mark.NOT_A_PAGE | Mark.NO_LINKS)
            and (document.has_scripts or any(link.role is Role.FRAME for link in document.links))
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
        if not (
            document.has_scripts or await self._resources.has_dependent_frames(lease.job, document)
        ):
            return
        rendering = await self._rendering(lease.job, capture, document)
        if rendering is None:
            return
        self._guard.note(rendering.anchors)
        for _, request in self._links.of(
            lease.job,
            rendering.links,
            lambda: stored_response(self._site.store.bodies, capture, limits.DOCUMENT_SIZE),
            document.nofollow,
        ):
            self._crawler.engine.crawl(request)

    async def _rendering(self, job: Job, capture: Capture, document: Document) -> Rendering | None:
        try:
            _, page_renderings = self._build()
        except SitecopyError as error:
            self._do_without(job, error)
            return renderings.get(self._site.store, capture, self._site.run.id)
        return await page_renderings.update(job, capture, document)

    def _do_without(self, job: Job, error: SitecopyError) -> None:
        """Raises Stopped, unless the browser was only the default."""
        if self._is_demanded:
            self._control.halt("error", error)
            raise Stopped
        if not self._has_no_browser:
            self._has_no_browser = True
            logger.warning("%s. The copy goes on without it.", printable(str(error)))
            gap = Gap(GapKind.SCRIPTS_NOT_RUN, job.url, str(error), "render=auto")
            gaps.add(self._site.store, self._site.run.id, [gap])

    def _build(self) -> tuple[Tabs, PageRenderings]:
        if self._built:
            return self._built
        requirements.require_library(self._options)
        try:
            from sitecopy.crawl.rendering import PageRenderings
            from sitecopy.engine.posting import PostSender
            from sitecopy.handlers.tabs import Tabs
        except ImportError as error:
            raise browser.launch_failure(error) from None
        crawler, options = self._crawler, self._options
        crawl, tabs = parts_of(crawler).crawl, Tabs.from_crawler(crawler)

        def may_interact() -> bool:
            is_anonymous = not (crawl.access.credentials.in_use or options.storage_state)
            return options.interact and (is_anonymous or crawl.config.interact_given)

        page_renderings = PageRenderings(
            crawl.opening.folder,
            crawl.opening.recorder.scales,
            crawl.control,
            tabs,
            self._resources,
            PostSender.from_crawler(crawler).send,
            may_interact,
            lambda: crawl.access.credentials.in_use,
            crawler.stats.inc_value,
            self._do_without,
            is_demanded=self._is_demanded,
        )
        parts_of(crawler).leases.uses_browser = True
        self._built = tabs, page_renderings
        return self._built
