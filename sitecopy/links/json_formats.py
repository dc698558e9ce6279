"""Links in JSON: import maps and web app manifests."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sitecopy.links.escapes import Escape
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.patterns import many
from sitecopy.links.source import Source
from sitecopy.web.documents import Role

_TOKEN = re.compile(rb'"(%s)"?(\s*+:)?|[{}\[\]]' % many(rb'[^"\\]++', rb"\\."), re.DOTALL)
_URL_LIKE = re.compile(rb"\.{0,2}/|https?:", re.IGNORECASE)
_IMAGES = (
    [b"icons", b"", b"src"],
    [b"screenshots", b"", b"src"],
    [b"shortcuts", b"", b"icons", b"", b"src"],
)


class _StringValue(NamedTuple):
    """Where a string stands, without its quotes."""

    path: list[bytes]
    """The keys that lead to it, with an empty one for each array."""
    start: int
    end: int


def scan_import_map(found: Findings, source: Source) -> None:
    for path, start, end in _strings(source.text):
        if (path[0], len(path)) in ((b"imports", 2), (b"scopes", 3)):
            value = source.part(start, end, Escape.STRING)
            # A target that ends in a slash is a prefix, and no file.
            if _URL_LIKE.match(value.text) and not value.text.endswith(b"/"):
                target = value.part(0, len(value.text), Escape.SPECIFIER)
                found.link(target, LinkKind(Role.ASSET, "script"))


def scan_manifest(found: Findings) -> None:
    for path, start, end in _strings(found.root.text):
        if path in _IMAGES:
            role = Role.ASSET
        elif path in ([b"start_url"], [b"shortcuts", b"", b"url"]):
            role = Role.INERT  # often the front page again, with a query for statistics
        else:
            continue
        found.link(found.root.part(start, end, Escape.STRING), LinkKind(role))


def _strings(text: bytes) -> Iterator[_StringValue]:
    path: list[bytes] = []
    for token in _TOKEN.finditer(text):
        if token[1] is None:
            if token[0] in b"{[":
                path.append(b"")
            else:
                del path[-1:]
        elif path and token[2]:
            path[-1] = token[1]
        elif path:
            yield _StringValue(path, token.start(1), token.end(1))
