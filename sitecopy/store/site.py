"""The site as the store held it after one run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from sitecopy.store import captures
from sitecopy.store.catalog import Store
from sitecopy.store.moves import Moves
from sitecopy.store.records import Capture, Gone, Run, Version
from sitecopy.web import media

_LONGEST_CHAIN = 64
_LATEST = "v.run = (SELECT max(run) FROM versions WHERE url = v.url AND run <= :run)"
_SELECT = (
    "SELECT u.url, v.capture, v.redirect, (SELECT url FROM urls WHERE id = v.target), v.gone, "
    f"v.shown FROM urls u JOIN versions v ON v.url = u.id WHERE {_LATEST}"
)
_PLACE = (
    "SELECT v.url, v.target, v.shown AND v.gone < 2, c.url, c.media_type, c.likeness,"
    " n.path, n.fit, v.redirect FROM versions v LEFT JOIN captures c ON c.id = v.capture"
    " LEFT JOIN names n ON n.url = v.url AND n.run <= :run"
    f" WHERE v.url = {{}} AND {_LATEST}"
)


def fit_of(media_type: str) -> str:
    """A URL keeps its name for as long as this stays the same."""
    return media.usual_extension(media_type) or "*"


class Site:
    """Answers as of one run, whatever later runs stored. `put` writes to that run."""

    def __init__(self, store: Store, run: Run) -> None:
        self.store = store
        self.run = run
        self.moves = Moves(store, run.id)
        self.place = lru_cache(maxsize=1 << 15)(self._place)
        """The file that a link to a URL opens, through redirects and aliases, or None; and the
        "#fragment" that a redirect on the way gave it, or "".

        Cached: call `place.cache_clear()` when versions or names have changed.
        """

    def name_of(self, url: str) -> str:
        """What the store calls a URL that a page links to, which may have a secret in it."""
        name = self.store.secrets.hide(url)
        return url if name != url and self.version(url) else name

    def path_for(self, url: str) -> str | None:
        return self._place(url)[0]

    def version(self, url: str) -> Version | None:
        row = self.store.db.execute(
            f"{_SELECT} AND u.url = :url", {"run": self.run.id, "url": url}
        ).fetchone()
        return row and self._version(row)

    def versions(self) -> Iterator[Version]:
        """Every URL that the copy holds something for, in the order of their text."""
        after = ""
        while rows := self.store.db.execute(
            f"{_SELECT} AND u.url > :after ORDER BY u.url LIMIT 500",
            {"run": self.run.id, "after": after},
        ).fetchall():
            yield from map(self._version, rows)
            after = rows[-1][0]

    def final(self, url: str) -> Capture | None:
        """The last good body along the redirects and aliases that start at `url`."""
        found, url = None, self.name_of(url)
        for _ in range(_LONGEST_CHAIN):
            version = self.version(url)
            if version is None:
                break
            found = version.capture or found
            if version.target is None:
                break
            url = version.target
        return found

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

    def before(self, url: str) -> Version | None:
        """The version that the previous run left."""
        row = self.store.db.execute(
            f"{_SELECT} AND u.url = :url", {"run": self.run.id - 1, "url": url}
        ).fetchone()
        return row and self._version(row)

    def held_before(self, url: str) -> Version | None:
        """The same, if it has a body; or else the one at the URL's address before a move."""
        found = (self.before(address) for address in (url, *self.moves.formers(url)))
        return next((version for version in found if version and version.capture), None)

    def own_path(self, version: Version) -> str | None:
        """The file that holds this URL's own body, if the folder has one."""
        if version.capture is None or not version.shown or version.gone is Gone.DELETED:
            return None
        row = self.store.db.execute(
            "SELECT path FROM names WHERE url = (SELECT id FROM urls WHERE url = ?) "
            "AND fit IN ('', ?) AND run <= ?",
            (version.url, fit_of(version.capture.content.media_type), self.run.id),
        ).fetchone()
        return row and str(row[0])

    def twin_path(self, likeness: int) -> str | None:
        """The file of a page that has this likeness now."""
        row = self.store.db.execute(
            "SELECT n.path FROM captures c JOIN names n ON n.url = c.url AND n.run <= :run "
            "JOIN versions v ON v.url = c.url AND v.capture = c.id "
            f"WHERE c.likeness = :likeness AND v.shown AND v.gone < 2 AND {_LATEST} "
            "AND n.fit IN ('', 'html', 'xhtml') LIMIT 1",
            {"run": self.run.id, "likeness": likeness},
        ).fetchone()
        return row and str(row[0])

    def leading_to(self, url: str) -> list[str]:
        """The URLs that redirect to `url` or are other names for it, in one step."""
        rows = self.store.db.execute(
            "SELECT u.url FROM versions v JOIN urls u ON u.id = v.url "
            f"WHERE v.target = (SELECT id FROM urls WHERE url = :url) AND {_LATEST}",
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

    def _place(self, url: str) -> tuple[str | None, str]:
        found, fragment = None, ""
        query = _PLACE.format("(SELECT id FROM urls WHERE url = :url)")
        key: str | int = self.name_of(url)
        for _ in range(_LONGEST_CHAIN):
            rows = self.store.db.execute(query, {"run": self.run.id, "url": key}).fetchall()
            if not rows:
                break
            number, target, shown, source, media_type, likeness, _, _, redirect = rows[0]
            if shown and source is not None:
                fits = ("", fit_of(media_type))
                own = next((path for *_, path, fit, _ in rows if fit in fits), None)
                if own and source != number:
                    return own, fragment  # a redirect's file, named after this URL
                found = own or (likeness is not None and self.twin_path(likeness)) or found
            if target is None:
                break
            if redirect:
                location = captures.get(self.store, redirect).head.headers.location
                fragment = "".join(location.partition("#")[1:]) or fragment
            query, key = _PLACE.format(":url"), target
        return found, quote(fragment, safe="#%/?=&:@!$+;")

    def _version(self, row: tuple[Any, ...]) -> Version:
        url, capture, redirect, target, gone, shown = row
        return Version(
            url,
            capture and captures.get(self.store, capture),
            redirect and captures.get(self.store, redirect),
            target,
            Gone(gone),
            bool(shown),
        )
