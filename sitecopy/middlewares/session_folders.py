"""Asks again for a start URL that redirects into a folder which may be a session's."""

from __future__ import annotations

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from sitecopy.config.modes import coverage_of
from sitecopy.crawl.classify import REDIRECTS
from sitecopy.crawl.exchange import Purpose
from sitecopy.crawl.follow import Follower
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.peeking import Peeker
from sitecopy.engine.responses import raw_headers
from sitecopy.scope import session_folders
from sitecopy.web import urls


class SessionFoldersMiddleware:
    """A second visitor, who has no cookies, is sent to another folder if it is a session's."""

    def __init__(self, follower: Follower, peeker: Peeker) -> None:
        self._follower = follower
        self._peeker = peeker

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        options = parts.options
        is_bounded = options.recursive and options.no_parent and not options.web_archive
        if not (is_bounded and coverage_of(options).infers_scope):
            raise NotConfigured
        return cls(parts.crawl.follower, Peeker(crawler, parts.originals))

    async def process_response(self, request: Request, response: Response) -> Response:
        exchange = exchange_of(request)
        job = exchange.job
        is_start = job.is_start and exchange.purpose is Purpose.COPY and request.method == "GET"
        if not (is_start and response.status in REDIRECTS):
            return response
        target = urls.resolve(raw_headers(response.headers).location, job.url)
        is_web = target is not None and target.startswith("http")
        if target and is_web and session_folders.may_have_one(job.url, target):
            again = await self._peeker.whole(job, job.url, is_anonymous=True)
            if again.target and (name := session_folders.made_up(target, again.target)):
                self._follower.note_session_folder(name)
        return response
