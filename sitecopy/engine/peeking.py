"""Requests that only find something out about a URL. Their answers are no part of the copy."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Response

from sitecopy.crawl.classify import REDIRECTS
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.engine.meta import meta_for
from sitecopy.engine.responses import FileResponse, Originals, raw_headers
from sitecopy.errors import FetchError
from sitecopy.frontier.base import Job, Mark
from sitecopy.reading.sameness import Specimen
from sitecopy.site.refusal import Refused
from sitecopy.web import media, urls
from sitecopy.web.headers import RawHeaders

_MOST_REDIRECTS = 5
_LARGEST_PAGE = 4 << 20
"""A larger one is compared byte for byte."""

Follows = Callable[[str], bool]


@dataclass(frozen=True)
class Peek:
    """An answer, or the error that came in place of one."""

    url: str
    """Where the redirects that were followed have led."""
    status: int = 0
    headers: RawHeaders = RawHeaders()  # noqa: RUF009
    page: bytes = b""
    digest: str = ""
    error: Exception | None = None

    @classmethod
    def of(cls, url: str, response: Response, sent_digest: str = "") -> Peek:
        headers, body = raw_headers(response.headers), response.body
        is_on_disk = isinstance(response, FileResponse)
        digest = sent_digest if is_on_disk else hashlib.sha256(body).hexdigest()
        kind = media.sniff(headers.content_type[0], "", body[:512])
        is_page = kind in media.HTML and len(body) <= _LARGEST_PAGE
        return cls(url, response.status, headers, body if is_page else b"", digest)

    @property
    def is_good(self) -> bool:
        return self.status == 200 and bool(self.digest)

    @property
    def target(self) -> str:
        """Where it redirects to, if that is on the web."""
        location = self.status in REDIRECTS and self.headers.location
        url = urls.resolve(location, self.url) if location else None
        return urls.without_userinfo(url) if url and url.startswith(("http:", "https:")) else ""

    @cached_property
    def specimen(self) -> Specimen:
        if not self.page:
            return Specimen.of_file(self.digest)
        return Specimen.of_page(self.page, self.url, self.headers.content_type[1])


class Peeker:
    """Asks through the downloader middlewares, so robots.txt and the host's pace hold."""

    def __init__(self, crawler: Crawler, originals: Originals) -> None:
        self._crawler = crawler
        self._originals = originals

    def taken(self, url: str, request: Request, response: Response) -> Peek:
        """Of a response that has come already."""
        reply = self._originals.sent(request)
        return Peek.of(url, response, reply.body.sha256 if reply and reply.body else "")

    async def whole(
        self, like: Job, url: str, follows: Follows | None = None, *, is_anonymous: bool = False
    ) -> Peek:
        """`url` is asked for as the job `like` would be."""
        exchange = Exchange(_job(like, url), Purpose.COMPARE, is_anonymous=is_anonymous)
        return await self._follow(exchange, "GET", follows)

    async def head(
        self, like: Job, url: str, follows: Follows | None = None, *, is_anonymous: bool = False
    ) -> Peek:
        """Many servers know only GET. Its body is then left unread."""
        exchange = Exchange(_job(like, url), Purpose.GLANCE, is_anonymous=is_anonymous)
        found = await self._follow(exchange, "HEAD", follows)
        if found.status >= 400 and found.status not in (401, 429, 503):
            return await self._follow(replace(exchange, job=_job(like, found.url)), "GET", follows)
        return found

    async def _follow(self, exchange: Exchange, method: str, follows: Follows | None) -> Peek:
        job = exchange.job
        try:
            while True:
                found = await self._send(replace(exchange, job=job), method)
                target = found.target
                if not (target and follows and follows(target)):
                    return found
                if len(job.chain) >= _MOST_REDIRECTS:
                    return found
                job = replace(job, url=target, chain=(*job.chain, job.url))
        except (FetchError, Refused, IgnoreRequest, StopDownload) as error:
            return Peek(job.url, error=error)

    async def _send(self, exchange: Exchange, method: str) -> Peek:
        url = exchange.job.url
        meta = meta_for(exchange) | {"dont_cache": True}
        request = Request(url, method=method, meta=meta, dont_filter=True)
        response = await self._crawler.engine.download_async(request)
        request = response.request or request
        try:
            return self.taken(url, request, response)
        finally:
            self._originals.forget(request)


def _job(like: Job, url: str) -> Job:
    marks = like.marks | Mark.NOT_A_START | Mark.GUESS
    return Job(url, like.depth, like.role, marks, like.referrer)
