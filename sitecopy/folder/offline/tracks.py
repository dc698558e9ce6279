"""Puts subtitles inside a page: on file: a browser will not load them from another file."""

from __future__ import annotations

import base64
from collections.abc import Callable, Mapping

from sitecopy.present.markup import edited, set_attribute, tags
from sitecopy.web.documents import Document

_MOST_EMBEDDED = 8 << 20


def embed_tracks(
    page: bytes, document: Document, targets: Mapping[str, str], read: Callable[[str], bytes | None]
) -> bytes:
    """`page` has been rewritten with `targets`."""
    saved = (link.url for link in document.links if link.tag == "track" and link.url in targets)
    urls = {targets[url].encode(): url for url in saved}
    if not urls:
        return page
    edits, room = [], _MOST_EMBEDDED
    for tag, _ in tags(page, ("track",)):
        url = urls.get(tag.get("src"))
        if url and (text := read(url)) and len(text) <= room:
            room -= len(text)
            data = base64.b64encode(text).decode()
            edits.append(set_attribute(tag, "src", f"data:text/vtt;base64,{data}"))
    return edited(page, edits)
