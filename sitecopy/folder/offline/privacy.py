"""Keeps a saved page from telling any server that it is being read.

The browser does that, under a policy at the top of each page, so it holds for whatever the page or
its scripts may try. runtime/privacy.js has the little that no policy covers.
"""

from __future__ import annotations

import re

from sitecopy.links.html.head import opening_end

POLICY = (
    '<meta http-equiv="Content-Security-Policy" data-sitecopy="" '
    "content=\"default-src 'self' file: data: blob: 'unsafe-inline' 'unsafe-eval'\"/>"
)
"""With 'self', the folder can be put on a web server too."""

_STILL_HEAD = re.compile(
    rb"(?:\s|<!--.*?-->|<(?:meta|base)\b[^>]*+>|<title>[^<]*+</title>)*+", re.DOTALL | re.IGNORECASE
)


def sealed(page: bytes) -> bytes:
    """A page that was given the POLICY with its head's markup, and is otherwise rewritten."""
    start, at = opening_end(page), page.find(POLICY.encode())
    is_shut = page[:start].lower().endswith((b"<head/>", b"<head />"))  # as XHTML may have it
    if is_shut and at >= start:
        rest = page[start:at] + page[at + len(POLICY) :]
        return page[: start - len(b"/>")] + f">{POLICY}</head>".encode() + rest
    if at > start and not _STILL_HEAD.fullmatch(page, start, at):
        # It came after the page's charset, which stands in the body. A browser would ignore it.
        page = page[:start] + POLICY.encode() + page[start:at] + page[at + len(POLICY) :]
    return page
