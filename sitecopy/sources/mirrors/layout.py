"""Which directories of a plain folder stand for which URLs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import islice

from sitecopy.sources.mirrors.addresses import authority_in, url_of
from sitecopy.sources.mirrors.comments import comment_in
from sitecopy.sources.mirrors.spellings import INDEXES
from sitecopy.sources.mirrors.tree import MirrorTree
from sitecopy.web import urls

_SEARCHED = 1000


def roots(tree: MirrorTree, base: str) -> dict[str, str]:
    """The URL of each directory that is the top of a site. That of `base` comes first."""
    parts = urls.split(base)
    hosts = dict(_hosts(tree))
    own = sorted(
        (name for name, host in hosts.items() if _bare(host) == _bare(parts.authority)),
        key=lambda name: hosts[name] != parts.authority,
    )
    if own and not _has_own_index(tree):
        names = dict.fromkeys([*own, *hosts])
        return {f"{name}/": f"{parts.scheme}://{hosts[name]}/" for name in names}
    if _bare(authority_in(tree.root.name) or "") == _bare(parts.authority):
        top = parts.path.split("/")[1]
        if top and any(os.path.lexists(tree.root / (top + ending)) for ending in ("", ".html")):
            return {"": f"{parts.origin}/"}
    is_page = "." in parts.file and tree.has(parts.file)
    path = parts.path.removesuffix(parts.file) if is_page else parts.path.rstrip("/") + "/"
    return {"": parts.origin + path}


def stated_base(tree: MirrorTree) -> str | None:
    """The URL that a folder of HTTrack's was made from, by its log or its pages' comments."""
    command = tree.opening("hts-cache/doit.log").partition(b"\n")[0]
    hosts = {_bare(host) for _, host in _hosts(tree)}
    for word in command.split():
        url = url_of(word.strip(b'"'))
        if url and _bare(urls.split(url).authority) in hosts:
            return url
    first = re.search(rb'(?i)"Refresh" CONTENT="0; URL=([^"]+)', tree.opening("index.html"))
    walked = (name for name in tree.walk() if isinstance(name, str))
    for name in (*([os.fsdecode(first[1])] if first else ()), *islice(walked, _SEARCHED)):
        comment = comment_in(tree.opening(name))
        if comment and (url := url_of(comment.address)):
            parts = urls.split(url)
            if _bare(parts.authority) in hosts:
                return url
            return urls.resolve("../" * name.count("/") or "./", url)
    return None


def _hosts(tree: MirrorTree) -> Iterator[tuple[str, str]]:
    with os.scandir(tree.root) as found:
        names = sorted(each.name for each in found if os.path.isdir(each))
    for name in names:
        if (host := authority_in(name)) and urls.resolve(f"http://{host}/"):
            yield name, host


def _has_own_index(tree: MirrorTree) -> bool:
    """Whether the top has a page of the site, and not just HTTrack's list of hosts."""
    pages = filter(None, map(tree.opening, INDEXES))
    return any(b"Mirror and index made by HTTrack" not in page for page in pages)


def _bare(authority: str) -> str:
    return authority.removeprefix("www.")
