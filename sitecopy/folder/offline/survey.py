"""What a whole folder asks of the runtime: whether it is needed, and which bodies scripts read."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from sitecopy.folder.holdings import Holdings
from sitecopy.folder.offline.movies import Movies
from sitecopy.folder.offline.needs import LARGEST_WRAPPED, Reader, is_script
from sitecopy.site.page import saved_page, transformed
from sitecopy.store import captures, history, patches
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Choice, Rendering, Use
from sitecopy.web import media
from sitecopy.web.documents import Document, Role

LARGEST_UNASKED = 8 << 20
"""The largest body that is wrapped though no script is known to ask for it."""

# A movie may ask for any of these by a name that it computes.
_FOR_MOVIES = ("application/x-shockwave-flash", "video/x-flv", "text/xml", "application/xml")
_ONLY_SHOWN = ("image/", "font/", "video/", "audio/", "text/css", "text/html", "application/pdf")
_ALWAYS_READ = re.compile(r"\.vtt(\?|$)|[?&](\w*callback|jsonp\w*|cb)=|=jQuery\d", re.IGNORECASE)


class RuntimeSurvey:
    """Is given every capture of the folder, and can then answer for each."""

    def __init__(
        self, store: Store, holdings: Holdings, needs: Reader, movies: Movies | None = None
    ) -> None:
        """With `movies`, pages play their Flash."""
        self.has_runtime = False
        """Some page loads it."""
        self.has_flash = False
        self.with_secrets: set[str] = set()
        """The URLs that scripts know by another name than the store does."""
        self._movies = movies
        self._store = store
        self._holdings = holdings
        self._needs = needs
        self._reads_bodies = False
        self._patched = set(patches.urls(store))
        self._named: set[str] = set()
        self._asked: set[str] = set()
        self._segments: set[str] = set()

    def may_ask(self, capture: Capture) -> bool:
        """False for a page with no script, whose links are costly to read."""
        if capture.content.media_type not in media.HTML or self._movies:
            return True
        facts = history.facts_of(self._store, capture.id)
        return facts is not None and facts.has_scripts

    def add(
        self,
        capture: Capture,
        rendering_of: Callable[[Capture], Rendering | None],
        choose: Callable[[Capture, Document, Rendering | None], Choice],
    ) -> None:
        if is_script(capture):
            script = self._needs.of_script(capture.id)
            self._reads_bodies |= script.origin
            self._ask(script.urls if script.origin or script.pixels else ())
        elif capture.content.media_type in media.HTML:
            document = captures.document(self._store, capture)
            if document and self._movies and self._movies.are_in(document):
                self.has_flash = self.has_runtime = True
                self._movies.add(capture, document)
            if document and document.has_scripts:
                rendering = rendering_of(capture)
                if not self.has_runtime:
                    self.has_runtime = choose(capture, document, rendering) is Choice.LIVE
                self._add_page(capture, document, rendering)
        elif media.is_stream_manifest(capture.content.media_type) or _is_named_mpd(capture):
            document = captures.document(self._store, capture)
            held = (self._holdings.final(link.url) for link in (document.links if document else ()))
            self._segments.update(segment.url for segment in held if segment)
        elif capture.content.media_type.endswith("xml"):
            self._add_transformed(capture)

    def wraps(self, capture: Capture) -> bool:
        """Whether scripts must be able to read this body."""
        size, kind = capture.content.size, capture.content.media_type
        is_played = self._reads_bodies and capture.url in self._segments
        if self._movies and self.has_flash:
            is_played |= capture.url in self._movies.loaded or kind in _FOR_MOVIES
        # No rendering says what a script did with what a person made it load.
        is_played |= capture.url in self._patched and not kind.startswith(_ONLY_SHOWN)
        if capture.url in self._asked or is_played or is_script(capture):
            return size <= LARGEST_WRAPPED
        # Which texts a search or a menu will ask for cannot be known beforehand.
        may_be_read = self._reads_bodies or bool(_ALWAYS_READ.search(capture.url))
        return size <= LARGEST_UNASKED and (
            kind == "text/vtt" or (may_be_read and media.is_text(kind))
        )

    def _add_transformed(self, capture: Capture) -> None:
        parsed = captures.parsed(self._store, capture)
        if parsed and parsed.document.transform:
            with suppress(DamagedBody):  # which the body's own file reports
                page = transformed(
                    saved_page(self._store, capture, parsed=parsed), self._holdings.read
                )
                if page.is_made and page.runs_scripts:
                    self.has_runtime = True
                    self._add_page(capture, page.document, None)

    def _add_page(self, page: Capture, document: Document, rendering: Rendering | None) -> None:
        asked = rendering.asked if rendering else ()
        if secrets := self._store.secrets:
            named = [each.url for each in asked] + [link.url for link in document.links]
            self.with_secrets.update(url for url in named if secrets.hide(url) != url)
        data = [each.url for each in asked if each.use is not Use.DISPLAY]
        data += [link.url for link in rendering.repairs] if rendering else []
        self._reads_bodies |= document.needs_origin or bool(data)
        self._ask(data)
        if document.needs_origin:
            self._ask(link.url for link in document.links if link.scripted)
        named = [x.url for x in document.links if x.guess and ".pdf" in x.url.lower()]
        if named and self._needs.page_reads_pdfs(document):
            self._ask(named)
        if self._needs.page_reads_pixels(page, document):
            shown = [link.url for link in document.links if link.role is Role.ASSET]
            shown += [each.url for each in asked]
            shown += [url for each in self._needs.of_page(page, document) for url in each.urls]
            self._asked.update(image.url for image in images_of(shown, self._holdings))

    def _ask(self, urls: Iterable[str]) -> None:
        fresh = set(urls) - self._named
        self._named |= fresh
        self._asked.update(held.url for held in map(self._holdings.final, fresh) if held)


def _is_named_mpd(capture: Capture) -> bool:
    """Many servers call a DASH manifest plain XML."""
    return capture.url.partition("?")[0].endswith(".mpd")


def images_of(urls: Iterable[str], holdings: Holdings) -> Iterator[Capture]:
    """Those of the URLs that are saved images which a canvas can be given."""
    for capture in filter(None, map(holdings.final, urls)):
        content = capture.content
        if content.media_type.startswith("image/") and content.size <= LARGEST_UNASKED:
            yield capture
