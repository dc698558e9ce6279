"""The frontier that workers share.

Each worker also writes what it offers and finishes to a journal in its own store, in the same
transactions as the pages. Redis can be filled again from that, and a merge checks it for gaps.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sitecopy.frontier.base import Job, Mark, Memo
from sitecopy.frontier.redis.connection import Down
from sitecopy.frontier.redis.memo import SharedMemo
from sitecopy.frontier.redis.outbox import Outbox, OutboxEntry
from sitecopy.frontier.redis.round import Round
from sitecopy.frontier.sqlite import SqliteFrontier, waiting
from sitecopy.store import runs, visits
from sitecopy.store.catalog import Store
from sitecopy.store.records import Outcome
from sitecopy.web.documents import Role

POLL = 0.05
"""Seconds before Redis is asked again for work, when it had none."""
_LEAST_BATCH, _MOST_BATCH = 4, 32
_RECLAIM_SECONDS = 0.5
_RESTORE_SECONDS = 0.15


class FleetFrontier:
    """A Frontier whose jobs are leased from Redis. It reports one as done after its commit."""

    def __init__(
        self, round: Round, store: Store, *, depth_matters: bool, passes_over: bool
    ) -> None:
        """`passes_over`: a job may be leased and then left alone, as `max_pages` does."""
        self._round, self._store = round, store
        self._journal = SqliteFrontier(store, resume=round.resumed, depth_matters=depth_matters)
        round.record(store)
        self._outbox = Outbox(store)
        self._memo = SharedMemo(round.connection, self._journal.memo, self._outbox.notes)
        self.memo: Memo = self._memo
        self._rule = {
            "marks_that_matter": Mark.MATTERS,
            "depth_matters": depth_matters,
            "rank_bits": Mark.RANK,
        }
        self._passes_over = passes_over
        self._ready: dict[str, deque[Job]] = {}
        """Leased from Redis and not yet handed out, by host."""
        self._out: dict[str, Job] = {}
        """Handed out and not yet acknowledged."""
        self._hosts_out: dict[str, str] = {}
        """Their hosts, which every call for work needs."""
        self._entries: dict[str, OutboxEntry] = {}
        """The leases of the jobs that are ready or out."""
        self._stored: list[tuple[Job, OutboxEntry | None]] = []
        """Acknowledged, in the store's open transaction."""
        self._is_seeded = self.is_lost = False
        self._open = 0
        self._batch = _LEAST_BATCH
        self._full: set[str] = set()
        self._next_poll = self._next_reclaim = 0.0
        if round.resumed or round.membership.had_a_share:
            self.restore()
        if round.resumed:
            self._try_failures_again()

    def offer(self, jobs: Sequence[Job]) -> None:
        self._is_seeded = True  # the first offer is that of the start URLs
        self._next_poll = 0
        self._journal.offer(jobs)
        for job in jobs:
            self._outbox.offer(job, ours=self._stays_here(job))

    def repeat(self, job: Job) -> None:
        self._journal.repeat(job)
        self._outbox.offer(job, ours=True, again=True)

    def lease(self, has_room: Callable[[str], bool]) -> Job | None:
        if not any(map(has_room, self._ready)):
            self._fetch(has_room)
        host = next(filter(has_room, self._ready), None)
        if host is None:
            return None
        ready = self._ready.pop(host)
        if len(ready) > 1:
            self._ready[host] = ready
        return self._hand_out(ready.popleft())

    def claim(self, job: Job) -> Job:
        """Another worker may have the URL too, but a browser here needs it in this store."""
        ready = self._ready.get(job.host, deque())
        if leased := next((other for other in ready if other.url == job.url), None):
            ready.remove(leased)
            self._journal.offer([leased])
            if not ready:
                del self._ready[job.host]
        return self._hand_out(job)

    def ack(self, job: Job) -> None:
        self._journal.ack(job)
        self._memo.keep_what_was_read()
        self._out.pop(job.url, None)
        self._hosts_out.pop(job.url, None)
        self._stored.append((job, self._entries.pop(job.url, None)))

    def committed(self) -> None:
        # A quick worker leases many at once, but never so many that others go short for long.
        self._batch = max(_LEAST_BATCH, min(len(self._stored) // 4, _MOST_BATCH))
        for job, entry in self._stored:
            self._outbox.acknowledge(job, entry)
        self._stored.clear()
        self._round.record(self._store)
        deadline = time.monotonic() + _RESTORE_SECONDS
        with suppress(Down):
            self._flush()
            while self._outbox.is_restoring and time.monotonic() < deadline:
                self._sync(backlog=True)

    def queued(self) -> int:
        return self._open

    def has_work(self) -> bool:
        if self._passes_over and self._out:
            # This is asked when nothing is under way: what is out will never be acknowledged.
            return bool(self._ready) or self._outbox.has_news
        return not self._round.finished

    def close(self, *, finished: bool) -> None:
        """The journal stays in either case."""
        unfinished = [(url, Job(url).host, entry) for url, entry in self._entries.items()]
        with suppress(Down):
            self._flush()
            self._sync(give_back=unfinished, leave=True)
        self._round.connection.close()
        self._round.record(self._store)

    def renew(self) -> None:
        """Keep our leases, however long their downloads take. Raises Down."""
        self._sync(renew=[*self._entries.values(), *(entry for _, entry in self._stored if entry)])

    def restore(self) -> None:
        self._memo.forget_writes()
        self._outbox.restore(holdings=self._round.membership.had_a_share)

    def _try_failures_again(self) -> None:
        for visit in visits.of_run(self._store, runs.get(self._store).id, Outcome.FAILED):
            if job := waiting(self._store, visit.url):
                self._outbox.offer(job, ours=True, again=True)

    def _stays_here(self, job: Job) -> bool:
        """A redirect's next step needs the cookies of the last, and a script's import its page."""
        source = self._out.get(job.referrer)
        return bool(job.chain) or (source is not None and source.role is Role.ASSET)

    def _hand_out(self, job: Job) -> Job:
        self._out[job.url] = job = replace(self._journal.claim(job), chain=job.chain)
        self._hosts_out[job.url] = job.host
        return job

    def _fetch(self, has_room: Callable[[str], bool]) -> None:
        now = time.monotonic()
        is_likely = self._outbox.has_news or any(map(has_room, self._full))
        if now < self._next_poll and not is_likely:
            return
        hosts = {*self._ready, *self._hosts_out.values()}
        self._full = {host for host in hosts if not has_room(host)}
        if reclaim := now >= self._next_reclaim:
            self._next_reclaim = now + _RECLAIM_SECONDS
        try:
            answer = self._sync(lease=self._batch, full=list(self._full), reclaim=reclaim)
            rows = answer.get("jobs", ())
        except Down:
            rows = ()
        self._next_poll = 0 if rows else now + POLL
        for url, depth, role, marks, referrer, chain, lane, entry_id in rows:
            # We have it in hand already if a browser claimed it, or if Redis has been refilled.
            is_new = url not in self._out and url not in self._entries
            self._entries[url] = OutboxEntry(lane, entry_id)
            if is_new:
                job = Job(url, depth, Role(role), marks, referrer, tuple(chain.split()))
                self._ready.setdefault(job.host, deque()).append(job)

    def _flush(self) -> None:
        while self._outbox.has_news:
            self._sync()

    def _sync(self, *, backlog: bool = False, **asked: object) -> dict[str, Any]:
        round = self._round
        if self.is_lost or round.finished:
            raise Down
        news, is_all = self._outbox.peek(backlog=backlog)
        if not is_all:
            asked.pop("lease", None)
        answer = round.connection.run(
            "sync",
            round=round.membership.round,
            calls=round.calls,
            settled=is_all and self._is_seeded,
            **(self._rule | news | asked),
        )
        if answer.get("lost"):
            self.is_lost = True
            raise Down
        self._outbox.sent(news)
        # Lua writes an empty list as an empty object.
        self._memo.hear_of_writes(answer.get("topics") or ())
        round.calls += 1
        round.finished = answer["finished"]
        round.count_peers(answer["peers"])
        self._open = answer.get("open", 0)
        return answer
