"""Makes a sound catalog of the rows that can still be read in a damaged one."""

from __future__ import annotations

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from sitecopy.config.options import Options
from sitecopy.errors import Exit
from sitecopy.store import captures, database, links, migration, renderings, runs
from sitecopy.store.captures import Parsed
from sitecopy.store.catalog import CATALOG_NAME, Store
from sitecopy.store.faults import DamagedCatalog
from sitecopy.store.files import Written
from sitecopy.store.records import Capture, RunState
from sitecopy.web.codings import zstd

DRAFT_NAME = "salvage.sqlite"
_LOGS = ("-wal", "-shm", "-journal")
# Work in progress is not worth trusting: `leftovers` would have files deleted.
# Without `imports`, importing a file again brings back what was lost of it.
_NOT_SALVAGED = ("frontier", "memo", "leftovers", "checksums", "orphans", "imports", "targets")
_MOST_MISSES = 5000
_UNREADABLE = (sqlite3.DatabaseError, ValueError, OverflowError, MemoryError)
_GARBLED = (*_UNREADABLE, zstd.ZstdError, TypeError, LookupError, AttributeError)
_Row = tuple[Any, ...]

_CAPTURES_IN_USE = (
    "SELECT capture FROM versions WHERE capture UNION SELECT redirect FROM versions WHERE redirect"
)
_LOST_CAPTURE = "{0} IS NOT NULL AND {0} NOT IN (SELECT id FROM captures)"
_DROP_DANGLING = (
    "DELETE FROM captures WHERE payload NOT IN (SELECT sha256 FROM bodies)",
    migration.FILL_IN_GAPS,
    "UPDATE gaps SET referrer = NULL WHERE referrer NOT IN (SELECT id FROM urls)",
    "DELETE FROM versions WHERE target NOT IN (SELECT id FROM urls)",
    "UPDATE visits SET referrer = NULL WHERE referrer NOT IN (SELECT id FROM urls)",
    "UPDATE servers SET certificates = NULL WHERE certificates NOT IN (SELECT sha256 FROM bodies)",
    "DELETE FROM renderings WHERE body NOT IN (SELECT sha256 FROM bodies)",
    f"UPDATE versions SET redirect = NULL WHERE {_LOST_CAPTURE.format('redirect')}",
    # Emptied, not deleted: an older version must not be written over the folder's file.
    "UPDATE versions SET capture = NULL WHERE " + _LOST_CAPTURE.format("capture"),
)
# {used} selects the captures that something refers to.
_PLACE_LOOSE_CAPTURES = (
    # A URL's only good capture is its version. Of several, the folder's file says which counts.
    "INSERT OR IGNORE INTO versions SELECT url, run, "
    "CASE WHEN url IN (SELECT url FROM captures WHERE status < 300 GROUP BY url "
    "HAVING count(*) = 1) THEN id END, NULL, NULL, 0, "
    "url IN (SELECT url FROM names UNION SELECT url FROM files) FROM captures "
    "WHERE status < 300 AND id NOT IN ({used})",
    # The next prune would delete such a large original. Without its row, it stays.
    "DELETE FROM bodies WHERE storage = 'file' AND sha256 NOT IN (SELECT payload FROM captures "
    "WHERE id IN ({used}) UNION SELECT body FROM renderings WHERE body IS NOT NULL)",
)


def is_sound(store: Store) -> bool:
    try:
        store.check(thorough=True)
        runs.all_runs(store)
        for (data,) in store.db.execute("SELECT data FROM documents"):
            Parsed.unpack(data)
        for (number,) in store.db.execute(_CAPTURES_IN_USE):
            captures.get(store, number)
        for (number,) in store.db.execute("SELECT rowid FROM renderings"):
            _rendering(store, number)
    except (DamagedCatalog, *_GARBLED):
        return False
    return True


def open_draft(folder: Path, path: Path) -> Store:
    """An empty catalog beside the damaged one, with the store's lock."""
    path.mkdir(parents=True, exist_ok=True)
    return Store(folder, path, write=True, draft=DRAFT_NAME)


