"""Answers every request of a live page from the crawl, so that the browser needs no network."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Set
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl

from playwright.async_api import Error, Page, Request, Route, WebSocket

from sitecopy.render.deadline import Deadline
from sitecopy.render.effects import may_change, only_reports, seems_to_read, sets_preference
from sitecopy.render.outsiders import is_same_site, reports_visit
from sitecopy.render.posting import SendPost, withheld
from sitecopy.render.redirects import Redirects
from sitecopy.render.responses import BrowserResponse, Obtain
from sitecopy.render.setup import Setup
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Blocked, Use
from sitecopy.web import url_patterns, urls, video_hosts
from sitecopy.web.documents import Link, Role
from sitecopy.web.posts import Post

# What a script may set and a server may need. Cookies and credentials are the crawl's business.
NOT_FORWARDED = (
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

_OPTIONAL_SECONDS = 8.0
_EMPTY = BrowserResponse(200, {"content-type": "application/json"})
_BLANK = BrowserResponse(200, {"content-type": "text/html"})


@dataclass(frozen=True, slots=True)
class Visitor:
    """The page that asks."""

    url: str
    stated: Set[str] = frozenset()
    """The URLs that its markup names."""
    stands_alone: bool = False
    """It has a text of its own, so what it has from other sites is not its substance."""


class Gateway:
    """The requests of one page."""

    def __init__(
        self,
        page: Page,
        first: BrowserResponse | None,
        obtain: Obtain,
        redirects: Redirects,
        visitor: Visitor,
        setup: Setup,
        deadline: Deadline,
        send_post: SendPost | None = None,
    ) -> None:
        self.answers: dict[str, BrowserResponse | None] = {}
        """Without their bodies."""
        self.requested: dict[str, Link] = {}
        self.uses: dict[str, Use] = {}
        self.links: dict[str, Link] = {}
        """What the page wanted and was not given: media, and pages to leave for."""
        self.unread: set[str] = set()
        """The URLs that the page asked for as data, and whose answers it never looked at."""
        self.has_sent_headers = False
        """A script gave a request headers, which are not stored: they may be secret."""
        self.posted: dict[str, Capture | None] = {}
        """The answer to each POST that was sent, by its name."""
        self.is_provoked = False
        """Controls have been worked, so a request may be none that a mere visit makes."""
        self.is_showing = False
        """The control that is being worked is one whose kind only shows things, such as a tab."""
        self.choice: str | None = None
        """While an option of a list is being chosen, the URL that its value would name."""
        self.is_open = True
        """Once the visit is over, nothing is sent: not even what the page sends as it is left."""
        self._send_post = send_post
        self._setup = setup
        self._visitor = visitor
        self._deadline = deadline
        self._blocked: dict[Blocked, set[str]] = {}
        """Each with the URLs that it stands for."""
        self._page = page
        self._first: BrowserResponse | None = first
        self._own_answer = first
        self._obtain = obtain
        self._redirects = redirects
        self._unprovoked: set[str] = set()
        """The patterns of what the page asked for before any control was worked."""
        self._shapes: set[tuple[str, ...]] = set()
        """Their paths, each with the names in its query."""

    @property
    def blocked(self) -> set[Blocked]:
        """A page lacks nothing by a request whose answer it does not read."""
        return {each for each, asked in self._blocked.items() if not asked <= self.unread}

    def admits(self, url: str, *, is_page: bool = False) -> bool:
        """Whether a GET may go. After a press it needs a sign that it only reads, or is a gap."""
        is_wary = self._setup.is_wary and not is_page and url not in self._visitor.stated
        if is_wary and may_change(url):
            self._block(url, "a GET that may change something", "render=auto", is_answered=True)
            return False
        if not self.is_provoked:
            self._unprovoked.add(url_patterns.pattern_of(url))
            self._shapes.add(_shape_of(url))
            return True
        if url in self.requested or url in self.links:
            return True
        is_usual = url_patterns.pattern_of(url) in self._unprovoked or self._is_chosen(url)
        if not may_change(url) and (self.is_showing or is_usual or seems_to_read(url)):
            return True
        self.hold_back(url, is_page=is_page)
        return False

    def hold_back(self, url: str, *, is_page: bool) -> None:
        """A link to another site would not have been followed anyway."""
        kind = "a GET that may change something"
        if not is_page:
            self._block(url, kind, "a user_script that makes it", is_answered=True)
        else:
            self.note_unsent_page(url, kind)

    def note_unsent_page(self, url: str, kind: str) -> None:
        if self._is_own_host(url) and len(self._blocked) < _MOST_BLOCKED:
            page = Blocked(urls.without_userinfo(url), kind, "it in start", is_page=True)
            self._blocked[page] = {""}

    def allow_reload(self) -> None:
        self._first = self._own_answer

    def is_counter(self, url: str) -> bool:
        """For a picture: a script has made it in order to report the visit."""
        return url not in self._visitor.stated and reports_visit(url, self._visitor.url)

    def _is_chosen(self, url: str) -> bool:
        """An option may name a page, or give another value to what the page has asked for."""
        if self.choice is None or sets_preference(url):
            return False
        is_view = url.partition("?")[0] == self._visitor.url.partition("?")[0]
        return is_view or url == self.choice or _shape_of(url) in self._shapes

    def _is_outsider(self, url: str) -> bool:
        return self._visitor.stands_alone and not is_same_site(url, self._visitor.url)

    def _is_own_host(self, url: str) -> bool:
        return urls.split(url).host == urls.split(self._page.url).host

    def note_socket(self, socket: WebSocket) -> None:
        if not self._is_outsider(socket.url):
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
            is_missed = not (kind == "ping" or self.is_provoked or self._is_outsider(request.url))
            if request.method != "GET" and is_missed:
                self._block(request.url, "a form" if is_document else f"a {request.method}")
            return BrowserResponse(204) if is_leaving else None
        url = urls.without_userinfo(url)
        if not is_leaving and self._setup.knows_players and video_hosts.player_at(url):
            if is_document:
                self.links[url] = Link(url, Role.FRAME, "iframe")
            return _BLANK if is_document else None
        if kind == "image" and self.is_counter(url):
            return None
        # A style sheet or a font that was asked for as one is no way to tell a server something.
        if not (kind in _ONLY_LOADED and not may_change(url)) and not self.admits(
            url, is_page=is_leaving
        ):
            return BrowserResponse(204) if is_leaving else _EMPTY if kind in _DATA else None
        if is_leaving:
            self.links[url] = Link(url, Role.PAGE, scripted=True)
            return BrowserResponse(204)  # which leaves the page where it is
        if "prefetch" in request.headers.get("sec-purpose", "") or kind == "prefetch":
            self.note_prefetch(url)
            return None  # nothing waits for it
        if kind in _NOT_ANSWERED:
            if kind == "media":
                self.links[url] = Link(url, Role.ASSET)
            elif kind == "eventsource" and not self._is_outsider(url):
                self._block(url, "an event stream")
            return None
        headers = self._headers(request)
        self.has_sent_headers |= bool(headers)
        # Scripts probe for files that may not exist, and deal with the answer themselves.
        is_optional = self._is_optional(url, kind)
        is_guess = is_optional or kind in (*_DATA, "other")
        link = Link(url, Role.FRAME if is_document else Role.ASSET, guess=is_guess)
        with suppress(TimeoutError):
            is_bounded = is_optional and not self._setup.is_paced
            async with asyncio.timeout(_OPTIONAL_SECONDS if is_bounded else None):
                return await self._hop(link, headers, Use.DATA if kind in _DATA else Use.DISPLAY)
        return None

    def _is_optional(self, url: str, kind: str) -> bool:
        """Another site's code or pixel, which many a reader's browser goes without too."""
        is_extra = kind == "script" or (kind == "image" and "?" in url)
        return is_extra and url not in self._visitor.stated and self._is_outsider(url)

    async def _post(self, url: str, request: Request) -> BrowserResponse | None:
        post = Post(url, request.headers.get("content-type", ""), request.post_data_buffer or b"")
        refusal = withheld(
            post,
            self._setup.posts,
            len(self.posted),
            is_provoked=self.is_provoked,
            is_showing=self.is_showing,
        )
        if refusal or self._send_post is None:
            if not (refusal and refusal.is_gap):
                return None
            is_counted = self._visitor.stands_alone and only_reports(post)
            if not refusal.reads and (is_counted or self._is_outsider(url)):
                return None
            self._block(url, refusal.kind, refusal.remedy, is_answered=not refusal.reads)
            return None if refusal.reads else _EMPTY
        self.posted.setdefault(post.name, None)
        own = {"content-type": post.content_type, "origin": request.headers.get("origin", "")}
        headers = self._headers(request) | {name: value for name, value in own.items() if value}
        answer, failure = await self._send_post(post, headers)
        self.posted[post.name] = answer.capture if answer else None
        if failure:
            self._block(url, f"a POST that failed ({failure})")
        return answer

    def _block(self, url: str, kind: str, remedy: str = "", *, is_answered: bool = False) -> None:
        """`is_answered`: the page gets an empty answer, and shows whether it reads that."""
        # A query can hold a token or a time, and says little about what is lacking.
        blocked = Blocked(urls.without_userinfo(url.partition("?")[0]), kind, remedy)
        if blocked in self._blocked or len(self._blocked) < _MOST_BLOCKED:
            self._blocked.setdefault(blocked, set()).add(url if is_answered else "")

    def _headers(self, request: Request) -> dict[str, str]:
        """Those that a script, or the user's settings, may have added."""
        is_data = request.resource_type in _DATA
        return {
            name: value
            for name, value in request.headers.items()
            if not name.startswith(NOT_FORWARDED)
            and value != "*/*"
            and (is_data or not name.startswith(_OF_THE_BROWSER))
        }

    async def _hop(
        self, link: Link, headers: Mapping[str, str], use: Use
    ) -> BrowserResponse | None:
        if self.uses.get(link.url, Use.DISPLAY) is Use.DISPLAY:
            self.uses[link.url] = use
        self.requested[link.url] = link
        # Data may be slow by design, and another site may never answer.
        is_patient = use is Use.DISPLAY and is_same_site(link.url, self._visitor.url)
        with self._deadline.paused() if is_patient or self._setup.is_paced else nullcontext():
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


def _shape_of(url: str) -> tuple[str, ...]:
    path, _, query = url.partition("?")
    return path, *sorted(name for name, _ in parse_qsl(query, keep_blank_values=True))
