"""Which pages an export for reading has, and in what order."""

from __future__ import annotations

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from sitecopy.errors import Exit, SitecopyError
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, renderings
from sitecopy.store.records import Capture
from sitecopy.web import limits, media, urls
from sitecopy.web.documents import Role

_DIRECTORY_PAGE = re.compile(r"/(?:(?:index|default)\.\w+)?$")


class _Kinship(IntEnum):
    """Where a link leads. A chapter's list of its sections counts for more than the site's index
    of words, and that for more than a link to another chapter.
    """

    CLOSE = 0
    """To the same directory, or to the first page of one in it."""
    BELOW = 1
    ELSEWHERE = 2


class _Mention(NamedTuple):
    kinship: _Kinship
    number: int
    source: int
    page: Capture


class TableOfContents:
    """A site's pages, each once however many addresses it has."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._pages: dict[str, Capture] = {}
        for version in site.versions():
            if (capture := version.shown_capture) and _is_page(capture):
                self._pages.setdefault(self._name(version.url, capture), capture)

    def page_at(self, url: str) -> Capture | None:
        """The page that a link to `url` opens. It is the same for all of a page's addresses."""
        capture = self._site.final(url)
        return self._pages.get(self._name(url, capture)) if capture else None

    def chosen(self, wanted: Sequence[str]) -> list[Capture]:
        """The pages at these URLs or, if there are none, all pages in the site's order."""
        if not self._pages:
            raise SitecopyError("the copy has no HTML page to export", Exit.FILE)
        found: dict[int, Capture] = {}
        for url in wanted:
            if (page := self.page_at(url)) is None:
                problem = f"--page {url}: the copy has no such page; `sitecopy list` shows its URLs"
                raise SitecopyError(problem, Exit.USAGE)
            found[page.id] = page
        return list(found.values() if wanted else self._in_order())

    def _in_order(self) -> Iterator[Capture]:
        """The pages as in a book: each, then those that it introduces, in its links' order."""
        starts = filter(None, map(self.page_at, self._site.run.options.start))
        placed: set[int] = set()
        for first in (*starts, *self._pages.values()):
            if first.id not in placed:
                introduced = self._introductions(first, placed)
                stack = [first]
                while stack:
                    yield (page := stack.pop())
                    stack += reversed(introduced.get(page.id, []))

    def _introductions(self, first: Capture, placed: set[int]) -> dict[int, list[Capture]]:
        """Gives each page to one that links to it: the closest kin, and then the first found."""
        introduced = defaultdict[int, list[_Mention]](list)
        best: dict[int, _Kinship] = {}
        waiting = [_Mention(_Kinship.CLOSE, 0, 0, first)]
        numbers = count(1)
        while waiting:
            mention = heapq.heappop(waiting)
            source = mention.page
            if source.id in placed:
                continue
            placed.add(source.id)
            introduced[mention.source].append(mention)
            for page in self._linked_from(source):
                kinship = _Kinship.CLOSE if source is first else _kinship(source.url, page.url)
                if page.id not in best or kinship < best[page.id]:
                    best[page.id] = kinship
                    heapq.heappush(waiting, _Mention(kinship, next(numbers), source.id, page))
        return {
            source: [mention.page for mention in sorted(mentions, key=attrgetter("number"))]
            for source, mentions in introduced.items()
        }

    def _linked_from(self, page: Capture) -> Iterator[Capture]:
        document = captures.document(self._site.store, page)
        rendering = renderings.get(self._site.store, page, self._site.run.id)
        for link in (
            *(document.links if document else ()),
            *(rendering.links if rendering else ()),
        ):
            is_shown = link.role in (Role.PAGE, Role.FRAME) and link.tag != "link"
            if is_shown and (target := self._pages.get(self._site.place(link.url)[0] or link.url)):
                yield target

    def _name(self, url: str, capture: Capture) -> str:
        return self._site.place(url)[0] or capture.url


def _is_page(capture: Capture) -> bool:
    content = capture.content
    return content.media_type in media.HTML and content.size <= limits.DOCUMENT_SIZE


def _kinship(source: str, target: str) -> _Kinship:
    ours, theirs = urls.split(source), urls.split(target)
    if ours.origin != theirs.origin or not theirs.path.startswith(ours.directory):
        return _Kinship.ELSEWHERE
    rest = _DIRECTORY_PAGE.sub("", theirs.path.removeprefix(ours.directory))
    return _Kinship.BELOW if "/" in rest else _Kinship.CLOSE
