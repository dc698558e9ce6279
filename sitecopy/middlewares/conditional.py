"""Asks only for what has changed, and answers from the store where nothing need be asked."""

from __future__ import annotations

from scrapy import Request
from scrapy.http import Response

from sitecopy.crawl.exchange import Exchange, Purpose, exchange_of
from sitecopy.engine.component import Component
from sitecopy.folder.layouts import layout_of
from sitecopy.store import visits
from sitecopy.store.records import SAVED, Gone, Outcome
from sitecopy.web import limits, media


class ConditionalMiddleware(Component):
    def process_request(self, request: Request) -> Response | None:
        exchange = exchange_of(request)
        if exchange is None or exchange.purpose is not Purpose.COPY:
            return None
        crawl, options, url = self.crawl, self.options, exchange.job.url
        exchange.earlier = earlier = crawl.site.version(url)
        if earlier is None:
            return Response(url, flags=["local"]) if self._is_in_folder(exchange) else None
        exchange.last_visit = last = visits.get(crawl.store, url)
        if earlier.redirect:
            # Only a fresh answer can end a loop that the stored ones make.
            kept = options.no_clobber and not exchange.job.chain and crawl.site.path_for(url)
            return Response(url, 304, flags=["stored"]) if kept else None
        capture = earlier.capture
        if capture is None or not crawl.store.bodies.looks_intact(capture.content.payload):
            return None
        met = last and last.run == crawl.run.id and last.outcome in (*SAVED, Outcome.CHECKED)
        if met or (options.no_clobber and earlier.gone is Gone.NO):
            self.crawler.stats.inc_value("sitecopy/from_store")
            return Response(url, 304, flags=["stored"])
        if options.timestamping and request.method == "GET":
            known = (last and last.validators) or capture.head.headers.validators
            for name, value in zip(
                ("If-None-Match", "If-Modified-Since"), known.split("\n"), strict=True
            ):
                if value:
                    request.headers[name] = value.encode("latin-1")
        return None

    def _is_in_folder(self, exchange: Exchange) -> bool:
        """wget's -nc: a file that something else put there stands for the URL, links and all."""
        options, folder = self.options, self.crawl.folder
        if not (
            options.no_clobber and layout_of(options).trusts_other_files and options.writes_folder
        ):
            return False
        path = folder.foreign_file(exchange.job.url)
        if path is None:
            return False
        has_links = media.from_name(path.name) in (*media.HTML, "text/css")
        if has_links and options.convert_links:
            return False  # its links may have been converted, and so lost
        readable = has_links and path.stat().st_size <= limits.DOCUMENT_SIZE
        exchange.local = path.read_bytes() if readable else b""
        return True
