"""Carries out the orders of `sitecopy steer`."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Iterator
from dataclasses import replace

from sitecopy.config.configure import read_values
from sitecopy.config.options import Options
from sitecopy.engine.parts import EngineParts
from sitecopy.errors import SitecopyError
from sitecopy.frontier import sqlite
from sitecopy.frontier.base import Job, Mark
from sitecopy.scope import exclusions
from sitecopy.site.refusal import Refusal
from sitecopy.store import gaps, visits
from sitecopy.store.gaps import EXCLUDED, Gap, GapKind
from sitecopy.store.live import CrawlOrder, OrderKind
from sitecopy.util.clock import CLOCK
from sitecopy.util.text import format_size, plural
from sitecopy.web import tokens, urls
from sitecopy.web.documents import Role
from sitecopy.web.politeness import LocalGate

_PACE = ("wait", "connections", "limit_rate")
_SLICE = 0.05
_BEFORE_ANSWER = 1.5
"""Seconds that an order spends on a long queue. The rest is swept after its receipt."""


class Helm:
    """Changes a running crawl. An order that cannot be obeyed raises SitecopyError."""

    def __init__(self, parts: EngineParts) -> None:
        self._parts = parts
        self._crawl = crawl = parts.crawl
        self._control = crawl.control
        self._store = crawl.site.store
        self._exclusions = crawl.exclusions
        self._pace: dict[str, float] = {}
        self._swept = 0
        """The jobs up to this number have been held against the exclusions."""
        self.options = parts.options
        """With the pace that is in force."""

    async def obey(self, order: CrawlOrder) -> str:
        """Gives a sentence on what has happened."""
        gate = self._crawl.opening.gate
        if self._control.halted and order.kind is OrderKind.STOP:
            return "The crawl is already finishing."
        if self._control.halted:
            raise SitecopyError("the crawl is finishing, and takes no more orders")
        if order.kind is OrderKind.STOP:
            self._control.halt("shutdown")
            return "The crawl is stopping; the same command, or sitecopy update, resumes it."
        if not isinstance(gate, LocalGate):
            raise SitecopyError(
                "this is one worker of a fleet, which shares its queue and its pace; "
                "it can only be watched and stopped"
            )
        match order.kind:
            case OrderKind.SKIP:
                return self._skip(order.subject)
            case OrderKind.EXCLUDE:
                return await self._exclude(exclusions.checked(order.subject))
            case OrderKind.INCLUDE:
                return await self._include(exclusions.checked(order.subject))
            case OrderKind.PACE:
                return self._set_pace(gate, order.pace or {})
        is_paused = order.kind is OrderKind.PAUSE
        self._control.set_paused(is_paused)
        gate.set_closed(is_paused)
        if is_paused:
            CLOCK.stand_still()
            return "Paused: the transfers under way will finish, and no new one starts."
        CLOCK.go_on()
        return "The crawl goes on."

    def shown(self, job: Job) -> str:
        """The URL without secrets. Only its answer tells whether a start URL is a login link."""
        url = self._store.secrets.hide(job.url)
        parts = urls.split(url)
        is_doubtful = job.is_start and (parts.query or tokens.looks_random(parts.path))
        return f"{parts.origin}/…" if is_doubtful else url

    async def sweep(self, seconds: float) -> bool:
        """Takes what is excluded out of the queue, at whose end links that are found later join.

        False if the time ran out first.
        """
        is_needed = self._exclusions.removed and not self._crawl.opening.fleet
        return not is_needed or await self._in_slices(self._sweeping(), seconds)

    def _sweeping(self) -> Iterator[None]:
        while found := sqlite.next_waiting(self._store, self._swept):
            self._swept, job = found
            is_free = not (job.marks & Mark.REFUSED or self._parts.leases.for_url(job.url))
            if is_free and (refusal := self._exclusions.refuse(job)):
                self._drop(job, refusal)
            yield

    async def _in_slices(self, steps: Iterator[None], seconds: float = math.inf) -> bool:
        """The transfers go on between them."""
        last = time.monotonic() + seconds
        while not self._control.halted and time.monotonic() < last:
            end = time.monotonic() + _SLICE
            with self._control.guard():
                if not any(time.monotonic() > end for _ in steps):
                    return True
            await asyncio.sleep(_SLICE / 5)
        return False

    def _drop(self, job: Job, refusal: Refusal) -> None:
        job = self._crawl.opening.frontier.claim(job)
        self._parts.saver.leave_out(self._parts.queue.exchange_for(job), refusal)

    def _skip(self, typed: str) -> str:
        under_way = (each.job for each in self._parts.transport.transfers.values())
        url = next((job.url for job in under_way if self.shown(job) == typed), None)
        url = url or self._crawl.follower.name_of(urls.from_user(typed) or typed)
        job, lease = sqlite.waiting(self._store, url), self._parts.leases.for_url(url)
        if job is None or (lease and lease.size is not None):
            raise SitecopyError("that URL is neither being fetched nor queued")
        self._exclusions.skipped.add(url)
        with self._control.guard():
            if lease:
                self._control.cut(lambda each: exclusions.SKIP if each.url == url else None)
            else:
                self._drop(job, exclusions.SKIP)
            if job.role is Role.SITEMAP:  # whose visit is never a gap
                gap = Gap(GapKind.SKIPPED, url, exclusions.SKIP.reason)
                gaps.add(self._store, self._crawl.site.run.id, [gap])
        return f"Skipped {self.shown(job)}; the next run tries it again."

    async def _exclude(self, pattern: str) -> str:
        removed = self._exclusions.removed
        removed.setdefault(pattern, 0)
        self._remember({EXCLUDED: tuple(removed)})
        self._control.cut(self._exclusions.refuse)
        self._swept = 0
        so_far = "" if await self.sweep(_BEFORE_ANSWER) else " so far"
        return f"Excluded {pattern}, which has removed {plural(removed[pattern], 'URL')}{so_far}."

    async def _include(self, typed: str) -> str:
        removed, run = self._exclusions.removed, self._crawl.opening
        if (pattern := exclusions.meant_by(typed, removed)) is None:
            raise SitecopyError(f"{typed} is not excluded")
        del removed[pattern]
        self._remember({EXCLUDED: tuple(removed)})
        reason = exclusions.refusal_by(pattern).reason
        refused = visits.refused_by(self._store, self._crawl.site.run.id, [EXCLUDED])
        wanted = [visit.url for visit in refused if visit.detail == reason]

        def queue_again() -> Iterator[None]:
            for url in wanted:
                if job := sqlite.job_for(self._store, url):
                    run.folder.order.expect(url)
                    run.frontier.repeat(job)
                yield

        await self._in_slices(queue_again())
        self._swept = 0  # another exclusion may cover them too
        await self.sweep(_BEFORE_ANSWER)
        return f"Included {pattern} again, with the {plural(len(wanted), 'URL')} that it removed."

    def _set_pace(self, gate: LocalGate, typed: dict[str, str]) -> str:
        values = read_values({name: typed.get(name) for name in _PACE})
        self._pace |= values
        pace: dict[str, object] = dict(self._pace)

        def tuned(options: Options) -> Options:
            return replace(options, **pace)  # type: ignore[arg-type]

        self.options = now = tuned(self._parts.options)
        gate.retune(lambda host: tuned(self._crawl.config.for_host(host)))
        if "connections" in values:
            self._parts.leases.connections = now.connections
        if "limit_rate" in values:
            self._parts.transport.limit_rate(now.limit_rate)
        self._remember(values)
        rate = f"at most {format_size(now.limit_rate)}/s" if now.limit_rate else "no rate limit"
        connections = plural(now.connections, "connection")
        return f"The pace is now {connections}, {now.wait:g} s between requests, and {rate}."

    def _remember(self, values: dict[str, object]) -> None:
        with self._control.guard():
            self._crawl.starts.remember(values)
