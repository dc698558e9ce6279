"""How each file of the folder was when we had written it."""

from __future__ import annotations

from collections.abc import Mapping

from sitecopy.store.catalog import Store
from sitecopy.util.stamps import Stamp


def get(store: Store, path: str) -> Stamp | None:
    query = "SELECT sha256, size, mtime_ns, ctime_ns FROM stamps WHERE path = ?"
    row = store.db.execute(query, (path,)).fetchone()
    return row and Stamp(*row)


def put(store: Store, stamps: Mapping[str, Stamp]) -> None:
    rows = [(path, *stamp) for path, stamp in stamps.items()]
    store.db.executemany("INSERT OR REPLACE INTO stamps VALUES (?, ?, ?, ?, ?)", rows)


def remove(store: Store, path: str) -> None:
    store.db.execute("DELETE FROM stamps WHERE path = ?", (path,))
