"""How one URL differs between two runs."""

from __future__ import annotations

import difflib
from collections.abc import Iterator

from sitecopy.links import charsets
from sitecopy.store import captures, history
from sitecopy.store.records import Capture
from sitecopy.store.site import Site
from sitecopy.web import media

_LARGEST_TEXT = 8 << 20


def unified_diff(old: Site, new: Site, url: str) -> Iterator[str]:
    """Lines without their ends. The texts are the server's, not the folder's rewritten ones."""
    was, now = (f"{url} (run {site.run.id})" for site in (old, new))
    former = history.address_in(old, new, url)
    before, after = _lines(old, former), _lines(new, url)
    if before == after:  # they may still differ in charset or line ends
        before, after = _lines(old, former, as_text=False), _lines(new, url, as_text=False)
    return difflib.unified_diff(before, after, was, now, lineterm="")


def _lines(site: Site, url: str, *, as_text: bool = True) -> list[str]:
    version = site.version(url)
    if version is None or version.gone:
        return []
    if version.target:
        return [f"[{'redirects to' if version.redirect else 'the same page as'} {version.target}]"]
    if version.capture is None:
        return []
    content = version.capture.content
    if as_text and media.is_text(content.media_type) and content.size <= _LARGEST_TEXT:
        text = _text(site, version.capture).replace("\r\n", "\n")
        return text.removesuffix("\n").split("\n") if text else []
    return [f"[{content.media_type}, {content.size:,} bytes, SHA-256 {content.digest}]"]


def _text(site: Site, capture: Capture) -> str:
    document = captures.document(site.store, capture)
    label = document.charset if document else capture.head.headers.content_type[1]
    decoded = charsets.decode(site.store.bodies.read(capture.content), label)
    return decoded.text[decoded.start :].decode(errors="replace")
