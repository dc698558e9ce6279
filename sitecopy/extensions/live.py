"""Shows a running crawl to `sitecopy steer`, and takes that command's orders."""

from __future__ import annotations

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from sitecopy.crawl.census import Census
from sitecopy.crawl.control import TICK
from sitecopy.engine.orders import Helm
from sitecopy.engine.parts import EngineParts
from sitecopy.errors import SitecopyError
from sitecopy.scope.exclusions import HOST, without_origin
from sitecopy.store.live import CrawlOrder, LiveFiles, OrderKind, Receipt
from sitecopy.util.clock import CLOCK
from sitecopy.util.text import printable
from sitecopy.web import urls

logger = logging.getLogger("sitecopy")

_MOST_TRANSFERS = 20
_SHOW_SECONDS = 0.5
_RECENT_READINGS = 9
# Counting gets a small share of a crawl's CPU time, and more if the crawl mostly waits.
_SHARE, _SHARE_IF_IDLE, _IDLE_BELOW = 0.025, 0.3, 0.15
_ON_TIME, _FEW_URLS = 1.05, 3


class _Progress(NamedTuple):
    time: float
    done: int
    transferred: int


class LiveView:
    """It lasts from the spider's opening until the folder is at rest."""

    def __init__(self, parts: EngineParts, wake: Callable[[], None]) -> None:
        """`wake` has the engine look for work."""
        self._parts = parts
        self._crawl = crawl = parts.crawl
        self._control = crawl.control
        self._wake = wake
        self._helm = Helm(parts)
        self._census = Census(crawl.site.store)
        self._readings: deque[_Progress] = deque(maxlen=_RECENT_READINGS)
        self._queued = 0
        self._credit = 0.0
        self._files = LiveFiles(crawl.site.store.path)
        self._show()
        self._control.on_halt += [CLOCK.go_on, self._show]
        self._tasks = [asyncio.ensure_future(each) for each in (self._report(), self._listen())]

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._files.close()

    async def _report(self) -> None:
        control, tally = self._control, self._crawl.tally
        while True:
            began, used, done = time.monotonic(), time.process_time(), tally.done
            await asyncio.sleep(TICK)
            now, used = time.monotonic(), time.process_time() - used
            if not (control.halted or self._crawl.opening.fleet) and self._files.is_watched():
                # On a busy machine a crawl uses little CPU too, but wakes late or gets much done.
                is_calm = now - began < TICK * _ON_TIME and tally.done - done <= _FEW_URLS
                is_idle = control.is_paused or (is_calm and used < _IDLE_BELOW * TICK)
                self._count(TICK * _SHARE_IF_IDLE if is_idle else used * _SHARE)
            if now - self._readings[-1].time >= _SHOW_SECONDS:
                self._show()

    def _count(self, seconds: float) -> None:
        """What one turn takes too much, the next ones give back."""
        self._credit = min(self._credit, 0) + seconds
        if self._credit > 0:
            began = time.thread_time()
            with self._control.guard():
                self._census.work(self._credit)
            self._credit -= time.thread_time() - began

    async def _listen(self) -> None:
        while True:
            is_swept = await self._helm.sweep(TICK)
            for name, order in self._files.orders():
                receipt = await self._obey(order)
                self._show()
                self._files.answer(name, receipt)
            await asyncio.sleep(TICK if is_swept or self._control.halted else 0)

    async def _obey(self, order: CrawlOrder) -> Receipt:
        control = self._control
        control.is_being_steered = True
        try:
            sentence = await self._helm.obey(order)
        except SitecopyError as error:
            return Receipt(str(error), is_done=False)
        except Exception as error:  # one odd order must not make the crawl deaf to a later --stop
            logger.debug("Unexpected error for an order", exc_info=error)
            return Receipt(f"the order failed: {type(error).__name__}: {error}", is_done=False)
        finally:
            control.is_being_steered = False
            if not control.halted:
                self._wake()
        if order.kind in (OrderKind.SKIP, OrderKind.EXCLUDE, OrderKind.INCLUDE):
            await asyncio.sleep(0.03)  # for a transfer that was cut to end
            if not control.halted:
                self._census.start_again()
                with control.guard():
                    self._census.work(TICK / 2)
        control.commit()
        if control.broken:
            return Receipt(str(control.error), is_done=False)
        logger.info("%s", printable(sentence))
        return Receipt(sentence)

    def _show(self) -> None:
        control, tally, options = self._control, self._crawl.tally, self._helm.options
        now = _Progress(time.monotonic(), tally.done, tally.transferred)
        self._readings.append(now)
        then = self._readings[0]
        seconds = max(now.time - then.time, _SHOW_SECONDS)
        if not control.halted:
            with control.guard():
                self._queued = self._crawl.opening.frontier.queued()
        transfers = islice(self._parts.transport.transfers.values(), _MOST_TRANSFERS)
        self._files.show(
            {
                "paused": control.is_paused and not control.halted,
                "phase": "finishing" if control.halted else "crawling",
                "elapsed": round(tally.elapsed, 1),
                "done": tally.done,
                "queued": 0 if control.halted == "finished" else self._queued,
                "failed": tally.failed,
                "transferred": tally.transferred,
                "urls_per_second": round((now.done - then.done) / seconds, 2),
                "bytes_per_second": round((now.transferred - then.transferred) / seconds),
                "pace": {
                    "wait": options.wait,
                    "connections": options.connections,
                    "limit_rate": options.limit_rate,
                },
                "transfers": [
                    {
                        "url": self._helm.shown(each.job),
                        "received": each.received,
                        "total": each.total,
                        "seconds": round(now.time - each.began, 1),
                    }
                    for each in transfers
                ],
                "groups": self._groups(),
                "exclusions": [
                    {"id": pattern, "label": self._label(pattern), "removed": removed}
                    for pattern, removed in self._crawl.exclusions.removed.items()
                ],
            }
        )

    def _groups(self) -> list[dict[str, Any]] | None:
        if self._census.groups is None:
            return None
        hide = self._crawl.site.store.secrets.hide
        return [
            {
                "id": group.id,
                "kind": "host" if group.id.startswith(HOST) else "pattern",
                "label": self._label(group.id),
                "count": group.count,
                "example": hide(group.example),
            }
            for group in self._census.groups
            if group.id not in self._crawl.exclusions.removed and hide(group.id) == group.id
        ]

    def _label(self, exclusion: str) -> str:
        """A pattern names its host only if that is not the start URL's."""
        if exclusion.startswith(("/", HOST)):
            return exclusion.removeprefix(HOST)
        is_home = urls.authority_of(exclusion) == urls.authority_of(self._crawl.starts.first or "")
        return without_origin(exclusion) if is_home else exclusion.partition("://")[2]
