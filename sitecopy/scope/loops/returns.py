"""The way back to a list, carried in each link from it, so that every item has a URL per view.

`/item/7?back=sort%3Dname` and `/item/7?back=colour%3Dred` are one page, but for its "Back" link.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from html import escape
from urllib.parse import parse_qsl, quote, urlencode

from sitecopy.frontier.base import Memo
from sitecopy.scope.loops.markup import Markup
from sitecopy.scope.loops.model import Observation, print_of
from sitecopy.scope.loops.notes import Holds, Notes, cut
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link

_ALIKE = 12
"""So many ways back must have left pages of one pattern the same."""
_QUERY_IN_A_VALUE = re.compile(r"[?&][^&=]*=[^&]*(?:=|%3[Dd])[^&=]")
_NUMBER = re.compile(r"\d+")

_Fields = frozenset[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class _Carrier:
    """A URL with another page's query as the value of one parameter."""

    plain: str
    """The URL without that parameter."""
    name: str
    value: str
    carried: _Fields

    @property
    def pattern(self) -> str:
        parts = urls.split(self.plain)
        return f"{parts.origin}{_NUMBER.sub('*', parts.path + parts.query)} {self.name}"


def _fields(query: str) -> list[tuple[str, str]]:
    # Latin-1 keeps different bytes apart, whatever the site's encoding.
    return parse_qsl(query, keep_blank_values=True, encoding="latin-1")


def _stated(query: str) -> _Fields:
    return frozenset((name, value) for name, value in _fields(query) if value)


def _carrier(url: str) -> _Carrier | None:
    if not _QUERY_IN_A_VALUE.search(url):
        return None
    address, _, query = url.partition("?")
    fields = _fields(query)
    for name, value in fields:
        if carried := _stated(value.split("?", 1)[-1]):
            others = urlencode([field for field in fields if field[0] != name])
            return _Carrier(f"{address}?{others}", name, value, carried)
    return None


def may_carry(url: str) -> bool:
    return _carrier(url) is not None


def without_way_back(url: str) -> str:
    """A key for the page. It is not a URL to ask for."""
    carrier = _carrier(url)
    return carrier.plain.removesuffix("?") if carrier else url


def print_for(url: str, source: str, links: Sequence[Link]) -> str:
    """`Prints.unreturning`."""
    if not (carrier := _carrier(url)):
        return ""

    def unreturning(link: str) -> str:
        address, _, query = link.partition("?")
        kept = (
            field
            for field in _fields(query)
            if field[0] != carrier.name and field[1] and field not in carrier.carried
        )
        return f"{address}?{urlencode(list(kept))}"

    page = Markup.of(source)
    tags = page.tags
    for echo in (escape(carrier.value), carrier.value, quote(carrier.value, safe="")):
        tags = tags.replace(f'"{echo}"', '""')
    return print_of(page.text, tags, *sorted({unreturning(link.url) for link in links}))


@dataclass(frozen=True)
class _First:
    """The first URL under which a page came."""

    url: str = ""
    content: str = ""


@dataclass(frozen=True)
class _ReturnTally:
    """What other ways back have done to the pages of one pattern."""

    alike: int = 0
    differed: bool = False
    idle: tuple[str, ...] = ()
    """The carried parameters that have changed while the page stayed the same."""


class ReturnGuard:
    """Learns which parameter only says where the reader came from."""

    def __init__(self, memo: Memo, holds: Holds) -> None:
        self._memo = memo
        self._holds = holds
        self._firsts = Notes(memo, "return", _First)
        self._tallies = Notes(memo, "returns", _ReturnTally)

    def observe(self, seen: Observation) -> str:
        """Gives an earlier URL, if this is the same page with another way back."""
        self._note_origin(seen.url, (link.url for link in seen.links))
        mine = self._way_back(seen.url)
        if not mine:
            return ""
        content = seen.prints.unreturning or seen.digest
        first = self._firsts.get(f"{mine.plain} {mine.name}")
        if first.url in ("", seen.url):
            self._firsts.put(f"{mine.plain} {mine.name}", _First(seen.url, content))
            return ""
        tally = self._tallies.get(mine.pattern)
        if content != first.content:
            self._tallies.put(mine.pattern, replace(tally, differed=True))
            return ""
        idle = tuple(sorted({*tally.idle, *_changed(mine, first.url)}))
        self._tallies.put(mine.pattern, replace(tally, alike=tally.alike + 1, idle=idle))
        return first.url if self._holds(first.url) else ""

    def judge(self, url: str) -> Refusal | None:
        if not (mine := self._way_back(url)):
            return None
        first = self._firsts.get(f"{mine.plain} {mine.name}").url
        tally = self._tallies.get(mine.pattern)
        if first in ("", url) or tally.differed or tally.alike < _ALIKE:
            return None
        if not (_changed(mine, first).issubset(tally.idle) and self._holds(first)):
            return None
        return cut(f"{mine.name} only holds the way back to a list", same_as=first)

    def _note_origin(self, url: str, links: Iterable[str]) -> None:
        """Remember a page that puts its own query into its links."""
        query = url.partition("?")[2]
        if not (own := _stated(query)):
            return
        for carrier in filter(None, map(_carrier, links)):
            if carrier.carried == own:
                self._memo.set(_origin_key(carrier), "1")
                return

    def _way_back(self, url: str) -> _Carrier | None:
        """A query that no page has had may be a way forward, as in `/go?to=/item?id=7`."""
        carrier = _carrier(url)
        return carrier if carrier and self._memo.get(_origin_key(carrier)) else None


def _origin_key(carrier: _Carrier) -> str:
    return f"returns-to {carrier.name} {urlencode(sorted(carrier.carried))}"


def _changed(mine: _Carrier, url: str) -> set[str]:
    """The names of the carried parameters in which the two differ."""
    theirs = _carrier(url)
    return {name for name, _ in mine.carried ^ (theirs.carried if theirs else frozenset())}
