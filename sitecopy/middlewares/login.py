"""Logs in again when the session lapses in mid-crawl."""

from __future__ import annotations

import asyncio
import logging
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from sitecopy.crawl.classify import REDIRECTS
from sitecopy.crawl.exchange import Purpose
from sitecopy.engine.fetching import Fetcher
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.errors import SitecopyError
from sitecopy.frontier.base import Frontier, Job
from sitecopy.reading import appearance
from sitecopy.reading.appearance import Appearance
from sitecopy.site.snapshot import Site
from sitecopy.util.text import printable
from sitecopy.web import logins, urls
from sitecopy.web.access.credentials import Credentials

logger = logging.getLogger("sitecopy")

_SESSION = "sitecopy_session"
_REPEATS = "sitecopy_login_repeats"
_MOST_REPEATS = 5
_ANSWERS_BETWEEN_VAIN_LOGINS = 50


class LoginMiddleware:
    """Repeats a request that met the login form, after one new login for all such requests.

    A page may be closed even to one who is logged in. So after a login that did not help, the
    next one waits until the session has been seen to work for a good while.
    """

    def __init__(
        self, credentials: Credentials, fetcher: Fetcher, site: Site, frontier: Frontier
    ) -> None:
        self._credentials = credentials
        self._fetcher = fetcher
        self._site = site
        self._frontier = frontier
        self._walls = {_without_query(credentials.login_url)}
        self._session = 0
        self._has_helped = True
        self._good_answers = 0
        self._logging_in = asyncio.Lock()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        crawl = parts.crawl
        if not crawl.access.credentials.login_url:
            raise NotConfigured
        fetcher = Fetcher(crawler, parts.originals)
        return cls(crawl.access.credentials, fetcher, crawl.site, crawl.opening.frontier)

    async def process_request(self, request: Request) -> None:
        if exchange_of(request).purpose is Purpose.COPY:
            async with self._logging_in:
                request.meta[_SESSION] = self._session

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        job, repeats = exchange_of(request).job, request.meta.get(_REPEATS, 0)
        if _SESSION not in request.meta or exchange_of(request).purpose is not Purpose.COPY:
            return response
        if not self._shows_lapse(job, response):
            self._has_helped |= bool(repeats)
            self._good_answers += 1
            return response
        if repeats >= _MOST_REPEATS or not await self._renew(request.meta[_SESSION]):
            return response
        if job.chain and response.status == 200:
            self._ask_sources_again(job.url)
            return response
        return request.replace(meta=request.meta | {_REPEATS: repeats + 1})

    def _shows_lapse(self, job: Job, response: Response) -> bool:
        if self._is_wall(job.asked_for) or logins.is_account_url(job.asked_for):
            return False
        if response.status in REDIRECTS:
            location = (response.headers.get("Location") or b"").decode("latin-1")
            target = urls.resolve(location, job.url)
            return target is not None and self._is_wall(target)
        if response.status == 401:
            return "WWW-Authenticate" not in response.headers
        body = response.body
        is_candidate = len(body) <= appearance.LARGEST and logins.may_be_login_form(body)
        return is_candidate and not self._is_wall(job.url) and Appearance.of(body).is_login_form

    def _is_wall(self, url: str) -> bool:
        return _without_query(url) in self._walls or logins.is_login_url(url)

    async def _renew(self, lapsed: int) -> bool:
        """Whether there is a newer session than `lapsed` to try with."""
        async with self._logging_in:
            if self._session > lapsed:
                return True
            if not self._has_helped and self._good_answers < _ANSWERS_BETWEEN_VAIN_LOGINS:
                return False
            from sitecopy.engine.login import log_in  # it parses HTML, which few crawls need

            logger.warning("the login seems to have lapsed; logging in again")
            self._has_helped, self._good_answers = False, 0
            try:
                await log_in(self._fetcher, self._credentials)
            except SitecopyError as error:
                logger.warning("%s", printable(str(error)))
                return False
            self._session += 1
            return True

    def _ask_sources_again(self, wall: str) -> None:
        """Only its body has shown that a redirect's target is the form."""
        self._walls.add(_without_query(wall))
        self._has_helped = True
        for url in self._site.leading_to(wall):
            self._frontier.repeat(Job(url))


def _without_query(url: str) -> str:
    return url.partition("?")[0]
