"""The owner of wget's filter chain and of the loop guards. Without it, no filter applies."""

from __future__ import annotations

from collections.abc import Callable
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.statscollectors import StatsCollector

from sitecopy.crawl.budget import Budget
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.refusals import RequestRefused
from sitecopy.errors import FetchError
from sitecopy.frontier.base import Mark
from sitecopy.scope.chain import Scope
from sitecopy.scope.exclusions import Exclusions
from sitecopy.scope.traps import Traps
from sitecopy.site.refusal import Refusal
from sitecopy.store.records import Outcome
from sitecopy.web import limits
from sitecopy.web.documents import Link


class RulesMiddleware:
    """Refuses each request that the filter chain does not allow, whoever made it.

    The chain is asked about a link when it is found, since only then are its element and its page
    known, and a refused link normally stays out of the queue. If a subclass overrides
    `process_request`, every link is queued and comes here, so that the subclass has the last word.
    """

    def __init__(
        self,
        scope: Scope,
        traps: Traps | None,
        is_held: Callable[[str], bool],
        budget: Budget,
        stats: StatsCollector,
        exclusions: Exclusions,
    ) -> None:
        self._exclusions = exclusions
        self._is_held = is_held
        self._budget = budget
        self._scope = scope
        self._traps = traps
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        scope, traps = parts.crawl.scope, parts.crawl.traps if parts.options.traps else None
        are_final = cls.process_request is RulesMiddleware.process_request
        parts.crawl.follower.use_filters(scope, are_final=are_final)
        crawl = parts.crawl
        return cls(
            scope, traps, crawl.follower.is_held, crawl.budget, crawler.stats, crawl.exclusions
        )

    def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        if len(exchange.job.url) > limits.URL_LENGTH:
            raise FetchError(f"the URL is longer than {limits.URL_LENGTH:,} characters")
        if refusal := self._judge(exchange):
            self._stats.inc_value(f"sitecopy/refused/{refusal.rule}")
            raise RequestRefused(refusal)

    def _judge(self, exchange: Exchange) -> Refusal | None:
        job, last = exchange.job, exchange.last_visit
        if exchange.purpose is Purpose.RENDER or (job.is_start and not job.chain):
            return None
        link, referrer = Link(job.url, job.role, relative=True), job.referrer or job.url
        if job.marks & Mark.REFUSED:
            if last and last.outcome is Outcome.REFUSED:
                return Refusal(last.rule, last.detail, last.remedy)
            refusal = self._scope.judge(link, job.depth, referrer)
            return refusal or Refusal("rules", "the link to it is out of scope")
        # What binds any request, and what has been learnt since the link was queued.
        refusal = self._scope.judge_request(link, referrer)
        if refusal is None and exchange.job_of_copy and (refusal := self._exclusions.refuse(job)):
            self._budget.give_back(job)
        if refusal is None and self._traps and exchange.purpose is Purpose.COPY:
            refusal = self._traps.judge_request(job.url)
            if refusal is None or self._is_held(job.url):
                exchange.is_steered = not (exchange.is_for_browser or exchange.is_repeat)
                return None
            self._budget.give_back(job)
        return refusal
