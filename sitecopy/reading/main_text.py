"""A page's title and its own text, without the menus and sidebars that frame every page."""

from __future__ import annotations

import re
from dataclasses import dataclass

import turbohtml

from sitecopy.links import charsets

_UNSEEN = "script, style, template, title, svg, select, textarea, datalist, iframe"
_ADDRESSED = "a[href], :is(img, video, audio, source, iframe, embed)[src], object[data]"
_MAIN = "main:not([hidden]), [role=main]"
_NAVIGATION = "nav, search, [role=navigation], [role=search]"
_AROUND_MAIN = "header, footer, [role=banner], [role=contentinfo]"
# Footnotes and warnings are asides too, so one of these goes only if it is mostly links.
_BESIDE = "aside, [role=complementary]"
_FRAME_NAMES = ("sidebar", "side-bar", "widget-area", "navbar", "menu", "nav", "footer")
_NAMED_FRAME = ", ".join(f"#{name}, .{name}" for name in _FRAME_NAMES)
_SIDEBAR = re.compile(r"side-?bar|widget")
_LAYOUT = turbohtml.PlainText(layout="strict", bullet="")


@dataclass(frozen=True, slots=True)
class PageText:
    title: str
    """That of the title element, or else the first heading."""
    text: str
    """One line for each paragraph, heading, item or row. No line is empty."""


def main_text(page: bytes, charset: str = "") -> PageText:
    """`charset` is the label in the page's Content-Type header.

    What is not known to be frame is kept. turbohtml's `main_content()` does the opposite: it picks
    the one densest block, which loses comments, tables and the other entries of a list.
    """
    return _read(_parse(page, charset))


def main_outline(page: bytes, charset: str = "") -> list[str]:
    """The title and the main text, with the address of each link and picture in its place.

    It is empty for a page that has no text of its own.
    """
    tree = _parse(page, charset)
    tree.remove("noscript")  # "Please turn on JavaScript" is no text of its own
    for element in tree.select(_ADDRESSED):
        address = element.attr("href") or element.attr("src") or element.attr("data")
        place = element.append if element.tag == "a" else element.insert_after
        place(turbohtml.Text(f" [{address}] "))
    found = _read(tree)
    return [found.title, *found.text.split("\n")] if found.text else []


def _parse(page: bytes, charset: str) -> turbohtml.Document:
    return turbohtml.parse(charsets.decode(page, charset).string, positions=False)


def title_of(tree: turbohtml.Document) -> str:
    heading = tree.select_one("title:not(svg title)") or tree.select_one("h1")
    return " ".join(heading.text.split()) if heading else ""


def main_part(tree: turbohtml.Document) -> turbohtml.Element:
    """The element that has the main text. All else is taken out of it."""
    tree.remove(_UNSEEN)
    for main in tree.select(_MAIN):
        if main.text.strip():
            return _without_frame(main, _NAVIGATION)
    # The header of an article belongs to it.
    around = f":is({_AROUND_MAIN}):not(article *, section *)"
    assert tree.root is not None  # the parser makes one
    return _without_frame(tree.root, f"{_NAVIGATION}, {around}")


def _read(tree: turbohtml.Document) -> PageText:
    title = title_of(tree)
    lines = (" ".join(line.split()) for line in main_part(tree).to_text(_LAYOUT).splitlines())
    return PageText(title, "\n".join(filter(None, lines)))


def _without_frame(root: turbohtml.Element, frame: str) -> turbohtml.Element:
    whole = len(root.text)
    for element in root.select(f"{_BESIDE}, {_NAMED_FRAME}"):
        is_listing = 2 * sum(len(link.text) for link in element.select("a")) > _length(element)
        # A restaurant's "menu" is its content, and "sidebar" may name a layout that has one.
        is_sidebar = bool(_SIDEBAR.search(f"{element.attr('id')} {element.attr('class')}"))
        is_minor = is_listing or (is_sidebar and not element.select_one("h1, article"))
        if is_minor and len(element.text) < whole:
            element.extract()
    for element in root.select(frame):
        element.extract()
    return root


def _length(element: turbohtml.Element) -> int:
    return sum(map(len, element.stripped_strings))
