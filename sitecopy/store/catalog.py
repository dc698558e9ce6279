"""Opening a store: where it is, its format version, its lock and its transactions."""

from __future__ import annotations

import os
import sqlite3
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Self

from sitecopy.errors import Exit, SitecopyError
from sitecopy.store import database, faults, migration
from sitecopy.store.bodies import Bodies
from sitecopy.store.cache import cache_store
from sitecopy.store.migration import FORMAT_VERSION
from sitecopy.store.secrets import StoredSecrets
from sitecopy.util.cache import Cache
from sitecopy.util.locks import InUse, locked

STORE_NAME = ".sitecopy"
CATALOG_NAME = "catalog.sqlite"
_SIGNS_OF_A_RUN = ("bodies", "report.html", "status.json")
_SIGNS_OF_GARBLED_ROWS = (TypeError, ValueError, LookupError, AttributeError)


def find_store(folder: Path) -> Path | None:
    """The folder's store, even if that has lost its catalog."""
    own = folder / STORE_NAME
    if (own / CATALOG_NAME).is_file():
        return own
    cached = cache_store(folder)
    if (cached / CATALOG_NAME).is_file():
        return cached
    return next(filter(_has_been_used, (own, cached)), None)


def _has_been_used(path: Path) -> bool:
    """Then an empty catalog is one that was lost, not one that is yet to be made."""
    return any((path / name).exists() for name in _SIGNS_OF_A_RUN)


