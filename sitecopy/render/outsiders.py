"""Tells a page's own requests from those of the counters and widgets that it carries."""

from __future__ import annotations

from urllib.parse import parse_qsl, unquote

from sitecopy.scope.linked_files import reach_needed
from sitecopy.web import urls


def is_same_site(url: str, page: str) -> bool:
    return reach_needed(url, page) == "site"


def reports_visit(url: str, page: str) -> bool:
    """Whether the URL tells a server which page is being read, as a counter's picture does."""
    parts = urls.split(page)
    names = {page}
    if not is_same_site(url, page):
        names |= {parts.host, parts.authority, parts.path + parts.query} - {"/"}
    told = {unquote(value).partition("#")[0] for _, value in parse_qsl(urls.split(url).query[1:])}
    return not told.isdisjoint(map(unquote, names))
