"""The user's word that two URLs are one: `strip_query` and `host_alias`."""

from __future__ import annotations

from fnmatch import fnmatchcase
from urllib.parse import unquote

from sitecopy.config.options import Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.web import urls


class Canonical:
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
        fields = parts.query[1:].split("&")
        kept = [field for field in fields if not self._strips(field)]
        query = parts.query if kept == fields else "?" * bool(kept) + "&".join(kept)
        return urls.resolve(origin + parts.path + query) or url

    def _strips(self, field: str) -> bool:
        name = unquote(field.partition("=")[0])
        return any(name == entry or fnmatchcase(name, entry) for entry in self._strip)
