"""A frontier that lets something mark each new job, and tells it when one is done."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sitecopy.frontier.base import Frontier, Job


class SteeredFrontier:
    """The Frontier that it wraps, in all else."""

    def __init__(
        self, frontier: Frontier, marked: Callable[[Job], Job], done: Callable[[Job], None]
    ) -> None:
        self._frontier, self._marked, self._done = frontier, marked, done
        self.memo = frontier.memo

    def offer(self, jobs: Sequence[Job]) -> None:
        self._frontier.offer([self._marked(job) for job in jobs])

    def repeat(self, job: Job) -> None:
        self._frontier.repeat(job)

    def lease(self, has_room: Callable[[str], bool]) -> Job | None:
        return self._frontier.lease(has_room)

    def claim(self, job: Job) -> Job:
        return self._frontier.claim(job)

    def ack(self, job: Job) -> None:
        self._done(job)
        self._frontier.ack(job)

    def committed(self) -> None:
        self._frontier.committed()

    def queued(self) -> int:
        return self._frontier.queued()

    def has_work(self) -> bool:
        return self._frontier.has_work()

    def close(self, *, finished: bool) -> None:
        self._frontier.close(finished=finished)