class Store:
    """One copy's catalog and bodies. Writes gather in one transaction until `commit`."""

    def __init__(self, folder: Path, path: Path, *, write: bool, draft: str = "") -> None:
        """With `draft`, a new catalog of that name is made beside the store's own."""
        self.folder = folder
        self.path = path
        self._url_ids = Cache(self._url_id, 1 << 15)
        self.url_id = self._url_ids.__getitem__
        """The id of a URL, which is given one if it has none."""
        with ExitStack() as stack:
            if write:
                self._lock(stack)
            catalog = path / (draft or CATALOG_NAME)
            if draft:
                for ending in ("-wal", "-shm", "-journal", ""):
                    Path(f"{catalog}{ending}").unlink(missing_ok=True)
            elif not (catalog.exists() and catalog.stat().st_size) and _has_been_used(path):
                # Before SQLite sees it, which would delete the log of an empty catalog.
                raise faults.damaged(folder, "it is empty" if catalog.exists() else "it is missing")
            try:
                self.db = _connect(catalog, write)
                stack.callback(self.db.close)
                self._prepare(write, is_draft=bool(draft))
            except sqlite3.Error as error:
                message = f"cannot open the catalog {catalog}: {error}"
                raise self.explain(error) or SitecopyError(message, Exit.FILE) from None
            except UnicodeDecodeError:  # SQLite's message quotes the damage
                raise faults.damaged(folder, "its schema is garbled") from None
            self._resources = stack.pop_all()
        self.bodies = Bodies(self.db, path / "bodies", is_writable=write)

    @classmethod
    def create(cls, folder: Path, path: Path | None = None) -> Self:
        """Open the store of `folder` for writing, and make both if need be."""
        database.require_sqlite()
        path = path or folder / STORE_NAME
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not os.access(folder, os.W_OK | os.X_OK):
                raise PermissionError(13, "Permission denied")
            path.mkdir(parents=True, exist_ok=True)
            return cls(folder, path, write=True)
        except OSError as error:
            cause = "it is a file" if folder.is_file() else error.strerror
            raise SitecopyError(
                f"cannot write to the folder {folder}: {cause}", Exit.FILE
            ) from None

    @classmethod
    def open(cls, folder: str | Path, *, write: bool = False) -> Self:
        """Open the store of an existing copy. Only a writer takes the lock."""
        database.require_sqlite()
        folder = Path(folder).expanduser().resolve()
        path = find_store(folder)
        if path is None:
            cause = f"it has no {STORE_NAME} store" if folder.is_dir() else "no such folder"
            raise SitecopyError(f"{folder} is not a copy made by sitecopy: {cause}")
        return cls(folder, path, write=write)

    @cached_property
    def secrets(self) -> StoredSecrets:
        return StoredSecrets(self.db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        explained = error and self.explain(error)  # while the disk is as full as it was
        self.close()
        if explained:
            raise explained from None

    def explain(self, error: BaseException) -> SitecopyError | None:
        """The message for an error that comes of a damaged catalog or a full disk."""
        if isinstance(error, _SIGNS_OF_GARBLED_ROWS):
            try:
                self.check(thorough=True)
            except faults.DamagedCatalog as damage:
                return damage
            except sqlite3.Error as cause:
                error = cause
        return faults.explain(self.folder, self.path, error)

    def check(self, *, thorough: bool = False) -> None:
        """Raises DamagedCatalog if a page is damaged or, if `thorough`, an index is wrong."""
        pragma = "integrity_check" if thorough else "quick_check"
        (verdict,) = self.db.execute(f"PRAGMA {pragma}(1)").fetchone()
        if verdict != "ok":
            raise faults.damaged(self.folder, verdict.splitlines()[-1])

    def commit(self) -> None:
        self.bodies.save_checksums()
        self.db.commit()

    def rollback(self) -> None:
        self.db.rollback()
        self._url_ids.clear()

    def give_back_space(self) -> None:
        """Commit, and shrink the catalog's file by what has been deleted from it."""
        self.db.executescript("PRAGMA incremental_vacuum")

    def close(self) -> None:
        """Whatever is not committed is dropped."""
        self._resources.close()

    def url_id_or_none(self, url: str | None) -> int | None:
        return self.url_id(url) if url else None

    def url_of(self, number: int) -> str:
        return str(self.db.execute("SELECT url FROM urls WHERE id = ?", (number,)).fetchone()[0])

    def last_url_id(self) -> int:
        return int(self.db.execute("SELECT coalesce(max(id), 0) FROM urls").fetchone()[0])

    def known_id(self, url: str) -> int | None:
        row = self.db.execute("SELECT id FROM urls WHERE url = ?", (url,)).fetchone()
        return None if row is None else int(row[0])

    def _url_id(self, url: str) -> int:
        return self.known_id(url) or int(
            self.db.execute("INSERT INTO urls (url) VALUES (?)", (url,)).lastrowid or 0
        )

    def _lock(self, stack: ExitStack) -> None:
        # The system holds this lock for the process, so it ends with a kill.
        from filelock import FileLock, Timeout

        try:
            stack.enter_context(FileLock(self.path / "lock", timeout=0, thread_local=False))
        except Timeout:
            raise InUse.of(self.folder) from None
        if self.folder.is_dir():  # against a command that writes there without this store
            stack.enter_context(locked(self.folder))

    def _prepare(self, write: bool, *, is_draft: bool) -> None:
        (version,) = self.db.execute("PRAGMA user_version").fetchone()
        if version < 0 or (version == 0 and not is_draft and _has_been_used(self.path)):
            raise faults.damaged(self.folder, "it holds no copy")
        if version > FORMAT_VERSION:
            raise SitecopyError(
                f"{self.folder} has store format version {version}, newer than this sitecopy "
                f"knows ({FORMAT_VERSION}); upgrade sitecopy to open it"
            )
        if not write and version == 0:
            raise SitecopyError(f"the store of {self.folder} is not ready; crawl or rebuild it")
        if not write:
            if version < FORMAT_VERSION:
                migration.upgrade_view(self.db, version)
            return
        self.check()  # writing to a damaged catalog, or deleting on its word, would do more harm
        if version < FORMAT_VERSION:
            migration.upgrade(self.db, version)
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.execute("PRAGMA synchronous = NORMAL")
        self.db.execute("PRAGMA cache_size = -8000")
        self.db.execute("PRAGMA wal_autocheckpoint = 8000")


def _connect(catalog: Path, write: bool) -> sqlite3.Connection:
    mode = "mode=rwc" if write else "mode=rw"
    if not write and not os.access(catalog.parent, os.W_OK):
        # On read-only media SQLite cannot make the files that it shares a catalog through.
        mode = "mode=ro" if Path(f"{catalog}-wal").exists() else "immutable=1"
    db = _open(catalog, mode)
    if mode != "mode=rw":
        return db
    try:
        db.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        db.close()
        if not faults.may_lack_room(error):
            raise
        # Nor can it on a full disk. A writer would have made them, so there is none.
        log = Path(f"{catalog}-wal")
        has_log = log.exists() and log.stat().st_size
        return _open(catalog, "mode=ro&readonly_shm=1" if has_log else "immutable=1")
    return db


def _open(catalog: Path, mode: str) -> sqlite3.Connection:
    # `scrapy shell` builds the crawl in one thread and runs it in another.
    uri = database.uri(catalog, mode)
    return sqlite3.connect(uri, uri=True, timeout=30, check_same_thread=False)
