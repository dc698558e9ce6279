"""The user's word that two URLs are one: `strip_query` and `host_alias`."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from sitecopy.config.options import Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.scope.loops import stamps
from sitecopy.site.refusal import Refusal
from sitecopy.web import tokens, tracking, urls

_NO_CHOICE = re.compile(
    rf"{tracking.NAMES}|ref(?:err?er)?|source|campaign|(?:use)?skin|theme", re.I
)
"""These say where a reader came from, or how the page is to look."""


class Canonical:
    """Gives the URL to use in place of another: the same one, unless an option names it."""

    def __init__(self, options: Options) -> None:
        self._strip = options.strip_query
        self._hosts: dict[str, tuple[urls.Parts, bool]] = {}
        for pair in options.host_alias:
            alias, _, host = pair.partition("=")
            old, new = urls.from_user(alias), urls.from_user(host)
            if old is None or new is None:
                raise SitecopyError(f"host_alias: {pair!r} is not ALIAS=HOST", Exit.USAGE)
            self._hosts[urls.split(old).authority] = urls.split(new), "://" in host

    def __call__(self, url: str) -> str:
        if not (self._strip or self._hosts):
            return url
        parts = urls.split(url)
        if found := self._hosts.get(parts.authority) or self._hosts.get(parts.host):
            new, with_scheme = found
            scheme = new.scheme if with_scheme else parts.scheme
            keeps_port = parts.authority not in self._hosts and new.authority == new.host
            authority = parts.authority.replace(parts.host, new.host) if keeps_port else None
            origin = f"{scheme}://{authority or new.authority}"
        else:
            origin = parts.origin
        plain = without_parameters(origin + parts.path, parts.query, self._strip)
        return urls.resolve(plain) or url

    def refusal_of_view(self, url: str) -> Refusal | None:
        """For a link whose dropped parameters may have chosen what its page shows."""
        if not self._strip:
            return None
        stamped = stamps.split(url).names
        dropped = (name for name, _ in tokens.parameters(url) if _is_among(name, self._strip))
        names = [name for name in dropped if name not in stamped and not _NO_CHOICE.fullmatch(name)]
        if not names:
            return None
        return Refusal("strip_query", f"its parameter {names[0]} is dropped", "strip_query=''")


def without_parameters(address: str, query: str, entries: tuple[str, ...]) -> str:
    """`query` has its question mark. `entries` are names, with wildcards."""
    names = {field.partition("=")[0] for field in query[1:].split("&")}
    unwanted = [name for name in names if _is_among(unquote(name), entries)]
    if not unwanted:
        return address + query
    from w3lib.url import url_query_cleaner

    return url_query_cleaner(address + query, unwanted, remove=True, unique=False)


def _is_among(name: str, entries: tuple[str, ...]) -> bool:
    return any(name == entry or fnmatchcase(name, entry) for entry in entries)
