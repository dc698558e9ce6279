"""The URLs that a person's browsing brought, and that no link need lead to."""

from __future__ import annotations

from sitecopy.store.catalog import Store

_OF_URL = "SELECT 1 FROM patches WHERE url = (SELECT id FROM urls WHERE url = ?)"


def add(store: Store, run: int, url: str) -> None:
    store.db.execute("INSERT OR IGNORE INTO patches VALUES (?, ?)", (store.url_id(url), run))


def has(store: Store, url: str, run: int | None = None) -> bool:
    """By default, in any run."""
    query = f"{_OF_URL} AND run = coalesce(?, run)"
    return store.db.execute(query, (url, run)).fetchone() is not None


def urls(store: Store) -> list[str]:
    query = "SELECT DISTINCT u.url FROM patches p JOIN urls u ON u.id = p.url"
    return [url for (url,) in store.db.execute(query)]
