"""Filters that come in any order, so that a few selections have a great many URLs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from urllib.parse import unquote_plus

from sitecopy.frontier.base import Memo
from sitecopy.scope.loops.markup import Markup
from sitecopy.scope.loops.model import Observation, print_of
from sitecopy.scope.loops.notes import Holds, Notes, cut
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

_MOST_FILTERS = 24
_MOST_VARIANTS = 8
_ALIKE_OF_A_SIZE = 8
"""So many reorderings of as many filters must have given the same page."""
_ECHOES = 400
"""So many may be fetched that differ only in the order in which they repeat their filters."""

_JOINER = re.compile(r",|\||%2C|%7C", re.IGNORECASE)
_PATH_JOINER = re.compile(r"[/,+;]|%2C", re.IGNORECASE)
_POSITIONAL = re.compile(r"\d*|.*\.\w{1,5}")
_INDEX = re.compile(r"(?:\[|%5B)\d+(?:\]|%5D)", re.IGNORECASE)
_WORD = re.compile(r"([^\W_]+)")


@dataclass(frozen=True, slots=True)
class _Selection:
    place: str
    """The page, or the top directory, whose filters these are."""
    filters: tuple[str, ...]
    """In the URL's order."""
    key: str
    """The same for every order."""

    @property
    def size(self) -> int:
        return len(set(self.filters))


@lru_cache(maxsize=4096)
def _selection(url: str) -> _Selection:
    parts = urls.split(url)
    if parts.query:
        filters = []
        for field in filter(None, parts.query[1:].split("&")):
            name, equals, values = field.partition("=")
            name = _INDEX.sub("[]", name)
            filters += [name + equals + value for value in _JOINER.split(values)]
        if len(filters) > 1:
            place = parts.origin + parts.path
            return _Selection(place, tuple(filters), f"{place}?{'&'.join(sorted(set(filters)))}")
    # Numbers and file names have their meaning from where they stand, as in /2020/01/02/.
    segments = _PATH_JOINER.split(parts.path)
    filters = [segment for segment in segments if not _POSITIONAL.fullmatch(segment)]
    if len(filters) < 2:
        return _Selection(url, tuple(filters), url)
    ordered = iter(sorted(filters))
    key = "/".join(s if _POSITIONAL.fullmatch(s) else next(ordered) for s in segments)
    place = f"{parts.origin}/{filters[0]}/"
    return _Selection(place, tuple(filters), parts.origin + key + parts.query)


def _has_order(selection: _Selection) -> bool:
    return 2 <= len(selection.filters) <= _MOST_FILTERS


def may_be_filtered(url: str, links: Sequence[str]) -> bool:
    """Whether the page has filters, and offers to add, drop or change one."""
    mine = _selection(url)
    if not _has_order(mine):
        return False
    if urls.split(url).query:
        return True
    own = set(mine.filters)
    return any(
        own != (theirs := set(_selection(link).filters)) and len(own - theirs) <= 1
        for link in links
    )


def prints(url: str, source: str, links: Sequence[Link]) -> tuple[str, str]:
    """`Prints.unordered` and `Prints.unechoed`."""
    page, parts = Markup.of(source), urls.split(url)
    pages = parts.origin + (parts.path if parts.query else "/")
    own = set(_WORD.findall(unquote_plus(" ".join(_selection(url).filters)).lower()))
    unordered, unechoed = set(), set()
    for link in links:
        if link.role not in (Role.PAGE, Role.INERT):
            unordered.add(link.url)
            unechoed.add(link.url)
            continue
        theirs = urls.split(link.url)
        is_listing = theirs.path == parts.path or (not parts.query and link.url.startswith(pages))
        unordered.add(_selection(link.url).key if is_listing else link.url)
        words = _WORD.findall(unquote_plus(unquote_plus(link.url)))
        unechoed.add(" ".join(sorted(set(words))))

    def without_own(text: str) -> str:
        return " ".join(word for word in _WORD.findall(text.lower()) if word not in own)

    tags = sorted(set(map(without_own, page.tags.split("\n"))))
    return (
        print_of(page.text, page.tags, *sorted(unordered)),
        print_of(without_own(page.text), *tags, *sorted(unechoed)),
    )


