"""Requests that serve the crawl and are no part of the copy: robots.txt and the login."""

from __future__ import annotations

from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler

from sitecopy.crawl.classify import redirect_target
from sitecopy.crawl.exchange import Exchange, Purpose, Reply
from sitecopy.engine.meta import meta_for
from sitecopy.engine.requests import FORM
from sitecopy.engine.responses import Originals
from sitecopy.frontier.base import Job
from sitecopy.web import urls

_MOST_REDIRECTS = 10


class Fetcher:
    """Sends a request through the downloader middlewares, past the scheduler and the spider."""

    def __init__(self, crawler: Crawler, originals: Originals) -> None:
        self._crawler = crawler
        self._originals = originals

    async def send(self, request: Request) -> Reply:
        response = await self._crawler.engine.download_async(request)
        reply = self._originals.reply_of(response.request or request, response)
        assert reply is not None  # the store answers only for the copy
        return reply

    async def fetch(
        self, job: Job, purpose: Purpose, form: bytes = b"", *, follows: bool = True
    ) -> tuple[Job, Reply]:
        """Follows redirects, with GET: a form goes only where the user sent it."""
        while True:
            request = Request(job.url, meta=meta_for(Exchange(job, purpose)), dont_filter=True)
            if form:
                origin = urls.split(job.referrer or job.url).origin
                request = request.replace(
                    method="POST", body=form, headers=FORM | {"Origin": origin}
                )
            reply = await self.send(request)
            target = redirect_target(job.url, reply) if follows else None
            if target is None or len(job.chain) >= _MOST_REDIRECTS:
                return job, reply
            job, form = replace(job, url=target, chain=(*job.chain, job.url)), b""
