"""How hard a host is pressed: connections, delay, back-off and the rate limit."""

from __future__ import annotations

import asyncio
import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

STRAIN_STATUSES = (429, 503)
_ANSWERS_TO_RECOVER = 8
_LATENCY_SLACK = 0.15


class HostLimits(Protocol):
    """The options that bound the requests to one host."""

    @property
    def connections(self) -> int: ...

    @property
    def wait(self) -> float: ...

    @property
    def random_wait(self) -> bool: ...


@dataclass(slots=True)
class _Latency:
    recent: float = 0.0
    usual: float = 0.0


@dataclass(slots=True)
class Pace:
    """One host's allowance: halved on strain, and raised by one after some good answers."""

    most: int
    allowed: int
    calm: int = 0
    pages: _Latency = field(default_factory=_Latency)
    files: _Latency = field(default_factory=_Latency)
    """Apart from pages, which may take a hundred times as long on a server that is at ease."""

    def strained(self) -> None:
        self.allowed, self.calm = max(1, self.allowed // 2), 0

    def answered(self, latency: float, *, is_page: bool = True) -> None:
        kind = self.pages if is_page else self.files
        kind.recent = 0.8 * kind.recent + 0.2 * latency if kind.recent else latency
        kind.usual = min(kind.usual or kind.recent, kind.recent)
        if min(latency, kind.recent) <= 2 * kind.usual + _LATENCY_SLACK:
            self.calm += 1
            if self.calm >= _ANSWERS_TO_RECOVER:
                self.allowed, self.calm = min(self.most, self.allowed + 1), 0
        elif self.allowed > 1:
            self.allowed, self.calm = self.allowed - 1, 0
        else:
            # Slow even when asked one at a time: these pages are slow, and we are not the cause.
            kind.usual += 0.1 * (latency - kind.usual)


def gap(limits: HostLimits, crawl_delay: float) -> float:
    """The time to leave before a host's next request."""
    return max(crawl_delay, limits.wait * (random.uniform(0.5, 1.5) if limits.random_wait else 1))


def back_off(failures: int, longest: float) -> float:
    return min(longest, 0.5 * 2.0 ** min(failures - 1, 30))


class Gate(Protocol):
    """Every request to a host passes between `enter` and `leave`."""

    async def enter(self, host: str) -> None: ...

    def leave(self, host: str) -> None: ...

    def answered(self, host: str, latency: float, *, is_page: bool = True) -> None: ...

    def strained(self, host: str, pause: float) -> None:
        """Use fewer connections, and none for `pause` seconds."""

    def set_crawl_delay(self, host: str, seconds: float) -> None: ...


async def wait_in_line(
    line: deque[asyncio.Future[None]], admit: Callable[[], None], leave: Callable[[], None]
) -> None:
    """A turn that is granted just as the wait is cancelled is given back with `leave`."""
    turn = asyncio.get_running_loop().create_future()
    line.append(turn)
    admit()
    try:
        await turn
    except asyncio.CancelledError:
        if not turn.cancelled():
            leave()
        raise


class _Host:
    def __init__(self, limits: HostLimits) -> None:
        self.limits = limits
        self.pace = Pace(limits.connections, limits.connections)
        self.open = 0
        self.crawl_delay = self.not_before = self.last_start = self.strained_until = 0.0
        self.is_closed = False
        self.waiting: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    def try_enter(self) -> bool:
        now = time.monotonic()
        if self.is_closed or self.open >= self.pace.allowed or now < self.not_before:
            return False
        self.open += 1
        self.last_start = now
        self.not_before = now + gap(self.limits, self.crawl_delay)
        return True

    def admit(self) -> None:
        while self.waiting and (self.waiting[0].done() or self.try_enter()):
            if not (turn := self.waiting.popleft()).done():
                turn.set_result(None)
        if self.waiting and self.open < self.pace.allowed and not self.is_closed:
            if self._timer:
                self._timer.cancel()
            delay = max(0.001, self.not_before - time.monotonic())
            self._timer = asyncio.get_running_loop().call_later(delay, self.admit)


class LocalGate:
    def __init__(self, limits_for: Callable[[str], HostLimits]) -> None:
        self._limits_for = limits_for
        self._hosts: dict[str, _Host] = {}
        self._is_closed = False

    def set_closed(self, is_closed: bool) -> None:
        """A closed gate lets nobody in. When it opens, they enter at the usual pace."""
        self._is_closed = is_closed
        for state in self._hosts.values():
            state.is_closed = is_closed
            state.admit()

    def retune(self, limits_for: Callable[[str], HostLimits]) -> None:
        """The new limits hold at once. What a server has asked for still binds."""
        self._limits_for = limits_for
        for host, state in self._hosts.items():
            state.limits = limits = limits_for(host)
            if limits.connections != state.pace.most:
                state.pace.most = state.pace.allowed = limits.connections
            next_start = state.last_start + gap(limits, state.crawl_delay)
            state.not_before = max(next_start, state.strained_until)
            state.admit()

    async def enter(self, host: str) -> None:
        state = self._host(host)
        if state.waiting or not state.try_enter():
            await wait_in_line(state.waiting, state.admit, lambda: self.leave(host))

    def leave(self, host: str) -> None:
        state = self._host(host)
        state.open -= 1
        state.admit()

    def answered(self, host: str, latency: float, *, is_page: bool = True) -> None:
        self._host(host).pace.answered(latency, is_page=is_page)

    def strained(self, host: str, pause: float) -> None:
        state = self._host(host)
        state.pace.strained()
        state.strained_until = max(state.strained_until, time.monotonic() + pause)
        state.not_before = max(state.not_before, state.strained_until)

    def set_crawl_delay(self, host: str, seconds: float) -> None:
        state = self._host(host)
        state.crawl_delay = seconds
        state.not_before = max(state.not_before, state.last_start + seconds)

    def _host(self, host: str) -> _Host:
        if host not in self._hosts:
            self._hosts[host] = _Host(self._limits_for(host))
            self._hosts[host].is_closed = self._is_closed
        return self._hosts[host]


class RateLimit:
    """Shared by all transfers. Each pays for the bytes that it has read by waiting."""

    CREDIT_SECONDS = 0.1

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.chunk = max(256, min(rate // 20, 1 << 18))
        self._free_at: float | None = None

    async def pay(self, size: int) -> None:
        if (wait := self.book(size / self.rate)) > 0:
            await asyncio.sleep(wait)

    def book(self, seconds: float) -> float:
        """Takes the next `seconds` that are free, and says how long it is until their end."""
        now = time.monotonic()
        since = now if self._free_at is None else max(self._free_at, now - self.CREDIT_SECONDS)
        self._free_at = since + seconds
        return self._free_at - now
