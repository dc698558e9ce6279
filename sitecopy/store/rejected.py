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


def put(store: Store, run: int, url: str, aside: Rejected) -> None:
    row = (run, store.url_id(url), aside.capture.id, aside.doubt)
    store.db.execute("INSERT OR REPLACE INTO asides VALUES (?, ?, ?, ?)", row)


def get(store: Store, run: int, url: str) -> Rejected | None:
    row = store.db.execute(
        "SELECT capture, doubt FROM asides "
        "WHERE run = ? AND url = (SELECT id FROM urls WHERE url = ?)",
        (run, url),
    ).fetchone()
    return row and Rejected(captures.get(store, row[0]), row[1])


def of_run(store: Store, run: int) -> Iterator[Rejected]:
    rows = store.db.execute("SELECT capture, doubt FROM asides WHERE run = ?", (run,))
    return (Rejected(captures.get(store, number), doubt) for number, doubt in rows)
