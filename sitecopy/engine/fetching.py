"""Requests that serve the crawl and are no part of the copy: robots.txt and the login."""

from __future__ import annotations

from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from sitecopy.crawl.classify import redirect_target, status_failure
from sitecopy.crawl.exchange import Exchange, Purpose, Reply
from sitecopy.engine.meta import meta_for
from sitecopy.engine.requests import FORM
from sitecopy.engine.responses import Originals
from sitecopy.errors import Exit, FetchError, SitecopyError
from sitecopy.frontier.base import Job
from sitecopy.scope.refusal import Refused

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

    async def fetch(self, job: Job, purpose: Purpose, form: bytes = b"") -> tuple[Job, Reply]:
        """Follows redirects, with GET: a form goes only where the user sent it."""
        while True:
            request = Request(job.url, meta=meta_for(Exchange(job, purpose)), dont_filter=True)
            if form:
                request = request.replace(method="POST", body=form, headers=FORM)
            reply = await self.send(request)
            target = redirect_target(job.url, reply)
            if target is None or len(job.chain) >= _MOST_REDIRECTS:
                return job, reply
            job, form = replace(job, url=target, chain=(*job.chain, job.url)), b""

    async def log_in(self, url: str, form: bytes) -> None:
        try:
            job, reply = await self.fetch(Job(url), Purpose.LOGIN, form)
        except (Refused, IgnoreRequest):
            return  # it redirects out of scope, having set its cookies
        except FetchError as error:
            raise SitecopyError(f"the login failed: {error}", error.code) from None
        status = reply.head.status
        if status in (401, 403) or (status >= 400 and not job.chain):
            raise SitecopyError(f"the login failed: {status_failure(reply).detail}", Exit.AUTH)
