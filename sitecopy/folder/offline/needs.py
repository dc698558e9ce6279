"""What the text of a script says that it will ask of the offline runtime."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from sitecopy.folder.holdings import Holdings
from sitecopy.folder.offline.pages import script_elements
from sitecopy.folder.offline.scripts import may_need_adapting
from sitecopy.folder.offline.selectors import attributes_in
from sitecopy.store import captures
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture
from sitecopy.web.documents import Document, Role
from sitecopy.web.urls import split

LARGEST_WRAPPED = 64 << 20
"""The largest body that a script can read from disk."""

_DEEPEST_IMPORT = 3
_SYNCHRONOUS = re.compile(rb"\.open\([^;{}]{0,200}?,\s*(?:false|!1)\s*\)")
# Whatever can read or make an address. A needless runtime costs little, so this errs that way.
_USES_ADDRESSES = re.compile(
    rb"\b(?:location|cookie|(?:push|replace)State|sendBeacon|href|src|srcset|poster|action|open"
    rb"|Image|Audio|FontFace|URL|baseURI|documentURI|domain|origin|write|writeln|insertRule"
    rb"|(?:inner|outer|insertAdjacent)HTML|srcdoc|background(?:Image)?|eval|url|serviceWorker"
    rb"|Function(?=\s*\()|set(?:Timeout|Interval)(?=\s*\(\s*(?:[\"'`]|atob|unescape|decodeURI))"
    rb"|localStorage)\b"  # which Firefox would keep for each file apart
)
_READS_CANVAS = (b"getImageData", b"toDataURL", b"toBlob", b"captureStream")
_MAKES_TEXTURE = (b"texImage2D", b"texSubImage2D", b"copyExternalImageToTexture")


@dataclass(frozen=True, slots=True)
class Needs:
    """What a script file, or all the code inside one page, asks of the runtime."""

    runtime: bool = False
    """It would not do on file: what it does on the web."""
    origin: bool = False
    """It reads other URLs' bodies."""
    urls: tuple[str, ...] = ()
    """The URLs that it names."""
    synchronous: bool = False
    adapted: bool = False
    pixels: bool = False
    """It reads the pixels of images, which a browser forbids for a file."""
    pdfs: bool = False
    """It is PDF.js, which reads whichever PDF its page gives it."""
    selected: frozenset[str] = frozenset()
    """The URL attributes whose values its selectors test."""


def is_script(capture: Capture) -> bool:
    return capture.content.media_type.endswith(("javascript", "ecmascript"))


class Reader:
    """Finds the needs of stored pages, and reads each script file and style sheet once."""

    def __init__(self, store: Store, holdings: Holdings) -> None:
        self._store = store
        self._holdings = holdings
        self.of_script = lru_cache(maxsize=4096)(self._read_script)
        self._of_sheet = lru_cache(maxsize=1024)(self._read_sheet)

    def of_page(self, page: Capture, document: Document, body: bytes = b"") -> Iterator[Needs]:
        """Those of the script files that it loads itself, and then of its own code."""
        yield from self._of_files(document)
        yield _of_inline(body or self._store.bodies.read(page.content), document)

    def page_reads_pdfs(self, document: Document) -> bool:
        return any(each.pdfs for each in self._of_files(document))

    def page_reads_pixels(self, page: Capture, document: Document) -> bool:
        if any(each.pixels for each in self._of_files(document)):
            return True
        if not document.may_draw:
            return False
        body = self._store.bodies.read(page.content)
        return _reads_pixels(body) and _of_inline(body, document).pixels

    def selected_by_styles(self, body: bytes, document: Document) -> frozenset[str]:
        """The URL attributes that a page's CSS tests."""
        found = self._selected_by_sheets(document, "link", _DEEPEST_IMPORT)
        if b"<style" in body or b"<STYLE" in body:
            found |= attributes_in(body) | self._selected_by_sheets(document, "style", 1)
        return found

    def _selected_by_sheets(
        self, document: Document, tag: str | None, depth: int
    ) -> frozenset[str]:
        found: frozenset[str] = frozenset()
        for link in document.links:
            if link.role is Role.ASSET and tag in (None, link.tag):
                sheet = self._holdings.final(link.url)
                if sheet and sheet.content.media_type == "text/css":
                    own, inner = self._of_sheet(sheet.id)
                    found |= own
                    if depth and inner:
                        found |= self._selected_by_sheets(inner, None, depth - 1)
        return found

    def _read_sheet(self, number: int) -> tuple[frozenset[str], Document | None]:
        """What it tests itself, and its document if that may import other sheets."""
        sheet = captures.get(self._store, number)
        if sheet.content.size > LARGEST_WRAPPED:
            return frozenset(), None
        css = self._store.bodies.read(sheet.content)
        document = captures.document(self._store, sheet) if b"@import" in css else None
        return attributes_in(css), document

    def _of_files(self, document: Document) -> Iterator[Needs]:
        for link in document.links:
            if link.role is Role.ASSET and (link.tag == "script" or link.scripted):
                script = self._holdings.final(link.url)
                if script and is_script(script):
                    yield self.of_script(script.id)
                elif script is None and not link.guess:
                    yield Needs(runtime=True)  # the copy lacks it, so its needs are unknown

    def _read_script(self, number: int) -> Needs:
        script = captures.get(self._store, number)
        if script.content.size > LARGEST_WRAPPED:
            return Needs()
        document = captures.document(self._store, script) or Document(())
        site = split(script.url).origin + "/"
        # Links in inline scripts are rewritten; those in script files are not.
        has_links = any(
            link.relative or link.role is not Role.PAGE or link.url.startswith(site)
            for link in document.links
        )
        return _of_code(self._store.bodies.read(script.content), document, has_links=has_links)


def _of_inline(body: bytes, document: Document) -> Needs:
    """Of its inline scripts and event handlers."""
    code = []
    for tag, end in script_elements(body, with_handlers=document.may_have_handlers):
        if tag.name == "script" and b"ld+json" not in tag.keyword("type"):
            code.append(body[tag.end : end])
        code += [tag.get(name) for name in tag.attributes if name.startswith("on")]
    return _of_code(b"\n".join(code), document, has_links=b"javascript:" in body)


def _reads_pixels(code: bytes) -> bool:
    """A test for emoji support reads a canvas too, but draws no image on it."""
    if b"drawImage" in code and any(word in code for word in _READS_CANVAS):
        return True
    return any(word in code for word in _MAKES_TEXTURE)


def _of_code(code: bytes, document: Document, *, has_links: bool) -> Needs:
    pixels = _reads_pixels(code)
    return Needs(
        runtime=document.needs_origin or has_links or pixels or bool(_USES_ADDRESSES.search(code)),
        origin=document.needs_origin,
        urls=tuple(link.url for link in document.links if link.scripted),
        synchronous=document.needs_origin and bool(_SYNCHRONOUS.search(code)),
        adapted=may_need_adapting(code),
        pixels=pixels,
        pdfs=b"GetDocRequest" in code,
        selected=attributes_in(code),
    )
