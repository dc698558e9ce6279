"""A document's links as the catalog holds them, a line each.

The pages of a site share most of their links, so each is made, and spelt, once in a process.
"""

from __future__ import annotations

from collections.abc import Iterable

from sitecopy.util.cache import Cache
from sitecopy.web.documents import Link, Role

_ROLES = tuple(Role)


def pack_links(links: Iterable[Link]) -> bytes:
    return b"\n".join(map(_LINES.__getitem__, links))


def unpack_links(data: bytes) -> tuple[Link, ...]:
    return tuple(map(_LINKS.__getitem__, data.split(b"\n"))) if data else ()


def _line_of(link: Link) -> bytes:
    """Neither a URL nor the name of an element has a tab or a line break in it."""
    flags = link.relative | link.guess << 1 | link.scripted << 2
    return f"{link.role:d}{flags}{link.tag}\t{link.url}".encode()


def _link_of(line: bytes) -> Link:
    head, url = line.decode().split("\t")
    flags = int(head[1])
    return Link(
        url, _ROLES[int(head[0])], head[2:], bool(flags & 1), bool(flags & 2), bool(flags & 4)
    )


_LINES, _LINKS = Cache(_line_of), Cache(_link_of)
