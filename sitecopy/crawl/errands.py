"""Requests that serve the crawl and are no part of the copy: robots.txt and the login."""

from __future__ import annotations

from dataclasses import replace

from scrapy.crawler import Crawler

from sitecopy.crawl.examine import redirect_target, status_failure
from sitecopy.crawl.exchange import Exchange, Purpose, Reply
from sitecopy.errors import Exit, FetchError, SitecopyError
from sitecopy.frontier.base import Job
from sitecopy.scope.refusal import Refused

_MOST_REDIRECTS = 10
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


async def fetch(
    crawler: Crawler, job: Job, purpose: Purpose, form: bytes | None = None
) -> tuple[Exchange, Reply]:
    """Follows redirects, with GET: a form goes only where the user sent it."""
    while True:
        exchange = Exchange(job, purpose)
        request = (
            exchange.request(method="POST", body=form, headers=FORM) if form else exchange.request()
        )
        await crawler.engine.download_async(request)
        assert exchange.reply is not None
        target = redirect_target(job.url, exchange.reply)
        if target is None or len(job.chain) >= _MOST_REDIRECTS:
            return exchange, exchange.reply
        job, form = replace(job, url=target, chain=(*job.chain, job.url)), None


async def log_in(crawler: Crawler, url: str, form: bytes) -> None:
    try:
        exchange, reply = await fetch(crawler, Job(url), Purpose.LOGIN, form)
    except Refused:
        return  # it redirects out of scope, having set its cookies
    except FetchError as error:
        raise SitecopyError(f"the login failed: {error}", error.code) from None
    status = reply.head.status
    if status in (401, 403) or (status >= 400 and not exchange.job.chain):
        raise SitecopyError(f"the login failed: {status_failure(reply).detail}", Exit.AUTH)
