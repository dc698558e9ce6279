"""A site's pages as the store holds them, and the text by which each is found."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from sitecopy.links.binaries import pdf
from sitecopy.reading.appearance import Appearance
from sitecopy.search.index import Page
from sitecopy.search.repeats import PageWording, Repeats
from sitecopy.site.page import saved_page, transformed
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, renderings
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.records import Capture
from sitecopy.web import limits, media, urls

_MAY_BE_PDF = re.compile(r"pdf|octet|download|unknown")
_SHELL = 200
"""A page with fewer characters of its own than this gets its text from its scripts."""
_MOST_OPENED = 500


class PageBody(NamedTuple):
    url: str
    capture: Capture
    body: bytes
    charset: str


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
                body, charset = (
                    site.store.bodies.read(content),
                    capture.head.headers.content_type[1],
                )
                yield PageBody(version.url, capture, body, charset)


def searchable_pages(site: Site, href_of: Callable[[str], str | None]) -> Iterator[Page]:
    """A page for each distinct text, with its URL as the address. One with no href is left out."""
    seen: set[int] = set()
    with Repeats() as repeats:
        for wording in chain(_of_pages(site, href_of), _of_pdfs(site, href_of)):
            key = hash((wording.title, *wording.lines, *wording.hidden))
            if (wording.title or wording.lines) and key not in seen:
                seen.add(key)
                repeats.add(href_of(wording.url) or "", wording)
        yield from repeats.pages()


def _documents(site: Site, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Capture]]:
    for version in site.versions():
        capture = version.shown_capture
        if capture and is_wanted(capture.content.media_type):
            yield version.url, capture


def _made_pages(site: Site) -> Iterator[PageBody]:
    """The pages that style sheets make of XML."""
    for url, capture in _documents(site, lambda kind: kind.endswith("xml")):
        document = captures.document(site.store, capture)
        if document and document.transform:
            with suppress(DamagedBody):
                page = transformed(saved_page(site.store, capture), site.read)
                if page.is_made:
                    yield PageBody(url, capture, page.body, page.document.charset)


def _of_pages(site: Site, href_of: Callable[[str], str | None]) -> Iterator[PageWording]:
    from sitecopy.search.texts import TextReader  # most crawls need no tree builder

    reader = TextReader(site)
    for page in chain(saved_pages(site), _made_pages(site)):
        if href_of(page.url) is None:
            continue
        rendering = renderings.get(site.store, page.capture, site.run.id)
        body, charset = page.body, page.charset
        if rendering and rendering.frozen:
            with suppress(DamagedBody):
                body, charset = b"".join(site.store.bodies.chunks(rendering.frozen)), "utf-8"
        wording = reader.read(page.url, body, charset)
        if rendering and rendering.seen:
            added = _added(wording, page, rendering.seen.text)
            wording = replace(wording, lines=wording.lines + added)
        yield wording


def _added(wording: PageWording, page: PageBody, seen: str) -> list[str]:
    """What scripts added. The browser saw the menus too, which are in the source and stay out."""
    own = " ".join(wording.lines)
    known = set(f"{own} {Appearance.of(page.body, page.charset).text}".casefold().split())
    added = [word for word in seen.split() if word.casefold() not in known]
    if len(own) < _SHELL < len(" ".join(added)):
        return seen.splitlines()
    opened = [line for line in wording.hidden[:_MOST_OPENED] if line in seen]
    return [*opened, " ".join(added)] if added else opened


def _of_pdfs(site: Site, href_of: Callable[[str], str | None]) -> Iterator[PageWording]:
    def bodies() -> Iterator[tuple[str, bytes]]:
        for url, capture in _documents(site, lambda kind: bool(_MAY_BE_PDF.search(kind))):
            if capture.content.size <= limits.DOCUMENT_SIZE and href_of(url) is not None:
                with suppress(DamagedBody):
                    if b"%PDF-" in next(site.store.bodies.decoded(capture.content), b"")[:1024]:
                        yield url, site.store.bodies.read(capture.content)

    for url, title, lines in pdf.texts(bodies()) if pdf.has_library() else ():
        name = unquote(urls.split(url).file)
        yield PageWording(url, f"{title or name} (PDF)", lines, is_web_page=False)
