"""One run: the parts that the Scrapy components share, and its start and stop."""

from __future__ import annotations

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from sqlite3 import Error as SqliteError
from typing import TYPE_CHECKING

from sitecopy.config import access
from sitecopy.config.configure import Config
from sitecopy.config.options import Options
from sitecopy.crawl.examine import Examiner
from sitecopy.crawl.exchange import Stopped
from sitecopy.crawl.flights import Flights
from sitecopy.crawl.follow import Follower
from sitecopy.crawl.record import Recorder
from sitecopy.crawl.tally import Tally
from sitecopy.crawl.worker import Helper, write_files, write_support
from sitecopy.errors import Exit, SitecopyError
from sitecopy.export import warc_path
from sitecopy.folder.completion import same_scope
from sitecopy.folder.folder import Folder
from sitecopy.folder.layouts import layout_of
from sitecopy.folder.writer import Batch
from sitecopy.frontier.base import Frontier
from sitecopy.frontier.sqlite import SqliteFrontier
from sitecopy.scope.canonical import Canonical
from sitecopy.scope.chain import Scope
from sitecopy.scope.robots import Robots
from sitecopy.scope.traps import Traps
from sitecopy.store import runs
from sitecopy.store.catalog import Store, cache_store
from sitecopy.store.records import Run, RunState, Version
from sitecopy.store.site import Site
from sitecopy.store.spool import Partials
from sitecopy.web.politeness import Gate, LocalGate, RateLimit

if TYPE_CHECKING:
    from sitecopy.frontier.redis import Fleet

STORE_ERRORS = (OSError, SqliteError, SitecopyError)
TICK = 0.2
"""Seconds between commits: the most work that a kill can undo."""


