"""The order in which a crawl writes files: each once, when all that it links to is settled.

A URL is settled when its answer is recorded. A redirect, a style sheet or a script is settled only
when what it leads to is, since a page's file depends on that too. All this only saves work: a file
that waits for ever is written when the run ends, and one that was written too early is mended then.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import filterfalse

from sitecopy.store import links, visits
from sitecopy.store.versions import Versions


class WriteOrder:
    """The URLs that are still to be fetched, and the files that wait for them, by URL id."""

    def __init__(self, site: Versions) -> None:
        self.ready: list[int] = []
        """The URLs whose files can be written now."""
        self._store, self._run = site.store, site.run.id
        self._known_before = self._store.last_url_id()
        self._is_open = bytearray(self._known_before + 1)
        self._is_closed = bytearray(self._known_before + 1)
        """It is settled, or a file has been released without waiting for it."""
        self._waiting: defaultdict[int, list[int]] = defaultdict(list)
        self._aliases: list[int] = []
        for url in visits.answered_ids(self._store, self._run):
            self._is_closed[url] = 1

    def expect(self, url: str) -> None:
        """The URL has been queued."""
        number = self._store.url_id(url)
        self._make_room(number)
        self._is_open[number] = not self._is_closed[number]

    def expect_alias(self, url: str) -> None:
        """The URL has no answer of its own. It is looked at later, when its target is queued."""
        number = self._store.url_id(url)
        self._make_room(number)
        if not (self._is_open[number] or self._is_closed[number]):
            self._is_open[number] = 1
            self._aliases.append(number)

    def is_awaited(self, url: str) -> bool:
        """Whether no file that links to the URL can have been written yet."""
        number = self._store.url_id(url)
        self._make_room(number)
        return number > self._known_before and not self._is_closed[number]

    def arrive(self, url: str) -> None:
        """The URL's answer is recorded, and its links are queued."""
        arrived, self._aliases = [self._store.url_id(url), *self._aliases], []
        while arrived:
            number = arrived.pop()
            source = links.source(self._store, self._run, number)
            needed = [*source.links, source.target or number] if source else [number]
            self._make_room(max(number, *needed))
            if source and source.is_page and not source.target:
                arrived += self._settle(number)  # other files need only its name
            still_open = set(filter(self._is_open.__getitem__, needed)) - {number}
            if still_open:
                self._waiting[max(still_open)].append(number)  # the last that was found
                continue
            for each in filterfalse(self._is_closed.__getitem__, needed):
                self._is_closed[each] = 1
            self.ready.append(number)
            arrived += self._settle(number)

    def _settle(self, url: int) -> list[int]:
        """Gives those that waited for it."""
        self._is_open[url], self._is_closed[url] = 0, 1
        return self._waiting.pop(url, [])

    def _make_room(self, url: int) -> None:
        if url >= len(self._is_open):
            more = bytes(url + 1024 - len(self._is_open))
            self._is_open += more
            self._is_closed += more
