"""Responses that are kept in the history and are no part of the folder: errors and doubts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sitecopy.store import captures
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture


class Rejected(NamedTuple):
    capture: Capture
    doubt: str
    """A GapKind, or "" for an error status."""
    target: str | None = None
    """Where it leads, if it is a redirect."""


_SELECT = (
    "SELECT capture, doubt, (SELECT url FROM urls WHERE id = target) FROM asides WHERE run = ?"
)


def put(store: Store, run: int, url: str, aside: Rejected) -> None:
    target = aside.target and store.url_id(aside.target)
    row = (run, store.url_id(url), aside.capture.id, aside.doubt, target)
    store.db.execute("INSERT OR REPLACE INTO asides VALUES (?, ?, ?, ?, ?)", row)


def get(store: Store, run: int, url: str) -> Rejected | None:
    query = f"{_SELECT} AND url = (SELECT id FROM urls WHERE url = ?)"
    row = store.db.execute(query, (run, url)).fetchone()
    return row and Rejected(captures.get(store, row[0]), *row[1:])


def of_run(store: Store, run: int) -> Iterator[Rejected]:
    rows = store.db.execute(_SELECT, (run,))
    return (Rejected(captures.get(store, number), *rest) for number, *rest in rows)


def forget(store: Store, run: int, doubt: str) -> None:
    store.db.execute("DELETE FROM asides WHERE run = ? AND doubt = ?", (run, doubt))
