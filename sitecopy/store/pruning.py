"""Drops what only older runs need.

The history goes in one transaction. A large body's row stays until its file has gone, so the
next prune finishes a killed one, and no file is ever deleted merely for lacking a row.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sitecopy.store import captures, history
from sitecopy.store.catalog import CATALOG_NAME, Store
from sitecopy.store.records import Gone, RunState

# ?1 is the oldest run to keep. A row from before it stays if it was still in force then.
_FORGET_RUNS = (
    f"UPDATE runs SET state = '{RunState.PRUNED}' WHERE id < ?1",
    "DELETE FROM versions AS old WHERE EXISTS "
    "(SELECT 1 FROM versions WHERE url = old.url AND run > old.run AND run <= ?1)",
    f"UPDATE versions SET capture = NULL WHERE gone = {Gone.DELETED:d} AND run <= ?1",
    "DELETE FROM renderings AS old WHERE EXISTS "
    "(SELECT 1 FROM renderings WHERE capture = old.capture AND run > old.run AND run <= ?1)",
    "DELETE FROM posts AS old WHERE EXISTS "
    "(SELECT 1 FROM posts WHERE name = old.name AND run > old.run AND run <= ?1)",
    "DELETE FROM former_names WHERE until <= ?1",
    "DELETE FROM asides WHERE run < ?1",
    "DELETE FROM gaps WHERE run < ?1",
    "DELETE FROM profiles WHERE run < ?1",
)
_FORGET_CAPTURES = (
    "DELETE FROM captures WHERE id NOT IN (SELECT capture FROM versions WHERE capture IS NOT NULL "
    "UNION SELECT redirect FROM versions WHERE redirect IS NOT NULL "
    "UNION SELECT capture FROM asides UNION SELECT capture FROM posts)",
    *(
        f"DELETE FROM {table} WHERE capture NOT IN (SELECT id FROM captures)"
        for table in captures.DERIVED
    ),
)
_UNUSED_BODIES = (
    "FROM bodies WHERE sha256 NOT IN (SELECT payload FROM captures "
    "UNION SELECT body FROM renderings WHERE body IS NOT NULL "
    "UNION SELECT certificates FROM servers WHERE certificates IS NOT NULL)"
)
# VACUUM makes a copy of the catalog, and then puts that in the write-ahead log.
_ROOM_TO_VACUUM = 3


@dataclass(frozen=True, slots=True)
class Pruned:
    runs: list[int]
    bodies: int
    size: int
    """What those bodies take up in the store."""
    unknown: int
    """How many files under bodies/ the catalog cannot account for. They stay."""


def prune(store: Store, keep: int, *, dry_run: bool = False) -> Pruned:
    """Keep the last `keep` runs, and the one that an unfinished run is still set against."""
    store.check(thorough=True)
    known = history.kept_runs(store)
    numbers = [run.id for run in known]
    if known and known[-1].state is not RunState.FINISHED:
        keep = max(keep, 2)
    old, kept = numbers[:-keep], numbers[-keep:]
    db = store.db
    for statement in _FORGET_RUNS:
        db.execute(statement, (kept[0] if kept else 0,))
    for statement in _FORGET_CAPTURES:
        db.execute(statement)
    count, size = db.execute(
        f"SELECT count(*), total(coalesce(length(data), size)) {_UNUSED_BODIES}"
    ).fetchone()
    if dry_run:
        store.rollback()
    else:
        db.execute(f"DELETE {_UNUSED_BODIES} AND storage != 'file'")
        _commit_durably(store)
        _remove_unused_files(store)
        db.execute(f"DELETE {_UNUSED_BODIES}")
        db.execute("DELETE FROM checksums WHERE body NOT IN (SELECT id FROM bodies)")
        store.commit()
        _shrink(store)
    return Pruned(old, count, int(size), sum(1 for _ in _unnamed_files(store)))


def _commit_durably(store: Store) -> None:
    """Or a power cut could bring back rows whose files are gone."""
    store.commit()
    store.db.execute("PRAGMA wal_checkpoint(FULL)")


def _remove_unused_files(store: Store) -> None:
    for (sha256,) in store.db.execute(f"SELECT sha256 {_UNUSED_BODIES}").fetchall():
        path = store.bodies.path(sha256)
        path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()


def _unnamed_files(store: Store) -> Iterator[Path]:
    bodies = store.bodies
    return (path for path in bodies.directory.glob("??/*") if not bodies.is_file(path.name))


def _shrink(store: Store) -> None:
    size = (store.path / CATALOG_NAME).stat().st_size
    if shutil.disk_usage(store.path).free > _ROOM_TO_VACUUM * size:
        store.db.execute("VACUUM")  # which also packs the pages that are only partly empty
    else:
        store.give_back_space()
    store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
