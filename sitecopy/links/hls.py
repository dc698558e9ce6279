"""Links in HTTP Live Streaming playlists (RFC 8216)."""

from __future__ import annotations

import re

from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.plan import Fix
from sitecopy.web.documents import Role

MAX_LIVE_SEGMENTS = 600

_REFERENCE = re.compile(
    rb'(?<![^\r\n])[ \t]*+(?:([^#\s][^\r\n]*+)|(#EXT[\w-]*+)[^\r\n]*?[:,]URI="([^"\r\n]*+))'
)
_NOT_YET_THERE = (b"#EXT-X-PRELOAD-HINT", b"#EXT-X-RENDITION-REPORT")


def is_stream(found: Findings) -> bool:
    """A media player's list may begin in the same way."""
    text = found.root.text
    return text.startswith(b"#EXTM3U", found.decoded.start) and b"#EXT-X-" in text


def scan(found: Findings) -> None:
    root, text = found.root, found.root.text
    # A playlist without an end is live: the copy is what it lists now, up to a bound.
    is_live = b"#EXT-X-TARGETDURATION" in text and not (
        b"#EXT-X-ENDLIST" in text or b"#EXT-X-PLAYLIST-TYPE:VOD" in text
    )
    segments = 0
    for match in _REFERENCE.finditer(text, found.decoded.start + len(b"#EXTM3U")):
        if match[1] is None:
            start, end = match.span(3)
        else:
            start, end = match.start(1), match.start(1) + len(match[1].rstrip())
            segments += 1
        is_left = match[2] in _NOT_YET_THERE or (is_live and segments > MAX_LIVE_SEGMENTS)
        # A live segment may be gone by the time that it is asked for.
        found.link(root, LinkKind(Role.INERT if is_left else Role.ASSET, guess=is_live), start, end)
    if is_live:
        # Or a player would wait for more.
        line_end = "" if text.endswith(b"\n") else "\n"
        found.edit(root, len(text), len(text), f"{line_end}#EXT-X-ENDLIST\n", fix=Fix.END)
