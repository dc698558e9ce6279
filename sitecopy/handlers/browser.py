"""scrapy-playwright's download handler, set up so that pages reach only what we hand them."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from playwright.async_api import BrowserContext, Error, Page
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

from sitecopy.config.options import Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.render import browser
from sitecopy.render.gateway import Redirects


class BrowserHandler(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    """Opens pages for `render.renderer`. A browser that has crashed is started again."""

    def __init__(self, crawler: Crawler, options: Options, live_context: dict[str, Any]) -> None:
        super().__init__(crawler)
        if crawler.settings.get("LOG_LEVEL") not in ("DEBUG", logging.DEBUG):
            logging.getLogger("scrapy-playwright").setLevel(logging.WARNING)
        ours = browser.launch_options(options.browser)
        theirs = self.config.launch_options
        ours["args"] += theirs.get("args", [])
        if not options.browser and theirs.get("executable_path"):
            del ours["executable_path"]
        self.config.launch_options = theirs | ours
        self.config.target_closed_max_retries = 0
        self.redirects = Redirects()
        self._live_context = live_context
        self._disk_options = browser.context_options(options.viewport)
        self._disk: BrowserContext | None = None
        self._disk_lock = asyncio.Lock()

    async def start(self, selector: str) -> None:
        """Launch the browser, and see that it understands `selector`."""
        await super()._launch()
        try:
            await self._maybe_launch_browser()
        except Error as error:
            raise browser.launch_failure(error) from None
        if selector:
            await self._check_selector(selector)

    async def _check_selector(self, selector: str) -> None:
        page = await (await self.disk_context()).new_page()
        try:
            await page.evaluate("selector => { document.querySelector(selector) }", selector)
        except Error:
            message = f"render_wait: {selector!r} is neither a number of seconds nor a CSS selector"
            raise SitecopyError(message, Exit.USAGE) from None
        finally:
            await page.close()

    async def _launch(self) -> None:
        """`start` does what the base class does here when the engine starts."""

    async def open(self, url: str, prepare: Callable[[Page], Awaitable[None]]) -> None:
        """Begin to load `url` in a new page, which `prepare` sees first and must close."""

        async def on_page(page: Page, _: Request) -> None:
            await prepare(page)

        await self._maybe_launch_browser()
        await self.redirects.guard(self.browser)
        meta = {
            "playwright": True,
            "playwright_include_page": True,
            "playwright_context_kwargs": self._live_context,
            "playwright_page_init_callback": on_page,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
            "verbatim_url": True,
        }
        await self.download_request(Request(url, meta=meta))

    async def disk_context(self) -> BrowserContext:
        """For saved pages: it has none of the live pages' cookies or storage."""
        async with self._disk_lock:
            await self._maybe_launch_browser()
            if self._disk is None or self._disk.browser is not self.browser:
                self._disk = await self.browser.new_context(**self._disk_options)
            return self._disk
