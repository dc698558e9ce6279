"""A site's pages as the store holds them, and the text by which each is found."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sitecopy.reading.appearance import Appearance
from sitecopy.search.index import Page
from sitecopy.site.snapshot import Site
from sitecopy.store import renderings
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.records import Capture
from sitecopy.web import limits, media

_SHELL = 200
"""A page with fewer characters of its own than this gets its text from its scripts."""


class PageBody(NamedTuple):
    url: str
    capture: Capture
    body: bytes

    @property
    def charset(self) -> str:
        return self.capture.head.headers.content_type[1]


def saved_pages(
    site: Site, is_wanted: Callable[[Capture], bool] = lambda _: True
) -> Iterator[PageBody]:
    """The pages in the order of their URLs. One whose original is damaged is left to `verify`."""
    for version in site.versions():
        if (capture := version.shown_capture) is None:
            continue
        content = capture.content
        is_page = content.media_type in media.HTML and content.size <= limits.DOCUMENT_SIZE
        if is_page and is_wanted(capture):
            with suppress(DamagedBody):
                yield PageBody(version.url, capture, site.store.bodies.read(content))


def searchable_pages(site: Site, href_of: Callable[[str], str | None]) -> Iterator[Page]:
    """A page for each distinct text, with its URL as the address. One with no href is left out."""
    seen: set[int] = set()
    for saved in saved_pages(site):
        if (href := href_of(saved.url)) is not None:
            title, text = _shown_text(site, saved)
            if (title or text) and (key := hash((title, text))) not in seen:
                seen.add(key)
                yield Page(href, title, text, address=saved.url)


def _shown_text(site: Site, page: PageBody) -> tuple[str, str]:
    """The title and the text, with what scripts added if a browser has seen the page."""
    from sitecopy.reading.main_text import main_text  # most crawls need no tree builder

    rendering = renderings.get(site.store, page.capture, site.run.id)
    own = main_text(page.body, page.charset)
    if rendering and rendering.frozen:
        with suppress(DamagedBody):
            own = main_text(b"".join(site.store.bodies.chunks(rendering.frozen)), "utf-8")
    if rendering is None or rendering.seen is None:
        return own.title, own.text
    if len(own.text) < _SHELL:
        has_it_all = set(own.text.split()) <= set(rendering.seen.text.split())
        return own.title, rendering.seen.text + ("" if has_it_all else f"\n{own.text}")
    # The browser saw the menus too, which are in the source and are to stay out.
    known = {*own.text.split(), *Appearance.of(page.body, page.charset).text.split()}
    added = (word for word in rendering.seen.text.split() if word not in known)
    return own.title, f"{own.text}\n{' '.join(added)}"
