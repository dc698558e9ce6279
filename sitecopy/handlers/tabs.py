"""The browser as the render pipeline uses it."""

from __future__ import annotations

import asyncio
from typing import Self

from playwright.async_api import Error, Page
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object

from sitecopy.config.options import Options
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.engine import meta
from sitecopy.engine.parts import parts_of
from sitecopy.engine.transport import Download
from sitecopy.errors import Exit, SitecopyError
from sitecopy.frontier.base import Job
from sitecopy.handlers.browser import BrowserHandler
from sitecopy.handlers.pages import Pages
from sitecopy.render import browser
from sitecopy.render.disk import DiskReader
from sitecopy.render.setup import Setup


class Tabs:
    """Opens each page with a `meta["playwright"]` request, which the user's middlewares see."""

    def __init__(self, options: Options, pages: Pages, send: Download | None) -> None:
        """`send` takes a request through the engine; None if another handler would get it."""
        self._options = options
        self._pages = pages
        self._send = send
        self.redirects = pages.redirects
        self._starting: asyncio.Future[None] | None = None
        self._disk: DiskReader | None = None
        self._disk_lock = asyncio.Lock()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        handlers = crawler.settings.getwithbase("DOWNLOAD_HANDLERS")
        chosen = (handlers.get(scheme) for scheme in ("http", "https"))
        is_ours = all(name and issubclass(load_object(name), BrowserHandler) for name in chosen)
        send = (lambda request: crawler.engine.download_async(request)) if is_ours else None
        return cls(parts.options, Pages.of(crawler), send)

    async def ready(self) -> None:
        """Starts the browser if need be. Raises SitecopyError, each time, if that fails."""
        self._starting = self._starting or asyncio.ensure_future(self._start())
        await asyncio.shield(self._starting)

    async def close(self) -> None:
        if self._starting:
            await asyncio.gather(self._starting, return_exceptions=True)
        await self._pages.close()

    async def open(self, url: str, prepare: meta.PreparePage) -> None:
        """Begin to load `url` in a page that `prepare` sees first, and must close or release."""
        opened: list[Page] = []

        async def on_page(page: Page) -> None:
            opened.append(page)
            await prepare(page)

        facts = meta.meta_for(Exchange(Job(url), Purpose.RENDER)) | {
            meta.PREPARE_PAGE: on_page,
            "playwright": True,
            "playwright_include_page": True,
            "download_slot": meta.RENDER_SLOT,
            "autothrottle_dont_adjust_delay": True,
        }
        request = Request(url, meta=facts, dont_filter=True)
        if self._send:
            # Scrapy cannot cancel a download. This one ends when its page is closed.
            sending = asyncio.ensure_future(self._send(request))
            sending.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.shield(sending)
        if not opened:  # or a middleware has answered in the browser's place
            await self._pages.open_prepared(request)

    async def release(self, page: Page) -> None:
        await self._pages.release(page)

    async def disk(self) -> DiskReader:
        """For saved pages: it has none of the live pages' cookies or storage."""
        async with self._disk_lock:
            running = self._disk.context.browser if self._disk else None
            if not (self._disk and running and running.is_connected()):
                options = browser.disk_options(self._options.viewport)
                self._disk = DiskReader(await self._pages.handler.new_context(options))
            return self._disk

    async def _start(self) -> None:
        await self._pages.handler.start()
        if selector := Setup.of(self._options).selector:
            await self._check_selector(selector)

    async def _check_selector(self, selector: str) -> None:
        page = await (await self.disk()).context.new_page()
        try:
            await page.evaluate("selector => { document.querySelector(selector) }", selector)
        except Error:
            message = f"render_wait: {selector!r} is neither a number of seconds nor a CSS selector"
            raise SitecopyError(message, Exit.USAGE) from None
        finally:
            await page.close()