def copy_rows(draft: Store) -> None:
    """All that can be read and that hangs together. The damaged catalog is only read."""
    catalog = draft.path / CATALOG_NAME
    if not (catalog.is_file() and catalog.stat().st_size):
        return
    tables = [t for t in _tables(draft.db) if t not in _NOT_SALVAGED]
    mode = "mode=ro" if Path(f"{catalog}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(database.uri(catalog, mode), uri=True)) as old:
        with suppress(*_UNREADABLE):
            old.execute("PRAGMA writable_schema = ON")  # or a file cut short is refused whole
        for table in tables:
            _insert(draft.db, table, _rows(old, table, _integer_key(draft.db, table)))
        by_index = "SELECT id, url FROM urls INDEXED BY sqlite_autoindex_urls_1 ORDER BY url"
        _insert(draft.db, "urls", _until_damage(old, by_index))
    _drop_garbled(draft)
    _drop_references(draft.db, tables, "url", "urls")
    for statement in _DROP_DANGLING:
        draft.db.execute(statement)
    _drop_references(draft.db, tables, "capture", "captures")
    used = " UNION ".join(
        f"SELECT capture FROM {table} WHERE capture IS NOT NULL"
        for table in _having(draft.db, tables, "capture")
        if table not in captures.DERIVED
    )
    for statement in _PLACE_LOOSE_CAPTURES:
        draft.db.execute(statement.format(used=used))


def complete_runs(store: Store, options: Options) -> None:
    """Give a row to each run that has lost its own, and end with one that is not to be resumed."""
    known = {run.id: run for run in runs.all_runs(store)}
    used = store.db.execute("SELECT run FROM versions UNION SELECT run FROM names").fetchall()
    numbers = sorted({*known, *(number for (number,) in used if isinstance(number, int))})
    for number in numbers:
        if number in known:
            options = known[number].options
        else:
            runs.begin(store, options, {}, number)
            runs.end(store, number, RunState.FINISHED, Exit.FILE, {})
    last = runs.last(store)
    if last is None or last.state is not RunState.FINISHED:
        run = runs.begin(store, options, last.local_names if last else {})
        runs.end(store, run.id, RunState.FINISHED, Exit.FILE, {})


def undocumented(store: Store) -> list[Capture]:
    """The captures that have no row in `documents`, whether they need one or not."""
    query = (
        "SELECT id FROM captures WHERE status < 300 AND id NOT IN (SELECT capture FROM documents)"
    )
    return [captures.get(store, number) for (number,) in store.db.execute(query).fetchall()]


def relink(store: Store) -> None:
    """Fill `targets` again, from the documents."""
    for (number,) in store.db.execute("SELECT capture FROM documents").fetchall():
        capture = captures.get(store, number)
        if document := captures.document(store, capture):
            links.put(store, capture, (link.url for link in document.links))


def named_urls(store: Store) -> list[tuple[str, str]]:
    """Each URL that has a name, with that path, the latest first."""
    query = "SELECT u.url, path FROM names n JOIN urls u ON u.id = n.url ORDER BY run DESC"
    return store.db.execute(query).fetchall()


def take_unnamed_files(store: Store) -> list[Written]:
    """Remove and give the rows of `files` whose paths have lost their rows in `names`."""
    rows = store.db.execute(
        "DELETE FROM files WHERE path NOT IN (SELECT path FROM names) "
        "RETURNING (SELECT url FROM urls WHERE id = files.url), path, sha256, size"
    )
    return [Written(*row) for row in rows]


def put_in_place(draft: Store) -> Path | None:
    """Make the draft the catalog. Gives the directory that keeps the damaged one, if any."""
    draft.commit()
    draft.db.execute("PRAGMA journal_mode = DELETE")  # which leaves one file
    draft.db.close()
    catalog, kept = draft.path / CATALOG_NAME, None
    logs = [log for ending in _LOGS if (log := Path(f"{catalog}{ending}")).exists()]
    if catalog.exists() or logs:
        kept = next(p for n in count(1) if not (p := draft.path / f"damaged-{n}").exists())
        kept.mkdir()
        if catalog.exists():
            # It stays under its name until it is replaced, so that a kill here costs nothing.
            try:
                os.link(catalog, kept / CATALOG_NAME)
            except OSError:
                shutil.copyfile(catalog, kept / CATALOG_NAME)
        for log in logs:
            log.rename(kept / log.name)
    os.replace(draft.path / DRAFT_NAME, catalog)
    return kept


def _tables(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]


def _integer_key(db: sqlite3.Connection, table: str) -> str | None:
    """The column by which the table's rows are ordered on disk, if it holds integers."""
    with suppress(sqlite3.OperationalError):
        db.execute(f"SELECT rowid FROM {table} LIMIT 0")
        return "rowid"
    query = "SELECT name FROM pragma_table_info(?) WHERE pk = 1 AND type = 'INTEGER'"
    row = db.execute(query, (table,)).fetchone()
    return row and str(row[0])


def _until_damage(db: sqlite3.Connection, query: str, *values: object) -> Iterator[_Row]:
    with suppress(*_UNREADABLE):
        yield from db.execute(query, values)


def _rows(db: sqlite3.Connection, table: str, key: str | None) -> Iterator[_Row]:
    """A scan ends at a damaged page, so it is begun again at the keys after that."""
    if key is None:
        for order in ("ASC", "DESC"):
            yield from _until_damage(db, f"SELECT * FROM {table} ORDER BY 1 {order}")
        return
    scan = f"SELECT {key}, * FROM {table} WHERE {key} >= ? ORDER BY {key}"
    start = misses = 0
    while misses < _MOST_MISSES:
        try:
            for row in db.execute(scan, (start,)):
                if isinstance(row[0], int) and row[0] >= start:
                    start, misses = row[0], 0 if row[0] > start else misses
                yield row[1:]
        except _UNREADABLE:
            # Python reads one row ahead, and so drops the last good one.
            for near in (start, start + 1):
                yield from _until_damage(db, f"SELECT * FROM {table} WHERE {key} = ?", near)
            misses += 1
            start += 1 + misses // 500
        else:
            return


def _insert(db: sqlite3.Connection, table: str, rows: Iterator[_Row]) -> None:
    """A row of an older format lacks the last columns."""
    columns = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    for row in rows:
        names, marks = ", ".join(columns[: len(row)]), ", ".join("?" * len(row))
        with suppress(sqlite3.IntegrityError):
            db.execute(f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({marks})", row)


def _rendering(store: Store, rowid: int) -> object:
    query = "SELECT capture, run FROM renderings WHERE rowid = ?"
    capture, run = store.db.execute(query, (rowid,)).fetchone()
    return renderings.get(store, captures.get(store, capture), run)


def _drop_garbled(store: Store) -> None:
    """Rows that SQLite could read, but that do not hold what was written."""

    def drop(table: str, key: str, is_good: Callable[[Any], object]) -> None:
        for number, value in store.db.execute(f"SELECT rowid, {key} FROM {table}").fetchall():
            with suppress(DamagedCatalog, *_GARBLED):
                if is_good(value):
                    continue
            store.db.execute(f"DELETE FROM {table} WHERE rowid = ?", (number,))

    def document(number: int) -> Parsed:
        query = "SELECT data FROM documents WHERE capture = ?"
        return Parsed.unpack(store.db.execute(query, (number,)).fetchone()[0])

    drop("runs", "id", lambda number: runs.get(store, number))
    drop("bodies", "sha256", store.bodies.looks_intact)
    drop("captures", "id", lambda number: captures.get(store, number))
    drop("documents", "capture", document)
    drop("renderings", "rowid", lambda number: _rendering(store, number))


def _drop_references(db: sqlite3.Connection, tables: list[str], column: str, target: str) -> None:
    """A lost row's id may be given out again, and must not bring these rows with it."""
    for table in _having(db, tables, column):
        db.execute(
            f"DELETE FROM {table} WHERE {column} > 0 AND {column} NOT IN (SELECT id FROM {target})"
        )


def _having(db: sqlite3.Connection, tables: list[str], column: str) -> list[str]:
    query = "SELECT 1 FROM pragma_table_info(?) WHERE name = ? AND type = 'INTEGER'"
    return [table for table in tables if db.execute(query, (table, column)).fetchone()]
