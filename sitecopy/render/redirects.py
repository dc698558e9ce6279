"""How the browser is given what follows a redirect."""

from __future__ import annotations

import base64
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, BrowserContext, CDPSession, Error

from sitecopy.render.responses import BrowserResponse


class Redirects:
    """Catches the requests that Playwright's routes never see: those after a redirect."""

    def __init__(self) -> None:
        self._expected: dict[str, list[Callable[[], Awaitable[BrowserResponse | None]]]] = {}
        self._browsers: list[Browser] = []

    async def guard(self, context: BrowserContext) -> None:
        """Call it before a page of this context loads anything."""
        browser = context.browser
        if browser is None or browser in self._browsers:
            return
        self._browsers.append(browser)
        session = await browser.new_browser_cdp_session()
        session.on("Fetch.requestPaused", lambda event: self._paused(session, event))
        await session.send("Fetch.enable", {"patterns": [{"urlPattern": "http*"}]})

    def expect(self, url: str, answer: Callable[[], Awaitable[BrowserResponse | None]]) -> None:
        self._expected.setdefault(url, []).append(answer)

    async def _paused(self, session: CDPSession, event: dict[str, Any]) -> None:
        url, request = event["request"]["url"], {"requestId": event["requestId"]}
        waiting = self._expected.pop(url, [])
        if len(waiting) > 1:
            self._expected[url] = waiting[1:]
        answer = await waiting[0]() if waiting else None
        with suppress(Error):
            if answer is None:
                await session.send("Fetch.failRequest", {**request, "errorReason": "Failed"})
                return
            response = {
                "responseCode": answer.status,
                "responseHeaders": [{"name": n, "value": v} for n, v in answer.headers.items()],
                "body": base64.b64encode(answer.body).decode(),
            }
            await session.send("Fetch.fulfillRequest", {**request, **response})
