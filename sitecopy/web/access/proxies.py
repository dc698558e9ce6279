"""Which proxy a URL goes through."""

from __future__ import annotations

from functools import lru_cache
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

from sitecopy.errors import SitecopyError
from sitecopy.web import urls
from sitecopy.web.access.credentials import Login


class Proxies:
    def __init__(self, proxy: str, login: Login | None, *, is_off: bool) -> None:
        """Without a `proxy`, the environment names them."""
        self._proxy = proxy
        self._login = login
        named = dict.fromkeys(("http", "https"), proxy) if proxy else getproxies()
        self._by_scheme = {
            scheme: self._checked(address, "proxy" if proxy else f"${scheme}_proxy")
            for scheme, address in named.items()
            if scheme in ("http", "https") and not is_off
        }
        self._bypass = lru_cache(maxsize=1024)(proxy_bypass)
        self.hosts = {urls.split(proxy).host for proxy in self._by_scheme.values()}

    def for_url(self, url: urls.Parts) -> str | None:
        proxy = self._by_scheme.get(url.scheme)
        return proxy if proxy and (self._proxy or not self._bypass(url.authority)) else None

    def login_of(self, proxy: str) -> Login | None:
        """For a proxy that `for_url` gave."""
        return Login.in_url(proxy)

    def _checked(self, address: str, source: str) -> str:
        url = urls.from_user(address)
        if url is None or not url.startswith("http"):
            raise SitecopyError(f"{source} is not an http:// or https:// URL")
        parts = urls.split(url)
        userinfo = parts.userinfo
        if self._login:
            userinfo = f"{quote(self._login.user, '')}:{quote(self._login.password, '')}"
        authority = f"{userinfo}@{parts.authority}" if userinfo else parts.authority
        return f"{parts.scheme}://{authority}"
