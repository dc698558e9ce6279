"""The frontier of a single process. It shares the catalog's transactions.

A page, its links and its acknowledgement therefore reach the disk together or not at all. The
store's lock rules out a second holder, so every lease found at the start is a dead process's.
"""

from __future__ import annotations

import sqlite3
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sitecopy.frontier.base import Job, Mark, Memo
from sitecopy.store.catalog import Store
from sitecopy.store.gaps import EXCLUDED, SKIPPED
from sitecopy.web.documents import Role

_QUEUED, _LEASED, _DONE, _AGAIN = range(4)
_BATCH = 16
_COUNTED_AT_ONCE = 100
_RANK = f"marks >> {Mark.RANK}"
_COLUMNS = "url, depth, role, marks, referrer, chain"
_INSERT = f"INSERT INTO frontier (host, state, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_REQUEUE = f"CASE WHEN state IN ({_LEASED}, {_AGAIN}) THEN {_AGAIN} ELSE {_QUEUED} END"
_MERGE = (
    "depth = min(depth, excluded.depth), marks = marks & excluded.marks, "
    "role = min(role, excluded.role), "
    "referrer = CASE WHEN excluded.depth < depth THEN excluded.referrer ELSE referrer END"
)


def _row(job: Job, state: int) -> tuple[object, ...]:
    chain = "\n".join(job.chain)
    return job.host, state, job.url, job.depth, job.role, job.marks, job.referrer, chain


def _job(row: tuple[Any, ...]) -> Job:
    url, depth, role, marks, referrer, chain = row
    return Job(url, depth, Role(role), marks, referrer, tuple(chain.split("\n")) if chain else ())


def _rank(job: Job) -> int:
    return job.marks >> Mark.RANK


def waiting(store: Store, url: str) -> Job | None:
    """The job for a URL that an unfinished run has yet to fetch."""
    query = f"SELECT {_COLUMNS} FROM frontier WHERE url = ? AND state != {_DONE}"
    row = store.db.execute(query, (url,)).fetchone()
    return row and _job(row)


def job_for(store: Store, url: str) -> Job | None:
    row = store.db.execute(f"SELECT {_COLUMNS} FROM frontier WHERE url = ?", (url,)).fetchone()
    return row and _job(row)


def next_waiting(store: Store, after: int) -> tuple[int, Job] | None:
    """The first job that is not done and has a higher number, with that number."""
    query = f"SELECT id, {_COLUMNS} FROM frontier WHERE id > ? AND state != {_DONE} ORDER BY id"
    row = store.db.execute(f"{query} LIMIT 1", (after,)).fetchone()
    return row and (row[0], _job(row[1:]))


def links_waiting(store: Store) -> Iterator[list[tuple[int, str, str]]]:
    """The number, host and URL of the jobs that can be excluded, in batches of bounded cost."""
    (last,) = store.db.execute("SELECT coalesce(max(id), 0) FROM frontier").fetchone()
    query = (
        f"SELECT id, host, url FROM frontier WHERE id > ?1 AND id <= ?1 + {_COUNTED_AT_ONCE} "
        f"AND state != {_DONE} AND role != {Role.SITEMAP:d} "
        f"AND marks & {Mark.NOT_A_START | Mark.REFUSED} = {Mark.NOT_A_START}"
    )
    for after in range(0, last, _COUNTED_AT_ONCE):
        yield store.db.execute(query, (after,)).fetchall()


def known(store: Store, *, by_url: bool = False) -> Iterator[tuple[Job, bool]]:
    """Every job, with whether it is done. Writes may go on between two of them."""
    key, after = ("url", "") if by_url else ("id", 0)
    query = f"SELECT {key}, state, {_COLUMNS} FROM frontier WHERE {key} > ? ORDER BY 1 LIMIT 500"
    while rows := store.db.execute(query, (after,)).fetchall():
        yield from ((_job(row[2:]), row[1] == _DONE) for row in rows)
        after = rows[-1][0]


