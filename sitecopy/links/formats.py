"""How each format is read: its charset, then its finder."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from sitecopy.links import (
    charsets,
    css,
    dash,
    data,
    declarations,
    hls,
    json_formats,
    mentions,
    recordings,
    sitemap,
    xml,
)
from sitecopy.links.findings import Findings
from sitecopy.links.html import head, page, plugins
from sitecopy.links.js import scripts, viewers
from sitecopy.links.model import DocumentFormat, RawDocument
from sitecopy.links.source import Base
from sitecopy.links.viewers import descriptions
from sitecopy.links.viewers.model import Whereabouts
from sitecopy.web.documents import Document

_MAY_DESCRIBE = (
    DocumentFormat.XML,
    DocumentFormat.JSON,
    DocumentFormat.LINKED_JSON,
    DocumentFormat.MANIFEST,
)
_STARTS_AS_XML = re.compile(rb"\s*+<")
_STARTS_AS_HTML = re.compile(rb"\s*+<(?:!doctype\s++html|html)", re.IGNORECASE)
_XML_STYLESHEET = re.compile(rb"<\?(xml-stylesheet[^>]*)\?>")


def read(form: DocumentFormat, raw: RawDocument) -> Document | None:
    if form is DocumentFormat.XML and dash.is_manifest(raw.body):
        return dash.read(
            charsets.decode(raw.body, raw.charset, declarations.xml_label).text, raw.url
        )
    shown_in = raw.page or raw.url
    if form in _MAY_DESCRIBE and raw.scripts and descriptions.may_be_in(raw.body):
        text = charsets.decode(raw.body, raw.charset, declarations.xml_label).text
        if description := descriptions.of_file(text, Whereabouts(raw.url, shown_in)):
            return descriptions.added_to(Document(()), [description], shown_in, raw.most_tiles)
    found = _READERS[form](raw)
    if found is None:
        return None
    if raw.refresh and form not in (DocumentFormat.HTML, DocumentFormat.XHTML):
        head.report_refresh_header(found, raw.refresh, None)
    document = found.document(len(raw.body), plugins.report(found))
    if found.descriptions:
        is_page = form in (DocumentFormat.HTML, DocumentFormat.XHTML)
        base = found.base_url(found.root.base) if is_page else shown_in
        document = descriptions.added_to(document, found.descriptions, base, raw.most_tiles)
    if form is DocumentFormat.SITEMAP:
        # It is kept as it came, and its positions may be those of unpacked text.
        return replace(document, plan=b"")
    if form is DocumentFormat.JAVASCRIPT and scripts.leaves_the_folder(document, shown_in):
        return replace(document, needs_origin=True)
    return document


def _findings(
    raw: RawDocument, declared: Callable[[bytes], bytes | None] | None = None
) -> Findings:
    decoded = charsets.decode(raw.body, raw.charset, declared)
    return Findings(decoded, raw.url, markup_finder=page.scan_markup, scripts=raw.scripts)


def _html(raw: RawDocument, *, is_xml: bool = False) -> Findings:
    found = _findings(raw, declarations.xml_label if is_xml else charsets.meta_label)
    if is_xml:
        for instruction in _XML_STYLESHEET.finditer(found.root.text, 0, 4096):
            xml.scan_instruction(found, *instruction.span(1))
    has_label = charsets.name_of(raw.charset) is not None
    page.scan_page(found, is_xml=is_xml, has_label=has_label, refresh=raw.refresh)
    if raw.scripts and found.has_scripts and "=" in raw.url:
        mentions.in_address(found, raw.url.encode(), found.root.base)
    return found


def _css(raw: RawDocument) -> Findings:
    found = _findings(raw, declarations.css_label)
    declarations.declare_css(found)
    css.scan(found, found.root)
    return found


def _javascript(raw: RawDocument) -> Findings:
    found = _findings(raw)
    scripts.scan_file(found, raw.page)
    where = Whereabouts(raw.url, raw.page or raw.url)  # Deep Zoom has a form for JSONP
    viewers.scan(found, replace(found.root, base=Base(where.page)), "", where)
    return found


def _xml(raw: RawDocument) -> Findings:
    found = _findings(raw, declarations.xml_label)
    declarations.declare_xml(found)
    xml.scan(found)
    return found


def _manifest(raw: RawDocument) -> Findings | None:
    if b'"icons"' not in raw.body and b'"start_url"' not in raw.body:
        return None
    found = _findings(raw)
    json_formats.scan_manifest(found)
    return found


def _json(raw: RawDocument) -> Findings | None:
    """What a page loads: its manifest, or data for its scripts."""
    manifest = _manifest(raw)
    if not raw.scripts or (manifest and manifest.slot_forms):
        return manifest
    found = _findings(raw)
    data.scan_file(found, raw.page)
    return found if found.data_guesses or found.forms or found.descriptions else None


def _playlist(raw: RawDocument) -> Findings | None:
    found = _findings(raw)
    if hls.is_stream(found):
        hls.scan(found)
    elif raw.scripts or recordings.is_declared(found):
        recordings.scan(found)
    return found if found.forms or hls.is_stream(found) else None


def _sitemap(raw: RawDocument) -> Findings | None:
    raw = raw._replace(charset=None)  # the protocol asks for UTF-8, whatever the header says
    if raw.body.startswith(sitemap.GZIP_MAGIC):
        raw = raw._replace(body=sitemap.unpack(raw.body))
    found = _findings(raw, declarations.xml_label)
    text, start = found.root.text, found.decoded.start
    if _STARTS_AS_HTML.match(text, start):
        return None  # many sites answer every missing file with a page
    if _STARTS_AS_XML.match(text, start):
        xml.scan(found)
    else:
        sitemap.scan_text(found)
    return found


_READERS: dict[DocumentFormat, Callable[[RawDocument], Findings | None]] = {
    DocumentFormat.HTML: _html,
    DocumentFormat.XHTML: lambda raw: _html(raw, is_xml=True),
    DocumentFormat.CSS: _css,
    DocumentFormat.JAVASCRIPT: _javascript,
    DocumentFormat.XML: _xml,
    DocumentFormat.MANIFEST: _manifest,
    DocumentFormat.JSON: _json,
    DocumentFormat.LINKED_JSON: lambda _: None,
    DocumentFormat.PLAYLIST: _playlist,
    DocumentFormat.SITEMAP: _sitemap,
}
