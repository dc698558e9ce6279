"""url() in a custom property, which a browser resolves against the style sheet that uses it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

_USE = re.compile(rb"var\(\s*+(--[\w-]++)")
_MOST_SHEETS = 32


def used_in(text: bytes) -> frozenset[bytes]:
    return frozenset(_USE.findall(text))


def sheets_among(links: Iterable[Link]) -> list[str]:
    """The URLs that may be a document's style sheets."""
    possible = (
        link.url
        for link in links
        if link.role is Role.ASSET
        and (link.tag == "link" or link.url.partition("?")[0].endswith(".css"))
    )
    return list(dict.fromkeys(possible))[:_MOST_SHEETS]


def readings(reference: str, links: Iterable[Link]) -> Iterator[Link]:
    """What `reference` would name in each style sheet, since any of them may use it."""
    for sheet in sheets_among(links):
        if url := urls.resolve(reference, sheet):
            yield Link(urls.without_userinfo(url), Role.ASSET, relative=True, guess=True)


class VariableUsers:
    """Finds the saved style sheets that use one document's custom properties."""

    def __init__(
        self,
        links: Iterable[Link],
        targets: Mapping[str, str],
        read: Callable[[str], bytes | None],
    ) -> None:
        self._targets = targets
        self._sheets = [url for url in sheets_among(links) if url in targets]
        self._used_in = cache(lambda url: used_in(read(url) or b""))

    def of(self, name: str) -> list[str]:
        return [url for url in self._sheets if name.encode() in self._used_in(url)]

    def reference(self, url: str, sheets: list[str]) -> str | None:
        """One that leads to the saved `url` from all of `sheets`, if there is such a one."""
        if url not in self._targets:
            return None
        # Both are relative to the document, so they need a common root that is deep enough.
        paths = [self._targets[each] for each in (url, *sheets)]
        root = "/_" * max(path.count("../") for path in paths)
        file, *users = (posixpath.normpath(f"{root}/{path}") for path in paths)
        found = {posixpath.relpath(file, posixpath.dirname(user)) for user in users}
        return found.pop() if len(found) == 1 else None
