"""Counts the queued URLs by pattern and by host, a little at a time."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from sitecopy.frontier import sqlite
from sitecopy.scope.exclusions import HOST, group_of
from sitecopy.store.catalog import Store

_MOST_PATTERNS = 12
_MOST_HOSTS = 50
_LEAST_REST = 1.0
_REST_PER_WORK = 50


@dataclass(frozen=True, slots=True)
class QueueGroup:
    id: str
    count: int
    example: str


class Census:
    """A URL's pattern is worked out once, so that later counts only read the frontier."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._patterns: list[str] = []
        """By a job's number. Empty where it is not known yet."""
        self._counting: Iterator[None] | None = None
        self._spent = self._due = 0.0
        self.groups: list[QueueGroup] | None = None

    def work(self, seconds: float) -> None:
        began = time.monotonic()
        if began < self._due:
            return
        self._counting = self._counting or self._count()
        for _ in self._counting:
            if time.monotonic() - began >= seconds:
                self._spent += time.monotonic() - began
                return
        # A first count says little of what the next will cost.
        rest = min(30.0, max(_LEAST_REST, _REST_PER_WORK * self._spent))
        self._counting, self._spent, self._due = None, 0.0, time.monotonic() + rest

    def start_again(self) -> None:
        self._counting, self._spent, self._due = None, 0.0, 0.0

    def _count(self) -> Iterator[None]:
        known = self._patterns
        patterns: Counter[str] = Counter()
        hosts: Counter[str] = Counter()
        examples: dict[str, str] = {}
        for rows in sqlite.links_waiting(self._store):
            for number, host, url in rows:
                if number >= len(known):
                    known += [""] * (number + 1 - len(known))
                pattern = known[number] = known[number] or sys.intern(group_of(url))
                if pattern not in patterns:
                    examples[pattern] = url
                    examples.setdefault(HOST + host, url)
                patterns[pattern] += 1
                hosts[host] += 1
            yield
        largest = patterns.most_common(_MOST_PATTERNS)
        largest += [(HOST + host, count) for host, count in hosts.most_common(_MOST_HOSTS)]
        self.groups = [QueueGroup(id, count, examples.get(id, "")) for id, count in largest]
