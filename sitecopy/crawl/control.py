"""Committing a run's work, and stopping the run."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager
from sqlite3 import Error as SqliteError

from sitecopy.errors import Exit, SitecopyError
from sitecopy.frontier.base import Job
from sitecopy.site.refusal import Refusal, Refused
from sitecopy.store.catalog import Store

STORE_ERRORS = (OSError, SqliteError, SitecopyError)
TICK = 0.2
"""Seconds between commits: the most work that a kill can undo."""


class Stopped(Exception):
    """The crawl is stopping; the URL stays in the frontier."""


class Control:
    """Whether the run may go on. Every write to the store is made inside `guard`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.has_begun = False
        """The login, if there is one, is over, so that jobs may be handed out."""
        self.halted = ""
        """Why the crawl was stopped before its end."""
        self.error: SitecopyError | None = None
        self.broken = False
        """A write to the store failed, so nothing more may be written."""
        self.on_halt: list[Callable[[], None]] = []
        self.on_commit: list[Callable[[], None]] = []
        self.is_being_steered = False
        """An order is being carried out, which may yet queue more."""
        self._unpaused = asyncio.Event()
        self._unpaused.set()
        self._interruptible: dict[asyncio.Timeout, Job | None] = {}
        self._cut: dict[asyncio.Timeout, Refusal] = {}

    @property
    def is_paused(self) -> bool:
        return not self._unpaused.is_set()

    def set_paused(self, is_paused: bool) -> None:
        if is_paused:
            self._unpaused.clear()
        else:
            self._unpaused.set()

    async def wait_out_pause(self) -> None:
        await self._unpaused.wait()

    def cut(self, refuse: Callable[[Job], Refusal | None]) -> None:
        """End the waits and the transfers of the jobs that are refused."""
        for scope, job in list(self._interruptible.items()):
            if job and (refusal := refuse(job)):
                del self._interruptible[scope]
                self._cut[scope] = refusal
                scope.reschedule(0)

    def commit(self) -> None:
        if not self.broken:
            with self.guard():
                self._store.commit()
                for callback in self.on_commit:
                    callback()

    def halt(self, reason: str, error: SitecopyError | None = None) -> None:
        """Stop at once. Transfers are cut, and what they were fetching stays in the frontier."""
        self.error = self.error or error
        if not self.halted:
            self.halted = reason
            for scope in self._interruptible:
                scope.reschedule(0)
            for callback in self.on_halt:
                callback()

    @asynccontextmanager
    async def interruptible(self, job: Job | None = None) -> AsyncIterator[None]:
        """A wait that `halt` ends with Stopped. If it is a job's, `cut` ends it with Refused."""
        if self.halted:
            raise Stopped
        scope = asyncio.timeout(None)
        try:
            async with scope:
                self._interruptible[scope] = job
                try:
                    yield
                finally:
                    self._interruptible.pop(scope, None)
        except TimeoutError:
            if scope in self._cut:
                raise Refused(self._cut[scope]) from None
            if scope.expired():
                raise Stopped from None
            raise
        finally:
            self._cut.pop(scope, None)

    def guard(self) -> AbstractContextManager[None, bool]:
        """Around writes. If one fails, the store goes back to its last commit and we stop."""
        return self

    def __enter__(self) -> None:
        """A generator would make `guard` cost five times as much, several times for each URL."""

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, STORE_ERRORS):
            return False
        self.broken = True
        self._store.rollback()
        self.halt("error", error if isinstance(error, SitecopyError) else self.disk_error(error))
        return True

    def disk_error(self, error: Exception) -> SitecopyError:
        if explained := self._store.explain(error):
            return explained
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        advice = "what was saved is safe; make room or mend that, then run the same command again"
        return SitecopyError(f"cannot write to {self._store.folder}: {cause}; {advice}", Exit.FILE)
