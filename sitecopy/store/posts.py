"""The answers to the POSTs that pages' scripts made."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sitecopy.store import captures
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture


class SavedPost(NamedTuple):
    name: str
    """As `web.posts.Post.name` gives it."""
    capture: Capture
    content_type: str
    body: bytes
    """Both are the request's."""


def put(store: Store, run: int, post: SavedPost) -> None:
    row = (post.name, run, post.capture.id, post.content_type, post.body)
    store.db.execute("INSERT OR REPLACE INTO posts VALUES (?, ?, ?, ?, ?)", row)


def get(store: Store, run: int, name: str) -> SavedPost | None:
    """As of a run."""
    row = store.db.execute(
        "SELECT capture, content_type, body FROM posts WHERE name = ? AND run <= ? "
        "ORDER BY run DESC LIMIT 1",
        (name, run),
    ).fetchone()
    if row is None:
        return None
    capture, content_type, body = row
    return SavedPost(name, captures.get(store, capture), content_type, body)


def as_of(store: Store, run: int) -> Iterator[SavedPost]:
    """All that the copy held after a run, in the order of their names."""
    query = "SELECT DISTINCT name FROM posts WHERE run <= ? ORDER BY name"
    for (name,) in store.db.execute(query, (run,)).fetchall():
        if post := get(store, run, name):
            yield post
