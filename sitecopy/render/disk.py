"""Open a saved page from disk, with no network, and see what a reader would get."""

from __future__ import annotations

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from playwright.async_api import BrowserContext, ConsoleMessage, Error, Request, Route

from sitecopy.render.browser import first_line
from sitecopy.render.deadline import Deadline
from sitecopy.render.spares import Spares
from sitecopy.render.tab import Tab, close, difference
from sitecopy.store.renderings import Seen

MISSING = "sitecopy: not in this copy: "  # as runtime/bodies.js reports it
_LINKS = "[...__sitecopyWatch.elements()].filter(e => e.localName == 'a').map(e => `${e.href}`)"


@dataclass(slots=True)
class DiskReading:
    """What came of opening a page."""

    problem: str = ""
    """Why it could not be read, or how it differs from what was expected."""
    errors: list[str] = field(default_factory=list)
    missing: set[str] = field(default_factory=set)
    """Web URLs that it asked for, of the network or of the runtime."""
    failed: set[str] = field(default_factory=set)
    """file: URLs that did not load."""
    links: list[str] = field(default_factory=list)


def path_of(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path))


class DiskReader:
    """Reads pages in one context, any number at a time."""

    def __init__(self, context: BrowserContext) -> None:
        self.context = context
        self._spares = Spares()

    async def read(
        self,
        folder: Path,
        file: Path,
        expected: Seen | None,
        *,
        patience: float,
        timeout: float,
    ) -> DiskReading:
        """`patience` is how long to wait for a settled page to come to look as `expected`."""
        reading = DiskReading()
        page = self._spares.take() or await self.context.new_page()
        is_sound = False
        opened = file.suffix.lower() not in (".html", ".htm", ".xhtml")

        left_for: set[str] = set()

        async def admit(route: Route) -> None:
            nonlocal opened
            request = route.request
            with suppress(Error):
                if is_sound:  # it is being left
                    await route.abort()
                    return
                if request.is_navigation_request() and request.frame is page.main_frame:
                    if opened:  # the page that it leaves for is read in its own turn
                        left_for.add(request.url)
                        await route.fulfill(status=204)
                        return
                    opened = True
                if not request.url.startswith("file:"):
                    if request.method == "GET":
                        reading.missing.add(request.url)
                    await route.abort()
                elif path_of(request.url).is_relative_to(folder):
                    await route.continue_()
                else:
                    await route.abort()

        def on_failure(request: Request) -> None:
            if request.url.startswith("file:") and request.failure != "net::ERR_ABORTED":
                reading.failed.add(request.url)

        def on_console(message: ConsoleMessage) -> None:
            if message.text.startswith(MISSING):
                reading.missing.add(message.text.removeprefix(MISSING).partition("#")[0])

        try:
            async with asyncio.timeout(timeout + patience + 5):
                tab = await Tab.watch(page)
                reading.errors = tab.errors
                tab.on("requestfailed", on_failure)
                tab.on("console", on_console)
                # Routing is slow, so the copy's own files pass unseen unless they are pages.
                inside = re.escape(folder.as_uri().rstrip("/") + "/")
                await page.route(re.compile(rf"^(?!{inside})|\.x?html?($|\?)", re.I), admit)
                await page.goto(file.as_uri(), wait_until="commit", timeout=0)
                await tab.settle(deadline := Deadline(timeout))
                if file.as_uri() in left_for and await tab.has_service_worker():
                    opened = False  # as when it was rendered, it may start only after that reload
                    await page.reload(wait_until="commit", timeout=0)
                    await tab.settle(deadline)
                give_up = time.monotonic() + patience
                while expected is not None:
                    reading.problem = difference(expected, await tab.appearance())
                    if not reading.problem or time.monotonic() > give_up:
                        break
                    await asyncio.sleep(0.2)
                reading.links = await page.evaluate(_LINKS)
                tab.leave()
                is_sound = True
        except TimeoutError:
            reading.problem = "it does not respond"
        except (Error, TypeError, ValueError, KeyError) as error:  # a page can hand back anything
            reading.problem = f"it does not open: {first_line(error)}"
        finally:
            await (self._spares.keep(page) if is_sound else close(page))
        return reading
