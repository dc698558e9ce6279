"""Answers every request of a live page from the crawl, so that the browser needs no network."""

from __future__ import annotations

import base64
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import Browser, BrowserContext, CDPSession, Error, Page, Request, Route

from sitecopy.store.records import Capture
from sitecopy.store.renderings import Blocked, Use
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

# What a script may set and a server may need. Cookies and credentials are the crawl's business.
_NOT_FORWARDED = (
    "accept-encoding",
    "accept-language",
    "cache-control",
    "connection",
    "content-",
    "cookie",
    "host",
    "if-",
    "origin",
    "pragma",
    "proxy-",
    "range",
    "referer",
    "sec-",
    "upgrade-",
    "user-agent",
)
_OF_THE_BROWSER = ("accept", "intervention", "ping-", "priority", "purpose", "service-worker", ":")
_DATA = ("fetch", "xhr")
_MOST_BLOCKED = 50
# Streams, which may be endless or huge. The crawl fetches media later, by itself.
_NOT_ANSWERED = ("eventsource", "media", "ping", "websocket")


@dataclass(frozen=True, slots=True)
class BrowserResponse:
    """One response, without following its redirect."""

    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    capture: Capture | None = None
    location: str | None = None


Obtain = Callable[[Link, Mapping[str, str]], Awaitable[BrowserResponse | None]]
"""Fetches a link with these extra headers; None if it is refused or cannot be had."""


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


class Gateway:
    """The requests of one page."""

    def __init__(
        self, page: Page, first: BrowserResponse | None, obtain: Obtain, redirects: Redirects
    ) -> None:
        self.answers: dict[str, BrowserResponse | None] = {}
        """Without their bodies."""
        self.requested: dict[str, Link] = {}
        self.uses: dict[str, Use] = {}
        self.links: dict[str, Link] = {}
        """What the page wanted and was not given: media, and pages to leave for."""
        self.blocked: set[Blocked] = set()
        self.has_sent_headers = False
        """A script gave a request headers, which are not stored: they may be secret."""
        self._page = page
        self._first: BrowserResponse | None = first
        self._obtain = obtain
        self._redirects = redirects
        page.on("websocket", lambda socket: self._block(socket.url, "a WebSocket"))

    async def route(self, route: Route) -> None:
        with suppress(Error):  # the page may close at any moment
            answer = await self._answer(route.request)
            if answer is None:
                await route.abort()
            else:
                headers = dict(answer.headers)
                await route.fulfill(status=answer.status, headers=headers, body=answer.body)

    async def _answer(self, request: Request) -> BrowserResponse | None:
        url, kind = urls.resolve(request.url), request.resource_type
        is_document = request.is_navigation_request()
        is_leaving = is_document and request.frame is self._page.main_frame
        if is_leaving and self._first is not None:
            first, self._first = self._first, None
            return first
        is_wanted = request.method == "GET" and url is not None and url.startswith("http")
        if url is None or not is_wanted:
            if request.method != "GET" and kind != "ping":  # nothing waits for a beacon's answer
                self._block(request.url, f"a {request.method}")
            return BrowserResponse(204) if is_leaving else None
        url = urls.without_userinfo(url)
        if is_leaving:
            self.links[url] = Link(url, Role.PAGE, scripted=True)
            return BrowserResponse(204)  # which leaves the page where it is
        if "prefetch" in request.headers.get("sec-purpose", "") or kind == "prefetch":
            self.links[url] = Link(url, Role.ASSET, guess=True)  # nothing waits for it
            return None
        if kind in _NOT_ANSWERED:
            if kind == "media":
                self.links[url] = Link(url, Role.ASSET)
            elif kind == "eventsource":
                self._block(url, "an event stream")
            return None
        headers = self._headers(request)
        self.has_sent_headers |= bool(headers)
        # Scripts probe for files that may not exist, and deal with the answer themselves.
        is_guess = kind in (*_DATA, "other")
        link = Link(url, Role.FRAME if is_document else Role.ASSET, guess=is_guess)
        return await self._hop(link, headers, Use.DATA if kind in _DATA else Use.DISPLAY)

    def _block(self, url: str, kind: str) -> None:
        if len(self.blocked) < _MOST_BLOCKED:
            # A query can hold a token or a time, and says little about what is lacking.
            self.blocked.add(Blocked(urls.without_userinfo(url.partition("?")[0]), kind))

    def _headers(self, request: Request) -> dict[str, str]:
        """Those that a script, or the user's settings, may have added."""
        is_data = request.resource_type in _DATA
        return {
            name: value
            for name, value in request.headers.items()
            if not name.startswith(_NOT_FORWARDED)
            and value != "*/*"
            and (is_data or not name.startswith(_OF_THE_BROWSER))
        }

    async def _hop(
        self, link: Link, headers: Mapping[str, str], use: Use
    ) -> BrowserResponse | None:
        if self.uses.get(link.url, Use.DISPLAY) is Use.DISPLAY:
            self.uses[link.url] = use
        self.requested[link.url] = link
        answer = await self._obtain(link, headers)
        self.answers[link.url] = answer and BrowserResponse(
            answer.status, capture=answer.capture, location=answer.location
        )
        if answer and answer.location:
            target = link._replace(url=answer.location)
            is_same_origin = urls.split(target.url).origin == urls.split(link.url).origin
            onward = headers if is_same_origin else {}
            self._redirects.expect(target.url, lambda: self._hop(target, onward, use))
        return answer


PassOn = Callable[[str, str, Mapping[str, str], bytes], Awaitable[BrowserResponse | None]]
"""Sends a URL, method, headers and body, and stores nothing."""


class SteeredGateway(Gateway):
    """For a page that the user's own code steers. It may send forms, and go to other pages."""

    def __init__(
        self,
        page: Page,
        first: Callable[[Request], Awaitable[BrowserResponse | None]],
        obtain: Obtain,
        pass_on: PassOn,
        redirects: Redirects,
    ) -> None:
        """`first` fetches the page itself."""
        super().__init__(page, None, obtain, redirects)
        self._fetch_first: Callable[[Request], Awaitable[BrowserResponse | None]] | None = first
        self._pass_on = pass_on
        self._own_url: str | None = None

    async def _answer(self, request: Request) -> BrowserResponse | None:
        url = urls.resolve(request.url)
        if url is None or not url.startswith("http"):
            return None
        if request.is_navigation_request() and self._fetch_first:
            first, self._fetch_first, self._own_url = self._fetch_first, None, url
            return await first(request)
        # The copy gets a page only when its browser has finished, so none may wait for one.
        if request.method != "GET" or request.is_navigation_request() or url == self._own_url:
            body = request.post_data_buffer or b""
            return await self._send(
                urls.without_userinfo(url), request.method, request.headers, body
            )
        return await super()._answer(request)

    def _headers(self, request: Request) -> dict[str, str]:
        wanted = ("cookie", "user-agent", "accept-language")
        return {
            name: value
            for name, value in request.headers.items()
            if name in wanted or not name.startswith(_NOT_FORWARDED)
        }

    async def _send(
        self, url: str, method: str, headers: Mapping[str, str], body: bytes
    ) -> BrowserResponse | None:
        answer = await self._pass_on(url, method, headers, body)
        if answer and (target := answer.location):
            self._redirects.expect(target, lambda: self._send(target, "GET", {}, b""))
        return answer
