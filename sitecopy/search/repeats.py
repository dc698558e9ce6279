"""Tells a page's own lines from those that it repeats, by the measure in `reading/content.py`.

A page repeats the frame that most pages share, what it lists of the pages that it links to, and
all of a page that it is another view of.
"""

from __future__ import annotations

import pickle
import re
import tempfile
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from sitecopy.reading.content import Frame, Runs, runs_in, shared, words_in
from sitecopy.search.index import LineKind, Page
from sitecopy.search.words import count_terms
from sitecopy.web import urls

_SAMPLE = 24
_FEWEST_FOR_FRAME = 5
"""What fewer pages share is as likely to be their subject."""
_ENTRIES_BACK = 4
"""Links to an author or a category may stand between an entry and its excerpt."""
_MOST_ORIGINALS = 8
_LABEL = 2
"""Words. A snippet makes no sense without such a line as "Status:"."""


class LinkLine(NamedTuple):
    """A line that is a link."""

    target: str
    is_heading: bool


@dataclass(frozen=True, slots=True)
class PageWording:
    """What one page or document says."""

    url: str
    title: str
    lines: list[str]
    entries: dict[int, LinkLine] = field(default_factory=dict)
    """By the number of the line."""
    hidden: list[str] = field(default_factory=list)
    """Lines that only a script can show."""
    canonical: str = ""
    is_web_page: bool = True


class _Spooled(NamedTuple):
    href: str
    wording: PageWording
    runs: list[array[int]]
    """For each line, and then for each hidden one."""

    def all_runs(self) -> Runs:
        return Runs(chain.from_iterable(self.runs))


