"""Adds the user's headers, password and cookies, for the origins that may have them."""

from __future__ import annotations

import re

from aiohttp import DigestAuthMiddleware
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitecopy.crawl.exchange import Exchange, exchange_of
from sitecopy.engine.component import Component
from sitecopy.web import urls


class CredentialsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._basic: set[str] = set()
        self._digest: dict[str, DigestAuthMiddleware] = {}

    def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        if exchange is None:
            return
        credentials, parts = self.crawl.credentials, urls.split(request.url)
        if referer := self._referer(exchange, parts):
            request.headers.setdefault("Referer", referer)
        cookies = [self.crawl.cookies.header_for(request.url).encode("latin-1", "replace")]
        for name, value in credentials.headers(parts):
            if name.lower() == "cookie":
                cookies.insert(0, value.encode())
            else:
                request.headers[name] = value
                exchange.secret_headers |= {name.lower()} - credentials.PUBLIC_HEADERS
        if any(cookies):
            request.headers["Cookie"] = b"; ".join(filter(None, cookies))
        exchange.digest_auth = self._digest.get(parts.origin)
        unasked = self.options.auth_no_challenge and not exchange.digest_auth
        if (unasked or parts.origin in self._basic) and (login := credentials.login(parts)):
            request.headers["Authorization"] = login.basic

    def process_response(self, request: Request, response: Response) -> Request | Response:
        exchange = exchange_of(request)
        if exchange is None or exchange.reply is None:
            return response
        headers = exchange.reply.head.headers
        if self.options.cookies and (cookies := headers.get_all("set-cookie")):
            self.crawl.cookies.take(request.url, cookies)
        if response.status != 401 or exchange.challenged or exchange.digest_auth:
            return response
        parts = urls.split(request.url)
        login = self.crawl.credentials.login(parts)
        offers = " ".join(headers.get_all("www-authenticate"))
        schemes = re.findall(r"\b(basic|digest)\b(?!=)", re.sub(r'"[^"]*"', "", offers.lower()))
        if login and "digest" in schemes and ":" not in login.user:
            self._digest.setdefault(parts.origin, DigestAuthMiddleware(*login))
        elif login and "basic" in schemes and "Authorization" not in request.headers:
            self._basic.add(parts.origin)
        else:
            return response
        exchange.challenged, exchange.reply = True, None
        return request.copy()

    def _referer(self, exchange: Exchange, url: urls.Parts) -> str:
        """As browsers do by default: another origin learns only ours, and only if it is safe."""
        referrer = exchange.job.referrer
        if not referrer.startswith("http"):
            return self.options.referer
        page = urls.split(referrer)
        if page.origin == url.origin:
            return referrer if len(referrer) <= 4096 else page.origin + "/"
        return "" if (page.scheme, url.scheme) == ("https", "http") else page.origin + "/"
