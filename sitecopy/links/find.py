"""Finds a body's links. Each format's module is imported when the first such body turns up."""

from __future__ import annotations

from enum import Enum, auto

from sitecopy.web.documents import Document, DocumentError, Role
from sitecopy.web.limits import DOCUMENT_SIZE


class Format(Enum):
    HTML = auto()
    XHTML = auto()
    CSS = auto()
    JAVASCRIPT = auto()
    XML = auto()
    MANIFEST = auto()
    HLS = auto()
    SITEMAP = auto()


_BY_TYPE = {
    "text/html": Format.HTML,
    "application/xhtml+xml": Format.XHTML,
    "text/css": Format.CSS,
    "text/xml": Format.XML,
    "text/xsl": Format.XML,
    "application/xml": Format.XML,
    "application/manifest+json": Format.MANIFEST,
    "application/vnd.apple.mpegurl": Format.HLS,
    **{
        f"{top}/{x}{name}": Format.JAVASCRIPT
        for top in ("text", "application")
        for x in ("", "x-")
        for name in ("javascript", "ecmascript")
    },
    **{f"{top}/{x}mpegurl": Format.HLS for top in ("audio", "application") for x in ("", "x-")},
}
# What a server says when it does not know the extension.
_VAGUE_TYPES = ("", "text/plain", "application/octet-stream", "application/json")
_BY_ENDING = {
    ".css": Format.CSS,
    ".js": Format.JAVASCRIPT,
    ".mjs": Format.JAVASCRIPT,
    ".m3u8": Format.HLS,
    ".webmanifest": Format.MANIFEST,
    ".xsl": Format.XML,
}


def can_hold_links(media_type: str, url: str, role: Role) -> bool:
    """Whether `find_links` should see this body."""
    return _format(media_type, url, role) is not None


def find_links(
    body: bytes,
    url: str,
    media_type: str,
    charset: str | None = None,
    *,
    role: Role = Role.PAGE,
    page: str = "",
    scripts: bool = True,
    refresh: str = "",
) -> Document | None:
    """Parse a body; None if it is no document. Raises only DocumentError, past a limit.

    `charset` and `refresh` come from the HTTP headers. `role` is how the URL was reached, and
    `page` is the page that loads it, against which a script resolves most of its URLs.
    `scripts` says whether to look for links in JavaScript.
    """
    form = _format(media_type, url, role)
    if form is None:
        return None
    if len(body) > DOCUMENT_SIZE:
        raise DocumentError(f"the document is larger than {DOCUMENT_SIZE >> 20} MiB")
    from sitecopy.links.formats import Response, read

    return read(form, Response(body, url, charset, page, scripts, refresh))


def _format(media_type: str, url: str, role: Role) -> Format | None:
    if role is Role.SITEMAP:
        return Format.SITEMAP
    if media_type in _BY_TYPE:
        return _BY_TYPE[media_type]
    if media_type.endswith("+xml"):
        return Format.XML
    if media_type in _VAGUE_TYPES:
        name = url.partition("?")[0].rpartition("/")[2].lower()
        if name.endswith(".json") or media_type == "application/json":
            return Format.MANIFEST if role is Role.ASSET or "manifest" in name else None
        return _BY_ENDING.get(name[name.rfind(".") :])
    return None
