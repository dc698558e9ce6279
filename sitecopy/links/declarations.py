"""Making a saved stylesheet or XML file declare the charset that it is in."""

from __future__ import annotations

import re

from sitecopy.links import charsets
from sitecopy.links.findings import Findings

_CSS = re.compile(rb'@charset "([^"]{0,64})";')
_XML = re.compile(
    rb"""<\?xml\s++version\s*+=\s*+["'][^"']*+["']()(?:\s++encoding\s*+=\s*+["']([^"']*+)["'])?"""
)


def css_label(body: bytes) -> bytes | None:
    match = _CSS.match(body)
    return match[1] if match else None


def xml_label(body: bytes) -> bytes | None:
    match = _XML.match(body)
    return match[2] if match else None


def fits(label: bytes, decoded: charsets.Decoded) -> bool:
    """Whether a reader who believes `label` gets the document's text."""
    name = charsets.name_of(label)
    if decoded.is_ascii:
        return name is not None and name not in charsets.UTF_16
    return name == decoded.charset or (
        name in charsets.UTF_16 and decoded.charset in charsets.UTF_16
    )


def declare_utf_16(found: Findings) -> None:
    """Only a byte order mark can say so."""
    if not found.decoded.has_bom:
        found.edit(found.root, 0, 0, "\ufeff")


def declare_css(found: Findings) -> None:
    decoded, root = found.decoded, found.root
    if decoded.charset in charsets.UTF_16:
        declare_utf_16(found)
    elif match := _CSS.match(root.text, decoded.start):
        if not fits(match[1], decoded):
            found.edit(root, *match.span(1), decoded.charset)
    elif not (decoded.is_ascii or decoded.has_bom):
        found.edit(root, 0, 0, f'@charset "{decoded.charset}";')


def declare_xml(found: Findings) -> None:
    decoded, root = found.decoded, found.root
    match = _XML.match(root.text, decoded.start)
    if decoded.charset in charsets.UTF_16:
        declare_utf_16(found)
    elif match and match[2] is not None:
        if not fits(match[2], decoded):
            found.edit(root, *match.span(2), decoded.charset)
    elif not decoded.is_ascii and decoded.charset != "utf-8":
        encoding = f' encoding="{decoded.charset}"'
        if match:
            found.edit(root, *match.span(1), encoding)
        else:
            found.edit(root, 0, 0, f'<?xml version="1.0"{encoding}?>')