class Repeats(ExitStack):
    """Add every page, and then take `pages`. They wait in a temporary file until the exit."""

    def __init__(self) -> None:
        super().__init__()
        self._file = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._places: dict[str, int] = {}
        self._titles: dict[str, str] = {}
        self._views: set[str] = set()
        self._hidden = Counter[int]()
        self._by_shape = defaultdict[str, dict[str, str]](dict)
        self._frame = lru_cache(maxsize=32)(self._make_frame)
        self._source = lru_cache(maxsize=32)(self._read_source)

    def add(self, href: str, wording: PageWording) -> None:
        url = wording.url
        self._places[url] = self._file.tell()
        self._titles[url] = wording.title
        self._hidden.update({hash(line) for line in wording.hidden})
        if wording.canonical not in ("", url):
            self._views.add(url)
        for shape in ("", _shape(url)) if wording.is_web_page else ():
            # The views of one page must not pass for many pages.
            self._by_shape[shape].setdefault(f"{urls.split(url).path} {wording.title}", url)
        runs = [array("I", runs_in(line)) for line in (*wording.lines, *wording.hidden)]
        pickle.dump(_Spooled(href, wording, runs), self._file)

    def pages(self) -> Iterator[Page]:
        originals = dict(self._originals())
        for url in self._places:
            page = self._load(url)
            kinds, lines = [], []
            for line, kind in self._classified(page):
                kinds.append(kind)
                lines.append(line)
            known: frozenset[str] = frozenset()
            if url in originals:
                original = self._load(originals[url]).wording
                known = frozenset(count_terms("\n".join([original.title, *original.lines])))
            yield Page(page.href, page.wording.title, "\n".join(lines), url, tuple(kinds), known)

    def _load(self, url: str) -> _Spooled:
        self._file.seek(self._places[url])
        page: _Spooled = pickle.load(self._file)
        return page

    def _frames(self, wording: PageWording) -> list[Frame]:
        """That of the whole site, and that of the pages with such an address."""
        return [self._frame(""), self._frame(_shape(wording.url))] if wording.is_web_page else []

    def _make_frame(self, shape: str) -> Frame:
        among = list(self._by_shape[shape].values())
        sample = among[:: -(-len(among) // _SAMPLE)] if len(among) >= _FEWEST_FOR_FRAME else []
        return Frame(Runs(self._unlisted_runs(self._load(url))) for url in sample)

    def _unlisted_runs(self, page: _Spooled) -> Iterator[int]:
        """Without its excerpts. Most of a small blog's pages are lists that show one post."""
        wording, source = page.wording, ""
        for number, (line, runs) in enumerate(zip(wording.lines, page.runs, strict=False)):
            entry = wording.entries.get(number)
            if entry and entry.is_heading and self._names(line, entry, wording):
                source = entry.target
            elif not (source and self._quotes(wording, source, runs)):
                yield from runs
        yield from chain.from_iterable(page.runs[len(wording.lines) :])

    def _classified(self, page: _Spooled) -> Iterator[tuple[str, LineKind]]:
        wording = page.wording
        frames = self._frames(wording)
        sources = deque[str](maxlen=_ENTRIES_BACK)
        for number, (line, runs) in enumerate(zip(wording.lines, page.runs, strict=False)):
            if runs and any(all(map(frame.__contains__, runs)) for frame in frames):
                yield line, LineKind.QUOTED if len(runs) <= _LABEL else LineKind.UNSHOWN
            elif (entry := wording.entries.get(number)) and self._names(line, entry, wording):
                sources.append(entry.target)
                yield line, LineKind.QUOTED
            elif any(self._quotes(wording, url, runs) for url in reversed(sources)):
                yield line, LineKind.QUOTED
            else:
                yield line, LineKind.OWN
        for line, runs in zip(wording.hidden, page.runs[len(wording.lines) :], strict=True):
            is_own = all(2 * sum(map(frame.__contains__, runs)) < len(runs) for frame in frames)
            if is_own and self._hidden[hash(line)] < _FEWEST_FOR_FRAME:
                yield line, LineKind.UNSHOWN

    def _names(self, label: str, entry: LinkLine, wording: PageWording) -> bool:
        """Whether a link's text is taken from the title of the other page that it leads to."""
        title = self._titles.get(entry.target, "") if entry.target != wording.url else ""
        return _is_mostly(words_in(label), set(words_in(title)))

    def _quotes(self, wording: PageWording, url: str, runs: Sequence[int]) -> bool:
        theirs, claims = self._source(url)
        if not _is_mostly(runs, theirs):
            return False
        # A post links to its category's list, as that does to the post.
        return wording.url not in claims or claims[wording.url] < self._source(wording.url)[1][url]

    def _read_source(self, url: str) -> tuple[set[int], dict[str, tuple[bool, int, int]]]:
        """A page's runs and, for each page that it has an entry for, its claim to list that."""
        page = self._load(url)
        lines, entries = page.wording.lines, page.wording.entries
        claims: dict[str, tuple[bool, int, int]] = {}
        for number, (target, is_heading) in entries.items():
            claim = (is_heading, len(entries), len(lines[number]))
            claims[target] = max(claim, claims.get(target, claim))
        return set(chain.from_iterable(page.runs)), claims

    def _originals(self) -> Iterator[tuple[str, str]]:
        """Each page that has another's title and nearly all its text from it, with that other."""
        by_title = defaultdict[str, list[str]](list)
        for url, title in self._titles.items():
            by_title[title].append(url)
        for group in (group for group in by_title.values() if len(group) > 1):
            originals = deque[tuple[str, Runs]](maxlen=_MOST_ORIGINALS)
            for url in sorted(group, key=lambda url: (url in self._views, len(url))):
                page = self._load(url)
                runs = page.all_runs()
                for frame in self._frames(page.wording):
                    runs = frame.outside(runs)
                size = runs.total()
                # One that names its canonical address needs less proof.
                least = size * (0.5 if url in self._views else 0.9)
                like = (other for other, theirs in originals if shared(runs, theirs) > least)
                if original := next(like, None):
                    yield url, original
                else:
                    originals.append((url, runs))


def _is_mostly(items: Sequence[object], among: Container[object]) -> bool:
    return 3 * sum(item in among for item in items) > 2 * len(items)


def _shape(url: str) -> str:
    """Equal for /2022/01/tides/ and /2023/05/winds/, and another for /2022/01/05/."""
    parts = urls.split(url)
    directory, _, name = parts.path.rstrip("/").rpartition("/")
    return re.sub(r"\d+", "0", f"{directory}/{name if name.isdigit() or parts.query else '*'}")
