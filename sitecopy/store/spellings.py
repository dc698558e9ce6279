"""What a copy holds under URLs that differ only in `www.` or in the case of their paths."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import unquote

from sitecopy.store.catalog import Store
from sitecopy.store.versions import LATEST
from sitecopy.web import urls

_LETTERS = re.compile(r"(?:%[89a-f][0-9a-f])+", re.IGNORECASE)
_VERSIONS = f"FROM urls u JOIN versions v ON v.url = u.id WHERE {LATEST}"


def folded(url: str) -> str:
    """Equal for two URLs that may be spellings of one. Only their answers can tell if they are."""
    parts = urls.split(url)
    path = _LETTERS.sub(lambda escaped: unquote(escaped[0], errors="backslashreplace"), parts.path)
    return parts.authority.removeprefix("www.") + path.lower() + parts.query


def held_with_capitals(store: Store, run: int) -> list[str]:
    query = f"SELECT u.url {_VERSIONS} AND u.url != lower(u.url) AND v.shown AND NOT v.gone"
    rows = store.db.execute(f"{query} AND v.target IS NULL", {"run": run})
    return [url for (url,) in rows]


def merged(store: Store, run: int) -> Iterator[tuple[str, str]]:
    """Each spelling that was found to be another's, with that other."""
    rows = store.db.execute(
        f"SELECT u.url, (SELECT url FROM urls WHERE id = v.target) {_VERSIONS} "
        "AND v.target IS NOT NULL AND v.redirect IS NULL",
        {"run": run},
    )
    return ((url, target) for url, target in rows if folded(url) == folded(target))


def held_in_any_case(store: Store, run: int, url: str) -> list[str]:
    query = f"SELECT u.url {_VERSIONS} AND u.url = :url COLLATE NOCASE"
    found = (other for (other,) in store.db.execute(query, {"run": run, "url": url}))
    return [other for other in found if folded(other) == folded(url)]
