"""Keeps the folder in step with the store: what to name, write again or remove.

A name is committed before its file is written, so a kill never leaves a file that the next run
would take for a stranger's.
"""

from __future__ import annotations

import hashlib
import math
import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from sitecopy.config.options import Group, Options
from sitecopy.errors import Exit
from sitecopy.folder import entry_page
from sitecopy.folder.edits import Edits
from sitecopy.folder.existing import ExistingFiles, updates_tree
from sitecopy.folder.layouts import layout_of
from sitecopy.folder.namer import SUPPORT_DIRECTORY, Namer
from sitecopy.folder.naming import Naming
from sitecopy.folder.offline.ledger import is_current
from sitecopy.folder.writer import Batch, Writer
from sitecopy.search import index
from sitecopy.store import stamps, visits
from sitecopy.store.files import Files, Names, Pending
from sitecopy.store.records import Capture, Gone, Outcome, Version
from sitecopy.store.site import Site, fit_of
from sitecopy.util import atomic
from sitecopy.util.stamps import Stamp, digest_of, set_aside
from sitecopy.web import media

BATCH = 64
# A page waits a moment for its targets to get names. If it then has to be written again, it
# waits as long as the crawl has lasted, so that no page is written more than a few times.
_FIRST_DELAY = 0.5
_FIRST_DELAY_IF_LARGE = 8.0
_LARGE = 16 << 10
_LEAST_REPEAT_DELAY = 30.0
_ONLY_BYTES = ("convert_links", "backup_converted", "save_headers", "hard_links", "ruffle")


def _naming_options(options: Options) -> dict[str, object]:
    named = {name: v for name, v in options.of(Group.NAMES).items() if name not in _ONLY_BYTES}
    return named | {"force_directories": Naming(options).flat}


def _keeps_downloads(options: Options) -> bool:
    """Here wget gives a second download of a URL a numbered name, and keeps the first."""
    return (
        layout_of(options).numbers_downloads
        and not (options.recursive or options.page_requisites or options.force_directories)
        and not (options.timestamping or options.no_clobber or options.continue_files)
    )


