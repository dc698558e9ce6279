"""Links in XML: SVG, feeds, sitemaps, stylesheets and the instructions that name those.

The scanner forgives what a strict parser would stop at, as feed readers and search engines do,
and it reads no DTD: entities are never expanded or fetched.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

from sitecopy.links import css
from sitecopy.links.escapes import Escape
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.html import attributes
from sitecopy.links.html.tokens import REST_OF_TAG, Tag
from sitecopy.links.js import scripts
from sitecopy.links.plan import Fix
from sitecopy.links.source import Base, Source
from sitecopy.web.documents import Role

_MAX_BASES = 16

_TOKEN = re.compile(
    rb"<(?:!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|\?(?P<instruction>.*?)(?:\?>|\Z)"
    rb"|(?P<close>/)[^>]*+|(?P<name>[A-Za-z_\x80-\xff][^\t\n\f\r />]*+)(?:(?P<rest>%s)|.*))"
    % REST_OF_TAG,
    re.DOTALL,
)
_CONTENT = re.compile(rb"\s*+(?:<!\[CDATA\[(.*?)(?:\]\]>|\Z)|([^<]*+))", re.DOTALL)
_STYLESHEET = b"xml-stylesheet"

_XSLT_TYPES = (b"text/xsl", b"text/xml", b"application/xml", b"application/xslt+xml")

_FEEDS = frozenset(("rss", "feed", "rdf"))
_SITEMAPS = frozenset(("urlset", "sitemapindex"))
_XSLT = frozenset(("stylesheet", "transform"))
_XSLT_LINKS = ("import", "include")
_KNOWN_ROOTS = _FEEDS | _SITEMAPS | _XSLT | {"svg", "html"}
_WEB_NAMESPACE = re.compile(rb"w3\.org/(?:1999/xhtml|2000/svg)")
_FEED_TEXT = {
    "link": Role.PAGE,
    "comments": Role.PAGE,
    "url": Role.ASSET,
    "icon": Role.ASSET,
    "logo": Role.ASSET,
}
_FEED_ATTRIBUTES = {
    ("enclosure", "url"): Role.PAGE,
    ("content", "url"): Role.PAGE,
    ("content", "src"): Role.PAGE,
    ("link", "href"): Role.PAGE,
    ("thumbnail", "url"): Role.ASSET,
    ("image", "href"): Role.ASSET,
}
_FEED_MARKUP = frozenset(("description", "encoded", "content", "summary"))


class _OpenElement(NamedTuple):
    """An element whose end tag is still to come."""

    name: str
    source: Source
    bases: int
    """How many xml:base attributes are in force."""


def scan(found: Findings) -> None:
    text, root_name = found.root.text, ""
    stack = [_OpenElement("", found.root, 0)]
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "close":
            if len(stack) > 1:
                stack.pop()
        elif token.lastgroup == "instruction":
            scan_instruction(found, *token.span("instruction"))
        elif token.lastgroup == "rest":
            parent, source, bases = stack[-1]
            tag = Tag(source, token.start(), token.end("name"), token.end())
            name = tag.name = tag.name.rpartition(":")[2]
            if not root_name:
                root_name = name
                if name in _SITEMAPS or name == "html":
                    found.transform = None  # one is for programs, and the other a page already
                if name not in _KNOWN_ROOTS and not _WEB_NAMESPACE.search(token[0]):
                    return  # data, in which an href may mean anything
            if "xml:base" in tag.attributes and bases < _MAX_BASES:
                base = Base(source.base, tag.get("xml:base"))
                source = tag.source = replace(source, base=base)
                bases += 1
                attribute = tag.attributes["xml:base"]
                found.edit(source, attribute.start, attribute.end, fix=Fix.BASE)
            if not tag.is_self_closing:
                stack.append(_OpenElement(name, source, bases))
            if root_name in _SITEMAPS:
                _sitemap_element(found, tag, parent)
            elif root_name in _FEEDS:
                _feed_element(found, tag)
            else:
                # What a style sheet writes is relative to each document that it is applied to.
                if root_name in _XSLT and name not in _XSLT_LINKS:
                    tag.source = replace(source, guess=True)
                _element(found, tag)


def scan_instruction(found: Findings, start: int, end: int) -> None:
    if found.root.text.startswith(_STYLESHEET, start):
        tag = Tag(found.root, start - 1, start + len(_STYLESHEET), end + 1)
        if "href" in tag.attributes:
            found.link(tag.value("href"), LinkKind(Role.ASSET))
            is_xslt = tag.keyword("type") in _XSLT_TYPES and tag.keyword("alternate") != b"yes"
            if is_xslt and found.transform is None:
                found.transform = tag.value("href")


def _content(tag: Tag) -> Source:
    """The text that an element begins with, without the white space around it."""
    match = None if tag.is_self_closing else _CONTENT.match(tag.source.text, tag.end)
    if match is None or match.lastindex is None:
        return tag.source.part(tag.end, tag.end)
    text, start = match[match.lastindex], match.start(match.lastindex)
    start += len(text) - len(text.lstrip())
    escape = Escape.MARKUP if match.lastindex == 2 else None
    return tag.source.part(start, start + len(text.strip()), escape)


def _sitemap_element(found: Findings, tag: Tag, parent: str) -> None:
    """A sitemap is about the live site, so its URLs stay as they are."""
    if tag.name == "link" and "href" in tag.attributes:
        found.link(tag.value("href"), LinkKind(Role.PAGE, action=None))
    elif tag.name in ("loc", "content_loc", "thumbnail_loc") and (url := _content(tag)).text:
        found.link(url, LinkKind(Role.SITEMAP if parent == "sitemap" else Role.PAGE, action=None))


def _feed_element(found: Findings, tag: Tag) -> None:
    for name in tag.attributes:
        if (role := _FEED_ATTRIBUTES.get((tag.name, name))) is not None:
            is_service = tag.keyword("rel") in (b"hub", b"edit")
            found.link(tag.value(name), LinkKind(Role.INERT if is_service else role))
    if tag.name in _FEED_TEXT:
        url = _content(tag)
        # <slash:comments> holds a number.
        if url.text and not url.text.isdigit():
            found.link(url, LinkKind(_FEED_TEXT[tag.name]))
    elif tag.name in _FEED_MARKUP:
        found.scan_markup(replace(_content(tag), guess=True))
    elif tag.name in ("a", "img"):
        attributes.scan(found, tag)


def _element(found: Findings, tag: Tag) -> None:
    """An element of SVG, of XSLT, or of XHTML inside either."""
    if tag.name in (*_XSLT_LINKS, "link") and "href" in tag.attributes:
        if b"{" not in tag.get("href"):
            found.link(tag.value("href"), LinkKind(Role.ASSET))
        return
    for name, attribute in list(tag.attributes.items()):
        if name.endswith(":href") and name != "xlink:href":  # the prefix is the author's choice
            tag.attributes.setdefault("xlink:href", attribute)
        elif tag.get(name).count(b"{") and name in attributes.ROLES:
            del tag.attributes[name]  # an XSLT template
    attributes.scan(found, tag)
    if tag.name == "style":
        css.scan(found, _content(tag))
    elif tag.name == "script":
        scripts.scan_inline(found, _content(tag), "script")
