"""Which proxy a URL goes through."""

from __future__ import annotations

from functools import lru_cache
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

from sitecopy import urls
from sitecopy.errors import SitecopyError
from sitecopy.options import Options


class Proxies:
    def __init__(self, options: Options) -> None:
        self._options = options
        named = dict.fromkeys(("http", "https"), options.proxy) if options.proxy else getproxies()
        self._by_scheme = {
            scheme: self._checked(address, "proxy" if options.proxy else f"${scheme}_proxy")
            for scheme, address in named.items()
            if scheme in ("http", "https") and not options.no_proxy
        }
        self._bypass = lru_cache(maxsize=1024)(proxy_bypass)
        self.hosts = {urls.split(proxy).host for proxy in self._by_scheme.values()}

    def for_url(self, url: urls.Parts) -> str | None:
        proxy = self._by_scheme.get(url.scheme)
        return proxy if proxy and (self._options.proxy or not self._bypass(url.authority)) else None

    def _checked(self, address: str, source: str) -> str:
        url = urls.from_user(address)
        if url is None or not url.startswith("http"):
            raise SitecopyError(f"{source} is not an http:// or https:// URL")
        parts, options = urls.split(url), self._options
        login = f"{quote(options.proxy_user, '')}:{quote(options.proxy_password, '')}"
        userinfo = login if options.proxy_user else parts.userinfo
        return f"{parts.scheme}://{userinfo}{'@' * bool(userinfo)}{parts.authority}"
