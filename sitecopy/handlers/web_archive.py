"""The handler of every scheme while `web_archive` is set. It connects only to the archive."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import aiohttp
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from sitecopy.crawl.control import Stopped
from sitecopy.crawl.exchange import Exchange, Purpose, Reply
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.errors import FetchError
from sitecopy.frontier.base import Job
from sitecopy.handlers import leniency
from sitecopy.handlers.http import HttpHandler, head_of
from sitecopy.links.find import find_links
from sitecopy.sources.web_archive.client import ArchiveClient, Read, T, Take
from sitecopy.sources.web_archive.index import ArchiveIndex, NoArchive
from sitecopy.sources.web_archive.replay import NotArchived, Replayer, Respelled
from sitecopy.sources.web_archive.session_ids import has_sid
from sitecopy.store import captures
from sitecopy.store.records import Capture, Head, Version
from sitecopy.store.spool import Spool
from sitecopy.web import urls
from sitecopy.web.documents import Document, DocumentError
from sitecopy.web.headers import RawHeaders

# pywb undoes any coding that is not named here.
_HEADERS = {"Accept": "*/*", "Accept-Encoding": "gzip, deflate, br, zstd"}


class ArchiveHandler(HttpHandler):
    """Answers a request with a capture. Nothing of the request but its URL reaches the archive."""

    def __init__(self, *collaborators: Any) -> None:
        super().__init__(*collaborators)
        crawl, archive = parts_of(self.crawler).crawl, self.options.web_archive
        self.guard = self.guard.trusting_only(archive)
        self._bodies = crawl.site.store.bodies
        self._site = crawl.site
        self._noted: set[str] = set()
        self._gate = crawl.opening.gate
        self._login = crawl.config.archive_login
        client = ArchiveClient(self.options, self._gate, self.transport.outages, self._ask)
        self.index = ArchiveIndex(self.options, client)
        self._replayer = Replayer(archive, client, self.index)

    @classmethod
    def of(cls, crawler: Crawler) -> ArchiveHandler:
        """All schemes share one, and so one index."""
        if crawler not in _BY_CRAWLER:
            _BY_CRAWLER[crawler] = cls.from_crawler(crawler)
        return _BY_CRAWLER[crawler]

    async def close(self) -> None:
        _BY_CRAWLER.pop(self.crawler, None)
        await super().close()

    async def download_request(self, request: Request) -> Response:
        try:
            response = await self.transport.relay(request, self._download)
        except Respelled as other:
            return Response(other.url, 307, {"Location": other.url})
        except NoArchive as error:
            self._control.halt("error", error)
            raise Stopped from None
        # Its links may be asked for before it is stored.
        if isinstance(response, HtmlResponse) and has_sid(response.body):
            with suppress(DocumentError):
                self._note_links(response.url, find_links(response.body, response.url, "text/html"))
        return response

    async def transfer(self, request: Request, exchange: Exchange, spool: Spool) -> Reply:
        if request.method not in ("GET", "HEAD"):
            raise FetchError(f"a web archive cannot answer a {request.method}")
        is_copy = exchange.purpose is Purpose.COPY
        held = self._intact(exchange.earlier) if is_copy and not exchange.existing else None
        receive = partial(self._receive, request, spool, time.monotonic())
        self._note_referrer(exchange.job)
        try:
            return await self._replayer.fetch(exchange.job, held, receive, may_respell=is_copy)
        except NotArchived:
            if exchange.purpose is not Purpose.ROBOTS:
                raise
            return Reply(Head(404, RawHeaders(), time.time()), None)

    def _note_referrer(self, job: Job) -> None:
        """For a page that was stored by an earlier run, or before a stop."""
        is_new = job.referrer and job.referrer not in self._noted and has_sid(job.url.encode())
        if is_new and (page := self._site.final(job.referrer)):
            self._note_links(job.referrer, captures.document(self._site.store, page))

    def _note_links(self, url: str, document: Document | None) -> None:
        """The links beside one with a `sid` show whether that is a session id."""
        self._noted.add(url)
        if document:
            self.index.note_links([url, *(link.url for link in document.links)])

    def _intact(self, version: Version | None) -> Version | None:
        """Without the captures that cannot stand for the archive's."""

        def checked(one: Capture | None) -> Capture | None:
            is_own = one and version and one.url == version.url and not one.head.edit
            return (
                one if one and is_own and self._bodies.looks_intact(one.content.payload) else None
            )

        return version and Version(version.url, checked(version.capture), checked(version.redirect))

    async def _receive(
        self, request: Request, spool: Spool, began: float, head: Head, read: Read
    ) -> Reply:
        self.headers_received(request, head, began)
        if not self.wants_body(exchange_of(request), head):
            return Reply(head, None)
        spool.begin(head)
        await self.receive(request, spool, read)
        return Reply(head, await spool.finish())

    async def _ask(self, url: str, headers: Mapping[str, str], take: Take[T]) -> T:
        parts = urls.split(url)
        headers = {"User-Agent": self.options.user_agent, **_HEADERS, **headers}
        if self._login and parts.origin == urls.split(self.options.web_archive).origin:
            headers["Authorization"] = self._login.basic
        await self.guard.check_literal(parts.host)
        proxy = self.access.proxies.for_url(parts) or ""
        try:
            async with self.transport.turn(parts.authority):
                sent = time.monotonic()
                async with self.open("GET", parts, headers, proxy, is_trusted=False) as response:
                    head = head_of(response, "GET")
                    if head.status < 400:
                        self._gate.answered(parts.authority, time.monotonic() - sent)
                    return await take(head, partial(leniency.read, response.content))
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, TimeoutError) as error:
            raise self._translate(error) from None


_BY_CRAWLER: WeakKeyDictionary[Crawler, ArchiveHandler] = WeakKeyDictionary()
