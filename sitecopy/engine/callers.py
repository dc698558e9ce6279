"""The user's requests, which have callbacks and so cannot wait in the frontier."""

from __future__ import annotations

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from scrapy import Request

from sitecopy.frontier.base import Job


@dataclass(frozen=True, slots=True, order=True)
class Caller:
    rank: tuple[int, int]
    job: Job = field(compare=False)
    request: Request = field(compare=False)


class Callers:
    """A queue in memory: the hosts in turn, and for each the highest priority first."""

    def __init__(self) -> None:
        self._by_host: dict[str, list[Caller]] = {}
        self._numbers = count()

    def __bool__(self) -> bool:
        return bool(self._by_host)

    def add(self, job: Job, request: Request) -> None:
        caller = Caller((-request.priority, next(self._numbers)), job, request)
        heapq.heappush(self._by_host.setdefault(job.host, []), caller)

    def take(self, has_room: Callable[[str], bool]) -> Caller | None:
        host = next(filter(has_room, self._by_host), None)
        if host is None:
            return None
        waiting = self._by_host.pop(host)
        caller = heapq.heappop(waiting)
        if waiting:
            self._by_host[host] = waiting
        return caller
