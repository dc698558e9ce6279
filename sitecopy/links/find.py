"""Finds a body's links. Each format's module is imported when the first such body turns up."""

from __future__ import annotations

import codecs

from sitecopy.links.model import DocumentFormat, RawDocument
from sitecopy.links.viewers.tiles import may_describe
from sitecopy.web.documents import Document, DocumentError, Role
from sitecopy.web.limits import DOCUMENT_SIZE, TILES

_PLAYLIST_TYPES = (
    *(f"{top}/{x}mpegurl" for top in ("audio", "application") for x in ("", "x-")),
    *("application/vnd.apple.mpegurl", "audio/x-scpls", "audio/scpls", "application/pls+xml"),
    *("audio/x-pn-realaudio", "audio/x-pn-realaudio-plugin", "audio/vnd.rn-realaudio"),
    *("video/x-ms-asf", "video/x-ms-asx", "video/x-ms-wvx", "video/x-ms-wmx", "audio/x-ms-wax"),
    *("application/smil", "application/smil+xml", "application/vnd.ms-wpl", "application/xspf+xml"),
)
"""RealNetworks and Microsoft gave a playlist the type of the recordings in it."""
_PLAYLIST_ENDINGS = ".m3u8 .m3u .pls .ram .asx .wax .wvx .wmx .wpl .smil .smi .xspf".split()  # noqa: SIM905
_BY_TYPE = {
    "text/html": DocumentFormat.HTML,
    "application/xhtml+xml": DocumentFormat.XHTML,
    "text/css": DocumentFormat.CSS,
    "text/xml": DocumentFormat.XML,
    "text/xsl": DocumentFormat.XML,
    "application/xml": DocumentFormat.XML,
    "video/vnd.mpeg.dash.mpd": DocumentFormat.XML,
    "application/manifest+json": DocumentFormat.MANIFEST,
    **dict.fromkeys(_PLAYLIST_TYPES, DocumentFormat.PLAYLIST),
    **{
        f"{top}/{x}{name}": DocumentFormat.JAVASCRIPT
        for top in ("text", "application")
        for x in ("", "x-")
        for name in ("javascript", "ecmascript")
    },
}
_LARGEST_PLAYLIST = 1 << 20
# What a server says when it does not know the extension.
_VAGUE_TYPES = ("", "text/plain", "application/octet-stream", "application/json")
_BY_ENDING = {
    ".css": DocumentFormat.CSS,
    ".dzi": DocumentFormat.XML,
    ".js": DocumentFormat.JAVASCRIPT,
    ".mjs": DocumentFormat.JAVASCRIPT,
    ".mpd": DocumentFormat.XML,
    ".webmanifest": DocumentFormat.MANIFEST,
    ".xsl": DocumentFormat.XML,
    **dict.fromkeys(_PLAYLIST_ENDINGS, DocumentFormat.PLAYLIST),
}


def can_hold_links(
    media_type: str, url: str, role: Role, *, scripts: bool = True, start: bytes = b""
) -> bool:
    """Whether `find_links` should see this body. Its `start` tells a recording from a playlist."""
    form = _format(media_type, url, role)
    if form is DocumentFormat.PLAYLIST and _is_recording(start):
        return False
    is_for_viewer = form is DocumentFormat.LINKED_JSON or (
        media_type in _VAGUE_TYPES and url.endswith(".dzi")
    )
    return form is not None and (scripts or not is_for_viewer)


def may_be_playlist(media_type: str, url: str, size: int) -> bool:
    return (
        size <= _LARGEST_PLAYLIST and _format(media_type, url, Role.PAGE) is DocumentFormat.PLAYLIST
    )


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
    most_tiles: int = TILES,
) -> Document | None:
    """Parse a body; None if it is no document. Raises only DocumentError, past a limit.

    `charset` and `refresh` come from the HTTP headers. `role` is how the URL was reached, and
    `page` is the page that loads it, against which a script resolves most of its URLs.
    `scripts` says whether to look for links in JavaScript, and for what viewers load.
    `most_tiles` bounds the tiles that are listed; 0 is as many as can be.
    """
    form = _format(media_type, url, role)
    if form is None or (form is DocumentFormat.PLAYLIST and _is_recording(body)):
        return None
    if len(body) > DOCUMENT_SIZE:
        raise DocumentError(f"the document is larger than {DOCUMENT_SIZE >> 20} MiB")
    from sitecopy.links.formats import read

    raw = RawDocument(body, url, charset, page, scripts, refresh, most_tiles)
    return read(form, raw)


def _format(media_type: str, url: str, role: Role) -> DocumentFormat | None:
    if role is Role.SITEMAP:
        return DocumentFormat.SITEMAP
    if media_type in _BY_TYPE:
        return _BY_TYPE[media_type]
    if media_type.endswith("+xml"):
        return DocumentFormat.XML
    if media_type.endswith(("+json", "text/json")):
        return DocumentFormat.JSON if role is Role.ASSET else _linked_json(url)
    if media_type in _VAGUE_TYPES:
        name = url.partition("?")[0].rpartition("/")[2].lower()
        if name.endswith((".json", ".geojson")) or media_type == "application/json":
            if role is Role.ASSET:
                return DocumentFormat.JSON
            return DocumentFormat.MANIFEST if "manifest" in name else _linked_json(url)
        return _BY_ENDING.get(name[name.rfind(".") :])
    return None


def _is_recording(start: bytes) -> bool:
    return b"\0" in start[:512] and not start.startswith((codecs.BOM_LE, codecs.BOM_BE))


def _linked_json(url: str) -> DocumentFormat | None:
    """Most are downloads, which may be far too large to read."""
    return DocumentFormat.LINKED_JSON if may_describe(url) else None