class Folder:
    def __init__(self, site: Site, *, afresh: bool = False) -> None:
        self.site = site
        self._store = store = site.store
        self._options = options = site.run.options
        self._layout = layout_of(options)
        self._naming = Naming(options)
        self._namer = Namer(store, self._naming, site.run.id)
        self._names, self.files, self.pending = Names(store), Files(store), Pending(store)
        self._afresh = afresh
        self.writer = Writer(site, afresh=afresh)
        self.edits = Edits()
        self._began = time.time()
        self._wish = lru_cache(maxsize=256)(self._make_wish)
        self.keeps_downloads = _keeps_downloads(options)
        self.existing = ExistingFiles(site, self._naming)
        self._updates_tree = (
            self._layout.trusts_other_files and updates_tree(options) and not self.keeps_downloads
        )
        self.pending.give_back()

    def follow_on(self, earlier: Options, *, resumed: bool) -> None:
        """Begin a run in a folder that was last written with other options, perhaps."""
        renamed = _naming_options(earlier) != _naming_options(self._options)
        if renamed or ((self.keeps_downloads or _keeps_downloads(earlier)) and not resumed):
            if self._layout.owns_old_files:
                for file in list(self.files):
                    held = self.site.final(file.url)
                    if held and self._store.bodies.looks_intact(held.content.payload):
                        self.files.discard(file.url, file.path)  # or it is all that is left
                self._remove_leftovers()
            self._names.forget_files(everything=not self._layout.owns_old_files)
            if self._layout.owns_old_files:
                for version in self.site.versions():
                    self.note(version)
        elif any(getattr(earlier, name) != getattr(self._options, name) for name in _ONLY_BYTES):
            self.pending.add_all()
        elif self._layout.has_own_files and not is_current(self._store.path):
            self.pending.add_documents()  # or they would not suit the runtime that this run writes

    def put(self, version: Version, earlier: Version | None) -> str | None:
        """Record what the copy now holds for a URL. Gives the URL's own file, if it has one."""
        is_changed = earlier is None or version.identity != earlier.identity
        if is_changed:
            self.site.put(version)
        if not self._options.writes_folder:
            return None
        return self.note(version, earlier) if is_changed else self.ensure(version)

    def back_up(self, url: str, path: str) -> None:
        """The URL has been downloaded again. With `backups`, its file makes way for the new one."""
        if self._options.backups:
            self._namer.back_up(path)
            self.pending.add(url)

    def hand_over(self, former: Version, url: str) -> Version:
        """The site has moved: `url` takes the file of `former`. Gives what that file shows."""
        ids = self._store.url_id
        self._names.hand_over(ids(former.url), ids(url), self.site.run.id)
        redirect = former.redirect if former.target == url else None
        self.site.put(Version(former.url, redirect=redirect, target=url, shown=False))
        self.site.put(inherited := Version(url, former.capture, shown=former.shown))
        return inherited

    def likely_path(self, version: Version, earlier: Version | None) -> str | None:
        """The file that `put` will give, unless another URL or file has that name."""
        capture = self._to_show(version)
        if capture is None or not self._options.writes_folder:
            return None
        known = self.site.own_path(version) if earlier else None
        return known or "/".join(self._wish_for(version.url, capture))

    def note(self, version: Version, earlier: Version | None = None) -> str | None:
        """The URL has a new version: name it, and plan the writing. Gives its own file."""
        url = version.url
        path = self._name(version)
        now = time.time()
        if path:
            assert version.capture is not None
            self.plan(url, version.capture)
        if earlier is not None:
            written = self.files.get(url)
            if written and written.path != path:
                self.files.discard(url, written.path)
            self._name_twins(earlier, version)
            # Other files may have an image or a script built in, but never a page.
            is_page = version.capture and version.capture.content.media_type in media.HTML
            if is_page and written and written.path == path and earlier.target == version.target:
                return path
        self._touch(url, now + max(_LEAST_REPEAT_DELAY, now - self._began))
        return path

    def plan(self, url: str, capture: Capture) -> None:
        """Have the URL's file written, once what it links to has had time to get names."""
        content = capture.content
        delay = _FIRST_DELAY if content.size < _LARGE else _FIRST_DELAY_IF_LARGE
        self.pending.add(url, time.time() + delay if media.is_text(content.media_type) else 0)

    def ensure(self, version: Version) -> str | None:
        """For an unchanged URL: its own file, named now if it has lost its name."""
        if version.capture is None or not version.shown:
            return None
        path = self.site.own_path(version)
        if path is None and not self._twin(version.capture):
            return self.note(version)
        return path

    def take(self, before: float = math.inf) -> list[str]:
        """The next URLs to write. Pass them, with the writer's result, to `done`."""
        urls = self.pending.take(before, BATCH)
        if urls:
            self._remove_leftovers()
            self._store.commit()
        return urls

    def done(self, urls: list[str], batch: Batch) -> None:
        self.files.put(batch.written)
        stamps.put(self._store, batch.stamps)
        self.edits.add(batch.edits)
        self.pending.done(urls)
        for url, reason in batch.failed:
            if visit := visits.get(self._store, url):
                failure = replace(visit, outcome=Outcome.FAILED, detail=reason, exit_code=Exit.FILE)
                visits.put(self._store, failure)

    def write_pending(self) -> list[tuple[str, str]]:
        """Gives the URLs that could not be written, with the reasons."""
        failed = []
        while urls := self.take():
            batch = self.writer.write_all(urls)
            self.done(urls, batch)
            failed += batch.failed
        return failed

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

    def finalise_names(self) -> None:
        """Make the names of this run independent of the order in which the answers came."""
        run = self.site.run.id
        if not self._names.order_mattered(run) or self._naming.flat:
            return
        self._names.take_back(run)
        self._namer = Namer(self._store, self._naming, run, self._names.was_given)
        for url, _ in self._names.taken_back(run):  # directories go first: more depends on them
            if (version := self.site.version(url)) and (capture := self._to_show(version)):
                self._namer.directory(self._wish_for(url, capture)[:-1])
        for url, old in self._names.taken_back(run):
            version = self.site.version(url)
            if version and self._name(version) != old:
                if old:
                    self.files.discard(url, old)
                self.pending.add(url)
                likeness = version.capture and version.capture.likeness
                for other in self.site.alike(likeness) if likeness else [url]:
                    self._touch(other, 0)
        self._namer = Namer(self._store, self._naming, run)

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
        name = self._namer.claim_for_us(entry_page.NAME, digest)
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

    def _to_show(self, version: Version) -> Capture | None:
        return version.capture if version.shown and version.gone is not Gone.DELETED else None

    def _twin(self, capture: Capture) -> str | None:
        return None if capture.likeness is None else self.site.twin_path(capture.likeness)

    def _name(self, version: Version) -> str | None:
        capture, url = self._to_show(version), version.url
        if capture is None:
            return None
        path = self.site.own_path(version)
        if path is None:
            given = url in self.site.run.local_names
            if capture.url == url and not given and self._twin(capture):
                return None
            typed = self._options.adjust_extension and not given
            path = self._take_over(url, capture) or self._namer.claim(
                self._wish_for(url, capture),
                self._store.url_id(url),
                fit_of(capture.content.media_type) if typed else "",
                "" if self.keeps_downloads else capture.content.digest,
            )
        if self._options.backup_converted and media.is_text(capture.content.media_type):
            replaces = self._updates_tree and self.existing.may_be_of(url, path)
            backup, digest = self._naming.backup(path, url), capture.content.digest
            self._namer.take_over_for_us(path + ".orig", backup, digest, replaces=replaces)
        return path

    def _take_over(self, url: str, capture: Capture) -> str | None:
        """In wget's tree: the name of a file that is there, if the options make it the URL's."""
        if not self._layout.trusts_other_files:
            return None
        name, is_from_here = (
            "/".join(self._wish_for(url, capture)),
            capture.head.edit.began_in_folder,
        )
        if self.existing.is_left_behind(name):
            self._names.release(self._naming.key(name), self.site.run.id)
        if not self._updates_tree or (self._options.backups and not is_from_here):
            return None
        if capture.head.status >= 300 and not self._options.accept_changes:
            return None  # an error that `content_on_error` saves
        paths = [name]
        if url.endswith("/") and url[:-1] in self.site.leading_to(url):
            # wget names /d, which redirects to /d/, after the first.
            paths.insert(0 if self._naming.flat else 1, "/".join(self._wish_for(url[:-1], capture)))
        for path in paths:
            if self.existing.may_be_of(url, path):
                is_lost = not (is_from_here or self.existing.holds(path, capture.content))
                if self._namer.take_over(path, self._store.url_id(url), keep_copy=is_lost):
                    return path
        return None

    def _wish_for(self, url: str, capture: Capture) -> list[str]:
        proposed = self._naming.proposed(capture.head.headers)
        return self._wish(url, capture.content.media_type, proposed)

    def _make_wish(self, url: str, media_type: str, proposed: str) -> list[str]:
        if given := self.site.run.local_names.get(url):
            return self._naming.given(given)
        return self._naming.wish(self.site.moves.at_home(url), media_type, proposed)

    def _name_twins(self, earlier: Version, version: Version) -> None:
        """Pages that shared this one's file need one of their own, now that it has changed."""
        likeness = earlier.capture and earlier.capture.likeness
        if likeness:
            for url in self.site.alike(likeness):
                twin = self.site.version(url)
                if twin and url != version.url:
                    if self._name(twin):
                        self.pending.add(url)
                    self._touch(url, 0)

    def _touch(self, url: str, due: float) -> None:
        """Plan to look at each page with a link that ends up at this URL."""
        seen, waiting = {url}, [url]
        while waiting:
            url = waiting.pop()
            self.pending.add_referrers(url, due)
            sources = set(self.site.leading_to(url)) - seen
            seen |= sources
            waiting += sources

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
