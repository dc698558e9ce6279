"""Files of the folder whose records were lost with a catalog."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress

from sitecopy.store.bodies import file_digest
from sitecopy.store.catalog import STORE_NAME, Store


class Orphans:
    """They are never deleted. A URL may take one's name, once its content is safe in the store."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._db = store.db

    def count(self, *, outside: str) -> int:
        """How many there are, apart from those in one directory."""
        query = "SELECT count(*) FROM orphans WHERE path NOT GLOB ? || '/*'"
        return int(self._db.execute(query, (outside,)).fetchone()[0])

    def __contains__(self, path: object) -> bool:
        return bool(self._db.execute("SELECT 1 FROM orphans WHERE path = ?", (path,)).fetchone())

    def find(self) -> None:
        """Note every file of the folder that has no name in the catalog."""
        for path in self._walk():
            with suppress(UnicodeEncodeError):  # no name of ours
                self._db.execute("INSERT OR IGNORE INTO orphans VALUES (?)", (path,))
        self._db.execute("DELETE FROM orphans WHERE path IN (SELECT path FROM names)")

    def remove(self, path: str) -> None:
        self._db.execute("DELETE FROM orphans WHERE path = ?", (path,))

    def set_aside(self, path: str) -> None:
        """Keep a copy under `replaced/`, since the file is about to be written over."""
        source = self._store.folder / path
        kept = self._store.path / "replaced" / file_digest(source)[:16] / source.name
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, kept)
        self.remove(path)

    def _walk(self) -> Iterator[str]:
        root = self._store.folder
        for directory, directories, names in os.walk(root):
            directories[:] = [name for name in directories if name != STORE_NAME]
            for path in (root / directory / name for name in names):
                if path.is_file() and not path.is_symlink():
                    yield path.relative_to(root).as_posix()
