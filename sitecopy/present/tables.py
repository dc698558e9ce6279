"""Has a table sort in the page, by each column whose sorted view the destination lacks."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from functools import cache

from sitecopy.links import charsets
from sitecopy.present import head
from sitecopy.reading import tables
from sitecopy.site.page import SavedPage
from sitecopy.util import scripts


def sorting(page: SavedPage, is_held: Callable[[str], bool]) -> str:
    """The markup for the page's head, or "" if it has no such table."""
    url, document = page.capture.url, page.document
    prefix = url.partition("?")[0] + "?"
    lacking = {x.url for x in document.links if x.url.startswith(prefix) and not is_held(x.url)}
    if not lacking or not (b"<table" in page.body or b"<TABLE" in page.body):
        return ""
    markup = charsets.decode(page.body, document.charset).text.decode(errors="replace")
    links = tables.sort_links(markup, url, document.base)
    labels = sorted({link.label for link in links if link.url in lacking})
    return head.script(_source(), columns=json.dumps(labels)) if labels else ""


@cache
def _source() -> str:
    """The script travels in the page, since few pages need it and every destination can."""
    code = scripts.joined("present/tables.js").encode()
    return f"data:text/javascript;base64,{base64.b64encode(code).decode()}"
