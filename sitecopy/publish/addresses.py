"""How the old site's URLs map to the new one's. addresses.js does the same in the browser."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import unquote, unquote_plus

from sitecopy.errors import Exit, SitecopyError
from sitecopy.publish import names
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.site.snapshot import Site
from sitecopy.web import tracking, urls
from sitecopy.web.access.secrets import Secrets

HOSTS = f"{names.OWN}hosts/"
"""Where the files of other hosts are."""

_PLAIN_NAME = re.compile(r"[\w*-]+", re.ASCII)
_PLAIN_PATH = re.compile(r"(?:/(?:[\w.~@+,=-]|%[89A-Fa-f][0-9A-Fa-f]|%20)+)*/", re.ASCII)


def base_url(typed: str) -> str:
    """The address of the published site, with its final slash."""
    url = urls.resolve(typed.strip()) if re.match(r"\s*https?://", typed, re.I) else None
    if url is None:
        fault = "expected an address such as https://example.org/"
    elif (parts := urls.split(url)).userinfo or parts.query or "#" in typed:
        fault = "it must have no login, query or fragment"
    elif not re.fullmatch(r"[\w.-]+|\[[\w:.]+\]", parts.host):
        fault = "that is no host name"
    elif not _PLAIN_PATH.fullmatch(path := parts.path.removesuffix("/") + "/"):
        fault = "its path may have only letters, digits, spaces and . _ ~ @ + , = -"
    else:
        return parts.origin + path
    raise SitecopyError(f"--base-url {typed}: {fault}", Exit.USAGE)


@dataclass(frozen=True, slots=True)
class Address:
    """A URL as the published site is asked for it, below its base."""

    path: str
    """With its escapes, and no slash before it."""
    query: str = ""
    """With its "?", and without tokens."""
    host: str = ""
    """The directory of its host, if it is not of the site itself."""

    def __str__(self) -> str:
        return self.host + self.path + self.query

    @property
    def key(self) -> str:
        """The same however the address is escaped. Each character stands for a byte."""
        return unquote(self.host + self.path, "latin-1") + unquote_plus(self.query, "latin-1")

    @property
    def bare(self) -> Address:
        return Address(self.path, "", self.host)


@dataclass(frozen=True, slots=True)
class NewAddresses:
    """The old site and the new one."""

    base: str
    """The new site's URL, with its final slash."""
    start: str
    """The URL of the old site's first page."""
    origins: tuple[str, ...]
    """Those that are the old site: the start page's first, then its other spellings."""
    root: str
    """The directory of the old site that `base` takes the place of."""
    secrets: Secrets
    """No address has one."""
    ignored: str = tracking.NAMES
    """A pattern for the names of the parameters that choose no page."""

    @classmethod
    def of(cls, site: Site, base: str, secrets: Secrets) -> NewAddresses:
        starts = site.run.options.start
        first = next(filter(None, map(site.final, starts)), None)
        first = first or next((v.capture for v in site.versions() if v.capture and v.shown), None)
        if first is None:
            raise SitecopyError(f"{site.store.folder} holds nothing to publish")
        parts, path = urls.split(first.url), urls.split(base).path
        host = parts.authority.removeprefix("www.")
        origins = [parts.origin]
        origins += (
            f"{scheme}://{www}{host}" for scheme in ("https", "http") for www in ("", "www.")
        )
        origins += (urls.split(url).origin for url in starts if site.final(url) == first)
        # A site that was at /blog/ and is published at /blog/ keeps its addresses.
        root = path if parts.path.startswith(path) else "/"
        ignored = [tracking.NAMES]
        for each in Profiles.of(site).at(first.url):
            plain = filter(_PLAIN_NAME.fullmatch, each.profile.ignore_parameters)
            ignored += (name.replace("*", "[^&=]*") for name in plain)
        return cls(base, first.url, tuple(dict.fromkeys(origins)), root, secrets, "|".join(ignored))

    @property
    def base_path(self) -> str:
        return urls.split(self.base).path

    def is_on_old_host(self, url: str) -> bool:
        return urls.split(url).origin in self.origins

    def address(self, url: str) -> Address:
        parts = urls.split(self.secrets.hide(url))
        query = parts.query if parts.query != "?" else ""
        if parts.origin in self.origins and parts.path.startswith(self.root):
            return Address(parts.path.removeprefix(self.root), query)
        return Address(
            parts.path[1:], query, HOSTS + re.sub(r"^\.|[^\w.-]", "_", parts.authority) + "/"
        )

    def fields(self, address: Address) -> list[str]:
        """Those of the query's fields that may choose a page, unescaped and in one order."""
        fields = (unquote_plus(field, "latin-1") for field in address.query[1:].split("&"))
        return sorted(field for field in fields if field and not self.is_ignored(field))

    def is_ignored(self, field: str) -> bool:
        return re.match(f"(?:{self.ignored})=", field, re.IGNORECASE | re.ASCII) is not None

    def meaning(self, address: Address) -> str:
        """A key that is the same for any order of the parameters, with or without ignored ones."""
        fields = self.fields(address)
        return address.bare.key + ("?" + "&".join(fields) if fields else "")

    def absolute(self, href: str) -> str:
        return urls.split(self.base).origin + href if href.startswith("/") else href
