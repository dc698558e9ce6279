"""The crawl's cookie jar."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from http.client import HTTPResponse
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import cast
from urllib.request import Request


@lru_cache(maxsize=1024)
def _is_public_suffix(domain: str) -> bool:
    from tldextract import TLDExtract

    # With no cache and no URLs it reads the list that it ships with, and downloads nothing.
    return not TLDExtract(None, (), include_psl_private_domains=True)(domain).domain


class _Policy(DefaultCookiePolicy):
    def __init__(self) -> None:
        # Without this, a cookie that names no domain would go to subdomains too.
        super().__init__(strict_ns_domain=self.DomainStrictNonDomain)

    def set_ok_domain(self, cookie: Cookie, request: Request) -> bool:
        domain = cookie.domain.lstrip(".")
        if cookie.domain_specified and domain != request.host.partition(":")[0]:
            return not _is_public_suffix(domain) and super().set_ok_domain(cookie, request)
        return super().set_ok_domain(cookie, request)


class Cookies:
    def __init__(self) -> None:
        self._jar = CookieJar(_Policy())
        self._empty = True

    def header_for(self, url: str) -> str:
        if self._empty:
            return ""
        request = Request(url)
        self._jar.add_cookie_header(request)
        return request.get_header("Cookie", "")

    def take(self, url: str, set_cookie: list[str]) -> None:
        sent = {"Set-Cookie": set_cookie}
        headers = SimpleNamespace(get_all=sent.get)
        response = cast(HTTPResponse, SimpleNamespace(info=lambda: headers))
        self._jar.extract_cookies(response, Request(url))
        self._empty = False

    def add(
        self,
        name: str,
        value: str,
        domain: str,
        path: str = "/",
        *,
        secure: bool = False,
        expires: float = 0,
        http_only: bool = False,
    ) -> None:
        """A `domain` with a leading dot covers its subdomains; `expires` 0 is the session."""
        name, value = (text.encode().decode("latin-1") for text in (name, value))  # as on the wire
        wide = domain.startswith(".")
        if "." not in domain.lstrip("."):
            domain += ".local"  # how http.cookiejar spells a host without a dot
        until = int(expires) if expires > 0 else None
        self._jar.set_cookie(
            Cookie(
                version=0,
                name=name,
                value=value,
                port=None,
                port_specified=False,
                domain=domain.lower(),
                domain_specified=wide,
                domain_initial_dot=wide,
                path=path,
                path_specified=True,
                secure=secure,
                expires=until,
                discard=until is None,
                comment=None,
                comment_url=None,
                rest={"HttpOnly": ""} if http_only else {},
            )
        )
        self._empty = False

    def __iter__(self) -> Iterator[Cookie]:
        return iter(self._jar)
