"""Where a page names what its viewer is to open. All are guesses, and stay as written."""

from __future__ import annotations

import re
from dataclasses import replace
from urllib.parse import unquote_to_bytes

from sitecopy.links.escapes import DECODERS, Escape
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.source import Base, Source
from sitecopy.web.documents import Role

_NAMED_SO = rb"(?:\w\.dzi|/info\.json|/ImageProperties\.xml)"
_SETTING = rb"(?:iiif[_-]?)?manifest(?:[_-]?(?:id|ur[il]))?|iiif[_-]?(?:content|ur[il]|resourceuri)"
_URL = rb"""[^\s"'`<>{}]"""
_WHOLE = rb"""(?<!\+)(?<!\+ )["'`](%s)["'`](?!\s?\+)"""
_WORDS = (b".dzi", b"info.json", b"ImageProperties.xml")
_DESCRIPTION = re.compile(
    _WHOLE % (rb"(?!\\?/[iI]\w++\.)%s{0,999}?%s(?:\?%s*+)?" % (_URL, _NAMED_SO, _URL))
)
_MANIFEST = re.compile(
    rb"""(?:%s|loadedManifest)["']?\s*+[:=]\s*+%s"""
    % (_SETTING, _WHOLE % (rb"(?=%s{0,999}[/.])%s{1,999}+" % (_URL, _URL))),
    re.IGNORECASE,
)
# These viewers are given the directory.
_ZOOMIFY = re.compile(
    rb"""(?:Z\.showImage\(\s*+["'][^"']*+["']\s*+,\s*+["']|zoomifyImagePath=["']?"""
    rb"""|zoomify\(\s*+(?:\{[^{}]{0,200}?url:\s*+)?["'])([^\s"'&{}<>]++)(?!["']\s?\+)""",
    re.IGNORECASE,
)
_PDF_VIEWER = re.compile(rb"getDocument|PDFViewer|PDFObject|pdfjs")
_PDF = re.compile(_WHOLE % (rb"%s{0,999}?\w\.pdf(?:\?%s*+)?" % (_URL, _URL)), re.IGNORECASE)
_PDF_WORKER = re.compile(rb"workerSrc[\"']?\s*+[:=]\s*+" + _WHOLE % (rb"%s{1,999}+" % _URL))
_PDF_JS = re.compile(rb"pdf(?:\.min)?\.m?js|pdfjs", re.IGNORECASE)
_PARAMETER = re.compile(rb"[?&#]([\w-]++)=([^&#]++)")
_IS_SETTING = re.compile(_SETTING, re.IGNORECASE)
_IS_DESCRIPTION = re.compile(_NAMED_SO + rb"(?:\?|\Z)")
_IS_PDF = re.compile(rb"\w\.pdf(?:\?|\Z)", re.IGNORECASE)


def in_code(found: Findings, code: Source, tag: str) -> None:
    """Report the whole strings that name a description, and in a page's own code, a PDF too."""
    text = code.text
    patterns = [_DESCRIPTION] if any(word in text for word in _WORDS) else []
    # A library's file names manifests and PDFs as samples and defaults.
    if tag and (b"anifest" in text or b"iiif" in text):
        patterns.append(_MANIFEST)
    if tag and b".pdf" in text and _PDF_VIEWER.search(text):
        patterns.append(_PDF)
    if tag and b"workerSrc" in text:
        patterns.append(_PDF_WORKER)
    for match in (match for pattern in patterns for match in pattern.finditer(text)):
        _report(found, code, DECODERS[Escape.STRING].decode(match[1]), tag)
    in_zoomify_call(found, code, tag)


def in_zoomify_call(found: Findings, code: Source, tag: str) -> None:
    if b"oomify" in code.text or b"Z.showImage" in code.text:
        for match in _ZOOMIFY.finditer(code.text):
            _report(found, code, match[1].rstrip(b"/") + b"/ImageProperties.xml", tag)


def in_attribute(found: Findings, name: str, value: Source, tag: str) -> bool:
    """Whether the attribute names a description, which is then reported."""
    text, setting = value.text.strip(), name.removeprefix("data-").encode("latin-1")
    is_named = _opens(setting, text) and not re.search(rb"""[\s"{]""", text)
    if is_named:
        _report(found, value, text, tag)
    return is_named


def in_address(found: Findings, address: bytes, base: Base) -> None:
    """Report what a viewer's address gives it, as in `viewer.html?file=a.pdf`."""
    for name, written in _PARAMETER.findall(address):
        value = unquote_to_bytes(written)
        is_pdf = name == b"file" and _IS_PDF.search(value) and _PDF_JS.search(found.root.text)
        if is_pdf or _opens(name, value):
            _report(found, replace(found.root, base=base), value, "")


def _opens(setting: bytes, value: bytes) -> bool:
    return bool(_IS_DESCRIPTION.search(value) or (b"/" in value and _IS_SETTING.fullmatch(setting)))


def _report(found: Findings, source: Source, reference: bytes, tag: str) -> None:
    found.needs_origin = True
    named = replace(source, text=reference, scripted=True, read_only=True)
    found.link(named, LinkKind(Role.ASSET, tag, guess=True, action=None))
