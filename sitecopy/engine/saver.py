"""Takes a lease's record into the store: saved, committed, and acknowledged, each once."""

from __future__ import annotations

from collections.abc import Callable

from sitecopy.crawl.budget import Budget
from sitecopy.crawl.classify import Result, Unsaved
from sitecopy.crawl.control import Control
from sitecopy.crawl.draft import Drafter
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.crawl.follow import Follower
from sitecopy.engine.leases import Lease
from sitecopy.frontier.base import Frontier
from sitecopy.site.recorder import Recorder
from sitecopy.site.refusal import Refusal
from sitecopy.web.documents import Role

_LINK_DROPPED = Refusal("middleware", "a spider middleware or an extension dropped its request")


class Saver:
    """The steps that the pipelines take for an item, and that the end of its lease makes good."""

    def __init__(
        self,
        control: Control,
        drafter: Drafter,
        recorder: Recorder,
        follower: Follower,
        frontier: Frontier,
        budget: Budget,
        count: Callable[[str], None],
    ) -> None:
        """`count` adds one to a statistic."""
        self._control = control
        self._drafter = drafter
        self._recorder = recorder
        self._follower = follower
        self._frontier = frontier
        self._budget = budget
        self._count = count

    def save(self, lease: Lease) -> None:
        """Store the body, and queue the links. The URL itself is not yet in the copy."""
        if lease.record and not (lease.is_saved or self._control.broken):
            with self._control.guard():
                self._recorder.stage(lease.record)
                self._queue_links(lease)
                lease.is_saved = True
                if lease.job.role is Role.SITEMAP:  # its many links are in the frontier now
                    lease.record.links, lease.record.parsed = (), None

    def commit(self, lease: Lease) -> None:
        """Put the URL into the copy. Nothing here waits, so no transaction ends half way."""
        if lease.record and lease.is_saved and not (lease.is_committed or self._control.broken):
            with self._control.guard():
                self._recorder.commit(lease.record)
                lease.is_committed = True
                self._count(f"sitecopy/{lease.record.visit.outcome}")

    def save_at_once(self, exchange: Exchange, result: Result) -> None:
        """For an answer that has no lease, and makes no item."""
        if not self._control.broken:
            with self._control.guard():
                record = self._drafter.draft(exchange, result)
                self._recorder.stage(record)
                self._recorder.commit(record)

    def end(self, lease: Lease) -> None:
        """The engine has finished with the lease's request."""
        if self._control.broken:
            return
        is_copy = lease.exchange.purpose is Purpose.COPY
        with self._control.guard():
            if is_copy and not (lease.is_saved or lease.is_stopped or lease.exchange.is_repeat):
                result = lease.instead or _lost(lease)
                lease.record = self._drafter.draft(lease.exchange, result)
                self.save(lease)
            self.commit(lease)
            if lease.is_stopped:
                self._budget.has_skipped = True
            elif not self._control.broken:
                self._queue_links(lease)
                for job in lease.yielded.values() if lease.keeps_links else ():
                    self._follower.refuse(job, _LINK_DROPPED)
                if is_copy:
                    self._frontier.ack(lease.job)

    def _queue_links(self, lease: Lease) -> None:
        if lease.keeps_links:
            if lease.held_jobs:
                self._follower.offer(lease.held_jobs)
            for step in lease.held_steps:
                step()
        lease.held_jobs, lease.held_steps = [], []


def _lost(lease: Lease) -> Unsaved:
    if lease.is_answered:
        reason = "its item did not reach SavePipeline: a spider middleware dropped it"
    else:
        reason = "a middleware or an extension dropped its request"
    return Unsaved(Refusal("middleware", reason))
