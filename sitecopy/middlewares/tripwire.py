"""Sends the links of a new pattern one at a time while logged in, and watches what they do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from sitecopy.crawl.classify import REDIRECTS
from sitecopy.crawl.exchange import Purpose, Reply
from sitecopy.crawl.parsing import ParseTask, parse_body
from sitecopy.crawl.tripwire import Glance, Tripwire
from sitecopy.engine.fetching import Fetcher
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.refusals import RequestRefused
from sitecopy.engine.responses import CACHED
from sitecopy.errors import FetchError
from sitecopy.frontier.base import Job, Mark
from sitecopy.links.find import find_links
from sitecopy.site.refusal import Refused
from sitecopy.web import media, statuses, urls
from sitecopy.web.access.credentials import Credentials
from sitecopy.web.documents import Role

_LONGEST_STOPOVER = 2048
"""Bytes. A page that only sends its reader on is no longer."""


class TripwireMiddleware:
    """Lies outside the retries and the login, so that it sees each request's last answer."""

    def __init__(
        self,
        tripwire: Tripwire,
        credentials: Credentials,
        fetcher: Fetcher,
        queued_as: Callable[[str], str],
    ) -> None:
        """`queued_as` gives the URL by which the crawl knows a link."""
        self._tripwire = tripwire
        self._credentials = credentials
        self._fetcher = fetcher
        self._queued_as = queued_as

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        crawl, fetcher = parts.crawl, Fetcher(crawler, parts.originals)
        return cls(crawl.tripwire, crawl.access.credentials, fetcher, crawl.follower.queued_as)

    async def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        is_watched = self._credentials.in_use and exchange.purpose is Purpose.COPY
        if is_watched and (refusal := await self._tripwire.admit(exchange, self._links)):
            raise RequestRefused(refusal)

    async def process_response(self, request: Request, response: Response) -> Response:
        exchange = exchange_of(request)
        try:
            if self._tripwire.is_trying(exchange) and CACHED not in response.flags:
                await self._tripwire.judge(
                    exchange, self._glance(exchange.job, response), self._links
                )
        finally:
            self._tripwire.release(exchange)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._tripwire.release(exchange_of(request))

    def _glance(self, job: Job, response: Response) -> Glance:
        def header(name: str) -> str:
            return (response.headers.get(name) or b"").decode("latin-1")

        if response.status in REDIRECTS:
            target = urls.resolve(header("Location"), job.url)
            return Glance(response.status, self._queued_as(target) if target else "")
        kind = header("Content-Type").partition(";")[0].strip().lower()
        if kind in media.HTML and len(response.body) <= _LONGEST_STOPOVER:
            page = find_links(response.body, job.url, kind, None, refresh=header("Refresh"))
            for link in page.links if page else ():
                if link.role is Role.PAGE and link.tag in ("meta", "") and not link.guess:
                    return Glance(response.status, self._queued_as(link.url))
        return Glance(response.status, is_file=bool(kind) and not media.is_text(kind))

    async def _links(self, url: str) -> frozenset[str] | None:
        """A page that is gone has none."""
        job = Job(url, marks=Mark.NOT_A_START)
        try:
            _, reply = await self._fetcher.fetch(job, Purpose.RECHECK, follows=False)
            return self._links_in(url, reply)
        except (FetchError, Refused, IgnoreRequest):
            return None

    def _links_in(self, url: str, reply: Reply) -> frozenset[str] | None:
        head = reply.head
        if head.status in statuses.GONE:
            return frozenset()
        if (
            head.status != 200
            or reply.body is None
            or head.headers.content_type[0] not in media.HTML
        ):
            return None
        parsed = parse_body(ParseTask(url, head.headers, reply.body, is_stored=True)).parsed
        if parsed is None or parsed.document.may_be_login:  # the login may have lapsed
            return None
        return frozenset(self._queued_as(link.url) for link in parsed.document.links)
