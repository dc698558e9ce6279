"""Tells a host's outage from a broken URL, and waits for its end."""

from __future__ import annotations

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import count
from typing import Protocol

from sitecopy.errors import FetchError
from sitecopy.util.clock import CLOCK
from sitecopy.web.politeness import back_off

logger = logging.getLogger("sitecopy")

OUTAGE_STATUSES = (502, 503, 504)
_PROBE_URLS = 3
_LONGEST_PAUSE = 5.0
_SECONDS_BETWEEN_TRIALS = 30.0

Probe = Callable[[str], Awaitable[FetchError | None]]
"""Asks for a URL once, and gives the failure if it is one that an outage would cause."""


class SharedNotes(Protocol):
    """What the workers of one crawl tell each other. A missing key reads as ""."""

    def get(self, key: str) -> str: ...

    def set(self, key: str, value: str) -> None: ...


class Health(Enum):
    UP = auto()
    """Or it has never answered. Either way a URL's failures are its own."""
    BACK = auto()
    """It was down, and answers again."""
    LOST = auto()
    """It has been down for too long."""


@dataclass(slots=True)
class _HostOutage:
    pages: deque[str] = field(default_factory=lambda: deque(maxlen=_PROBE_URLS))
    files: deque[str] = field(default_factory=lambda: deque(maxlen=_PROBE_URLS))
    """Probed only if there is no page: a proxy may serve files while the site behind it is down."""
    alive_at: float = 0.0
    """When the latest request that shows it to be up was sent."""
    watch: asyncio.Task[Health] | None = None
    lost: FetchError | None = None
    next_trial: float = 0.0


class Outages:
    """A host is down when a URL that it has answered in this run fails too."""

    def __init__(self, patience: float, shared: SharedNotes | None = None) -> None:
        """`patience` is how many seconds a host may stay down.

        Through `shared`, a worker that has had nothing from a host learns of a URL to probe.
        """
        self._shared = shared
        self._patience = patience
        self._hosts: defaultdict[str, _HostOutage] = defaultdict(_HostOutage)

    def answered(self, host: str, url: str, sent: float, *, is_page: bool) -> None:
        """The host has given a good answer, and `url` is cheap enough to probe it with."""
        state = self._hosts[host]
        if self._shared and not (state.pages or (state.files and not is_page)):
            self._shared.set(f"probe {host}", url)
        (state.pages if is_page else state.files).appendleft(url)
        state.lost = None
        if is_page or not state.pages:
            state.alive_at = max(state.alive_at, sent)

    def admit(self, host: str) -> None:
        """Raises FetchError for a lost host, but for one request now and then."""
        state = self._hosts[host]
        if state.lost:
            if time.monotonic() < state.next_trial:
                raise FetchError(str(state.lost), state.lost.code)
            state.next_trial = time.monotonic() + _SECONDS_BETWEEN_TRIALS

    def is_suspect(self, host: str) -> bool:
        state = self._hosts[host]
        return bool(state.watch or state.lost)

    async def check(self, host: str, since: float, probe: Probe) -> Health:
        """For a request that failed at `since`. Waits for as long as the host is down."""
        state = self._hosts[host]
        if state.lost:
            return Health.LOST
        if state.watch is None:
            is_known = bool(state.pages or state.files)
            if not is_known and self._shared and (url := self._shared.get(f"probe {host}")):
                state.files.append(url)
                is_known = True
            if not (self._patience and is_known) or state.alive_at > since:
                return Health.UP
            state.watch = asyncio.ensure_future(self._watch(host, state, probe))
            state.watch.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(state.watch)

    def stop(self) -> None:
        for state in self._hosts.values():
            if state.watch:
                state.watch.cancel()

    async def _watch(self, host: str, state: _HostOutage, probe: Probe) -> Health:
        try:
            return await self._probe_until_up(host, state, probe)
        finally:
            state.watch = None

    async def _probe_until_up(self, host: str, state: _HostOutage, probe: Probe) -> Health:
        known = list(state.pages or state.files)
        sent = time.monotonic()
        failure = await probe(known[0])
        if failure is None:
            state.alive_at = max(state.alive_at, sent)
            return Health.UP
        logger.warning("%s is down (%s); waiting up to %g s for it", host, failure, self._patience)
        began = CLOCK.now()
        for turn in count(1):
            left = began + self._patience - CLOCK.now()
            if left <= 0:
                break
            await asyncio.sleep(min(left, back_off(turn, _LONGEST_PAUSE)))
            # In turn, because any one of them may have broken since.
            if await probe(known[turn % len(known)]) is None:
                logger.warning("%s is back after %.0f s", host, CLOCK.now() - began)
                return Health.BACK
        reason = f"{host} was down for more than max_outage, {self._patience:g} s ({failure})"
        logger.warning("%s; run the same command again to fetch the rest", reason)
        state.lost = FetchError(reason, failure.code)
        state.next_trial = time.monotonic() + _SECONDS_BETWEEN_TRIALS
        return Health.LOST
