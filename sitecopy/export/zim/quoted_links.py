"""Keeps zimcheck from taking text for a link.

It looks for ` href="` and ` src="` without parsing the page, and so finds them in scripts, comments
and samples of code. There they get another spelling, which means the same to a browser.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from sitecopy.links.html.tokens import Tag
from sitecopy.present.markup import Splice, edited, tags

RAW_TEXT = ("script", "style", "xmp", "noembed", "noframes")
"""In these a character reference is not read as one."""
TEXT = (*RAW_TEXT, "title", "textarea")

LINKING = (
    *("a", "area", "link", "use", "image", "img", "source", "track", "audio", "video"),
    *("embed", "frame", "iframe", "input", "script"),
)
"""On any other element those attributes are data for the site's scripts."""

_TAB = b"\t%c"
_LOOKALIKE = re.compile(rb""" (?=(?:href|src) *= *["'])""")
_CODE_OR_DATA = re.compile(rb"|.*(?:script[\d.]*|module|json|importmap|defer)")


def linking_tags(page: bytes, *, is_xml: bool = False) -> Iterator[tuple[Tag, int]]:
    """Those in a noscript element too, which the tools read."""
    return tags(page, ("meta", "a"), ("href", "src"), text_only=TEXT, is_xml_like=is_xml)


def escaped(page: bytes) -> bytes:
    places = {found.start(): b" &#%d;" for found in _LOOKALIKE.finditer(page)}
    for tag, end in linking_tags(page):
        for attribute in tag.attributes.values():
            if places.pop(at := attribute.start - 1, None) and tag.name not in LINKING:
                places[at] = _TAB
        if tag.name in RAW_TEXT:
            inside = _LOOKALIKE.finditer(page, tag.end, end)
            places.update(dict.fromkeys((found.start() for found in inside), _spelling_in(tag)))
    return edited(page, [Splice(at, at + 2, form % page[at + 1]) for at, form in places.items()])


def _spelling_in(tag: Tag) -> bytes:
    """Of a space and a letter."""
    if tag.name == "style":
        return b" \\%06x"
    if tag.name == "script" and _CODE_OR_DATA.fullmatch(tag.keyword("type")):
        return b" \\u%04x"  # in a name, a string and a pattern alike
    return _TAB  # markup, such as a template's
