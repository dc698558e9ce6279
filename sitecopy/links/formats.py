"""How each format is read: its charset, then its finder."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from sitecopy.links import (
    charsets,
    css,
    declarations,
    hls,
    html,
    html_head,
    json_formats,
    scripts,
    sitemap,
    xml,
)
from sitecopy.links.find import Format
from sitecopy.links.findings import Findings
from sitecopy.web.documents import Document

_STARTS_AS_XML = re.compile(rb"\s*+<")
_STARTS_AS_HTML = re.compile(rb"\s*+<(?:!doctype\s++html|html)", re.IGNORECASE)
_XML_STYLESHEET = re.compile(rb"<\?(xml-stylesheet[^>]*)\?>")


class Response(NamedTuple):
    body: bytes
    url: str
    charset: str | None
    page: str
    scripts: bool
    refresh: str

    def findings(self, declared: Callable[[bytes], bytes | None] | None = None) -> Findings:
        decoded = charsets.decode(self.body, self.charset, declared)
        return Findings(decoded, self.url, scripts=self.scripts)


def read(form: Format, response: Response) -> Document | None:
    found = _READERS[form](response)
    if found is None:
        return None
    if response.refresh and form not in (Format.HTML, Format.XHTML):
        html_head.report_refresh_header(found, response.refresh, None)
    document = found.document(len(response.body))
    if form is Format.SITEMAP:
        # It is kept as it came, and its positions may be those of unpacked text.
        return replace(document, plan=b"")
    if form is Format.JAVASCRIPT and scripts.leaves_the_folder(
        document, response.page or response.url
    ):
        return replace(document, needs_origin=True)
    return document


def _html(response: Response, is_xml: bool = False) -> Findings:
    found = response.findings(html_head.declared_label)
    if is_xml:
        for instruction in _XML_STYLESHEET.finditer(found.root.text, 0, 4096):
            xml.scan_instruction(found, *instruction.span(1))
    has_label = charsets.name_of(response.charset) is not None
    html.scan_page(found, is_xml=is_xml, has_label=has_label, refresh=response.refresh)
    return found


def _css(response: Response) -> Findings:
    found = response.findings(declarations.css_label)
    declarations.declare_css(found)
    css.scan(found, found.root)
    return found


def _javascript(response: Response) -> Findings:
    found = response.findings()
    scripts.scan_file(found, response.page)
    return found


def _xml(response: Response) -> Findings:
    found = response.findings(declarations.xml_label)
    declarations.declare_xml(found)
    xml.scan(found)
    return found


def _manifest(response: Response) -> Findings | None:
    if b'"icons"' not in response.body and b'"start_url"' not in response.body:
        return None
    found = response.findings()
    json_formats.scan_manifest(found)
    return found


def _hls(response: Response) -> Findings | None:
    found = response.findings()
    if not found.root.text.startswith(b"#EXTM3U", found.decoded.start):
        return None
    hls.scan(found)
    return found


def _sitemap(response: Response) -> Findings | None:
    if response.body.startswith(sitemap.GZIP_MAGIC):
        response = response._replace(body=sitemap.unpack(response.body))
    found = response.findings(declarations.xml_label)
    text, start = found.root.text, found.decoded.start
    if _STARTS_AS_HTML.match(text, start):
        return None  # many sites answer every missing file with a page
    if _STARTS_AS_XML.match(text, start):
        xml.scan(found)
    else:
        sitemap.scan_text(found)
    return found


_READERS: dict[Format, Callable[[Response], Findings | None]] = {
    Format.HTML: _html,
    Format.XHTML: lambda response: _html(response, is_xml=True),
    Format.CSS: _css,
    Format.JAVASCRIPT: _javascript,
    Format.XML: _xml,
    Format.MANIFEST: _manifest,
    Format.HLS: _hls,
    Format.SITEMAP: _sitemap,
}
