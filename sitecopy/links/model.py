"""What the finders are given: a body, what is known about it, and its format."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


class DocumentFormat(Enum):
    """A language in which a body can hold links."""

    HTML = auto()
    XHTML = auto()
    CSS = auto()
    JAVASCRIPT = auto()
    XML = auto()
    MANIFEST = auto()
    JSON = auto()
    LINKED_JSON = auto()
    """JSON that no page loads, which is read only if it is a viewer's description."""
    PLAYLIST = auto()
    """Of a media player, or of an HLS stream."""
    SITEMAP = auto()


class RawDocument(NamedTuple):
    """A body that is yet to be read, with the arguments of `find_links` that bear on it."""

    body: bytes
    url: str
    charset: str | None
    """The label in its Content-Type header."""
    page: str
    """The page that loads it."""
    scripts: bool
    """Whether to look for links in JavaScript."""
    refresh: str
    """Its Refresh header."""
    most_tiles: int
