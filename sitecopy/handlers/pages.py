"""Downloads a request in the browser, whose own requests all go through the crawl."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from playwright.async_api import Error, Page, Route
from playwright.async_api import Request as BrowserRequest
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.utils.misc import load_object

from sitecopy.crawl.control import Control
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.engine import meta
from sitecopy.engine.parts import parts_of
from sitecopy.engine.responses import raw_headers
from sitecopy.engine.subresources import Subresources
from sitecopy.engine.transport import Download
from sitecopy.errors import FetchError, SitecopyError
from sitecopy.frontier.base import Job, Mark
from sitecopy.handlers.playwright import PlaywrightHandler
from sitecopy.render import browser, stored
from sitecopy.render.redirects import Redirects
from sitecopy.render.responses import BrowserResponse
from sitecopy.render.spares import Spares
from sitecopy.render.steering import SteeredGateway
from sitecopy.render.tab import close
from sitecopy.web import urls
from sitecopy.web.documents import Role

_NEVER_FORWARDED = ("accept-encoding", "connection", "content-length", "host", ":")
_OUR_KEYS = {"playwright", "playwright_include_page"}


class Pages:
    """Opens the render pipeline's pages, and those of the user's own `meta["playwright"]`."""

    _by_crawler: WeakKeyDictionary[Crawler, Pages] = WeakKeyDictionary()  # noqa: RUF012

    def __init__(
        self,
        handler: PlaywrightHandler,
        subresources: Subresources,
        control: Control,
        send: Download,
        user_agent: str,
        *,
        has_header_setting: bool,
    ) -> None:
        """`send` takes a request through the downloader middlewares."""
        self.handler = handler
        self.redirects = Redirects()
        self._subresources = subresources
        self._control = control
        self._send = send
        self._user_agent = user_agent
        self._has_header_setting = has_header_setting
        self._spares = Spares()
        self._reusable = WeakSet[Page]()
        self._awaiting_tab: set[Request] = set()

    @classmethod
    def of(cls, crawler: Crawler) -> Pages:
        """One for each crawler, so that all share one browser."""
        if crawler not in cls._by_crawler:
            parts = parts_of(crawler)
            options = parts.options
            state = parts.crawl.access.storage_state
            context = browser.context_options(options.viewport) | {"storage_state": state}
            cls._by_crawler[crawler] = cls(
                PlaywrightHandler(crawler, options.browser, context),
                Subresources.from_crawler(crawler),
                parts.crawl.control,
                lambda request: crawler.engine.download_async(request),
                options.user_agent,
                has_header_setting="PLAYWRIGHT_PROCESS_REQUEST_HEADERS" in crawler.settings,
            )
        return cls._by_crawler[crawler]

    async def close(self) -> None:
        await self.handler.close()

    async def release(self, page: Page) -> None:
        """A spare counts towards the limit on pages, so none is kept while a request waits."""
        if page in self._reusable:
            await self._spares.keep(page)
        else:
            await close(page)
        if self._awaiting_tab:
            await self._spares.close()

    async def download(self, request: Request, plain: Download) -> Response:
        """`plain` is the handler that fetches the page's own URL for the browser."""
        try:
            await self.handler.start()
        except SitecopyError as error:
            self._control.halt("error", error)
        async with self._control.interruptible():
            if meta.PREPARE_PAGE in request.meta:
                return await self.open_prepared(request)
            return await self._steer(request, plain)

    async def open_prepared(self, request: Request) -> Response:
        """A page of the render pipeline, which answers the page's requests itself."""
        prepare = request.meta[meta.PREPARE_PAGE]
        return await self._open(request, prepare, sets_headers=self._has_header_setting)

    async def _steer(self, request: Request, plain: Download) -> Response:
        """A page that the user's page methods steer."""
        job = meta.exchange_of(request).job
        fetched: list[Response | Exception] = []

        async def first(asked: BrowserRequest) -> BrowserResponse | None:
            for name, value in _forwarded(asked.headers).items():
                request.headers[name] = _with_ours(request, name, value)
            try:
                fetched.append(response := await plain(request))
            except Exception as error:
                fetched.append(error)
                return None
            return _for_browser(job.url, response) if _is_page(request, response) else None

        async def prepare(page: Page) -> None:
            get = partial(self._subresources.get, job)
            gateway = SteeredGateway(
                page, job.url, first, get, partial(self._pass_on, job), self.redirects
            )
            await page.route("**", gateway.route)

        try:
            response = await self._open(request, prepare, sets_headers=True)
        except Error as error:
            if fetched and isinstance(fetched[0], Exception):
                raise fetched[0] from None
            if fetched and isinstance(fetched[0], Response) and not _is_page(request, fetched[0]):
                if page := request.meta.pop("playwright_page", None):
                    await close(page)
                return fetched[0]  # a redirect or a file, which the crawl deals with as usual
            raise FetchError(f"the browser failed: {browser.first_line(error)}") from error
        if fetched and isinstance(fetched[0], Response):  # the browser was not shown these
            response.headers.setlist("Set-Cookie", fetched[0].headers.getlist("Set-Cookie"))
        return response

    async def _open(
        self, request: Request, prepare: meta.PreparePage, *, sets_headers: bool
    ) -> Response:
        facts = request.meta
        opened: list[Page] = []
        # The user's keys may name another context, or leave something behind in the tab.
        keys = {key for key in facts if key.startswith("playwright")}
        is_ordinary = meta.PREPARE_PAGE in facts and keys <= _OUR_KEYS

        async def on_page(page: Page, _: Request) -> None:
            opened.append(page)
            self._awaiting_tab.discard(request)
            if is_ordinary:
                self._reusable.add(page)
            await self.redirects.guard(page.context)
            await prepare(page)
            if sets_headers or self.handler.abort_request:
                # The route that is added last is asked first.
                await page.route("**", partial(self._apply_settings, inner, sets_headers))
            if users := facts.get("playwright_page_init_callback"):
                await load_object(users)(page, request)

        ours: dict[str, Any] = {
            "playwright_include_page": True,
            "playwright_page_init_callback": on_page,
            "playwright_context_kwargs": self.handler.context_options(
                facts.get("playwright_context_kwargs") or {}
            ),
        }
        if meta.PREPARE_PAGE in facts and not facts.get("playwright_page_methods"):
            ours["playwright_page_goto_kwargs"] = {"wait_until": "commit", "timeout": 0}
        inner = request.replace(meta=facts | ours)
        inner.headers.setdefault("User-Agent", self._user_agent)
        try:
            if is_ordinary and (spare := self._spares.take()):
                inner.meta["playwright_page"] = spare
            else:
                self._awaiting_tab.add(request)
                await self._spares.close()
            response: Response = await self.handler.download_request(inner)
            response.request = request
            return response
        finally:
            self._awaiting_tab.discard(request)
            facts.update({key: value for key, value in inner.meta.items() if key not in ours})
            if not facts.get("playwright_include_page"):
                facts.pop("playwright_page", None)
                for page in opened:
                    await close(page)

    async def _apply_settings(self, request: Request, sets_headers: bool, route: Route) -> None:
        """PLAYWRIGHT_ABORT_REQUEST and PLAYWRIGHT_PROCESS_REQUEST_HEADERS."""
        handler = self.handler
        with suppress(Error):  # the page may close at any moment
            if handler.abort_request and await _result(handler.abort_request(route.request)):
                handler.stats.inc_value("playwright/request_count/aborted")
                await route.abort()
            elif sets_headers:
                await route.fallback(headers=await self._headers(request, route.request))
            else:
                await route.fallback()

    async def _headers(self, request: Request, asked: BrowserRequest) -> dict[str, str]:
        own = await asked.all_headers()
        process = self.handler.process_request_headers
        if process is None:
            return own
        is_same_origin = _origin(asked.url) == _origin(request.url)
        # The request's headers may be secrets, which no other origin gets.
        given = request.headers.copy()
        for name in [name for name in given if name != b"User-Agent" and not is_same_origin]:
            del given[name]
        given.pop("Cookie", None)
        data = {"method": request.method, "url": request.url, "headers": given}
        found = await _result(
            process(
                browser_type_name="chromium",
                playwright_request=asked,
                scrapy_request_data=data | {"body": request.body, "encoding": request.encoding},
            )
        )
        cookie = {"cookie": own["cookie"]} if "cookie" in own else {}
        return cookie | {name.lower(): value for name, value in found.items()}

    async def _pass_on(
        self, page: Job, url: str, method: str, headers: Mapping[str, str], body: bytes
    ) -> BrowserResponse | None:
        """Send a request of a steered page that is no file of the copy, such as a form."""
        job = Job(url, page.depth + 1, Role.FRAME, Mark.NOT_A_START, page.url)
        facts = meta.meta_for(Exchange(job, Purpose.OTHER))
        request = Request(url, method=method, headers=_forwarded(headers), body=body, meta=facts)
        try:
            return _for_browser(url, await self._send(request))
        except Exception:  # refused or failed: the page sees a network error
            return None


def _is_page(request: Request, response: Response) -> bool:
    if 200 <= response.status < 300:
        return isinstance(response, HtmlResponse)
    is_for_us = 300 <= response.status < 400 or response.status == 401
    return not is_for_us and bool(request.meta.get("playwright_include_page"))


def _for_browser(url: str, response: Response) -> BrowserResponse:
    return stored.direct(url, response.status, raw_headers(response.headers), response.body)


def _forwarded(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if not name.startswith(_NEVER_FORWARDED)}


def _with_ours(request: Request, name: str, value: str) -> bytes:
    """The browser's cookies are added to the crawl's. Any other header of its replaces ours."""
    ours = request.headers.getlist(name) if name == "cookie" else []
    return b"; ".join([*ours, value.encode()])


def _origin(url: str) -> str:
    return urls.split(urls.resolve(url) or url).origin


async def _result(value: Awaitable[Any] | Any) -> Any:
    return await value if inspect.isawaitable(value) else value
