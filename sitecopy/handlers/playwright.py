"""scrapy-playwright's handler, with a browser that cannot reach the network.

It offers no public way to start it late or to reach its browser, so its version is pinned and
this is the only module that reaches inside it. tests/core/test_internals.py guards the names.
"""

from __future__ import annotations

import asyncio
import logging
from typing import Any

from playwright.async_api import BrowserContext
from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

from sitecopy.engine.wiring import is_debugging
from sitecopy.errors import Exit, SitecopyError
from sitecopy.render import browser


class PlaywrightHandler(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    """It starts when it is first needed. A browser that has crashed is started again."""

    def __init__(self, crawler: Crawler, program: str, context: dict[str, Any]) -> None:
        """The user's PLAYWRIGHT_* settings are laid over `program` and the `context` options."""
        super().__init__(crawler)
        if not is_debugging(crawler.settings):
            logging.getLogger("scrapy-playwright").setLevel(logging.WARNING)
        config = self.config
        ours, theirs = browser.launch_options(program), config.launch_options
        config.launch_options = ours | theirs | {"args": ours["args"] + theirs.get("args", [])}
        if program:
            config.launch_options["executable_path"] = ours["executable_path"]
        self._context = context
        config.startup_context_kwargs = {
            name: self.context_options(given)
            for name, given in config.startup_context_kwargs.items()
        }
        config.target_closed_max_retries = 0
        self._starting: asyncio.Future[None] | None = None

    def context_options(self, given: dict[str, Any]) -> dict[str, Any]:
        if not given.get("user_data_dir"):
            return self._context | given
        # A persistent context is a browser of its own, and keeps its own storage.
        ours = {name: value for name, value in self._context.items() if name != "storage_state"}
        options: dict[str, Any] = self.config.launch_options | ours | given
        return options | {"args": self.config.launch_options["args"] + given.get("args", [])}

    async def start(self) -> None:
        """Raises SitecopyError, each time, if the browser cannot be launched."""
        self._starting = self._starting or asyncio.ensure_future(self._start())
        await asyncio.shield(self._starting)

    async def new_context(self, options: dict[str, Any]) -> BrowserContext:
        await self._maybe_launch_browser()
        context: BrowserContext = await self.browser.new_context(**options)
        return context

    async def close(self) -> None:
        if self._starting:
            starting, self._starting = self._starting, None
            await asyncio.gather(starting, return_exceptions=True)
            await super().close()

    async def _start(self) -> None:
        if self.config.browser_type_name != "chromium":
            message = "PLAYWRIGHT_BROWSER_TYPE: only chromium can be kept from the network"
            raise SitecopyError(message, Exit.USAGE)
        try:
            await super()._launch()
            await self._maybe_launch_browser()
        except Exception as error:  # a driver that does not run raises no Error
            raise browser.launch_failure(error) from None

    async def _launch(self) -> None:
        """`start` does what the base class does here when the engine starts."""
