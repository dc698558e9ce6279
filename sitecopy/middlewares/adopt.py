"""The spider middleware that takes the user's own requests into the copy."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitecopy.engine import meta
from sitecopy.engine.leases import Leases
from sitecopy.engine.parts import parts_of


class AdoptMiddleware:
    """Notes on each request which page it came of, or that it is a start request.

    The scheduler needs that in order to judge it. It sees the output last, and so also the
    requests that other spider middlewares add.
    """

    def __init__(self, leases: Leases) -> None:
        self._leases = leases

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(parts_of(crawler).leases)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in start:
            if isinstance(output, Request):
                output.meta.setdefault("is_start_request", True)
                meta.adopt(output, None)
            yield output

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        lease = self._leases.of(response.request)
        async for output in result:
            if lease and isinstance(output, Request):
                meta.adopt(output, lease.job)
            yield output
