"""The table of versions, as of one run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sitecopy.store import captures
from sitecopy.store.catalog import Store
from sitecopy.store.records import Gone, Run, Version
from sitecopy.web import media

LATEST = "v.run = (SELECT max(run) FROM versions WHERE url = v.url AND run <= :run)"
"""The condition that picks the version `v` which is in force after the run `:run`."""
_SELECT = (
    "SELECT u.url, v.capture, v.redirect, (SELECT url FROM urls WHERE id = v.target), v.gone, "
    f"v.shown, {captures.COLUMNS} FROM urls u JOIN versions v ON v.url = u.id "
    f"LEFT JOIN captures c ON c.id = v.capture WHERE {LATEST}"
)


_SELECT_ONE = f"{_SELECT} AND u.url = :url"


def fit_of(media_type: str) -> str:
    """The kind of name that suits a type. A URL keeps its name while this stays the same."""
    return media.usual_extension(media_type) or "*"


class Versions:
    """What each URL holds as of one run, whatever later runs stored. `put` writes to that run."""

    def __init__(self, store: Store, run: Run) -> None:
        self.store = store
        self.run = run

    def version(self, url: str) -> Version | None:
        return self._as_of(self.run.id, url)

    def before(self, url: str) -> Version | None:
        """The version that the previous run left."""
        return self._as_of(self.run.id - 1, url) if self.run.id > 1 else None

    def versions(self) -> Iterator[Version]:
        """Every URL that the copy holds something for, in the order of their text."""
        after = ""
        while rows := self.store.db.execute(
            f"{_SELECT} AND u.url > :after ORDER BY u.url LIMIT 500",
            {"run": self.run.id, "after": after},
        ).fetchall():
            yield from map(self._version, rows)
            after = rows[-1][0]

    def put(self, version: Version) -> None:
        self.store.db.execute(
            "INSERT OR REPLACE INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                self.store.url_id(version.url),
                self.run.id,
                version.capture and version.capture.id,
                version.redirect and version.redirect.id,
                version.target and self.store.url_id(version.target),
                version.gone,
                version.shown,
            ),
        )

    def own_path(self, version: Version) -> str | None:
        """The file that holds this URL's own body, if the folder has one."""
        if (capture := version.shown_capture) is None:
            return None
        row = self.store.db.execute(
            "SELECT path FROM names WHERE url = (SELECT id FROM urls WHERE url = ?) "
            "AND fit IN ('', ?) AND run <= ?",
            (version.url, fit_of(capture.content.media_type), self.run.id),
        ).fetchone()
        return row and str(row[0])

    def twin_path(self, likeness: int) -> str | None:
        """The file of a page that has this likeness now."""
        row = self.store.db.execute(
            "SELECT n.path FROM captures c JOIN names n ON n.url = c.url AND n.run <= :run "
            "JOIN versions v ON v.url = c.url AND v.capture = c.id "
            f"WHERE c.likeness = :likeness AND v.shown AND v.gone < 2 AND {LATEST} "
            "AND n.fit IN ('', 'html', 'xhtml') LIMIT 1",
            {"run": self.run.id, "likeness": likeness},
        ).fetchone()
        return row and str(row[0])

    def leading_to(self, url: str) -> list[str]:
        """The URLs that redirect to `url` or are other names for it, in one step."""
        rows = self.store.db.execute(
            "SELECT u.url FROM versions v JOIN urls u ON u.id = v.url "
            f"WHERE v.target = (SELECT id FROM urls WHERE url = :url) AND {LATEST}",
            {"run": self.run.id, "url": url},
        )
        return [source for (source,) in rows]

    def alike(self, likeness: int) -> list[str]:
        rows = self.store.db.execute(
            "SELECT DISTINCT u.url FROM captures c JOIN urls u ON u.id = c.url "
            "WHERE likeness = ? ORDER BY u.url",
            (likeness,),
        )
        return [url for (url,) in rows]

    def _as_of(self, run: int, url: str) -> Version | None:
        row = self.store.db.execute(_SELECT_ONE, {"run": run, "url": url}).fetchone()
        return row and self._version(row)

    def _version(self, row: tuple[Any, ...]) -> Version:
        url, capture, redirect, target, gone, shown = row[:6]
        return Version(
            url,
            capture and captures.of_row(self.store, capture, row[6:]),
            redirect and captures.get(self.store, redirect),
            target,
            Gone(gone),
            bool(shown),
        )
