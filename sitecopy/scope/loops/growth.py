"""A path or query that grows with each link, while the page stays the same."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from urllib.parse import quote, unquote

from sitecopy.frontier.base import Memo
from sitecopy.scope.loops import markup, stamps
from sitecopy.scope.loops.markup import Markup
from sitecopy.scope.loops.model import Observation, print_of
from sitecopy.scope.loops.notes import AliasLeads, Notes, cut
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

_NUMBER = re.compile(r"[0-9]+")


def deeper_links(url: str, links: Sequence[str]) -> list[str]:
    parts = urls.split(url)
    is_nested = parts.query or parts.path.count("/") > 2
    return [link for link in links if _extends(url, link)] if is_nested else []


def prints(url: str, page: Markup, links: Sequence[Link]) -> tuple[str, str]:
    """`Prints.unplaced` and `Prints.outline`."""
    parts = urls.split(url)
    target, place = parts.path + parts.query, parts.origin + parts.directory

    def unplaced(source: str) -> str:
        for echo in (target, parts.path, parts.directory, parts.path.strip("/")):
            if len(echo) > 1:
                for written in (escape(echo), echo, unquote(echo), quote(echo, safe="")):
                    source = source.replace(written, "/")
        return source

    steps, others = [], set()
    for link in links:
        if link.role <= Role.FRAME and _extends(url, link.url):
            steps.append(link.url[len(place) :].partition("?")[0])
        elif url.startswith(link.url):
            continue  # the way back up
        elif link.relative or link.url.startswith(place):
            others.add(unplaced(urls.split(stamps.without_evident(link.url)).query))
            others.add(urls.split(link.url).file)
        else:
            others.add(unplaced(stamps.without_evident(link.url)))
    text, tags = unplaced(page.text), unplaced(page.tags)
    return (
        print_of(parts.host, text, tags, *steps, *sorted(others)),
        print_of(parts.host, _NUMBER.sub("", text + markup.untokened(tags)), *sorted(others)),
    )


def _nesting(url: str) -> int:
    return sum(map(url.count, "/?&%;"))


def _extends(url: str, link: str) -> bool:
    """Whether `link` could be the next step of a URL that grows."""
    if len(link) <= len(url):
        return False
    parts = urls.split(url)
    if parts.query and link.startswith(url[: -len(parts.query) + 1 or None]):
        return _nesting(link) > _nesting(url)
    place = parts.origin + parts.directory
    return link.startswith(place) and "/" in link[len(place) :].partition("?")[0]


@dataclass(frozen=True)
class _Copies:
    """Where one page has come."""

    depths: tuple[int, ...] = ()
    pages: int = 0


@dataclass(frozen=True, slots=True)
class _Limit:
    """A loop shows as one page at many depths, or as very many copies of it at a few."""

    depths: int
    pages: int
    at_depths: int

    def is_passed(self, copies: _Copies) -> bool:
        depths = len(copies.depths)
        return depths > self.depths or (depths >= self.at_depths and copies.pages > self.pages)


_SAME_PAGE = _Limit(depths=12, pages=200, at_depths=3)
_SAME_OUTLINE = _Limit(depths=40, pages=500, at_depths=7)


class GrowthGuard:
    """Counts the depths at which a page comes, for as long as the files beside it are the same."""

    def __init__(self, memo: Memo) -> None:
        self._copies = Notes(memo, "copies", _Copies)
        self._leads = AliasLeads(memo, "copies-lead")

    def observe(self, seen: Observation) -> bool:
        """Whether the page's deeper links lead only to itself."""
        url, prints = seen.url, seen.prints
        for key in self._leads.news_for(url, prints.outline or seen.digest).split():
            self._copies.put(key, _Copies())
        if not prints.unplaced:
            return False
        same, similar = self._count(prints.unplaced, url), self._count(prints.outline, url)
        if similar.pages > 1:
            parts = urls.split(url)
            beside = (
                link.url
                for link in seen.links
                if (link.relative or link.url.startswith(parts.origin + parts.directory))
                and not (link.role is Role.PAGE and _extends(url, link.url))
            )
            self._leads.watch(beside, f"{prints.unplaced} {prints.outline}")
        return _SAME_PAGE.is_passed(same) or _SAME_OUTLINE.is_passed(similar)

    def judge(self, page: str, link: str) -> Refusal | None:
        """For a link on a page of which `observe` said so."""
        if not _extends(page, link):
            return None
        parts = urls.split(page)
        start = parts.origin + "/".join(parts.path.split("/")[:3])
        return cut(f"{start}… grows while its page stays the same")

    def _count(self, key: str, url: str) -> _Copies:
        before = self._copies.get(key)
        copies = _Copies(tuple(sorted({*before.depths, _nesting(url)})), before.pages + 1)
        self._copies.put(key, copies)
        return copies
