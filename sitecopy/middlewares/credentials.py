"""Adds the user's headers, password and cookies, for the origins that may have them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

from aiohttp import DigestAuthMiddleware
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.python import to_unicode

from sitecopy.config.modes import conduct_of
from sitecopy.config.options import Options
from sitecopy.crawl.classify import REDIRECTS
from sitecopy.crawl.concealment import Concealment
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.crawl.usage import CredentialUsage
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.responses import CACHED
from sitecopy.web import page_data, referrers, urls
from sitecopy.web.access import challenges
from sitecopy.web.access.cookies import Cookies
from sitecopy.web.access.credentials import Credentials
from sitecopy.web.access.switches import Leads, is_switch
from sitecopy.web.documents import Role
from sitecopy.web.headers import parse_date

_FOR_LINKS = (Purpose.COPY, Purpose.COMPARE, Purpose.GLANCE)


class CredentialsMiddleware:
    """Keeps the cookie jar, and answers a server's challenge where we hold a login for it."""

    def __init__(
        self,
        options: Options,
        credentials: Credentials,
        cookies: Cookies,
        usage: CredentialUsage,
        is_open_page: Callable[[str], bool],
        concealment: Concealment,
    ) -> None:
        self._concealment = concealment
        self._is_open_page = is_open_page
        self._acts_as_browser = conduct_of(options).acts_as_browser
        self._usage = usage
        self._options = options
        self._credentials = credentials
        self._cookies = cookies
        self._basic: set[str] = set()
        self._digest: dict[str, DigestAuthMiddleware] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        crawl, access = parts.crawl, parts.crawl.access
        is_open_page = crawl.follower.is_open_page
        return cls(
            parts.options,
            access.credentials,
            access.cookies,
            crawl.usage,
            is_open_page,
            crawl.concealment,
        )

    def process_request(self, request: Request) -> None:
        exchange = exchange_of(request)
        if exchange.purpose is Purpose.RENDER:
            return
        parts = urls.split(exchange.job.url)
        if exchange.given_cookie is None:
            self._take_given(request, exchange, parts)
        if referer := self._referer(exchange, parts):
            request.headers.setdefault("Referer", referer)
        if self._acts_as_browser and page_data.is_page_data(exchange.job.url):
            for name, value in page_data.HEADERS.items():
                request.headers.setdefault(name, value)
        if exchange.is_anonymous:
            for name, value in self._credentials.headers(parts):
                if name.lower() in Credentials.PUBLIC_HEADERS:
                    request.headers[name] = value
            return
        cookies = [exchange.given_cookie or b""]
        for name, value in self._credentials.headers(parts):
            if name.lower() == "cookie":
                cookies.append(value.encode())
            else:
                request.headers[name] = value
        if not request.meta.get("dont_merge_cookies"):
            held = self._cookies.header_for(exchange.job.url, as_browser=self._acts_as_browser)
            cookies.append(held.encode("latin-1", "replace"))
        if any(cookies):
            request.headers["Cookie"] = b"; ".join(filter(None, cookies))
        if self._credentials.in_use:
            self._note_secrets(request, exchange)
        exchange.digest_auth = self._digest.get(parts.origin)
        is_unasked = self._options.auth_no_challenge and not exchange.digest_auth
        if (is_unasked or parts.origin in self._basic) and (
            login := self._credentials.login(parts)
        ):
            request.headers["Authorization"] = login.basic

    def process_response(self, request: Request, response: Response) -> Request | Response:
        exchange = exchange_of(request)
        if exchange.purpose is Purpose.RENDER or exchange.is_anonymous:
            return response
        if self._credentials.in_use or self._options.password:
            self._note_usage(request, exchange, response)
        # A page outside the scope is to leave no trace, but a login's cookie may be renewed there.
        is_aside = exchange.purpose is Purpose.GLANCE and not self._credentials.in_use
        cookies = [] if is_aside else response.headers.getlist("Set-Cookie")
        if cookies and self._options.cookies and not request.meta.get("dont_merge_cookies"):
            offered = [cookie.decode("latin-1") for cookie in cookies]
            if self._credentials.in_use:
                self._concealment.note_cookies(offered, exchange.job.url)
            kept = self._without_switches(offered, request, response)
            date = parse_date((response.headers.get("Date") or b"").decode("latin-1"))
            self._cookies.take(exchange.job.url, kept, date, as_browser=self._acts_as_browser)
        if response.status != 401 or exchange.challenged or exchange.digest_auth:
            return response
        parts = urls.split(exchange.job.url)
        login = self._credentials.login(parts)
        offers = response.headers.getlist("WWW-Authenticate")
        schemes = challenges.by_scheme(offer.decode("latin-1") for offer in offers)
        if login and "digest" in schemes and ":" not in login.user:
            self._digest.setdefault(parts.origin, DigestAuthMiddleware(*login))
        elif login and "basic" in schemes and "Authorization" not in request.headers:
            self._basic.add(parts.origin)
        else:
            return response
        exchange.challenged = self._credentials.in_use = True  # by netrc's default too
        return request.copy()

    def _note_secrets(self, request: Request, exchange: Exchange) -> None:
        names = (name for name in self._credentials.secret_headers if name in request.headers)
        sent = ((name, (request.headers[name] or b"").decode("latin-1")) for name in names)
        self._concealment.note_sent(sent)
        if exchange.purpose in (*_FOR_LINKS, Purpose.RECHECK):
            exchange.sent_as = self._concealment.as_sent(exchange.job.url)

    def _note_usage(self, request: Request, exchange: Exchange, response: Response) -> None:
        is_from_site = response.status not in REDIRECTS and CACHED not in response.flags
        if exchange.purpose is Purpose.COPY and is_from_site:
            url, cookies = exchange.job.url, request.headers.get("Cookie") or b""
            is_sent = "Authorization" in request.headers or exchange.digest_auth is not None
            has_password = is_sent or url.startswith("ftp")
            self._usage.note(url, cookies.decode("latin-1"), has_password=has_password)

    def _take_given(self, request: Request, exchange: Exchange, url: urls.Parts) -> None:
        """The cookies of a user's request. As in Scrapy, `cookies=` go into the jar."""
        exchange.given_cookie = b"; ".join(request.headers.getlist("Cookie"))
        for cookie in _verbose(request.cookies):
            domain = _text(cookie.get("domain") or "").lstrip(".")
            self._cookies.add(
                _text(cookie["name"]),
                _text(cookie["value"]),
                f".{domain}" if domain and domain != url.host else url.host,
                _text(cookie.get("path") or "/"),
                secure=bool(cookie.get("secure", url.scheme == "https")),
            )
        is_form = request.method == "POST" and exchange.purpose is Purpose.OTHER
        if (
            request.cookies
            or exchange.given_cookie
            or is_form
            or "Authorization" in request.headers
        ):
            self._credentials.in_use = True

    def _referer(self, exchange: Exchange, url: urls.Parts) -> str:
        job = exchange.job
        if not job.referrer.startswith("http"):
            return self._options.referer
        return referrers.referer(job.referrer, url, job.marks)

    def _without_switches(
        self, cookies: list[str], request: Request, response: Response
    ) -> list[str]:
        """A reader who chose another language would see it everywhere; the copy must not."""
        exchange = exchange_of(request)
        job = exchange.job
        is_link = exchange.purpose in _FOR_LINKS and job.role is Role.PAGE and not job.is_start
        if not (is_link and self._acts_as_browser):
            return cookies
        leads = Leads.NOWHERE
        if response.status in REDIRECTS:
            location = (response.headers.get("Location") or b"").decode("latin-1")
            target = urls.resolve(location, job.url) or job.url
            if target in (*job.chain, job.url):
                return cookies  # a gate, which sends us back to try again
            is_open = target == job.referrer or self._is_open_page(target)
            # Where a page has sent us here, this may be a gate whichever way it leads.
            leads = Leads.BACK if is_open and not job.chain else Leads.ONWARD
        sent = (request.headers.get("Cookie") or b"").decode("latin-1")
        return [cookie for cookie in cookies if not is_switch(cookie, job.url, leads, sent)]


def _verbose(cookies: Any) -> Iterator[Mapping[str, Any]]:
    """Scrapy takes a dict of names and values, or a list with a dict for each cookie."""
    if isinstance(cookies, Mapping):
        return ({"name": name, "value": value} for name, value in cookies.items())
    return (dict(cookie) for cookie in cookies)


def _text(value: object) -> str:
    return to_unicode(value, errors="replace") if isinstance(value, bytes) else str(value)
