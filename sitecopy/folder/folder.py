"""Keeps the folder in step with the store: what to write, write again or remove.

A name is committed before its file is written, so a kill never leaves a file that the next run
would take for a stranger's.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from sitecopy.config.modes import layout_of
from sitecopy.config.options import Group, Options
from sitecopy.errors import Exit
from sitecopy.folder import entry_page
from sitecopy.folder.edits import Edits
from sitecopy.folder.existing import ExistingFiles
from sitecopy.folder.file_names import FileNames, keeps_downloads
from sitecopy.folder.namer import SUPPORT_DIRECTORY
from sitecopy.folder.naming import Naming
from sitecopy.folder.offline.ledger import is_current
from sitecopy.folder.order import WriteOrder
from sitecopy.folder.writer import Batch, Writer
from sitecopy.search import index
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Failure, failed
from sitecopy.store import stamps, transforms, visits
from sitecopy.store.files import Files, Names, Pending
from sitecopy.store.records import Version
from sitecopy.util import atomic
from sitecopy.util.stamps import Stamp, digest_of, set_aside
from sitecopy.web import media

BATCH = 64
_ONLY_BYTES = ("convert_links", "backup_converted", "save_headers", "hard_links", "ruffle")


def _naming_options(options: Options) -> dict[str, object]:
    named = {name: v for name, v in options.of(Group.NAMES).items() if name not in _ONLY_BYTES}
    return named | {"force_directories": Naming(options).flat}


class Folder:
    """The output that follows the store as a run is recorded; see `site.recorder.Output`."""

    def __init__(self, site: Site, *, afresh: bool = False) -> None:
        self.site = site
        self._store = store = site.store
        self._options = options = site.run.options
        self._layout = layout_of(options)
        self._afresh = afresh
        naming = Naming(options)
        self.existing = ExistingFiles(site, naming)
        self.names = FileNames(site, naming, self.existing)
        self.files, self.pending, self.order = Files(store), Pending(store), WriteOrder(site)
        self.writer = Writer(site, afresh=afresh)
        self.edits = Edits()
        self.unwritten: list[tuple[str, str]] = []
        """The URLs whose files could not be written, with the reasons."""
        self.keeps_downloads = keeps_downloads(options)
        self.pending.give_back()

    def follow_on(self, earlier: Options, *, resumed: bool) -> None:
        """Begin a run in a folder that was last written with other options, perhaps."""
        renamed = _naming_options(earlier) != _naming_options(self._options)
        if renamed or ((self.keeps_downloads or keeps_downloads(earlier)) and not resumed):
            if self._layout.owns_old_files:
                for file in list(self.files):
                    held = self.site.final(file.url)
                    if held and self._store.bodies.looks_intact(held.content.payload):
                        self.files.discard(file.url, file.path)  # or it is all that is left
                self._remove_leftovers()
            Names(self._store).forget_files(everything=not self._layout.owns_old_files)
            if self._layout.owns_old_files:
                for version in self.site.versions():
                    self.note(version, None)
        elif any(getattr(earlier, name) != getattr(self._options, name) for name in _ONLY_BYTES):
            self.pending.add_all()
        elif self._layout.has_own_files and not is_current(self._store.path):
            self.pending.add_documents()  # or they would not suit the runtime that this run writes

    def note(self, version: Version, earlier: Version | None) -> str | None:
        if not self._options.writes_folder:
            return None
        url, path = version.url, self.names.give(version)
        if path:
            self.pending.add(url)
        if earlier is not None:
            written = self.files.get(url)
            if written and written.path != path:
                self.files.discard(url, written.path)
            self.names.give_twins(earlier, version)
            # Other files may have an image or a script built in, but never a page.
            is_page = version.capture and version.capture.content.media_type in media.HTML
            if is_page and written and written.path == path and earlier.target == version.target:
                return path
        if version.target:
            self.order.expect_alias(url)
        if not self.order.is_awaited(url):
            self.pending.touch(url)
        return path

    def ensure(self, version: Version) -> str | None:
        """The own file of an unchanged URL, named now if it has lost its name."""
        if not (version.capture and version.shown and self._options.writes_folder):
            return None
        path = self.site.own_path(version)
        if path is None and not self.names.twin(version.capture):
            return self.note(version, None)
        return path

    def refresh(self, url: str) -> None:
        if self._options.writes_folder:
            self.pending.add(url)

    def hand_over(self, former: str, url: str) -> None:
        ids = self._store.url_id
        Names(self._store).hand_over(ids(former), ids(url), self.site.run.id)

    def back_up(self, url: str, path: str) -> None:
        """The URL has been downloaded again. With `backups`, its file makes way for the new one."""
        if self._options.backups:
            self.names.namer.back_up(path)
            self.pending.add(url)

    def take_ready(self) -> list[str]:
        """The next URLs whose links are settled. Pass them, with the writer's result, to `done`."""
        urls, ready = list[str](), self.order.ready
        while ready and not urls:
            urls = self.pending.take_among(ready[:BATCH])
            del ready[:BATCH]
        return self._taken(urls)

    def take(self, *, written_too: bool = True) -> list[str]:
        """The next URLs to write, once no more answers will come."""
        return self._taken(self.pending.take(BATCH, written_too=written_too))

    def done(self, urls: list[str], batch: Batch) -> None:
        self.files.put(batch.written)
        stamps.put(self._store, batch.stamps)
        self.edits.add(batch.edits)
        self.pending.done(urls)
        self.unwritten += batch.failed
        for url, reason in batch.failed:
            if visit := visits.get(self._store, url):
                visits.put(self._store, failed(visit, Failure(reason, Exit.FILE)))

    def write_pending(self) -> list[tuple[str, str]]:
        """Write all that is out of date. Gives the URLs that could not be, with the reasons."""
        self.plan_dependents()
        while urls := self.take():
            self.done(urls, self.writer.write_all(urls))
        return self.unwritten

    def plan_dependents(self) -> None:
        """Plan to look at the files that were written before something that they need changed."""
        self.pending.add_dependents(self.site.run.id)
        if self._layout.has_own_files and self._options.convert_links:
            # The store does not know all that a style sheet's pages link to.
            for url in transforms.urls(self._store, self.site.run.id):
                self.refresh(url)

    def plan_missing(self) -> None:
        """Plan to look at the files of this run that are gone, or not as they were written."""
        for url, path, stamp in self.files.of_run(self.site.run.id):
            facts = None
            with suppress(OSError):
                facts = os.lstat(os.path.join(self._store.folder, path)) if path else None
            # wget leaves a file alone unless it has downloaded it again.
            is_changed = facts and self._layout.has_own_files and not (stamp and stamp.fits(facts))
            if facts is None or is_changed:
                self.pending.add(url)

    def finish(self) -> str | None:
        """Write what belongs to the copy as a whole. Gives the file to open, if there is one."""
        self.edits.add(self.writer.write_support())
        return self.write_entry()

    def write_entry(self) -> str | None:
        self._remove_leftovers()
        if not self._layout.has_own_files:
            return None
        if entry_page.NAME in entry_page.start_files(self.site):
            return entry_page.NAME
        page = entry_page.entry_page(self.site)
        if page is None:
            return None
        digest = hashlib.sha256(page).hexdigest()
        name = self.names.namer.claim_for_us(entry_page.NAME, digest)
        self._store.commit()
        path, stamp = self._store.folder / name, stamps.get(self._store, name)
        if (found := digest_of(path, stamp)) != digest:
            if found is not None and stamp and stamp.sha256 == digest and not self._afresh:
                self.edits.left.add(name)
                return name
            self._make_way(name)
            atomic.write(path, page)
        stamps.put(self._store, {name: Stamp.of(path, digest)})
        return name

    def search_page(self) -> Path | None:
        path = self._store.folder / SUPPORT_DIRECTORY / index.PAGE
        return path if self._layout.has_own_files and path.is_file() else None

    def _taken(self, urls: list[str]) -> list[str]:
        if urls:
            self._remove_leftovers()
            self._store.commit()
        return urls

    def _make_way(self, path: str) -> None:
        """Set a file aside that is about to go, unless it is as we wrote it."""
        full, stamp = self._store.folder / path, stamps.get(self._store, path)
        if (found := digest_of(full, stamp)) not in (None, stamp and stamp.sha256):
            self.edits.set_aside[path] = set_aside(full, self._store.path, found or "")

    def _remove_leftovers(self) -> None:
        paths = self.files.leftovers()
        if not paths:
            return
        self._store.commit()
        for path in paths:
            self._make_way(path)
            stamps.remove(self._store, path)
            with suppress(OSError):
                for name in (path, atomic.draft_of(path)):
                    (self._store.folder / name).unlink(missing_ok=True)
                while path := os.path.dirname(path):
                    (self._store.folder / path).rmdir()
        self.files.clear_leftovers()
        self._store.commit()
