"""What a catalog of any format says that sitecopy wrote into its folder."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from sitecopy.errors import SitecopyError
from sitecopy.store import database
from sitecopy.store.migration import FORMAT_VERSION
from sitecopy.store.records import Edit
from sitecopy.util.stamps import Stamp

_FOUND_THERE = (Edit.ADOPTED, Edit.CONTINUED, Edit.RECOVERED)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


@dataclass(slots=True)
class Authorship:
    """By path in the folder. A stranger may have chosen these paths: compare, but never open."""

    digests: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    stamps: dict[str, Stamp] = field(default_factory=dict)
    unrecorded: set[str] = field(default_factory=set)
    """Names that were given out, with no record of what was written under them."""
    found_there: set[str] = field(default_factory=set)
    """Files that a run took over from the folder."""


def read_authorship(catalog: Path) -> Authorship | None:
    """None if the catalog is damaged or lost. One that was never filled knows of no file."""
    if catalog.is_symlink() or not catalog.is_file() or not catalog.stat().st_size:
        return None
    try:
        with closing(sqlite3.connect(database.uri(catalog, "mode=rw"), uri=True)) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise SitecopyError("this copy was made by a newer sitecopy; upgrade to delete it")
            if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                return None
            return _read(db) if version else Authorship()
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF in _DAMAGE:
            return None
        raise
    except (TypeError, ValueError):  # garbled rows
        return None


def _read(db: sqlite3.Connection) -> Authorship:
    known = Authorship()
    for path, digest in db.execute("SELECT path, sha256 FROM files"):
        known.digests[path].add(digest)
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    if "stamps" in tables:
        (began,) = db.execute("SELECT coalesce(min(started), 0) FROM runs").fetchone()
        for path, *row in db.execute("SELECT path, sha256, size, mtime_ns, ctime_ns FROM stamps"):
            stamp = known.stamps[path] = Stamp(*row)
            known.digests[path].add(stamp.sha256)
            if 0 < stamp.ctime_ns / 1e9 < began - 2:  # it already had the bytes that we wanted
                known.found_there.add(path)
    names = {path for (path,) in db.execute("SELECT path FROM names")}
    known.unrecorded = names - known.digests.keys()
    kind = "(SELECT kind FROM edits WHERE capture = c.id)" if "edits" in tables else "NULL"
    originals = f"SELECT n.path, c.digest, {kind} FROM captures c JOIN names n ON n.url = c.url"
    for path, digest, edit in db.execute(originals):
        for name in names & {path, path + ".orig"}:
            known.digests[name].add(digest)
            if edit in _FOUND_THERE:
                known.found_there.add(name)
    return known
