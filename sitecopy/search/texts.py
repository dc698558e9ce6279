"""Reads one page for the index: its lines, the links that they consist of, and what it hides."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import chain

import turbohtml
from turbohtml import Element

from sitecopy.links import charsets
from sitecopy.reading import hidden
from sitecopy.reading.hidden import StyleEffect, StyleRule
from sitecopy.reading.main_text import lines_of, main_part, title_of
from sitecopy.search.repeats import LinkLine, PageWording
from sitecopy.site.snapshot import Site
from sitecopy.store import captures
from sitecopy.store.bodies import DamagedBody
from sitecopy.web import urls

# Unicode keeps these for a program's own use. They stand around a link's number, before its text.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARK = re.compile(f"{_OPEN}(\\d{{1,9}}){_CLOSE}")
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_OUTWARD = "a[href]:not([href^='#'])"
_DEEPEST_IMPORT = 3
_LONG = 300
"""Characters."""


class TextReader:
    """Remembers the site's style sheets from one page to the next."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._sheet = lru_cache(maxsize=64)(self._read_sheet)
        self._inline = lru_cache(maxsize=64)(hidden.rules_in)
        self._page_at = lru_cache(maxsize=4096)(self._find_page)

    def read(self, url: str, body: bytes, charset: str) -> PageWording:
        markup = charsets.decode(body, charset).string.replace(_OPEN, "")
        tree = turbohtml.parse(markup, positions=False)
        base = urls.resolve(_href(tree.select_one("base[href]")), url) or url

        def page_at(link: Element | None) -> str:
            address = _href(link).partition("#")[0]
            return self._page_at(urls.resolve(address, base) or "") if address else ""

        title, has_scripts = title_of(tree), bool(tree.select_one("script, [onclick]"))
        canonical = page_at(tree.select_one("link[rel~=canonical i]"))
        rules = self._rules(tree, base)
        main = main_part(tree)
        unseen = _take_out(main, hidden.hidden_in(tree, main, rules))
        lines, entries = _lines(main, page_at)
        # With no script, nothing can show what is hidden.
        return PageWording(url, title, lines, entries, unseen if has_scripts else [], canonical)

    def _find_page(self, url: str) -> str:
        capture = self._site.final(url) if url else None
        return capture.url if capture else ""

    def _rules(self, tree: turbohtml.Document, base: str) -> list[StyleRule]:
        rules: list[StyleRule] = []
        for element in tree.select("style, link[rel=stylesheet i]:not([disabled])"):
            media = element.attr("media") or ""
            if element.tag == "style":
                rules += self._inline(element.text, media)
            elif url := urls.resolve(_href(element), base):
                rules += self._sheet(url, media, 0)
        return rules

    def _read_sheet(self, url: str, media: str, depth: int) -> list[StyleRule]:
        sheet = self._site.final(url)
        if sheet is None or sheet.content.media_type != "text/css" or depth > _DEEPEST_IMPORT:
            return []
        with suppress(DamagedBody):
            css = (self._site.read(url) or b"").decode(errors="replace")
            document = captures.document(self._site.store, sheet) if "@import" in css else None
            links = document.links if document else ()
            # An import that names a medium may be for print.
            is_plain = not re.search(r"""@import[^;]{1,500}["')]\s*[a-z]+[^;"')]{0,99};""", css)
            imported = (self._sheet(link.url, media, depth + 1) for link in links if is_plain)
            return list(dict.fromkeys(chain(*imported, hidden.rules_in(css, media))))
        return []


def _href(element: Element | None) -> str:
    return (element.attr("href") or "") if element else ""


def _take_out(main: Element, found: dict[Element, StyleEffect]) -> list[str]:
    """Removes hidden elements, and gives the lines of those that a script may show."""
    sizes = {element: _size(element) for element in found if element.tag != "body"}
    # What is clipped at such length is no label for a screen reader: it waits to be slid in.
    waiting = {e for e, size in sizes.items() if found[e] is StyleEffect.HIDES or size > _LONG}
    outermost = [e for e in sizes if e in waiting and waiting.isdisjoint(e.ancestors)]
    # A page that hides most of itself is a slide show, or does so only while it loads.
    if outermost and sum(map(sizes.__getitem__, outermost)) > max(_LONG, 0.75 * _size(main)):
        outermost = []
    for element in sizes.keys() - waiting:
        element.clear()
    lines = [line for element in outermost for line in lines_of(element)]
    for element in outermost:
        element.clear()
    return lines


def _size(element: Element) -> int:
    return len("".join(element.text.split()))


def _lines(
    main: Element, page_at: Callable[[Element], str]
) -> tuple[list[str], dict[int, LinkLine]]:
    """A link that is much of its line gets a line of its own, and is an entry by that number."""
    links = [(link, own[0]) for link in main.select(_OUTWARD) if (own := lines_of(link))]
    for number, (link, _) in enumerate(links):
        first = next(
            (n for n in link.descendants if isinstance(n, turbohtml.Text) and n.text.strip()), None
        )
        if first:
            first.insert_before(turbohtml.Text(f"{_OPEN}{number}{_CLOSE}"))
    lines: list[str] = []
    entries: dict[int, LinkLine] = {}
    for marked in lines_of(main):
        line = " ".join(_MARK.sub("", marked).split())
        among = (links[int(number)] for number in _MARK.findall(marked) if int(number) < len(links))
        link, label = max(among, key=lambda each: len(each[1]), default=(main, ""))
        if label and 3 * len(label) >= len(line) and label in line and (target := page_at(link)):
            before, _, after = line.partition(label)
            is_inside_word = before[-1:].isalnum() or after[:1].isalnum()
            if not is_inside_word:
                lines += [before.strip()] if _has_words(before) else []
                is_heading = bool(link.closest(_HEADINGS) or link.select_one(_HEADINGS))
                entries[len(lines)] = LinkLine(target, is_heading)
                lines.append(before * (not _has_words(before)) + label)
                if not _has_words(after):
                    lines[-1] += after
                    continue
                line = after.strip()
        lines += [line] if line else []
    return lines, entries


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
