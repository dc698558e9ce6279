"""Answers every request of a live page from the crawl, so that the browser needs no network."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from playwright.async_api import Error, Page, Request, Route, WebSocket

from sitecopy.render.effects import may_change, seems_to_read
from sitecopy.render.posting import SendPost, withheld
from sitecopy.render.responses import BrowserResponse, Obtain, Redirects
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Blocked, Use
from sitecopy.web import url_patterns, urls
from sitecopy.web.documents import Link, Role
from sitecopy.web.posts import Post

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
_ONLY_LOADED = ("stylesheet", "font", "media", "texttrack")
_MOST_BLOCKED = 50
# Streams, which may be endless or huge. The crawl fetches media later, by itself.
_NOT_ANSWERED = ("eventsource", "media", "ping", "websocket")


class Gateway:
    """The requests of one page."""

    def __init__(
        self,
        page: Page,
        first: BrowserResponse | None,
        obtain: Obtain,
        redirects: Redirects,
        send_post: SendPost | None = None,
        posts: str = "off",
    ) -> None:
        """`posts` is the option of that name."""
        self.answers: dict[str, BrowserResponse | None] = {}
        """Without their bodies."""
        self.requested: dict[str, Link] = {}
        self.uses: dict[str, Use] = {}
        self.links: dict[str, Link] = {}
        """What the page wanted and was not given: media, and pages to leave for."""
        self.blocked: set[Blocked] = set()
        self.has_sent_headers = False
        """A script gave a request headers, which are not stored: they may be secret."""
        self.posted: dict[str, Capture | None] = {}
        """The answer to each POST that was sent, by its name."""
        self.is_provoked = False
        """Controls have been worked, so a request may be none that a mere visit makes."""
        self.is_showing = False
        """The control that is being worked is one whose kind only shows things, such as a tab."""
        self.is_open = True
        """Once the visit is over, nothing is sent: not even what the page sends as it is left."""
        self._send_post = send_post
        self._posts = posts
        self._page = page
        self._first: BrowserResponse | None = first
        self._obtain = obtain
        self._redirects = redirects
        self._unprovoked: set[str] = set()
        """The patterns of what the page asked for before any control was worked."""

    def admits(self, url: str, *, is_page: bool = False) -> bool:
        """Whether a GET may go. After a press it needs a sign that it only reads, or is a gap."""
        if not self.is_provoked:
            self._unprovoked.add(url_patterns.pattern_of(url))
            return True
        if url in self.requested or url in self.links:
            return True
        is_usual = url_patterns.pattern_of(url) in self._unprovoked
        if not may_change(url) and (self.is_showing or is_usual or seems_to_read(url)):
            return True
        self.hold_back(url, is_page=is_page)
        return False

    def hold_back(self, url: str, *, is_page: bool) -> None:
        """A link to another site would not have been followed anyway."""
        kind = "a GET that may change something"
        if not is_page:
            self._block(url, kind, "a user_script that makes it")
        elif self._is_own_host(url) and len(self.blocked) < _MOST_BLOCKED:
            self.blocked.add(Blocked(urls.without_userinfo(url), kind, "it in start", is_page=True))

    def _is_own_host(self, url: str) -> bool:
        return urls.split(url).host == urls.split(self._page.url).host

    def note_socket(self, socket: WebSocket) -> None:
        self._block(socket.url, "a WebSocket")

    def note_prefetch(self, url: str) -> None:
        if url not in self.links and not (self.is_provoked and may_change(url)):
            self.links[url] = Link(url, Role.ASSET, guess=True)

    def haul(self) -> set[str]:
        """The digests of what the page has been given, and the media that it has wanted."""
        given = [answer.capture for answer in self.answers.values() if answer]
        digests = {c.content.digest for c in (*given, *self.posted.values()) if c}
        return digests | {url for url, link in self.links.items() if not link.guess}

    async def route(self, route: Route) -> None:
        with suppress(Error):  # the page may close at any moment
            answer = await self._answer(route.request) if self.is_open else None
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
        is_web = url is not None and url.startswith("http")
        if url and is_web and request.method == "POST" and kind in _DATA:
            return await self._post(urls.without_userinfo(url), request)
        if url is None or not is_web or request.method != "GET":
            # Nothing waits for a beacon's answer, and a reader lacks nothing that we provoked.
            if request.method != "GET" and kind != "ping" and not self.is_provoked:
                self._block(request.url, "a form" if is_document else f"a {request.method}")
            return BrowserResponse(204) if is_leaving else None
        url = urls.without_userinfo(url)
        # A style sheet or a font that was asked for as one is no way to tell a server something.
        if not (kind in _ONLY_LOADED and not may_change(url)) and not self.admits(
            url, is_page=is_leaving
        ):
            return BrowserResponse(204) if is_leaving else None
        if is_leaving:
            self.links[url] = Link(url, Role.PAGE, scripted=True)
            return BrowserResponse(204)  # which leaves the page where it is
        if "prefetch" in request.headers.get("sec-purpose", "") or kind == "prefetch":
            self.note_prefetch(url)
            return None  # nothing waits for it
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

    async def _post(self, url: str, request: Request) -> BrowserResponse | None:
        post = Post(url, request.headers.get("content-type", ""), request.post_data_buffer or b"")
        refusal = withheld(
            post,
            self._posts,
            len(self.posted),
            is_provoked=self.is_provoked,
            is_showing=self.is_showing,
        )
        if refusal or self._send_post is None:
            if refusal and refusal.is_gap:
                self._block(url, refusal.kind, refusal.remedy)
            return None
        self.posted.setdefault(post.name, None)
        own = {"content-type": post.content_type, "origin": request.headers.get("origin", "")}
        headers = self._headers(request) | {name: value for name, value in own.items() if value}
        answer, failure = await self._send_post(post, headers)
        self.posted[post.name] = answer.capture if answer else None
        if failure:
            self._block(url, f"a POST that failed ({failure})")
        return answer

    def _block(self, url: str, kind: str, remedy: str = "") -> None:
        if len(self.blocked) < _MOST_BLOCKED:
            # A query can hold a token or a time, and says little about what is lacking.
            self.blocked.add(Blocked(urls.without_userinfo(url.partition("?")[0]), kind, remedy))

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
