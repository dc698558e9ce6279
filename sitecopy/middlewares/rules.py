"""Enforces the rules on every request, whoever made it.

Links are judged when they are found, so that no Request is built for one that is refused. What
remains for here is what holds for any request, and what has been learnt since the link was queued.
"""

from __future__ import annotations

from scrapy import Request

from sitecopy.crawl.exchange import Purpose, exchange_of
from sitecopy.engine.component import Component
from sitecopy.errors import FetchError
from sitecopy.scope.refusal import Refused
from sitecopy.web import limits
from sitecopy.web.documents import Link


class RulesMiddleware(Component):
    def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        if exchange is None:
            return
        job = exchange.job
        if len(job.url) > limits.URL_LENGTH:
            raise FetchError(f"the URL is longer than {limits.URL_LENGTH:,} characters")
        if job.is_start and not job.chain:
            return
        refusal = self.crawl.scope.judge_request(Link(job.url, job.role), job.referrer or job.url)
        if refusal is None and self.options.traps and exchange.purpose is Purpose.COPY:
            refusal = self.crawl.traps.judge_request(job.url)
        if refusal:
            self.crawler.stats.inc_value(f"sitecopy/refused/{refusal.rule}")
            raise Refused(refusal)