class Crawl:
    """Building one checks every option and takes the folder's lock. It sends no request."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.options = options = config.options
        self.credentials = access.read_credentials(config)
        self.cookies = access.read_cookies(options)
        self.proxies, self.tls = access.read_proxies(options), access.read_tls(options)
        self.scope = Scope(options, logged_in=self.credentials.in_use)
        self.canonical = Canonical(options)
        self.robots = Robots(options.robots_agent)
        self.rate_limit = RateLimit(options.limit_rate) if options.limit_rate else None
        self.tally, self.helper = Tally(), Helper()
        self.begun = False
        self.halted = ""
        """Why the crawl was stopped before its end."""
        self.error: SitecopyError | None = None
        self.broken = False
        """A write to the store failed, so nothing more may be written."""
        self.on_halt: list[Callable[[], None]] = []
        self._interruptible: set[asyncio.Timeout] = set()
        _check_outputs(options)
        if options.render != "off":
            from sitecopy.render import requirements

            requirements.check(options)

        with ExitStack() as stack:
            self.store = stack.enter_context(self._open_store(stack))
            with self.guard():
                self._begin_run()
            if self.error:
                raise self.error
            self.resources = stack.pop_all()
        if options.recursive:
            self.helper.start()
            self.resources.callback(self.helper.close)
        self.partials = Partials(self.store.path / "partial")
        self.traps = Traps(self.frontier.memo)
        self.follower, self.flights = Follower(self), Flights(self)
        self.examiner, self.recorder = Examiner(self), Recorder(self)

    def begin(self) -> None:
        """Let the frontier hand out jobs."""
        with self.guard():
            self.follower.seed()
        self.begun = True

    def put_version(self, version: Version, earlier: Version | None) -> str | None:
        """Record what the copy now holds for a URL. Gives the URL's own file, if it has one."""
        changed = earlier is None or version.identity != earlier.identity
        if changed:
            self.site.put(version)
        if not self.options.writes_folder:
            return None
        return self.folder.note(version, earlier) if changed else self.folder.ensure(version)

    def tick(self) -> None:
        self.commit()
        if 0 < self.options.max_time <= self.tally.elapsed:
            self.halt("max_time")

    def commit(self) -> None:
        if not self.broken:
            with self.guard():
                self.store.commit()
                self.frontier.committed()

    async def write(self, urls: list[str], *, here: bool = False, settled: bool = False) -> None:
        """Write the files of URLs that `folder.take` gave."""
        batch: Batch
        if here or not self.helper.is_up:
            batch = self.folder.writer.write_all(urls, settled=settled)
        else:
            store = self.store
            batch = await self.helper.call(
                write_files, store.folder, store.path, self.run.id, urls, settled
            )
        if not self.broken:
            self.folder.done(urls, batch)

    async def write_support(self) -> None:
        store = self.store
        store.commit()
        if self.helper.is_up:
            await self.helper.call(write_support, store.folder, store.path, self.run.id)
        else:
            self.folder.writer.write_support()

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
    async def interruptible(self) -> AsyncIterator[None]:
        """A wait that `halt` ends with Stopped."""
        if self.halted:
            raise Stopped
        scope = asyncio.timeout(None)
        try:
            async with scope:
                self._interruptible.add(scope)
                try:
                    yield
                finally:
                    self._interruptible.discard(scope)
        except TimeoutError:
            if scope.expired():
                raise Stopped from None
            raise

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Around writes. If one fails, the store goes back to its last commit and we stop."""
        try:
            yield
        except STORE_ERRORS as error:
            self.broken = True
            self.store.rollback()
            self.halt(
                "error", error if isinstance(error, SitecopyError) else self.disk_error(error)
            )

    def disk_error(self, error: Exception) -> SitecopyError:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        advice = "what was saved is safe; make room or mend that, then run the same command again"
        return SitecopyError(f"cannot write to {self.store.folder}: {cause}; {advice}", Exit.FILE)

    def _open_store(self, stack: ExitStack) -> Store:
        out = Path(self.options.out)
        if not self.options.writes_folder:
            scratch = cache_store(out).parent
            scratch.mkdir(parents=True, exist_ok=True)
            return Store.create(Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch))))
        return layout_of(self.options).create_store(out)

    def _begin_run(self) -> None:
        options, last = self.options, runs.last(self.store)
        depth_matters = bool(options.level or not options.recursive)
        self.frontier: Frontier
        self.gate: Gate
        self.fleet: Fleet | None = None
        if options.frontier:
            from sitecopy.frontier import redis

            self.fleet = fleet = redis.Fleet(self.config, self.store, depth_matters=depth_matters)
            self.resumed, self.frontier, self.gate = fleet.resumed, fleet.frontier, fleet.gate
        else:
            self.resumed = self._resumes(last)
            self.frontier = SqliteFrontier(
                self.store, resume=self.resumed, depth_matters=depth_matters
            )
            self.gate = LocalGate(self.config.for_host)
        number = last.id if last and self.resumed else None
        self.run = runs.begin(self.store, options, self.config.local_names, number)
        self.site = Site(self.store, self.run)
        self.folder = Folder(self.site)
        if last:
            self.folder.follow_on(last.options, resumed=self.resumed)
        self.store.commit()

    def _resumes(self, last: Run | None) -> bool:
        if last is None or last.state is RunState.FINISHED or self.options.restart:
            return False
        return same_scope(last.options, self.options)


def _check_outputs(options: Options) -> None:
    """A file that is written at the end should not be found unwritable only then."""
    for name in ("save_cookies", "rejected_log", "output_document", "warc_file"):
        given = getattr(options, name)
        path = (
            warc_path(given) if given and name == "warc_file" else Path(given or "-").expanduser()
        )
        inside_out = Path(options.out) in path.resolve().parents and options.writes_folder
        target = path if path.exists() else path.parent
        if str(path) != "-" and (path.is_dir() or not (inside_out or os.access(target, os.W_OK))):
            raise SitecopyError(f"{name}: cannot write {path}", Exit.FILE)
