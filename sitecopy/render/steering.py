"""Answers the requests of a page that the user's own code steers."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping

from playwright.async_api import Page, Request

from sitecopy.render.deadline import Deadline
from sitecopy.render.gateway import NOT_FORWARDED, Gateway, Visitor
from sitecopy.render.redirects import Redirects
from sitecopy.render.responses import BrowserResponse, Obtain
from sitecopy.render.setup import Setup
from sitecopy.web import urls

PassOn = Callable[[str, str, Mapping[str, str], bytes], Awaitable[BrowserResponse | None]]
"""Sends a URL, method, headers and body, and stores nothing."""


class SteeredGateway(Gateway):
    """The page may send forms, and go to other pages."""

    def __init__(
        self,
        page: Page,
        url: str,
        first: Callable[[Request], Awaitable[BrowserResponse | None]],
        obtain: Obtain,
        pass_on: PassOn,
        redirects: Redirects,
    ) -> None:
        """`first` fetches the page itself."""
        super().__init__(page, None, obtain, redirects, Visitor(url), Setup(0), Deadline(0))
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

    def is_counter(self, url: str) -> bool:
        return False

    def _headers(self, request: Request) -> dict[str, str]:
        wanted = ("cookie", "user-agent", "accept-language")
        return {
            name: value
            for name, value in request.headers.items()
            if name in wanted or not name.startswith(NOT_FORWARDED)
        }

    async def _send(
        self, url: str, method: str, headers: Mapping[str, str], body: bytes
    ) -> BrowserResponse | None:
        answer = await self._pass_on(url, method, headers, body)
        if answer and (target := answer.location):
            self._redirects.expect(target, lambda: self._send(target, "GET", {}, b""))
        return answer
