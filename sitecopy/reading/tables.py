"""Finds the links by which a site sorts a table, where the page shows the whole of that table."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import parse_qsl

from sitecopy.web import urls

if TYPE_CHECKING:
    from turbohtml import Element

_PAGING_NAME = re.compile(r"next|prev|after|before|cursor|offset|page|start", re.IGNORECASE)
_FIRST_PAGE = ("", "0", "1")


class SortLink(NamedTuple):
    """A link in a column's heading to another view of the same page."""

    url: str
    label: str


def sort_links(markup: str, url: str, base: str = "") -> list[SortLink]:
    """None of a list that goes on over several pages, since its rows are not all here."""
    import turbohtml

    page, found = turbohtml.parse(markup, positions=False), list[SortLink]()
    base, ends = base or url, {"2"}
    for table in page.select("table"):
        rows = table.select(":scope > tr, :scope > * > tr")
        for number, row in enumerate(rows[:3]):
            links, data = _of_heading(row, url, base), _rows_under(row, rows[number + 1 :])
            if links and len(data) > 1:
                found += links
                # How a link to the next page may say where this one ended.
                ends |= {str(len(data)), str(len(data) + 1), *map(_label, _cells(data[-1]))}
    if not found:
        return []
    in_rows = set(page.select("td a[href]")) - set(page.select("td[colspan] a, tfoot a"))
    in_rows -= set(page.select("td:has(table) a"))  # the page's layout may be a table too
    others = [link for link in page.select("a[href], link[href]") if link not in in_rows]
    return [] if _is_paged(url, base, others, found, ends) else found


def _of_heading(row: Element, url: str, base: str) -> list[SortLink]:
    """A calendar's arrows and a row of years lead to other data, and have no word of their own."""
    cells = _cells(row)
    if any(cell.attr("colspan") not in (None, "1") for cell in cells):
        return []
    columns = [list(_views(cell.select("a[href]"), url, base)) for cell in cells]
    named = [views for views, cell in zip(columns, cells, strict=True) if views and _has_word(cell)]
    if len({views[0].url for views in named}) < 2:
        return []
    return [view for views in columns for view in views]


def _rows_under(heading: Element, rows: list[Element]) -> list[Element]:
    """Those with a cell for each column. None if a cell spans rows, which cannot then be moved."""
    width = len(_cells(heading))
    data = [row for row in rows if len(_cells(row)) == width and row.select(":scope > td")]
    spans = (cell.attr("rowspan") for row in rows for cell in _cells(row))
    return [] if any(span not in (None, "1") for span in spans) else data


def _is_paged(
    url: str, base: str, links: list[Element], sorts: list[SortLink], ends: set[str]
) -> bool:
    def is_a_place(name: str, value: str) -> bool:
        return value not in _FIRST_PAGE and (value in ends or bool(_PAGING_NAME.search(name)))

    own, sorting = _fields(url), {each.url for each in sorts}
    if any(_PAGING_NAME.search(name) and value not in _FIRST_PAGE for name, value in own):
        return True
    stem = re.escape(re.sub(r"(?:/page)?/\d+/?\Z|/\Z", "", url.partition("?")[0]))
    for link in links:
        target = urls.resolve(link.attr("href") or "", base) or ""
        if target == url or target in sorting or not re.match(rf"{stem}(?:[/?]|\Z)", target):
            continue
        is_view = urls.split(target).path == urls.split(url).path
        changed = _fields(target) - own if is_view else set()
        is_step = bool({"next", "prev"} & set((link.attr("rel") or "").split())) and is_view
        is_numbered = _label(link).isdecimal() and (is_view or _label(link) == "2")
        if is_step or is_numbered or any(is_a_place(*field) for field in changed):
            return True
    return False


def _views(links: list[Element], url: str, base: str) -> Iterator[SortLink]:
    for link in links:
        target = urls.resolve(link.attr("href") or "", base)
        if target and target != url and is_view_of(target, url):
            yield SortLink(target, _label(link))


def is_view_of(target: str, url: str) -> bool:
    address, mark, _ = target.partition("?")
    return bool(mark) and address == url.partition("?")[0]


def _fields(url: str) -> set[tuple[str, str]]:
    return set(parse_qsl(url.partition("?")[2].replace(";", "&"), keep_blank_values=True))


def _cells(row: Element) -> list[Element]:
    return row.select(":scope > th, :scope > td")


def _label(element: Element) -> str:
    return " ".join(element.text.split())


def _has_word(element: Element) -> bool:
    return any(map(str.isalpha, element.text))
