"""What a worker has yet to tell Redis, in an order that can lose no URL.

Redis hears that a page is done only after it has heard of all that page's links. That holds too
when a Redis that has lost data is filled again from the worker's own store.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from sitecopy.frontier import sqlite
from sitecopy.frontier.base import Job
from sitecopy.store import shard
from sitecopy.store.catalog import Store

_AT_ONCE = 500

Call = dict[str, object]


class OutboxEntry(NamedTuple):
    """Where a leased job stands in Redis."""

    lane: str
    id: str


def _fields(job: Job) -> tuple[object, ...]:
    """In the order in which the Lua scripts read them."""
    chain = "\n".join(job.chain)
    return job.url, job.host, job.depth, job.role, job.marks, job.referrer, chain


def _offer(job: Job, *, ours: bool = False, again: bool = False) -> tuple[object, ...]:
    return *_fields(job), ours, again


def _ack(job: Job, entry: OutboxEntry | None = None) -> tuple[object, ...]:
    return *_fields(job), entry or ()


def _parts(name: str, rows: Iterable[object]) -> Iterator[Call]:
    remaining = iter(rows)
    while part := list(islice(remaining, _AT_ONCE)):
        yield {name: part}


class Outbox:
    """Keeps news until Redis has taken it: `peek`, make the call, then `sent`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.notes: dict[str, str] = {}
        self._offers: list[tuple[object, ...]] = []
        self._acks: list[tuple[object, ...]] = []
        self._backlog: Iterator[Call] = iter(())
        self._part: Call | None = None
        self.is_restoring = False

    @property
    def has_news(self) -> bool:
        return bool(self.notes or self._offers or (self._acks and not self.is_restoring))

    def offer(self, job: Job, *, ours: bool, again: bool = False) -> None:
        self._offers.append(_offer(job, ours=ours, again=again))

    def acknowledge(self, job: Job, entry: OutboxEntry | None) -> None:
        self._acks.append(_ack(job, entry))

    def restore(self, *, holdings: bool) -> None:
        """Begin to send all that the store knows of this round."""
        self._backlog, self._part, self.is_restoring = self._everything(holdings), None, True

    def peek(self, *, backlog: bool) -> tuple[Call, bool]:
        """The next call's news, and whether that is all there is. It stays until `sent`.

        `backlog` may be asked for only while the store has nothing uncommitted.
        """
        call: Call = {"notes": list(self.notes.items()), "offers": self._offers[:_AT_ONCE]}
        if len(self._offers) > _AT_ONCE:
            return call, False
        if self.is_restoring and backlog and not self._offers:
            self._part = self._part or next(self._backlog, None)
            if self._part:
                return call | self._part | {"restoring": True}, False
            self.is_restoring = False
        if self.is_restoring:
            return call, False
        return call | {"acks": self._acks[:_AT_ONCE]}, True

    def sent(self, call: Call) -> None:
        self.notes.clear()
        if "restoring" in call:
            self._part = None
            return
        del self._offers[:_AT_ONCE]
        if "acks" in call:
            del self._acks[:_AT_ONCE]

    def _everything(self, holdings: bool) -> Iterator[Call]:
        store = self._store
        yield from _parts("old_notes", shard.notes(store))
        if holdings:
            yield from _parts("holdings", shard.holdings(store))
        yield from _parts("offers", (_offer(job) for job, _ in sqlite.known(store)))
        yield from _parts("acks", (_ack(job) for job, done in sqlite.known(store) if done))
