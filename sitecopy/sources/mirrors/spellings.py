"""Matches a link with what a mirror saved for it, although the two are spelt differently.

A mirror loses the exact URL. HTTrack unescapes it, and takes http, https and www for one site. A
file's name adds an index or an extension, and a converted link names the file and not the URL.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from sitecopy.web import media, urls

URL_KEY, FILE_KEY = "url:", "file:"
INDEXES = ("index.html", "index.htm")
ADDED_EXTENSIONS = (".html", ".css")
"""Those of `wget -E`."""
_HOST = re.compile(r"^(?:www\.)?([^/]*?)(?:[:_+](\d+))?(?=/|$)")


class MirrorKey(NamedTuple):
    key: str
    needs_query: bool = False
    """It matches only a response whose own URL has a query."""


def url_key(url: str) -> str:
    return URL_KEY + _loose(url.partition("://")[2])


def file_key(place: str) -> str:
    """`place` is a host and the path of a file, as in a URL."""
    return FILE_KEY + _loose(place).replace("@", "?")  # as wget has it on Windows


def spellings(url: str) -> Iterator[MirrorKey]:
    """The keys under which a mirror may have a link's target, the surest first."""
    yield MirrorKey(url_key(url))
    parts = urls.split(url)
    # A converted link to another host climbs above the root, where a URL stops.
    for place in (parts.authority + parts.path, parts.path[1:]):
        for name in _names(place, parts.query):
            yield MirrorKey(file_key(name))
        if parts.query:
            # A static file is the same for any query. HTTrack puts a hash of the query in a
            # page's name, and repeats the query in the link.
            kind = media.from_name(parts.file)
            is_static = kind != media.BINARY and kind not in media.HTML
            yield MirrorKey(file_key(place), needs_query=not is_static)


def _names(place: str, query: str) -> Iterator[str]:
    names = [place + index for index in INDEXES] if place.endswith("/") else [place]
    for name in names:
        # wget adds a number where a directory has the name.
        yield from (name + query + ending for ending in ("", *ADDED_EXTENSIONS, ".1"))
    if not query:
        bare = re.sub(r"(?:\.html|\.1|/)$", "", place)
        yield from (f"{bare}/{index}" for index in INDEXES)
        if place.endswith("/"):
            yield from (bare, f"{bare}.html")


def _loose(place: str) -> str:
    # Twice, since a converted link escapes the escapes in a file's name.
    text = unquote_to_bytes(unquote_to_bytes(place)).decode("latin-1")
    path, mark, query = text.partition("?")
    path = _HOST.sub(lambda host: f"{host[1].lower()}:{host[2] or ''}", path, count=1)
    return re.sub("//+", "/", path) + mark + query.replace("+", " ")