class SqliteMemo:
    """A Memo in the store's open transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, key: str) -> str:
        row = self._db.execute("SELECT value FROM memo WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else ""

    def get_cached(self, key: str) -> str:
        return self.get(key)

    def set(self, key: str, value: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO memo VALUES (?, ?)", (key, value))


class SqliteFrontier:
    """A Frontier in the store's open transaction: a job is done when its page is stored."""

    def __init__(self, store: Store, *, resume: bool, depth_matters: bool) -> None:
        self._db = store.db
        self.memo: Memo = SqliteMemo(store.db)
        self._offer = (
            f"{_INSERT} ON CONFLICT (url) DO UPDATE SET {_MERGE}, state = CASE WHEN "
            f"marks & ~excluded.marks & {Mark.MATTERS} "
            f"OR {depth_matters} AND excluded.depth < depth "
            f"THEN {_REQUEUE} ELSE state END "
            "WHERE excluded.depth < depth OR marks & ~excluded.marks"
        )
        # Not in the schema, which also serves to show an older store that cannot be written.
        self._db.execute("DROP INDEX IF EXISTS frontier_queue")
        self._db.execute(
            f"CREATE INDEX IF NOT EXISTS frontier_ranks ON frontier (host, {_RANK}, depth) "
            "WHERE state = 0"
        )
        if resume:
            self._db.execute(
                f"UPDATE frontier SET state = {_QUEUED} WHERE state != {_DONE} OR url IN (SELECT "
                "u.url FROM visits v JOIN urls u ON u.id = v.url WHERE outcome = 'failed' "
                f"OR rule IN ('{SKIPPED}', '{EXCLUDED}'))"
            )
        else:
            self._clear()
        # The hosts that may have jobs, in the order of their turns, each with those read ahead.
        self._hosts: dict[str, deque[Job]] = {
            host: deque()
            for (host,) in self._db.execute("SELECT DISTINCT host FROM frontier WHERE state = 0")
        }
        self._overtaken: set[str] = set()
        """Hosts with files to fetch before what has been read ahead: an address may expire."""
        (self._finished,) = self._db.execute(
            f"SELECT count(*) FROM frontier WHERE state = {_DONE}"
        ).fetchone()

    def offer(self, jobs: Sequence[Job]) -> None:
        self._db.executemany(self._offer, (_row(job, _QUEUED) for job in jobs))
        for job in jobs:
            self._wake(host := job.host)
            if (ready := self._hosts[host]) and not _rank(job) and _rank(ready[-1]):
                self._overtaken.add(host)

    def repeat(self, job: Job) -> None:
        query = f"SELECT count(*) FROM frontier WHERE url = ? AND state = {_DONE}"
        self._finished -= self._db.execute(query, (job.url,)).fetchone()[0]
        self._db.execute(
            f"{_INSERT} ON CONFLICT (url) DO UPDATE SET chain = excluded.chain, state = {_REQUEUE}",
            _row(job, _QUEUED),
        )
        self._wake(job.host)

    def lease(self, has_room: Callable[[str], bool]) -> Job | None:
        while (host := next(filter(has_room, self._hosts), None)) is not None:
            ready = self._hosts.pop(host) or self._read_ahead(host)
            if host in self._overtaken and (not ready or _rank(ready[0])):
                first = self._read_ahead(host, f"AND {_RANK} = 0")
                ready = deque(sorted([*ready, *first], key=_rank))
                if len(first) < _BATCH:
                    self._overtaken.remove(host)
            if ready:
                self._hosts[host] = ready
                return ready.popleft()
        return None

    def claim(self, job: Job) -> Job:
        if ready := self._hosts.get(job.host):
            self._hosts[job.host] = deque(other for other in ready if other.url != job.url)
        rows = self._db.execute(
            f"{_INSERT} ON CONFLICT (url) DO UPDATE SET {_MERGE}, state = {_LEASED} "
            f"RETURNING {_COLUMNS}",
            _row(job, _LEASED),
        ).fetchall()
        return _job(rows[0])

    def ack(self, job: Job) -> None:
        self._finished += 1
        query = "UPDATE frontier SET state = {} WHERE url = ? AND state = {}"
        if not self._db.execute(query.format(_DONE, _LEASED), (job.url,)).rowcount:
            self._db.execute(query.format(_QUEUED, _AGAIN), (job.url,))
            self._finished -= 1
            self._wake(job.host)

    def committed(self) -> None:
        """Acknowledgements were part of the transaction."""

    def queued(self) -> int:
        (known,) = self._db.execute("SELECT coalesce(max(id), 0) FROM frontier").fetchone()
        return max(0, int(known - self._finished))

    def has_work(self) -> bool:
        if any(self._hosts.values()):
            return True
        return bool(self._db.execute("SELECT 1 FROM frontier WHERE state = 0 LIMIT 1").fetchone())

    def close(self, *, finished: bool) -> None:
        if finished:
            self._clear()

    def _clear(self) -> None:
        self._db.execute("DELETE FROM frontier")
        self._db.execute("DELETE FROM memo")

    def _wake(self, host: str) -> None:
        if host not in self._hosts:
            self._hosts[host] = deque()

    def _read_ahead(self, host: str, condition: str = "") -> deque[Job]:
        rows = self._db.execute(
            f"UPDATE frontier SET state = {_LEASED} WHERE id IN (SELECT id FROM frontier "
            f"WHERE state = 0 AND host = ? {condition} "
            f"ORDER BY {_RANK}, depth, id LIMIT {_BATCH}) "
            f"RETURNING {_RANK}, depth, id, {_COLUMNS}",
            (host,),
        )
        return deque(_job(row[3:]) for row in sorted(rows))
