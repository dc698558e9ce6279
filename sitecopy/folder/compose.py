"""The bytes of the folder's documents, made from the store alone."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from sitecopy.config.modes import layout_of
from sitecopy.folder.destination import FolderFile, Href
from sitecopy.folder.edits import Edits
from sitecopy.folder.holdings import reference
from sitecopy.folder.offline.ledger import Ledger, edition
from sitecopy.present.films import with_films
from sitecopy.present.rewrite import Destination, rewrite
from sitecopy.site.page import SavedPage, saved_page, transformed
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, posts
from sitecopy.store.orphans import Orphans
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Choice
from sitecopy.util.cache import Cache
from sitecopy.util.stamps import set_aside
from sitecopy.web import limits
from sitecopy.web.urls import split

if TYPE_CHECKING:
    from sitecopy.folder.offline.support import SupportFile
    from sitecopy.folder.offline.view import OfflineView


def _with_colons(link: str) -> str:
    link = link.replace("%3A", ":")
    return f"./{link}" if ":" in link.partition("/")[0] else link


class _Remembered:
    """A site's holdings, remembered: every page asks about the same few scripts and menus."""

    def __init__(self, site: Site) -> None:
        self._final = lru_cache(maxsize=1024)(site.final)
        self.place = lru_cache(maxsize=1 << 15)(site.place)
        self._site = site

    def final(self, url: str) -> Capture | None:
        return self._final(url)

    def path_for(self, url: str) -> str | None:
        return self.place(url).path

    def read(self, url: str) -> bytes | None:
        return self._site.read(url)

    def forget_captures(self) -> None:
        self._final.cache_clear()


class Composer:
    """Only reads the store, so that it can run in a second process."""

    def __init__(self, site: Site, *, afresh: bool = False) -> None:
        """`afresh` trusts no file that is there."""
        self.site = site
        self._layout = layout_of(site.run.options)
        self._afresh = afresh
        self._holdings = _Remembered(site)
        self._hrefs = Cache[tuple[str, str], str | None](
            lambda pair: self._find_href(*pair), 1 << 15
        )

    def forget(self, *, links_too: bool) -> None:
        """The store may have changed since the last call.

        During a crawl, where links lead is kept: they were settled, and a file whose target does
        change is written again at the end.
        """
        self._holdings.forget_captures()
        if self.site.store.secrets.refresh() or links_too:
            self._holdings.place.cache_clear()
            self._hrefs.clear()
        if "_offline" in vars(self) and self._offline.notices:
            self._offline.notices.forget()

    @cached_property
    def _offline(self) -> OfflineView:
        from sitecopy.folder.offline.view import OfflineView

        return OfflineView.of(self.site, self._holdings)

    def compose(self, capture: Capture, path: str) -> bytes | None:
        """The file for this capture at `path`, or None if that is the body as it came."""
        store, content = self.site.store, capture.content
        is_sheet = content.media_type == "text/css" and self._layout.has_own_files
        if not self.site.run.options.convert_links or content.size > limits.DOCUMENT_SIZE:
            return None
        parsed = captures.parsed(store, capture)
        if not ((parsed and parsed.document.plan) or is_sheet):
            return None
        if not self._layout.has_own_files:
            return rewrite(
                saved_page(store, capture, parsed=parsed),
                FolderFile(self._holdings, path, self._hrefs.__getitem__),
            )
        rendering = (
            self._offline.rendering(capture) if parsed and parsed.document.has_scripts else None
        )
        page = transformed(saved_page(store, capture, rendering, parsed), self._holdings.read)
        page = with_films(page, self._holdings.final, self._holdings.read)
        data = rewrite(page, self.destination(self._offline, page, path, self._hrefs.__getitem__))
        return data if page.document.plan or data != page.body else None

    def destination(self, view: OfflineView, page: SavedPage, path: str, href: Href) -> Destination:
        from sitecopy.folder.offline.destination import OfflineFile

        return OfflineFile(view, page, path, href)

    def _find_href(self, directory: str, url: str) -> str | None:
        path, fragment = self._holdings.place(url)
        if path is None:
            return None
        href = reference(directory, path)
        may_differ = "?" in url or "@" in path or "?" in path
        query = self._twin_query(url) if may_differ and self._layout.has_own_files else ""
        return (href if self._layout.escapes_colons else _with_colons(href)) + query + fragment

    def _twin_query(self, url: str) -> str:
        """What a link must add to a file that pages share, for its scripts to read."""
        site = self.site
        page = site.final(url)
        if page is None or page.likeness is None:
            return ""
        version = site.version(page.url)
        if version is None or site.own_path(version):
            return ""
        document = captures.document(site.store, page)
        if document is None or self._offline.choice(page, document, None) is not Choice.LIVE:
            return ""
        return split(page.url).query or "?"

    def support_files(self) -> Iterator[SupportFile]:
        """What the offline runtime reads."""
        options = self.site.run.options
        if options.convert_links and self._layout.has_own_files:
            posted = posts.as_of(self.site.store, self.site.run.id)
            yield from self._offline.support_files(
                lambda: (v.url for v in self.site.versions()), posted
            )

    def finish(self, root: Path, *, hurried: bool = False) -> Edits:
        """Write the files that depend on the copy as a whole.

        `hurried` leaves the search index as it is, for the next run to bring up to date.
        """
        from sitecopy.folder.offline import search
        from sitecopy.folder.offline.install import install
        from sitecopy.folder.offline.support import RUNTIME_PATH

        self.forget(links_too=True)
        store = self.site.store
        is_own = root == store.folder
        earlier = Ledger.read(store.path) if is_own else None
        stamp, kept = "" if hurried else search.stamp(self.site), None
        if earlier and not self._afresh and search.are_there(root, earlier):
            has_index = search.PAGE_PATH in earlier.files
            if has_index if hurried else earlier.stamp == stamp:
                stamp, kept = earlier.stamp, search.records_in(earlier)

        def wanted() -> Iterator[SupportFile]:
            has_runtime = False
            for file in self.support_files():
                has_runtime |= file.path == RUNTIME_PATH
                yield file
            if kept is None:
                yield from search.search_files(
                    self.site, has_runtime=has_runtime, may_index=not hurried
                )

        known, orphans = earlier.files if earlier else {}, Orphans(store)
        edits = Edits()

        def keep_aside(path: str) -> None:
            edits.set_aside[path] = set_aside(root / path, store.path)

        files = install(
            root,
            wanted(),
            known,
            afresh=self._afresh,
            keep=lambda path: path in (kept or {}) or path in orphans,
            set_aside=keep_aside,
        )
        if is_own and (ledger := Ledger(edition(), files | (kept or {}), stamp)) != earlier:
            ledger.write(store.path)
        return edits
