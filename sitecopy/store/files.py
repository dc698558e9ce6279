"""The folder's bookkeeping: names given, files written, and the work still to do."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sitecopy.store import links
from sitecopy.store.catalog import Store
from sitecopy.util.stamps import Stamp

NO_URL = 0
"""Owns the names of files that are not a URL's."""


class Name(NamedTuple):
    """A path in the folder, given for good to one URL or directory."""

    key: bytes
    """Equal for paths that a file system may not tell apart."""
    path: str
    wish: str
    clash: bytes | None
    """The key of the wish, if that was taken."""
    serial: int
    url: int | None
    """None for a directory."""
    fit: str
    run: int


class Written(NamedTuple):
    """A URL's file as it was written, by which a later change to it shows."""

    url: str
    path: str
    sha256: str
    size: int


class FileTotals(NamedTuple):
    """How many files the folder has for URLs, and their bytes."""

    files: int
    size: int


class Names:
    """The paths that have been given out. No two of them have the same key."""

    def __init__(self, store: Store) -> None:
        self._db = store.db

    def add(self, name: Name) -> None:
        self._db.execute("INSERT INTO names VALUES (?, ?, ?, ?, ?, ?, ?, ?)", name)

    def is_taken(self, key: bytes) -> bool:
        return bool(self._db.execute("SELECT 1 FROM names WHERE key = ?", (key,)).fetchone())

    def owner(self, key: bytes) -> str | None:
        query = "SELECT u.url FROM names n JOIN urls u ON u.id = n.url WHERE key = ?"
        row = self._db.execute(query, (key,)).fetchone()
        return row and str(row[0])

    def is_from_before(self, key: bytes, run: int) -> bool:
        """Whether an earlier run wrote this file, for a URL that `run` has not met."""
        query = (
            "SELECT 1 FROM names n JOIN files f ON f.url = n.url WHERE key = ?1 AND n.run < ?2 "
            "AND NOT EXISTS (SELECT 1 FROM visits WHERE url = n.url AND run = ?2)"
        )
        return bool(self._db.execute(query, (key, run)).fetchone())

    def release(self, key: bytes, run: int) -> None:
        """From this run on, the name is free. A file that is still there becomes the user's."""
        self._db.execute(
            "INSERT INTO former_names SELECT path, wish, url, fit, run, ? FROM names WHERE key = ?",
            (run, key),
        )
        self._db.execute(
            "DELETE FROM files WHERE (url, path) IN (SELECT url, path FROM names WHERE key = ?)",
            (key,),
        )
        self._db.execute("DELETE FROM names WHERE key = ?", (key,))

    def last_serial(self, clash: bytes) -> int:
        query = "SELECT coalesce(max(serial), 0) FROM names WHERE clash = ?"
        return int(self._db.execute(query, (clash,)).fetchone()[0])

    def directory(self, wish: str) -> str | None:
        query = "SELECT path FROM names WHERE url IS NULL AND wish = ?"
        row = self._db.execute(query, (wish,)).fetchone()
        return row and str(row[0])

    def unowned(self, wish: str) -> str | None:
        query = "SELECT path FROM names WHERE url = ? AND wish = ?"
        row = self._db.execute(query, (NO_URL, wish)).fetchone()
        return row and str(row[0])

    def order_mattered(self, run: int) -> bool:
        """Whether URLs competed for a name, or for one page's only file, in this run."""
        query = (
            "SELECT 1 FROM names WHERE clash IS NOT NULL AND run = ?1 AND url IS NOT 0 UNION ALL "
            "SELECT 1 FROM captures WHERE likeness IS NOT NULL AND run = ?1 "
            "GROUP BY likeness HAVING count(*) > 1"
        )
        return bool(self._db.execute(query, (run,)).fetchone())

    def take_back(self, run: int) -> None:
        """Free the names that were given in this run."""
        self._db.execute("CREATE TEMP TABLE given (path TEXT PRIMARY KEY, url INTEGER)")
        self._db.execute("INSERT INTO given SELECT path, url FROM names WHERE run = ?", (run,))
        self._db.execute("CREATE INDEX temp.given_by_url ON given (url)")
        self._db.execute("DELETE FROM names WHERE run = ? AND url IS NOT 0", (run,))

    def taken_back(self, run: int) -> Iterator[tuple[str, str | None]]:
        """The URLs that may then want a name, shortest first, each with the one that it had."""
        return self._db.execute(
            "SELECT u.url, g.path FROM urls u LEFT JOIN given g ON g.url = u.id "
            "WHERE g.path IS NOT NULL OR EXISTS (SELECT 1 FROM versions WHERE url = u.id "
            "AND run = ?) ORDER BY length(u.url), u.url",
            (run,),
        )

    def was_given(self, path: str) -> bool:
        """Whether `take_back` freed this path."""
        return bool(self._db.execute("SELECT 1 FROM given WHERE path = ?", (path,)).fetchone())

    def hand_over(self, former: int, url: int, run: int) -> None:
        """The names of the URL `former` are those of `url` from this run on."""
        self._db.execute(
            "INSERT INTO former_names SELECT path, wish, url, fit, run, ? FROM names WHERE url = ?",
            (run, former),
        )
        self._db.execute("UPDATE names SET url = ? WHERE url = ?", (url, former))
        self._db.execute("UPDATE OR REPLACE files SET url = ? WHERE url = ?", (url, former))

    def forget_files(self, *, everything: bool) -> None:
        """Name every URL anew. Files that are still there become the user's."""
        self._db.execute(
            "INSERT INTO former_names SELECT path, wish, url, fit, run, (SELECT max(id) FROM runs) "
            "FROM names WHERE url > 0 OR (? AND url = 0)",
            (everything,),
        )
        self._db.execute("DELETE FROM names WHERE ? OR url IS NOT 0", (everything,))
        self._db.execute("DELETE FROM files")
        self._db.execute("DELETE FROM pending")


