"""Asks only for what has changed, and answers from the store where nothing need be asked."""

from __future__ import annotations

from dataclasses import replace
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector

from sitecopy.config.modes import layout_of
from sitecopy.crawl.adoption import Adopter
from sitecopy.crawl.control import Control, Stopped
from sitecopy.crawl.exchange import Exchange, Purpose, Reply
from sitecopy.engine import meta, wiring
from sitecopy.engine.parts import parts_of
from sitecopy.engine.responses import CACHED, Originals, response_for, stored_response
from sitecopy.folder.folder import Folder
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.records import SAVED, Capture, Edit, Gone, Head, Outcome
from sitecopy.web import limits, media, overruns, urls
from sitecopy.web.etags import ETags
from sitecopy.web.headers import RawHeaders

_MAKESHIFTS = (Edit.RECOVERED, Edit.CUT)
_VALIDATORS = ("If-None-Match", "If-Modified-Since")
_LARGE = 1 << 20
"""No smaller body is a file."""


class ConditionalMiddleware:
    """The store as an HTTP cache.

    Like Scrapy's own cache, it turns a 304 into the stored response, so that the user's
    middlewares act on an update as they did on the first run. An edited capture lacks the
    server's bytes to do that with, so its URL is always fetched whole.
    """

    def __init__(
        self,
        folder: Folder,
        control: Control,
        originals: Originals,
        stats: StatsCollector,
        *,
        gives_bodies: bool,
    ) -> None:
        """Reading the stored body is worth the time only if a middleware will look at it."""
        self._folder = folder
        self._control = control
        self._adopter = Adopter(folder.site)
        self._site = folder.site
        self._options = folder.site.run.options
        self._originals = originals
        self._stats = stats
        self._etags = ETags()
        self._gives_bodies = gives_bodies

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        gives_bodies = wiring.has_user_middlewares(crawler.settings)
        folder = parts.crawl.opening.folder
        return cls(
            folder, parts.crawl.control, parts.originals, crawler.stats, gives_bodies=gives_bodies
        )

    def process_request(self, request: Request) -> Response | None:
        exchange = meta.exchange_of(request)
        if exchange.purpose is not Purpose.COPY or exchange.existing:
            return None
        earlier = exchange.earlier
        if self._adopter.has_work and self._adopt(exchange):
            return None
        if earlier is None:
            return None
        if earlier.redirect:
            if not self._is_intact(earlier.redirect):
                exchange.earlier = replace(earlier, redirect=None)  # so that it is stored again
                return None
            return self._from_store(request, None) if self._redirect_stands(exchange) else None
        capture = earlier.capture
        if capture is None or capture.head.edit in _MAKESHIFTS or not self._is_intact(capture):
            return None
        if capture.head.status >= 300:  # an error that `content_on_error` saved
            return None
        if self._body_stands(exchange):
            try:
                response = self._from_store(request, capture)
            except DamagedBody:
                return None
            self._stats.inc_value("sitecopy/from_store")
            return response
        is_edited = capture.head.edit and not capture.head.edit.began_in_folder
        can_ask = request.method == "GET" and not (is_edited or meta.wants_browser(request))
        can_ask &= self._options.if_modified_since
        if (
            (self._options.timestamping or self._options.continue_files)
            and can_ask
            and not overruns.evidence(capture.head.headers)
        ):
            last = exchange.last_visit
            known = (last and last.validators) or capture.head.headers.validators
            etag, date = known.split("\n")
            origin, was_compressed = urls.split(capture.url).origin, bool(capture.content.coding)
            tags = self._etags.if_none_match(origin, etag, was_compressed=was_compressed)
            for name, value in zip(_VALIDATORS, (tags, date), strict=True):
                if value:
                    request.headers[name] = value.encode("latin-1")
        return None

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status == 200 and (tags := request.headers.get("If-None-Match")):
            origin = urls.split(meta.exchange_of(request).job.url).origin
            etag = response.headers.get("ETag") or b""
            self._etags.note_whole_answer(origin, tags.decode("latin-1"), etag.decode("latin-1"))
        if response.status != 304 or not self._gives_bodies or meta.exchange_of(request).existing:
            return response
        earlier, reply = meta.exchange_of(request).earlier, self._originals.sent(request)
        if not (reply and earlier and earlier.capture):
            return response
        try:
            stored = self._stored(earlier.capture)
        except DamagedBody:
            if not any(name in request.headers for name in _VALIDATORS):
                raise
            again = request.copy()
            for name in _VALIDATORS:
                again.headers.pop(name, None)
            return again
        if cookies := response.headers.getlist("Set-Cookie"):
            stored.headers.setlist("Set-Cookie", cookies)
        return self._originals.stand_for(request, stored, reply)

    def _adopt(self, exchange: Exchange) -> bool:
        job, earlier = exchange.job, exchange.earlier
        if not self._control.broken:
            with self._control.guard():
                if earlier and (earlier.capture or earlier.target):
                    self._folder.ensure(earlier)  # it may have lost its name, and may now fail
                else:
                    exchange.earlier = self._adopter.adopt(job.url, job.role) or earlier
        if self._control.broken:
            raise Stopped
        return exchange.earlier is not earlier

    def _is_intact(self, capture: Capture) -> bool:
        """A damaged body is fetched whole. One that this run may read is worth hashing first."""
        bodies, content = self._site.store.bodies, capture.content
        if not bodies.looks_intact(content.payload):
            return False
        may_be_read = self._gives_bodies or content.media_type in media.HTML
        if may_be_read and _LARGE < content.size <= limits.DOCUMENT_SIZE:
            return not bodies.is_file(content.payload) or bodies.is_intact(content.payload)
        return True

    def _body_stands(self, exchange: Exchange) -> bool:
        last, earlier = exchange.last_visit, exchange.earlier
        if last and last.run == self._site.run.id and last.outcome in (*SAVED, Outcome.CHECKED):
            return not exchange.wants_server
        is_held = self._options.no_clobber and earlier is not None and earlier.gone is Gone.NO
        return is_held and not self._was_deleted(exchange.job.url)

    def _redirect_stands(self, exchange: Exchange) -> bool:
        if exchange.job.chain:
            return False  # only a fresh answer can end a loop that the stored ones make
        if exchange.is_repeat and not exchange.wants_server:
            return True
        url = exchange.job.url
        is_held = self._options.no_clobber and bool(self._site.path_for(url))
        return is_held and not self._was_deleted(url)

    def _was_deleted(self, url: str) -> bool:
        """With wget's -nc, that is how a user asks for a file to be fetched again."""
        if not layout_of(self._options).trusts_other_files:
            return False
        path, version = self._site.path_for(url), self._site.version(url)
        if path is None:
            return bool(version and version.shown)
        return not (self._site.store.folder / path).exists()

    def _from_store(self, request: Request, capture: Capture | None) -> Response:
        has_body = capture and self._gives_bodies and not capture.head.edit
        response = (
            self._stored(capture) if capture and has_body else _not_modified(request, capture)
        )
        return self._originals.stand_for(request, response, None)

    def _stored(self, capture: Capture) -> Response:
        return stored_response(self._site.store.bodies, capture)


def _not_modified(request: Request, capture: Capture | None) -> Response:
    pairs = [("Content-Type", capture.content.media_type)] if capture else []
    response = response_for(request.url, Reply(Head(304, RawHeaders(pairs), 0), None))
    response.flags.append(CACHED)
    return response
