"""Takes a lease's record into the copy: saved, released to be written, and acknowledged."""

from __future__ import annotations

import logging
from collections.abc import Callable

from sitecopy.crawl.budget import Budget
from sitecopy.crawl.classify import Result
from sitecopy.crawl.control import Control
from sitecopy.crawl.draft import Drafter
from sitecopy.crawl.exchange import Exchange, Purpose
from sitecopy.crawl.follow import Follower
from sitecopy.crawl.opening import Opening
from sitecopy.crawl.tally import Tally
from sitecopy.engine.leases import Lease, Stage
from sitecopy.site.refusal import Refusal
from sitecopy.site.transition import Record
from sitecopy.store.records import Outcome
from sitecopy.util.text import format_size, printable
from sitecopy.web.documents import Role

logger = logging.getLogger("sitecopy")

_LINK_DROPPED = Refusal("middleware", "a spider middleware or an extension dropped its request")
_LEVELS = {
    Outcome.ABSENT: logging.DEBUG,
    Outcome.REFUSED: logging.DEBUG,
    Outcome.FAILED: logging.WARNING,
}


class Saver:
    """The steps that the pipelines take for an item, and that the end of its lease makes good."""

    def __init__(
        self,
        control: Control,
        drafter: Drafter,
        run: Opening,
        follower: Follower,
        budget: Budget,
        tally: Tally,
        count: Callable[[str], None],
    ) -> None:
        """`count` adds one to a statistic."""
        self._control = control
        self._drafter = drafter
        self._recorder, self._folder, self._frontier = run.recorder, run.folder, run.frontier
        self._follower = follower
        self._budget = budget
        self._tally = tally
        self._count = count

    def save(self, lease: Lease) -> None:
        """Put the URL into the copy, and queue its links."""
        if lease.record and not (lease.is_saved or self._control.broken):
            with self._control.guard():
                self._record(lease.exchange, lease.record)
                self._queue_links(lease)
                lease.stage = Stage.SAVED
                self._count(f"sitecopy/{lease.record.visit.outcome}")
                if lease.job.role is Role.SITEMAP:  # its many links are in the frontier now
                    lease.record.links, lease.record.parsed = (), None

    def release(self, lease: Lease) -> None:
        """Have the URL's file written as soon as all that it links to is settled."""
        if lease.stage is Stage.SAVED and not self._control.broken:
            lease.stage = Stage.RELEASED
            with self._control.guard():
                self._folder.order.arrive(lease.job.url)

    def save_at_once(self, exchange: Exchange, result: Result) -> None:
        """Save an answer that has no lease, and makes no item."""
        if not self._control.broken:
            with self._control.guard():
                self._record(exchange, self._drafter.draft(exchange, result))

    def leave_out(self, exchange: Exchange, refusal: Refusal) -> None:
        """End a job that has been taken from the frontier, with no lease and no request."""
        self._recorder.record(self._drafter.draft(exchange, Result(refusal)))
        self._folder.order.arrive(exchange.job.url)
        self._frontier.ack(exchange.job)

    def end(self, lease: Lease) -> None:
        """The engine has finished with the lease's request."""
        if lease.stage is Stage.STOPPED:
            self._budget.has_skipped = True
            return
        if lease.stage is Stage.DROPPED:
            lease.held_jobs, lease.held_steps, lease.yielded = [], [], {}
        is_copy = lease.exchange.purpose is Purpose.COPY
        with self._control.guard():
            if is_copy and not (lease.is_saved or lease.exchange.is_repeat or self._control.broken):
                answer = lease.instead or _lost(lease)
                lease.record = self._drafter.draft(lease.exchange, Result(answer))
                self.save(lease)
            self.release(lease)
            if not self._control.broken:
                self._queue_links(lease)
                for job in lease.yielded.values():
                    self._follower.refuse(job, _LINK_DROPPED)
                if is_copy:
                    self._frontier.ack(lease.job)

    def _record(self, exchange: Exchange, record: Record) -> None:
        self._recorder.record(record)
        visit, capture = record.visit, record.capture
        record.body, record.packed, record.parsed_packed = None, None, b""
        if record.path and record.capture and exchange.is_download:
            self._folder.back_up(visit.url, record.path)
        self._tally.done += 1
        self._tally.failed += visit.outcome is Outcome.FAILED
        if logger.isEnabledFor(level := _LEVELS.get(visit.outcome, logging.INFO)):
            note = visit.detail or format_size(capture.content.size if capture else 0)
            logger.log(level, "%s %s", visit.outcome, printable(f"{visit.url[:500]} ({note})"))

    def _queue_links(self, lease: Lease) -> None:
        if lease.held_jobs:
            self._follower.offer(lease.held_jobs)
        for step in lease.held_steps:
            step()
        lease.held_jobs, lease.held_steps = [], []


def _lost(lease: Lease) -> Refusal:
    if lease.stage is Stage.SENT:
        return Refusal("middleware", "a middleware or an extension dropped its request")
    return Refusal(
        "middleware", "its item did not reach SavePipeline: a spider middleware dropped it"
    )
