"""The files that a bundler's output names in plain strings: Vite's lists of chunks, and media."""

from __future__ import annotations

import re
from dataclasses import replace

from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.source import Base, Source
from sitecopy.web import urls
from sitecopy.web.documents import Role

_MEDIA = rb"a?png|jpe?g|gif|webp|avif|svg|mp[34]|m4a|webm|og[gva]|wav|vtt|glb|woff2?|wasm"
_PATH = re.compile(
    rb"""["'`]((?P<top>[\w-]*+)/[\w@~%%./\[\]()-]{1,300}\.(?:(?P<media>%s)|css|m?js))["'`]"""
    % _MEDIA
)
_VITE_LIST = re.compile(rb"(?:__vite__mapDeps\s*+=[^\[]{0,80}+|[fF]ileDeps\s*+=\s*+)\[([^\]]*+)")
_RELATIVE = re.compile(rb"""["'`](\.\.?/[^"'`]++)""")
_IS_SUFFIX = re.compile(rb"\+\s?\Z")
_FILE = LinkKind(Role.ASSET, action=None)


def scan(found: Findings, code: Source, url: str) -> None:
    """Report the files that the script at `url` names."""
    text, directory = code.text, urls.split(url).directory
    for path in _PATH.finditer(text):
        top, start = path["top"].decode(), path.start()
        if not top:
            if path["media"] and not _IS_SUFFIX.search(text, max(0, start - 2), start):
                found.link(code, _FILE, *path.span(1))
        elif (end := directory.rfind(f"/{top}/")) >= 0:
            # It is relative to the build's root, and the script's own URL shows where that is.
            root = Base(url, directory[: end + 1].encode())
            found.link(replace(code, base=root), _FILE, *path.span(1))
    if b"__vite__" in text:
        own = replace(code, base=Base(url))
        for files in _VITE_LIST.finditer(text):
            for path in _RELATIVE.finditer(text, *files.span(1)):
                found.link(own, _FILE, *path.span(1))
