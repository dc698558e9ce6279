"""The bytes of the folder's documents, made from the store alone."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from sitecopy.folder.edits import Edits
from sitecopy.folder.layouts import layout_of
from sitecopy.folder.offline.ledger import Ledger, edition
from sitecopy.store import captures, posts
from sitecopy.store.orphans import Orphans
from sitecopy.store.records import Capture, Edit
from sitecopy.store.renderings import Choice
from sitecopy.store.site import Site
from sitecopy.util.stamps import set_aside
from sitecopy.web import limits
from sitecopy.web.documents import Document
from sitecopy.web.urls import split

if TYPE_CHECKING:
    from sitecopy.folder.offline.support import SupportFile
    from sitecopy.folder.offline.view import OfflineView


@lru_cache(maxsize=1 << 15)
def reference(directory: str, target: str) -> str:
    """How a file in `directory` (with its final slash, or "") links to the file `target`."""
    up = ""
    while not target.startswith(directory):
        directory = directory[: directory.rfind("/", 0, -1) + 1]
        up += "../"
    return up + quote(target[len(directory) :], safe="/@=+!$~")


def _with_colons(link: str) -> str:
    link = link.replace("%3A", ":")
    return f"./{link}" if ":" in link.partition("/")[0] else link


class _Holdings:
    """The site's answers, remembered: every page asks about the same few scripts."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._final = lru_cache(maxsize=1024)(site.final)

    def final(self, url: str) -> Capture | None:
        return self._final(url)

    def path_for(self, url: str) -> str | None:
        return self._site.place(url)[0]

    def forget(self) -> None:
        self._final.cache_clear()
        self._site.place.cache_clear()


class Composer:
    """Only reads the store, so that it can run in a second process."""

    def __init__(self, site: Site, *, afresh: bool = False) -> None:
        """`afresh` trusts no file that is there."""
        self.site = site
        self._layout = layout_of(site.run.options)
        self._afresh = afresh
        self._holdings = _Holdings(site)
        self._twin_query = lru_cache(maxsize=4096)(self._find_twin_query)

    def forget(self) -> None:
        """The store may have changed since the last call."""
        self.site.store.secrets.refresh()
        self._holdings.forget()
        self._twin_query.cache_clear()
        if "_offline" in vars(self) and self._offline.notices:
            self._offline.notices.forget()

    @cached_property
    def _offline(self) -> OfflineView:
        from sitecopy.folder.offline.view import OfflineView

        return OfflineView.of(self.site, self._holdings)

    def compose(self, capture: Capture, path: str) -> bytes | None:
        """The file for this capture at `path`, or None if that is the body as it came."""
        if not self.site.run.options.convert_links:
            return None
        document = captures.document(self.site.store, capture)
        if document is None or not document.plan:
            return self._sheet_without_links(capture)
        from sitecopy.links.splice import splice

        body = self.site.store.bodies.read(capture.content)
        targets = self.targets(document, path)
        if self._layout.has_own_files:
            return self._offline.page(capture, path, body, document, targets, self._read)
        is_built = capture.head.edit is Edit.BROWSER  # its scripts have done their work
        return splice(body, document, targets, scripts_off=is_built, read=self._read)

    def targets(self, document: Document, path: str) -> dict[str, str]:
        directory = path[: path.rfind("/") + 1]
        found = ((link.url, self.site.place(link.url)) for link in document.links)
        spelt = str if self._layout.escapes_colons else _with_colons
        return {
            url: spelt(reference(directory, path)) + self._query(url, path) + fragment
            for url, (path, fragment) in found
            if path
        }

    def _query(self, url: str, path: str) -> str:
        """What a link must add to a file that pages share, for its scripts to read."""
        may_differ = "?" in url or "@" in path or "?" in path
        return self._twin_query(url) if may_differ and self._layout.has_own_files else ""

    def _find_twin_query(self, url: str) -> str:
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

    def _sheet_without_links(self, capture: Capture) -> bytes | None:
        content = capture.content
        is_sheet = content.media_type == "text/css" and content.size <= limits.DOCUMENT_SIZE
        if not (is_sheet and self._layout.has_own_files):
            return None
        from sitecopy.folder.offline.selectors import adapt_css

        css = self.site.store.bodies.read(content)
        adapted = adapt_css(css)
        return None if adapted == css else adapted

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

        self.forget()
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

    def _read(self, url: str) -> bytes | None:
        capture = self.site.final(url)
        if capture is None or capture.content.size > limits.DOCUMENT_SIZE:
            return None
        return self.site.store.bodies.read(capture.content)
