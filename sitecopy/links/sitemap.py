"""The forms of a sitemap that are not plain XML: gzip and text (sitemaps.org)."""

from __future__ import annotations

import re
import zlib

from sitecopy.links.findings import Findings, LinkKind
from sitecopy.web.documents import DocumentError, Role

MAX_UNPACKED = 64 * 1024 * 1024
"""The protocol allows 50 MiB."""

GZIP_MAGIC = b"\x1f\x8b"

_LINE = re.compile(rb"(?<![^\r\n])(?:\xef\xbb\xbf)?[ \t]*+(https?://[^\r\n]++)", re.IGNORECASE)


def unpack(body: bytes) -> bytes:
    """As much as can be read of a gzip file."""
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        data = unpacker.decompress(body, MAX_UNPACKED + 1)
    except zlib.error:
        return b""
    if len(data) > MAX_UNPACKED:
        raise DocumentError(f"the sitemap unpacks to more than {MAX_UNPACKED >> 20} MiB")
    return data


def scan_text(found: Findings) -> None:
    for line in _LINE.finditer(found.root.text):
        found.link(found.root, LinkKind(Role.PAGE, action=None), *line.span(1))
