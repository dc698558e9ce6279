"""Takes a subclass's own requests into the copy, and answers them from it.

A Rule's callback so gets the whole page also after a 304, and the page is fetched once.
"""

from __future__ import annotations

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from sitecopy.crawl.analyse import unpacked
from sitecopy.crawl.exchange import Exchange, Purpose, Stopped, exchange_of
from sitecopy.engine.component import Component
from sitecopy.frontier.base import Job, Mark
from sitecopy.store.records import SAVED, Head, Outcome
from sitecopy.web import codings, limits, urls
from sitecopy.web.documents import Role


class AdoptMiddleware(Component):
    async def process_request(self, request: Request) -> Response | None:
        if exchange_of(request) or request.meta.get("playwright"):
            return None
        url = urls.resolve(request.url)
        if url is None:
            raise IgnoreRequest(f"{request.url} is not a valid URL")
        referrer = (request.headers.get("Referer") or b"").decode(errors="replace")
        depth = request.meta.get("depth", 1)
        if request.method != "GET":
            Exchange(Job(url, depth, marks=Mark.NOT_A_START), Purpose.OTHER).attach(request)
            return None
        page, flights = Job(referrer or self.options.start[0], depth - 1), self.crawl.flights
        try:
            visit = await flights.obtain(url, page, Role.PAGE)
            for _ in range(self.options.max_redirect):
                if visit.outcome is Outcome.REDIRECT:
                    visit = await flights.obtain_target(visit, Role.PAGE)
        except Stopped:
            raise IgnoreRequest("the crawl is stopping") from None
        capture = self.crawl.site.final(visit.url)
        if capture is None or visit.outcome not in (*SAVED, Outcome.ALIAS, Outcome.CHECKED):
            raise IgnoreRequest(f"{visit.url}: {visit.detail}")
        fits = capture.content.size <= limits.DOCUMENT_SIZE
        body = self.crawl.store.bodies.read(capture.content) if fits else b""
        return _response(capture.url, capture.head, body)

    def process_response(self, request: Request, response: Response) -> Response:
        exchange = exchange_of(request)
        if exchange and exchange.purpose is Purpose.OTHER and exchange.reply:
            head, body = exchange.reply.head, exchange.reply.body
            coding = codings.known(head.headers.get("content-encoding"))
            return _response(request.url, head, b"".join(unpacked(body, coding)) if body else b"")
        return response


def _response(url: str, head: Head, body: bytes) -> Response:
    headers = Headers(encoding="latin-1")
    for name, value in head.headers.without("content-encoding"):
        headers.appendlist(name, value)
    kind = responsetypes.from_args(headers, url, body=body)
    return kind(url, status=head.status, headers=headers, body=body)
