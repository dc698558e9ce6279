"""The hashes of a copy's secrets."""

from __future__ import annotations

import sqlite3

from sitecopy.web.access.secrets import Secret, Secrets


class StoredSecrets(Secrets):
    """Secrets that join the store's open transaction as they are learnt."""

    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__()
        self._db = db
        self._last_row = 0
        self.refresh()

    def refresh(self) -> bool:
        """Take in what another process has committed since. True if there was any."""
        last = self._last_row
        query = "SELECT id, digest, length, kind FROM secrets WHERE id > ? ORDER BY id"
        for row, digest, length, kind in self._db.execute(query, (self._last_row,)):
            self.know(digest, length, Secret(kind))
            self._last_row = row
        return self._last_row != last

    def _learn(self, digest: bytes, length: int, kind: Secret) -> None:
        super()._learn(digest, length, kind)
        self._db.execute(
            "INSERT OR IGNORE INTO secrets VALUES (NULL, ?, ?, ?)", (digest, length, kind)
        )
