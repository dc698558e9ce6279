"""A page in the browser, watched so that one can tell when it has finished."""

from __future__ import annotations

import asyncio
import re
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from playwright.async_api import Error, Page, Request

from sitecopy.render.browser import first_line, script
from sitecopy.render.deadline import Deadline
from sitecopy.store.renderings import Seen
from sitecopy.util import scripts

QUIET = 0.15
"""A page has settled when for this many seconds nothing has loaded or changed."""
RESTLESS = 3.0
"""A page that keeps changing without a request is taken as it is after this long."""
POLLING = 3
"""A URL that is asked for more often than this is being polled, and is not waited for."""
SAME_TEXT = 0.97

_MOST_ERRORS = 20
_CLOCK = re.compile(r"\d+:\d\d(?::\d\d)?(?:\.\d+)?|\d{10,}|0\.\d{6,}")
# Real ones are blocked, and an application that waits for one would never start.
_SERVICE_WORKER = scripts.joined("present/scripts/service-worker.js").replace(
    '"use strict";', '"use strict"; if (/^http/.test(origin)) imitateServiceWorker(origin);', 1
)
_watched = WeakSet[Page]()


class Tab:
    """One visit of a page. The page's tab may serve another once `leave` has been called."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.errors: list[str] = []
        self._pending: set[Request] = set()
        self._asked: Counter[str] = Counter()
        self._last_request = time.monotonic()
        self._listeners: list[tuple[Any, Callable[[Any], object]]] = []
        self.on("request", self._started)
        self.on("requestfinished", self._ended)
        self.on("requestfailed", self._ended)
        self.on("pageerror", self._failed)

    @classmethod
    async def watch(cls, page: Page) -> Tab:
        """Must come before the page is opened."""
        if page not in _watched:
            _watched.add(page)
            page.on("popup", close)
            await page.add_init_script(script("watch"))
            await page.add_init_script(_SERVICE_WORKER)
            await _keep_drawing(page)
        return cls(page)

    def on(self, event: Any, listener: Callable[[Any], Any]) -> None:
        """Listen to one of the page's events for as long as this visit lasts."""
        self._listeners.append((event, listener))
        self.page.on(event, listener)

    def leave(self) -> None:
        while self._listeners:
            self.page.remove_listener(*self._listeners.pop())

    async def settle(self, deadline: Deadline, quiet: float = QUIET) -> bool:
        """Wait until the page is quiet. False if the deadline came first."""
        started = time.monotonic()
        self._asked.clear()
        while deadline.left > 0:
            now = time.monotonic()
            calm = 0.0 if self._pending else now - max(started, self._last_request)
            if calm >= quiet:
                state = await self.page.evaluate("__sitecopyWatch.state()")
                calm = min(
                    calm, time.monotonic() - self._last_request
                )  # one may have come and gone
                is_still = state["idle"] >= quiet * 1000 or calm >= RESTLESS
                is_due = state["timers"] and calm <= 2 * RESTLESS
                if calm >= quiet and is_still and not (self._pending or is_due):
                    return True
            await asyncio.sleep(max(quiet - calm, 0.05) if calm else 0.02)
        return False

    @property
    def is_loading(self) -> bool:
        return bool(self._pending)

    async def finish_loading(self) -> None:
        """Wait for the requests alone, however restless the page and whatever its timers."""
        started = time.monotonic()
        self._asked.clear()
        while self._pending or time.monotonic() - max(started, self._last_request) < QUIET:
            await asyncio.sleep(0.02)

    async def has_service_worker(self) -> bool:
        return bool(await self.page.evaluate("!!navigator.serviceWorker?.controller"))

    async def appearance(self) -> Seen:
        text, images = await self.page.evaluate(script("appearance"))
        return Seen(" ".join(str(text).split()), int(images))

    def _started(self, request: Request) -> None:
        name = without_clocks(request.url)
        self._asked[name] += 1
        if self._asked[name] <= POLLING:
            self._pending.add(request)

    def _ended(self, request: Request) -> None:
        if request in self._pending:
            self._pending.remove(request)
            self._last_request = time.monotonic()

    def _failed(self, error: Error) -> None:
        message = first_line(error)[:300]
        if len(self.errors) < _MOST_ERRORS and message not in self.errors:
            self.errors.append(message)


def without_clocks(text: str) -> str:
    return _CLOCK.sub("", text)


async def _keep_drawing(page: Page) -> None:
    """Chromium gives a tab that lies behind another one frame a second, unless it is being filmed.

    Idle callbacks and intersection observers wait for frames, so such a tab would be slow to settle
    and would miss what it scrolls past. The film is never looked at.
    """
    session = await page.context.new_cdp_session(page)
    await session.send(
        "Page.startScreencast", {"maxWidth": 8, "maxHeight": 8, "everyNthFrame": 10**6}
    )


async def close(page: Page) -> None:
    """Close a page, whatever state it and its browser are in."""
    with suppress(Error, TimeoutError):
        await asyncio.wait_for(page.close(), 5)


def difference(expected: Seen, actual: Seen) -> str:
    """How `actual` falls short for a reader; empty if it does not. To show more is no fault."""
    before, after = _words(expected), _words(actual)
    lost = before - after
    if lost.total() > (1 - SAME_TEXT) * before.total():
        share, examples = 1 - lost.total() / before.total(), " ".join(list(lost)[:8])
        return f"{share:.0%} of the text is the same (lost: {examples[:80]})"
    if actual.images < expected.images:
        return f"{actual.images} of {expected.images} images show"
    return ""


def in_common(first: Seen, second: Seen) -> Seen:
    """What a page showed on both of two visits."""
    words = _words(first) & _words(second)
    return Seen(" ".join(words.elements()), min(first.images, second.images))


def _words(seen: Seen) -> Counter[str]:
    return Counter(without_clocks(seen.text).split())