class Files:
    """The files that have been written, and those that are yet to be removed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def get(self, url: str) -> Written | None:
        row = self._db.execute(
            "SELECT path, sha256, size FROM files WHERE url = (SELECT id FROM urls WHERE url = ?)",
            (url,),
        ).fetchone()
        if row is None:
            return None
        path, sha256, size = row
        return Written(url, path, sha256, size)

    def __iter__(self) -> Iterator[Written]:
        query = "SELECT u.url, path, sha256, size FROM files f JOIN urls u ON u.id = f.url"
        rows = self._db.execute(query)
        return (Written(url, path, sha256, size) for url, path, sha256, size in rows)

    def totals(self) -> FileTotals:
        count, size = self._db.execute("SELECT count(*), total(size) FROM files").fetchone()
        return FileTotals(files=count, size=int(size))

    def of_run(self, run: int) -> Iterator[tuple[str, str | None, Stamp | None]]:
        """Each good URL of the run that is not pending, with its file and stamp if it has those."""
        rows = self._db.execute(
            "SELECT u.url, f.path, s.sha256, s.size, mtime_ns, ctime_ns FROM visits v "
            "JOIN urls u ON u.id = v.url LEFT JOIN files f ON f.url = v.url "
            "LEFT JOIN stamps s ON s.path = f.path "
            "WHERE v.run = ? AND outcome IN ('new', 'changed', 'unchanged', 'redirect') "
            "AND v.url NOT IN (SELECT url FROM pending)",
            (run,),
        )
        return ((url, path, Stamp(*row) if row[0] else None) for url, path, *row in rows)

    def put(self, written: Iterable[Written]) -> None:
        rows = [(self._store.url_id(f.url), f.path, f.sha256, f.size) for f in written]
        self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", rows)

    def discard(self, url: str, path: str) -> None:
        """Have the file at `path`, which was this URL's, removed, and its backup with it."""
        if backup := Names(self._store).unowned(path + ".orig"):
            self._db.execute("INSERT OR IGNORE INTO leftovers VALUES (?)", (backup,))
        self._db.execute("INSERT OR IGNORE INTO leftovers VALUES (?)", (path,))
        self._db.execute("DELETE FROM files WHERE url = ?", (self._store.url_id(url),))

    def leftovers(self) -> list[str]:
        return [path for (path,) in self._db.execute("SELECT path FROM leftovers")]

    def clear_leftovers(self) -> None:
        self._db.execute("DELETE FROM leftovers")


class Pending:
    """The URLs whose files may be out of date, in the order in which to look at them.

    A negative `due` marks one that is being written: if it is added again meanwhile, it stays.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def add(self, url: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO pending VALUES (?, 0)", (self._store.url_id(url),))

    def touch(self, url: str) -> None:
        """Note that files which link to the URL may be out of date. `add_dependents` finds them."""
        self._db.execute("INSERT OR IGNORE INTO touched VALUES (?)", (self._store.url_id(url),))

    def add_dependents(self, run: int) -> None:
        touched = (url for (url,) in self._db.execute("SELECT url FROM touched"))
        found = ((url,) for url in links.dependents(self._store, run, touched))
        self._db.executemany("INSERT OR REPLACE INTO pending VALUES (?, 0)", found)
        self._db.execute("DELETE FROM touched")

    def add_all(self) -> None:
        self._db.execute("INSERT OR IGNORE INTO pending SELECT url, 0 FROM names WHERE url > 0")

    def add_documents(self) -> None:
        """The pages and style sheets that have been written."""
        self._db.execute(
            "INSERT OR IGNORE INTO pending SELECT v.url, 0 FROM versions v "
            "JOIN captures c ON c.id = v.capture JOIN files f ON f.url = v.url "
            "WHERE c.media_type IN ('text/html', 'text/css')"
        )

    def take(self, count: int, *, written_too: bool = True) -> list[str]:
        """The next URLs. Without `written_too`, only those that `unwritten_first` put first."""
        first = "SELECT url FROM pending WHERE due BETWEEN 0 AND ? ORDER BY due LIMIT ?"
        return self._take(first, math.inf if written_too else 0, count)

    def take_among(self, ids: Sequence[int]) -> list[str]:
        return self._take("SELECT value FROM json_each(?)", json.dumps(ids))

    def _take(self, chosen: str, *values: object) -> list[str]:
        rows = self._db.execute(
            f"UPDATE pending SET due = -1 WHERE url IN ({chosen}) AND +due >= 0 "
            "RETURNING (SELECT url FROM urls WHERE id = pending.url)",
            values,
        )
        return [url for (url,) in rows]

    def done(self, urls: Iterable[str]) -> None:
        rows = [(self._store.url_id(url),) for url in urls]
        self._db.executemany("DELETE FROM pending WHERE url = ? AND due < 0", rows)

    def give_back(self) -> None:
        """Undo every `take` that was not followed by `done`."""
        self._db.execute("UPDATE pending SET due = 0 WHERE due < 0")

    def unwritten_first(self) -> None:
        self._db.execute("UPDATE pending SET due = url IN (SELECT url FROM files)")
