"""Which document first linked to each URL of an import. An archive seldom says so itself."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import repeat

from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Record
from sitecopy.store import captures, links
from sitecopy.store.catalog import Store
from sitecopy.store.imports import Entry
from sitecopy.web import media, urls
from sitecopy.web.documents import Role
from sitecopy.web.headers import RawHeaders


class Linkers:
    """Begins with the links of the copy as it is, and is then shown each record."""

    def __init__(self, store: Store, base: Site | None) -> None:
        self._store = store
        self._first = array("I")
        """By the id of the target; 0 where nothing links to it."""
        for source in links.sources(store, base.run.id) if base else ():
            self._add(source.url, source.links)

    def note(self, record: Record) -> None:
        if record.parsed and record.capture:
            self._add(
                self._store.url_id(record.visit.url), links.of_capture(self._store, record.capture)
            )

    def referrer_of(self, site: Site, entry: Entry) -> str:
        """A document that links to the URL, or else the page that its request came from."""
        if found := self._of(entry.url) or next(iter(site.leading_to(entry.url)), ""):
            return found
        stated = RawHeaders.from_bytes(entry.head.request_headers).get("referer")
        return (stated.startswith("http") and urls.resolve(stated)) or ""

    def is_loaded(self, site: Site, url: str) -> bool:
        """False for data that a reader is only offered as a link, whose strings are no links."""
        if not (source := self._of(url)):
            return True
        capture = site.final(source)
        document = capture and captures.document(site.store, capture)
        found = document.links if document else ()
        return any(link.url == url and link.role is Role.ASSET for link in found)

    def page_of(self, site: Site, entry: Entry) -> str:
        """The page that loads a script or its data, also through other scripts."""
        url, seen = self.referrer_of(site, entry), set()
        while url not in seen and (capture := site.final(url)):
            if capture.content.media_type in media.HTML:
                return capture.url
            seen.add(url)
            url = self._of(capture.url)
        starts = filter(None, map(site.final, site.run.options.start[:1]))
        return next((capture.url for capture in starts), "")

    def _add(self, source: int, targets: Sequence[int]) -> None:
        self._first.extend(repeat(0, max(targets, default=0) + 1 - len(self._first)))
        for target in targets:
            if not self._first[target] and target != source:
                self._first[target] = source

    def _of(self, url: str) -> str:
        target = self._store.url_id(url)
        source = self._first[target] if target < len(self._first) else 0
        return self._store.url_of(source) if source else ""
