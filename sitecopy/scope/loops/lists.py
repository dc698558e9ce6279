"""A list that can be sorted and filtered, so that a few rows have a great many views."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from html import unescape
from zlib import crc32

from sitecopy.frontier.base import Memo
from sitecopy.scope.loops import returns
from sitecopy.scope.loops.markup import Markup
from sitecopy.scope.loops.model import Observation
from sitecopy.scope.loops.notes import Notes, cut
from sitecopy.site.refusal import Refusal
from sitecopy.web.documents import Link

_IDLE_ORDERS = 300
"""So many sorted views must have shown nothing new before any is cut."""
_IDLE_SELECTIONS = 2000
_ORDERS_OF_A_SELECTION = 24
"""So many in a row, of one page of one selection. The list's usual order is among the first."""
_MOST_REMEMBERED = 1 << 19
_HASH_DIGITS = 8

_SORTS = re.compile(r"(?:^|[^a-z])(?:sort|order)|(?:sort|order)(?:by|ing)?$|^dir(?:ection)?$", re.I)
_ROW = re.compile(r"<tr\b[^<>]*>\s*(<th\b.{0,20000}?)(?=</tr|<tr\b|</thead)", re.I | re.DOTALL)
_QUERY_LINK = re.compile(r"""\shref=["']?[^\s"'<>?]*\?([^\s"'<>#]+)""", re.IGNORECASE)
_WORD = re.compile(r"\w+")


def _fields(url: str) -> list[str]:
    return [field for field in url.partition("?")[2].split("&") if field]


def _name(field: str) -> str:
    return field.partition("=")[0]


def views_among(url: str, links: Iterable[str]) -> list[str]:
    """The links to the page's own address with a query."""
    start = url.partition("?")[0] + "?"
    return [link for link in links if link.startswith(start)]


def prints(url: str, source: str, links: Sequence[Link]) -> tuple[str, str]:
    """`Prints.sorters` and `Prints.words`."""
    views = set(views_among(url, (link.url for link in links)))
    names = {_name(field) for view in views for field in _fields(view)}
    sorters = set(filter(_SORTS.search, names)) | (names & _varied_in_headings(source))
    # A view with no rows has no headings, but its links still keep its filters.
    own = set(_fields(url))
    if not (sorters or sum(not own.isdisjoint(_fields(view)) for view in views) > 1):
        return "", ""
    words = set(_WORD.findall(Markup.of(source).text))
    words |= {returns.without_way_back(link.url) for link in links if link.url not in views}
    hashes = (f"{crc32(word.encode(errors='replace')):08x}" for word in words)
    return "&".join(sorted(sorters)), "".join(sorted(hashes))


def _varied_in_headings(source: str) -> set[str]:
    """The parameters in which the links of a table's column headings differ from each other."""
    varied: set[str] = set()
    for row in _ROW.findall(source):
        if "<td" in row.lower():
            continue
        fields = defaultdict[str, set[str]](set)
        for query in _QUERY_LINK.findall(row):
            for field in _fields("?" + unescape(query)):
                fields[_name(field)].add(field)
        varied |= {name for name, seen in fields.items() if len(seen) > 1}
    return varied


@dataclass(frozen=True, slots=True)
class _View:
    address: str
    filters: frozenset[str]
    """Every field but those that sort, so the page's number too."""
    is_sorted: bool

    @classmethod
    def of(cls, url: str, sorters: Collection[str]) -> _View:
        fields = frozenset(_fields(url))
        filters = frozenset(field for field in fields if _name(field) not in sorters)
        return cls(url.partition("?")[0], filters, filters != fields)

    @property
    def selection(self) -> str:
        return f"{self.address}?{'&'.join(sorted(self.filters))}"

    def wider(self) -> list[_View]:
        return [replace(self, filters=self.filters - {field}) for field in self.filters]


@dataclass(frozen=True)
class _List:
    """An idle view showed nothing new. They are counted in a row, unless the name says in all."""

    sorters: tuple[str, ...] = ()
    idle_orders: int = 0
    idle_orders_in_all: int = 0
    idle_selections: int = 0


@dataclass(frozen=True)
class _ListSelection:
    is_known: bool = False
    """It was fetched, or cut."""
    has_unsorted: bool = False
    idle_orders: int = 0


class ListGuard:
    """Counts the views of a list that show no word and no link that an earlier one did not."""

    def __init__(self, memo: Memo) -> None:
        self._lists = Notes(memo, "list", _List)
        self._selections = Notes(memo, "list-selection", _ListSelection)
        # Too many for the memo. One that is forgotten counts as new, so more is fetched.
        self._shown: set[int] = set()

    def observe(self, seen: Observation) -> None:
        address = seen.url.partition("?")[0]
        if not (seen.prints.sorters or "?" in seen.url):
            return
        before = self._lists.get(address)
        sorters = tuple(sorted({*before.sorters, *_fields("?" + seen.prints.sorters)}))
        if not sorters:
            return
        view = _View.of(seen.url, sorters)
        is_idle = not self._shows_more(address, seen)
        listing = replace(before, sorters=sorters)
        selection = self._selections.get(view.selection)
        if not selection.is_known:
            listing = replace(listing, idle_selections=_run(before.idle_selections, is_idle))
        if view.is_sorted:
            listing = replace(listing, idle_orders=_run(before.idle_orders, is_idle))
            if is_idle:
                listing = replace(listing, idle_orders_in_all=before.idle_orders_in_all + 1)
            selection = replace(selection, idle_orders=_run(selection.idle_orders, is_idle))
        else:
            selection = replace(selection, has_unsorted=True)
        self._lists.put(address, listing)
        self._selections.put(view.selection, replace(selection, is_known=True))

    def judge(self, url: str) -> Refusal | None:
        address, _, query = url.partition("?")
        listing = self._lists.get(address) if query else _List()
        if not listing.sorters:
            return None
        view = _View.of(url, listing.sorters)
        selection = self._selections.get(view.selection)
        if view.is_sorted and listing.idle_orders_in_all >= _IDLE_ORDERS:
            is_exhausted = listing.idle_orders >= _IDLE_ORDERS and selection.has_unsorted
            if selection.idle_orders >= (1 if is_exhausted else _ORDERS_OF_A_SELECTION):
                names = ", ".join(listing.sorters)
                return cut(f"{address} shows the same rows in further orders ({names})")
        if listing.idle_selections >= _IDLE_SELECTIONS and self._combines(view):
            self._selections.put(view.selection, replace(selection, is_known=True))
            return cut(f"{address} shows the same rows under further combinations of filters")
        return None

    def _combines(self, view: _View) -> bool:
        """Whether two of its filters can each be left off.

        `?forum=5&page=9` is no combination if the site has no `?page=9`.
        """
        return sum(self._selections.get(wider.selection).is_known for wider in view.wider()) > 1

    def _shows_more(self, address: str, seen: Observation) -> bool:
        """A view that links to no others is compared as a whole."""
        words = seen.prints.words
        pieces = [words[at : at + _HASH_DIGITS] for at in range(0, len(words), _HASH_DIGITS)]
        if len(self._shown) > _MOST_REMEMBERED:
            self._shown.clear()
        count = len(self._shown)
        whole = seen.prints.unechoed or seen.digest
        self._shown.update(hash((address, piece)) for piece in pieces or [whole])
        return len(self._shown) > count


def _run(length: int, goes_on: bool) -> int:
    return length + 1 if goes_on else 0
