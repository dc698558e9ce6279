"""The URL under which pywb, and the tools that follow it, look up the answer to a POST."""

from __future__ import annotations

import base64
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_plus, urlencode

from sitecopy.web.posts import FORM_TYPE, Post

_LONGEST_QUERY = 4096


def body_query(post: Post) -> str:
    """The request's body, as those tools write it in a query."""
    return _query(post)[:_LONGEST_QUERY]


def lookup_url(post: Post) -> str:
    parts = filter(None, ("__wb_method=POST", body_query(post)))
    return post.url + ("&" if "?" in post.url else "?") + "&".join(parts)


def _query(post: Post) -> str:
    kind = post.content_type
    with suppress(ValueError, RecursionError):
        if kind.startswith(FORM_TYPE) or not post.body:
            return unquote_plus(post.body.decode())
        if kind.startswith("multipart/") and post.fields is not None:
            return urlencode([(field.name, field.value) for field in post.fields])
        if kind.startswith(("application/json", "text/plain")):
            return urlencode(list(_numbered(_members(json.loads(post.body), ""))))
    if kind.startswith("application/json"):
        return ""
    return "__wb_post_data=" + base64.b64encode(post.body).decode()


def _members(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _members(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _members(inner, name)
    elif name:
        is_whole = isinstance(value, float) and value.is_integer()
        yield (
            name,
            value if isinstance(value, str) else json.dumps(int(value) if is_whole else value),
        )


def _numbered(members: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    seen = Counter[str]()
    for name, value in members:
        seen[name] += 1
        yield (name if seen[name] == 1 else f"{name}.{seen[name]}_"), value
