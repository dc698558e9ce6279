"""Refuses the URLs of a pattern that has stopped bringing anything."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.statscollectors import StatsCollector

from sitecopy.crawl.budget import Budget
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.engine.meta import exchange_of, meta_for
from sitecopy.engine.parts import parts_of
from sitecopy.engine.refusals import RequestRefused
from sitecopy.engine.responses import CACHED
from sitecopy.errors import FetchError
from sitecopy.scope.yields.steering import Steering, Turn
from sitecopy.site.refusal import Refusal, Refused

_LONGEST_WAIT = 2.0


class YieldMiddleware:
    """It judges only what the rules middleware has let through with `traps` on."""

    def __init__(
        self, crawler: Crawler, steering: Steering, budget: Budget, stats: StatsCollector
    ) -> None:
        self._crawler = crawler
        self._steering = steering
        self._budget = budget
        self._stats = stats
        self._answered = asyncio.Event()
        steering.on_answer.append(self._wake)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        crawl = parts_of(crawler).crawl
        return cls(crawler, crawl.steering, crawl.budget, crawler.stats)

    async def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        if not exchange.is_steered:
            return
        verdict = self._steering.judge(exchange.job)
        if verdict is Turn.WAIT:
            # An answer may take long, or never come because the crawl is stopping.
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_WAIT):
                    while (verdict := self._steering.judge(exchange.job)) is Turn.WAIT:
                        await self._answered.wait()
        if isinstance(verdict, Refusal):
            self._budget.give_back(exchange.job)
            self._stats.inc_value(f"sitecopy/refused/{verdict.rule}")
            raise RequestRefused(verdict)

    async def process_response(self, request: Request, response: Response) -> Response:
        exchange = exchange_of(request)
        is_page = isinstance(response, HtmlResponse) and response.status == 200
        is_sent = exchange.is_steered and is_page and CACHED not in response.flags
        if is_sent and self._steering.wants_control(exchange.job):
            meta = meta_for(Exchange(exchange.job, Purpose.RECHECK))
            with suppress(FetchError, Refused, IgnoreRequest):
                again = await self._crawler.engine.download_async(Request(request.url, meta=meta))
                if isinstance(again, HtmlResponse) and again.status == 200:
                    self._steering.control(exchange.job.url, response.text, again.text)
        return response

    def _wake(self) -> None:
        self._answered.set()
        self._answered = asyncio.Event()
