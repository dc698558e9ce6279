"""The spider. It only turns a response into an item; the item's links become jobs when saved."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.spiders import CrawlSpider
from twisted.python.failure import Failure

from sitecopy.config.configure import PREFIX, SITES, configure
from sitecopy.config.options import Options
from sitecopy.crawl import errands, examine, shards
from sitecopy.crawl.exchange import Exchange, Stopped, exchange_of
from sitecopy.crawl.session import Crawl
from sitecopy.crawl.status import Status
from sitecopy.engine import wiring
from sitecopy.errors import SitecopyError
from sitecopy.items import Resource
from sitecopy.scope.refusal import Refusal, Refused


class SitecopySpider(CrawlSpider):
    """Copies a site. A subclass can add `rules` and callbacks, as to any CrawlSpider."""

    name = "sitecopy"
    crawl: Crawl
    status: Status

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        # Arguments are options, never attributes: one named `start` would hide that method.
        spider = super().from_crawler(crawler)
        settings, job = crawler.settings, str(arguments.pop("_job", ""))
        root = arguments.get("output_root") or settings.get(f"{PREFIX}OUTPUT_ROOT")
        spider.status = Status(str(root or Options.output_root), job)
        ours = {name: settings[name] for name in map(str, settings) if name.startswith(PREFIX)}
        try:
            if isinstance(ours.get(SITES), str):
                ours[SITES] = settings.getdict(SITES)
            fallback = wiring.options_from_scrapy(settings)
            config = configure(arguments, ours, fallback, confined=bool(job))
            wiring.wire(settings, config.options, subclassed=cls is not SitecopySpider)
            spider.crawl = shards.open_crawl(config)
        except SitecopyError as error:
            spider.status.write(state="failed", exit_code=int(error.code), error=str(error))
            raise
        spider.crawl.flights.send = spider._send
        return spider

    async def start(self) -> AsyncIterator[Request]:
        crawl = self.crawl
        try:
            if login_url := crawl.credentials.login_url:
                await errands.log_in(self.crawler, login_url, crawl.credentials.post_data)
        except SitecopyError as error:
            crawl.halt("error", error)
        except Stopped:
            pass
        else:
            crawl.begin()
            if self.rules or type(self).parse_start_url is not CrawlSpider.parse_start_url:
                for url in crawl.options.start:
                    yield Request(url, meta={"verbatim_url": True})

    def request_for(self, exchange: Exchange, headers: Iterable[tuple[str, str]] = ()) -> Request:
        job, credentials = exchange.job, self.crawl.credentials
        extra = dict(headers)
        exchange.secret_headers = set(map(str.lower, extra)) - credentials.PUBLIC_HEADERS
        arguments: dict[str, Any] = {"callback": self.on_response, "errback": self.on_failure}
        if credentials.post_data and not credentials.login_url and job.is_start and not job.chain:
            arguments |= {"method": "POST", "body": credentials.post_data}
            extra |= errands.FORM
        return exchange.request(headers=extra, **arguments)

    async def on_response(self, response: Response) -> list[Resource]:
        exchange = self._landed(response.request)
        result = await self.crawl.examiner.examine(exchange)
        return [Resource((exchange, result), exchange.job.url)]

    def on_failure(self, failure: Failure) -> Iterator[Resource]:
        exchange, error = self._landed(getattr(failure, "request", None)), failure.value
        assert error is not None
        if isinstance(error, Stopped):
            self.crawl.flights.release(exchange, done=False)
            return
        if isinstance(error, IgnoreRequest):
            error = Refused(Refusal("middleware", str(error) or "a middleware ignored it"))
        url = exchange.job.url
        yield Resource((exchange, examine.of_exception(url, error)), url)

    def _landed(self, request: Request | None) -> Exchange:
        exchange = exchange_of(request) if request else None
        assert exchange is not None
        self.crawl.flights.landed(exchange)
        return exchange

    def _send(self, exchange: Exchange, headers: Iterable[tuple[str, str]]) -> None:
        self.crawler.engine.crawl(self.request_for(exchange, headers))
