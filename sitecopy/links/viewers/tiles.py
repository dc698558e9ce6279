"""What a URL alone says of a zoomable image."""

from __future__ import annotations

import re

from sitecopy.web.documents import Link, Role

_DESCRIPTION = re.compile(r"info\.json|\.dzi|manifest|iiif", re.IGNORECASE)
_FIRST_TILE = re.compile(r"(.*/)TileGroup0/\d+-0-0\.\w+|(.*)_files/\d+/0_0\.\w+")


def may_describe(url: str) -> bool:
    """Whether a body that would otherwise not be read is worth a look."""
    return _DESCRIPTION.search(url) is not None


def description_of(url: str, referrer: str) -> tuple[Link, ...]:
    """For a viewer that is told the image's size in code, and so never loads the description."""
    match = _FIRST_TILE.fullmatch(url) if "-0-0." in url or "/0_0." in url else None
    if match is None or (
        match[2] and referrer.rpartition(".")[0] == match[2] and _is_data(referrer)
    ):
        return ()
    named = f"{match[1]}ImageProperties.xml" if match[1] else f"{match[2]}.dzi"
    return (Link(named, Role.ASSET, guess=True),)


def _is_data(url: str) -> bool:
    return url.endswith((".dzi", ".xml", ".js"))
