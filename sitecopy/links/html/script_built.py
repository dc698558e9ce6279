"""Whether a page that has scripts seems to get its content from them."""

from __future__ import annotations

import re

from sitecopy.links.html.tokens import COMMENT

_NO_TEXT = 20
_LITTLE_TEXT = 200

_PIECE = re.compile(
    rb"%s|<(script|style|title|noscript|template|svg)\b.*?(?:</\1\s*+>|\Z)"
    rb"|<(img|a|frame|iframe|video|embed|object|input)\b[^>]*+>?|<[^>]*+>?|([^<]++)" % COMMENT,
    re.DOTALL | re.IGNORECASE,
)
# An element for a script to fill: named by an id or custom, and empty but for a placeholder.
_MOUNT = re.compile(
    rb"<(?:(?:div|main|section|ul|body)\s[^<>]{0,200}?\bid\s*+=[^<>]{0,200}+|main[^<>]{0,200}+"
    rb"|[a-z]++-[^<>]{0,200}+)>\s*+(?:loading[^<]{0,20}+)?</"
    rb"|<noscript>[^<]{0,200}?javascript",
    re.IGNORECASE,
)


def looks_script_built(page: bytes) -> bool:
    text = shown = 0
    for piece in _PIECE.finditer(page):
        if piece.lastindex == 3:
            text += len(piece[3].strip())
        elif piece.lastindex == 2:
            shown += 1
        if text + shown * _NO_TEXT >= _LITTLE_TEXT:
            return False
    return (text < _NO_TEXT and not shown) or _MOUNT.search(page) is not None
