"""Reads workers' shards, and carries their captures over into another store."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from sitecopy.store import (
    actions,
    captures,
    database,
    gaps,
    links,
    patches,
    posts,
    renderings,
    runs,
    servers,
    visits,
)
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.catalog import CATALOG_NAME, Store
from sitecopy.store.records import Capture, Visit
from sitecopy.store.versions import Versions


def open_shard(folder: str | Path, stack: ExitStack) -> Store:
    """The shard as it is now, even if its worker goes on. Nothing in it is changed."""
    store = Store.open(folder)
    log = store.path / f"{CATALOG_NAME}-wal"
    if log.is_file() and log.stat().st_size:
        # A killed worker's. The last to close a catalog folds the log in, unless it only reads.
        uri = database.uri(store.path / CATALOG_NAME, "mode=ro")
        stack.enter_context(closing(sqlite3.connect(uri, uri=True))).execute("PRAGMA user_version")
    stack.enter_context(store)
    store.db.execute("BEGIN")
    return store


def visits_by_url(site: Versions) -> Iterator[Visit]:
    rows = site.store.db.execute(
        "SELECT u.url FROM urls u CROSS JOIN visits v ON v.url = u.id WHERE run = ? ORDER BY u.url",
        (site.run.id,),
    )
    return (visit for (url,) in rows if (visit := visits.get(site.store, url)))


def last_activity(site: Versions) -> float:
    (latest,) = site.store.db.execute("SELECT coalesce(max(time), 0) FROM visits").fetchone()
    return max(float(latest), site.run.started)


def set_start(store: Store, run: int, started: float) -> None:
    store.db.execute("UPDATE runs SET started = ? WHERE id = ?", (started, run))


class Carrier:
    """From one shard into the open transaction of a copy. Raises DamagedBody."""

    def __init__(self, shard: Versions, copy: Versions) -> None:
        self.shard = shard
        self._from, self._to, self._run = shard.store, copy.store, copy.run.id

    def capture(self, capture: Capture) -> Capture:
        """The capture as the copy's run can record it: with no id, and its body in the store."""
        self._body(capture.content.payload, capture.head.headers.last_modified)
        server = servers.get(self._from, capture.id)
        if server.chain:
            with suppress(DamagedBody):  # which is no reason to lose the page
                self._body(server.chain)
        return replace(capture, id=0, run=self._run, head=replace(capture.head, server=server))

    def derived(self, theirs: Capture, ours: Capture) -> bool:
        """Carry what parsing and rendering made of a body that both have. True if that is news."""
        rendering = renderings.get(self._from, theirs, self.shard.run.id)
        is_new = False
        if rendering and rendering != renderings.get(self._to, ours, self._run):
            if rendering.frozen:
                self._body(rendering.frozen)
            renderings.put(self._to, ours, self._run, rendering)
            is_new = True
        query = "SELECT data FROM documents WHERE capture = ?"
        document = self._from.db.execute(query, (theirs.id,)).fetchone()
        if document and document != self._to.db.execute(query, (ours.id,)).fetchone():
            captures.put_document(self._to, ours, document[0])
            is_new = True
        if is_new:
            targets = links.urls_of(self._from, links.of_capture(self._from, theirs))
            links.put(self._to, ours, targets.values())
        return is_new

    def notes(self) -> None:
        """What belongs to no one URL: the gaps, the POSTs, and what was learnt behind a login."""
        run = self.shard.run.id
        gaps.add(self._to, self._run, gaps.of_run(self._from, run))
        for post in posts.as_of(self._from, run):
            with suppress(DamagedBody):
                self._post(post)
        for url in patches.urls(self._from):
            patches.add(self._to, self._run, url)
        self._to.secrets.take_from(self._from.secrets)
        for pattern, evidence in actions.known(self._from).items():
            actions.add(self._to, pattern, evidence)
        if runs.had_credentials(self._from, run):
            runs.note_credentials(self._to, self._run)

    def _post(self, theirs: posts.SavedPost) -> None:
        ours = posts.get(self._to, self._run, theirs.name)
        if not (ours and ours.capture.content == theirs.capture.content):
            added = captures.add(self._to, self.capture(theirs.capture))
            posts.put(self._to, self._run, theirs._replace(capture=added))

    def _body(self, sha256: str, mtime: float | None = None) -> None:
        source, bodies = self._from.bodies, self._to.bodies
        if bodies.looks_intact(sha256):
            return
        if not source.is_file(sha256):
            bodies.put(b"".join(source.chunks(sha256)))
            return
        # A copy, not a link: the shard may be written to again, or deleted.
        draft = self._to.path / "merging"
        try:
            with draft.open("wb") as file:
                file.writelines(source.chunks(sha256))
            bodies.put_file(sha256, draft, mtime)
        finally:
            draft.unlink(missing_ok=True)
