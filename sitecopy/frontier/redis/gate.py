"""Each host's connections, delay and back-off, held across the fleet."""

from __future__ import annotations

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from sitecopy.config.options import Options
from sitecopy.frontier.redis.connection import Connection, Down
from sitecopy.web.politeness import Pace, gap, wait_in_line

# Nothing tells a worker that another has given up a permit, so it asks again.
_SOONEST, _LATEST = 0.005, 0.25
_REUSE_SECONDS = 0.05
"""How long a worker goes by Redis's last answer, and so the most that it hears late of strain."""


def _milliseconds(seconds: float) -> int:
    return max(0, math.ceil(seconds * 1000))


class _SharedHost:
    """This worker's use of a host's permits, which Redis counts for the whole fleet."""

    def __init__(self, name: str, options: Options) -> None:
        self._name, self._options = name, options
        self.pace = Pace(options.connections, options.connections)
        self._agreed = options.connections
        """The fleet's allowance when we last heard of it."""
        self.using = 0
        self.strained = self.has_share = False
        self.crawl_delay = self.not_before = 0.0
        self.waiting: deque[asyncio.Future[None]] = deque()
        self.timer: asyncio.TimerHandle | None = None
        self._refusals = 0
        self._may_reuse_until = 0.0

    def pass_permit_on(self) -> bool:
        """To the next request that waits here, if Redis's last answer still allows that."""
        if self.pace.allowed == self._agreed and time.monotonic() < self._may_reuse_until:
            while self.waiting:
                if not (turn := self.waiting.popleft()).done():
                    turn.set_result(None)
                    return True
        return False

    def report(self) -> dict[str, object]:
        """What Redis is to be told. Its last answer no longer counts."""
        self.has_share, self._may_reuse_until = False, 0.0
        self.waiting = deque(turn for turn in self.waiting if not turn.done())
        return {
            "host": self._name,
            "using": self.using,
            "wanted": len(self.waiting),
            "most": self.pace.most,
            "allowed": self._agreed,
            "step": self.pace.allowed - self._agreed,
            "strained": self.strained,
            "gap": _milliseconds(gap(self._options, 0)),
            "crawl_delay": _milliseconds(self.crawl_delay),
            "pause": _milliseconds(self.not_before - time.monotonic()),
        }

    def hear(self, answer: dict[str, Any]) -> float:
        """Admits the requests that were granted, and says when to ask again for the others."""
        if answer["allowed"] < self.pace.allowed:
            self.pace.calm = 0
        self._agreed = self.pace.allowed = answer["allowed"]
        self.strained = False
        self.has_share = answer.get("has_share", False)
        if answer.get("may_reuse"):
            self._may_reuse_until = time.monotonic() + _REUSE_SECONDS
        self.using += answer["granted"]
        for _ in range(answer["granted"]):
            self.waiting.popleft().set_result(None)
        self._refusals = 0 if answer["granted"] else self._refusals + 1
        if answer["wait"] > 0:
            return float(answer["wait"] / 1000)
        if self.has_share:
            return _LATEST  # the next permit will be one of our own
        # Less and less often while the permits are all in long downloads.
        return max(
            _SOONEST * (1 + self._refusals / 4),
            max(self.pace.pages.recent, self.pace.files.recent) / 10,
        )


class FleetGate:
    """No request starts while Redis is away."""

    def __init__(self, connection: Connection, options_for: Callable[[str], Options]) -> None:
        self._connection = connection
        self._options_for = options_for
        self._hosts: dict[str, _SharedHost] = {}
        self._due: set[_SharedHost] = set()

    async def enter(self, host: str) -> None:
        state = self._host(host)

        def ask() -> None:
            # Behind others, and with all our permits in use, there is nothing new to ask.
            if len(state.waiting) == 1 or not state.has_share:
                self._report_soon(state)

        await wait_in_line(state.waiting, ask, lambda: self.leave(host))

    def leave(self, host: str) -> None:
        state = self._host(host)
        if not (self._connection.is_up and state.pass_permit_on()):
            state.using -= 1
            self._report_soon(state)

    def answered(self, host: str, latency: float, *, is_page: bool = True) -> None:
        self._host(host).pace.answered(latency, is_page=is_page)

    def strained(self, host: str, pause: float) -> None:
        state = self._host(host)
        state.strained = True
        state.not_before = max(state.not_before, time.monotonic() + pause)
        self._report(state)

    def set_crawl_delay(self, host: str, seconds: float) -> None:
        state = self._host(host)
        state.crawl_delay = seconds
        self._report(state)

    def report_all(self) -> None:
        """Redis has been away, and may have missed or forgotten what we hold and know."""
        self._report(*self._hosts.values())

    def _report_soon(self, state: _SharedHost) -> None:
        """What happens in one turn of the loop, at whichever hosts, goes into one call."""
        if not self._due:
            asyncio.get_running_loop().call_soon(self._report)
        self._due.add(state)

    def _report(self, *more: _SharedHost) -> None:
        states, self._due = list(self._due.union(more)), set()
        if not states:
            return
        try:
            answer = self._connection.run("gate", reports=[state.report() for state in states])
            delays = list(map(_SharedHost.hear, states, answer["answers"]))
        except Down:
            delays = [_LATEST] * len(states)
        loop = asyncio.get_running_loop()
        for state, delay in zip(states, delays, strict=True):
            if state.timer:
                state.timer.cancel()
            if state.waiting:
                state.timer = loop.call_later(min(delay, _LATEST), self._report_soon, state)

    def _host(self, host: str) -> _SharedHost:
        if host not in self._hosts:
            self._hosts[host] = _SharedHost(host, self._options_for(host))
        return self._hosts[host]
