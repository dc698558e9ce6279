"""A browser's bookmarks: the HTML that all of them export, and Chrome's and Firefox's JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator

from sitecopy.config.url_lists.entries import WEB_URL, ListEntry, ListError

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_URL_KEYS = ("url", "uri", "href", "link")
_NOT_BOOKMARKS = ("trash", "meta_info", "annos")


def from_html(text: str) -> list[ListEntry]:
    import turbohtml  # slow to import, and most crawls have no such list

    found = []
    for token in turbohtml.tokenize(text):
        if token.type is turbohtml.TokenType.START_TAG and token.tag == "a":
            url = (token.attr("href") or "").strip()
            if url and not url.startswith("#") and not _SCHEME.match(url):
                message = f"the link {url!r} is relative; make it a whole URL, or remove it"
                raise ListError(message, token.line)
            found.append(ListEntry(f"line {token.line}", url))
    return [entry for entry in found if WEB_URL.match(entry.url)]


def from_json(text: str) -> list[ListEntry]:
    """Also a list of URLs, or of objects that have one, as `sitecopy list --json` writes."""
    try:
        urls = [url.strip() for url in _urls_in(json.loads(text), is_list_of_urls=True)]
    except json.JSONDecodeError as error:
        message = f"not valid JSON ({error.msg}); mend it, or export the bookmarks again"
        raise ListError(message, error.lineno) from None
    except (RecursionError, ValueError):
        raise ListError("this JSON is no list of bookmarks; export them again") from None
    return [
        ListEntry(f"entry {number}", url)
        for number, url in enumerate(urls, 1)
        if WEB_URL.match(url) or (url and not _SCHEME.match(url))
    ]


def _urls_in(node: object, *, is_list_of_urls: bool = False) -> Iterator[str]:
    if isinstance(node, list):
        for item in node:
            yield from [item] if is_list_of_urls and isinstance(item, str) else _urls_in(item)
    elif isinstance(node, dict):
        fields = {key.lower(): value for key, value in node.items()}
        own: Iterable[object] = map(fields.get, _URL_KEYS)
        if url := next((url for url in own if isinstance(url, str) and url), None):
            yield url
        for key, value in fields.items():
            if key not in _NOT_BOOKMARKS and (key == "children" or not url):
                yield from _urls_in(value, is_list_of_urls=key == "urls")
