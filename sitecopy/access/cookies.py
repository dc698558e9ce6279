"""The crawl's cookie jar, and cookies.txt (the Netscape format) in and out."""

from __future__ import annotations

import re
import time
from functools import lru_cache
from http.client import HTTPResponse
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from pathlib import Path
from types import SimpleNamespace
from typing import cast
from urllib.request import Request

from sitecopy import atomic, userfiles
from sitecopy.errors import Exit, SitecopyError

_HTTP_ONLY = "#HttpOnly_"
_LINE = re.compile(
    r"(\S+)\s+(true|false)\s+(\S+)\s+(true|false)\s+(-?\d{1,18}(?:\.\d+)?|)\s+"
    r"([^\t ]*)(?:(?:\t| +)(.*))?",
    re.IGNORECASE,
)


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
                *(0, name, value, None, False, domain.lower(), wide, wide, path, True, secure),
                *(until, until is None, None, None, {"HttpOnly": ""} if http_only else {}),
            )
        )
        self._empty = False

    def load(self, path: str) -> None:
        for number, line in enumerate(userfiles.read_text(path, "load_cookies").split("\n"), 1):
            line = line.lstrip()
            if not line or (line.startswith("#") and not line.startswith(_HTTP_ONLY)):
                continue
            match = _LINE.fullmatch(line.removeprefix(_HTTP_ONLY))
            if match is None or "\t" in (match[7] or "").strip():
                raise SitecopyError(
                    f"load_cookies: line {number} of {path} is not in the cookies.txt format "
                    "(domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name, value)"
                )
            domain, wide, scope, secure, expires, name, value = match.groups("")
            domain = re.sub(r":\d+$", "", domain).lstrip(".")  # wget adds the port
            self.add(
                name,
                value.strip(),
                "." * (wide.lower() == "true") + domain,
                scope,
                secure=secure.lower() == "true",
                expires=float(expires or 0),
                http_only=line.startswith(_HTTP_ONLY),
            )

    def save(self, path: str, *, session_too: bool) -> None:
        lines = ["# Netscape HTTP Cookie File"]
        for cookie in self._jar:
            if cookie.is_expired(int(time.time())) or not (cookie.expires or session_too):
                continue
            http_only = any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly")))
            fields = (
                _HTTP_ONLY * http_only + re.sub(r"^(\.?localhost)\.local$", r"\1", cookie.domain),
                "TRUE" if cookie.domain_specified else "FALSE",
                cookie.path,
                "TRUE" if cookie.secure else "FALSE",
                str(cookie.expires or 0),
                cookie.name,
                cookie.value or "",
            )
            lines.append("\t".join(field.replace("\t", " ") for field in fields))
        try:
            text = "\n".join(lines) + "\n"
            atomic.write(Path(path).expanduser(), text.encode("latin-1", "replace"), 0o600)
        except OSError as error:
            message = f"save_cookies: cannot write {path}: {error.strerror}"
            raise SitecopyError(message, Exit.FILE) from None
