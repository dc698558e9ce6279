"""What the text of a script says that it will ask of the offline runtime."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sitecopy.folder.offline.pages import script_elements
from sitecopy.folder.offline.scripts import may_need_adapting
from sitecopy.folder.offline.selectors import attributes_in
from sitecopy.store.bodies import Bodies
from sitecopy.store.records import Capture
from sitecopy.web.documents import Document, Role
from sitecopy.web.urls import split

_SYNCHRONOUS = re.compile(rb"\.open\([^;{}]{0,200}?,\s*(?:false|!1)\s*\)")
# Whatever can read or make an address. A needless runtime costs little, so this errs that way.
_USES_ADDRESSES = re.compile(
    rb"\b(?:location|cookie|(?:push|replace)State|sendBeacon|href|src|srcset|poster|action|open"
    rb"|Image|Audio|FontFace|URL|baseURI|documentURI|domain|origin|write|writeln|insertRule"
    rb"|(?:inner|outer|insertAdjacent)HTML|srcdoc|background(?:Image)?|eval|url)\b"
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
    selected: frozenset[str] = frozenset()
    """The URL attributes whose values its selectors test."""


def of_script(script: Capture, document: Document, bodies: Bodies) -> Needs:
    site = split(script.url).origin + "/"
    # Links in inline scripts are rewritten; those in script files are not.
    has_links = any(
        link.relative or link.role is not Role.PAGE or link.url.startswith(site)
        for link in document.links
    )
    return _of_code(bodies.read(script.content), document, has_links=has_links)


def of_page(body: bytes, document: Document) -> Needs:
    """Of its inline scripts and event handlers."""
    code = []
    for tag, end in script_elements(body):
        if tag.name == "script" and b"ld+json" not in tag.keyword("type"):
            code.append(body[tag.end : end])
        code += [tag.get(name) for name in tag.attributes if name.startswith("on")]
    return _of_code(b"\n".join(code), document, has_links=b"javascript:" in body)


def reads_pixels(code: bytes) -> bool:
    """A test for emoji support reads a canvas too, but draws no image on it."""
    if b"drawImage" in code and any(word in code for word in _READS_CANVAS):
        return True
    return any(word in code for word in _MAKES_TEXTURE)


def _of_code(code: bytes, document: Document, *, has_links: bool) -> Needs:
    pixels = reads_pixels(code)
    return Needs(
        runtime=document.needs_origin or has_links or pixels or bool(_USES_ADDRESSES.search(code)),
        origin=document.needs_origin,
        urls=tuple(link.url for link in document.links if link.scripted),
        synchronous=document.needs_origin and bool(_SYNCHRONOUS.search(code)),
        adapted=may_need_adapting(code),
        pixels=pixels,
        selected=attributes_in(code),
    )