@dataclass(frozen=True)
class _Variants:
    """The different pages that one selection has given, in three parallel rows."""

    urls: tuple[str, ...] = ()
    contents: tuple[str, ...] = ()
    unechoed: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Tally:
    """What reordering has done."""

    alike: int = 0
    echoed: int = 0
    differed: int = 0


class FilterGuard:
    """Learns, for each page and each two of its filters, whether their order matters."""

    def __init__(self, memo: Memo, holds: Holds) -> None:
        self._holds = holds
        self._variants = Notes(memo, "selection", _Variants)
        self._tallies = Notes(memo, "order", _Tally)

    def observe(self, seen: Observation) -> str:
        """Gives an earlier URL, if this is the same page with its filters in another order."""
        mine = _selection(seen.url)
        if not (seen.is_page and _has_order(mine)):
            return ""
        known = self._variants.get(mine.key)
        if seen.url in known.urls:
            return ""
        # The same bytes in another directory may link to other files.
        content = seen.prints.unordered or print_of(seen.digest, *(link.url for link in seen.links))
        unechoed = seen.prints.unechoed or content
        if content in known.contents:
            twin = known.urls[known.contents.index(content)]
            self._count(mine, _selection(twin), _Tally(alike=1))
            return twin if self._holds(twin) else ""
        if unechoed in known.unechoed:
            twin = known.urls[known.unechoed.index(unechoed)]
            self._count(mine, _selection(twin), _Tally(echoed=1))
            return ""
        if known.urls:
            self._blame(mine, _selection(known.urls[0]))
        if len(known.urls) < _MOST_VARIANTS:
            more = _Variants(
                (*known.urls, seen.url), (*known.contents, content), (*known.unechoed, unechoed)
            )
            self._variants.put(mine.key, more)
        return ""

    def judge(self, url: str) -> Refusal | None:
        mine = _selection(url)
        known = self._variants.get(mine.key).urls if _has_order(mine) else ()
        if url in known:
            return None
        for twin in known:
            theirs = _selection(twin)
            place = _common_place(mine, theirs)
            size = self._tallies.get(f"{place} {mine.size}")
            if size.differed or size.alike + size.echoed < _ALIKE_OF_A_SIZE:
                continue
            swaps = [self._tallies.get(swap) for swap in _swaps(mine, theirs)]
            if not swaps or any(s.differed or not (s.alike or s.echoed) for s in swaps):
                continue
            reason = f"{place} takes its filters in any order"
            if not any(tally.echoed for tally in (size, *swaps)):
                return cut(reason, same_as=twin if self._holds(twin) else "")
            if self._tallies.get(place).echoed >= _ECHOES:
                return cut(f"{reason}, and only repeats them in that order")
        return None

    def _count(self, mine: _Selection, theirs: _Selection, more: _Tally) -> None:
        place = _common_place(mine, theirs)
        for key in (place, f"{place} {mine.size}", *_swaps(mine, theirs)):
            tally = self._tallies.get(key)
            total = _Tally(
                tally.alike + more.alike, tally.echoed + more.echoed, tally.differed + more.differed
            )
            self._tallies.put(key, total)

    def _blame(self, mine: _Selection, theirs: _Selection) -> None:
        """Two filters whose order is known to matter explain the difference, and clear the rest."""
        swaps = {key: self._tallies.get(key) for key in _swaps(mine, theirs)}
        if any(tally.differed and not (tally.alike or tally.echoed) for tally in swaps.values()):
            return
        untried = [key for key, tally in swaps.items() if not (tally.alike or tally.echoed)]
        for key in untried:
            self._tallies.put(key, replace(swaps[key], differed=1))
        if not untried:
            self._count(mine, theirs, _Tally(differed=1))


def _common_place(one: _Selection, other: _Selection) -> str:
    return one.place if one.place == other.place else urls.split(one.place).origin + "/"


def _swaps(one: _Selection, other: _Selection) -> set[str]:
    """Keys for the pairs of filters that have changed places, and for filters that are repeated."""
    pairs = set(combinations(one.filters, 2)) ^ set(combinations(other.filters, 2))
    mine, theirs = Counter(one.filters), Counter(other.filters)
    pairs.update((name, name) for name in mine if mine[name] != theirs[name])
    place = _common_place(one, other)
    return {f"{place} {min(pair)} {max(pair)}" for pair in pairs}
