"""A page's title and its own text, without the menus and sidebars that frame every page."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

import turbohtml

from sitecopy.links import charsets
from sitecopy.reading import content
from sitecopy.reading.content import Frame

FEWEST_WORDS = 3
"""Fewer are a label or a date, and no text."""

_BLOCKS = "div, section, aside, header, footer, p, ul, ol, form"
_UNSEEN = "script, style, template, title, svg, select, textarea, datalist, iframe"
_ADDRESSED = "a[href], :is(img, video, audio, source, iframe, embed)[src], object[data]"
_MAIN = "main:not([hidden]), [role=main]"
NAVIGATION = "nav, search, [role=navigation], [role=search]"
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


def main_part(tree: turbohtml.Document, frame: Frame | None = None) -> turbohtml.Element:
    """The element that has the main text. All else is taken out of it.

    Markup only hints at the frame. Given the `frame` that the site's pages were measured to share,
    what is the page's own stays, wherever it stands and whatever it is called.
    """
    tree.remove(_UNSEEN)
    assert tree.root is not None  # the parser makes one
    main = next((each for each in tree.select(_MAIN) if each.text.strip()), None)
    root = main or tree.root
    # The header of an article belongs to it.
    around = [] if main else root.select(f":is({_AROUND_MAIN}):not(article *, section *)")
    minor = _minor_parts(root)
    if main and frame is not None:
        root = tree.select_one("body") or tree.root
        around = _all_but(main, root)
    root.remove(NAVIGATION)
    for element in [*around, *minor]:
        # Links that stand around the content lead to other pages, though they differ on each.
        has_links_of_own = main is not None and element in minor
        if frame is None or not _keep_own(element, frame, with_links=has_links_of_own):
            element.extract()
    return root


def own_words(element: turbohtml.Element, frame: Frame, *, with_links: bool = False) -> list[str]:
    """The words of those lines in an element that are mostly not the frame's."""
    words = Counter[str]()
    for line in element.to_text(_LAYOUT).splitlines():
        runs = content.runs_in(line)
        if 2 * sum(run not in frame for run in runs) > len(runs):
            words.update(content.words_in(line))
    for link in (
        [] if with_links else [element] if element.tag == "a" else element.select("a[href]")
    ):
        words -= Counter(content.words_in(link.to_text(_LAYOUT)))
    return list(words.elements())


def _keep_own(element: turbohtml.Element, frame: Frame, *, with_links: bool) -> bool:
    """Take the frame's blocks out of an element. False if next to nothing would be left."""
    if len(own_words(element, frame, with_links=with_links)) < FEWEST_WORDS:
        return False
    for block in element.select(_BLOCKS):
        if block.text.strip() and not own_words(block, frame, with_links=True):
            block.extract()
    return True


def _all_but(main: turbohtml.Element, root: turbohtml.Element) -> list[turbohtml.Element]:
    """The largest elements in `root` that do not hold `main`."""
    path = [main, *takewhile(lambda each: each != root, main.ancestors)]
    beside = (node for step in path if step.parent for node in step.parent.children)
    return [node for node in beside if isinstance(node, turbohtml.Element) and node not in path]


def lines_of(element: turbohtml.Element) -> list[str]:
    """One for each paragraph, heading, item or row. None is empty."""
    lines = (" ".join(line.split()) for line in element.to_text(_LAYOUT).splitlines())
    return list(filter(None, lines))


def _read(tree: turbohtml.Document) -> PageText:
    title = title_of(tree)
    return PageText(title, "\n".join(lines_of(main_part(tree))))


def _minor_parts(root: turbohtml.Element) -> list[turbohtml.Element]:
    whole, found = len(root.text), []
    for element in root.select(f"{_BESIDE}, {_NAMED_FRAME}"):
        is_listing = 2 * sum(len(link.text) for link in element.select("a")) > _length(element)
        # A restaurant's "menu" is its content, and "sidebar" may name a layout that has one.
        is_sidebar = bool(_SIDEBAR.search(f"{element.attr('id')} {element.attr('class')}"))
        is_minor = is_listing or (is_sidebar and not element.select_one("h1, article"))
        if is_minor and len(element.text) < whole:
            found.append(element)
    return found


def _length(element: turbohtml.Element) -> int:
    return sum(map(len, element.stripped_strings))
