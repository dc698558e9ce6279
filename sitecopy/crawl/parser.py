"""Decides where a body is parsed: here, in a thread, or in the helper process."""

from __future__ import annotations

import asyncio

from sitecopy.crawl.parsing import ParseResult, ParseTask, parse_bodies, parse_body
from sitecopy.crawl.worker import WORTH_A_HELPER, Helper
from sitecopy.links.binaries.find import Binary
from sitecopy.web.documents import Role

# Waking the helper costs about as much as parsing a small page, so those go in batches.
_SMALL = 16 << 10
_SMALLEST_WORK = 16 << 10
"""What any answer costs, in the bytes that could be parsed in that time."""
_BATCH = 24
_BATCH_SECONDS = 0.02
# Past this many calls the helper is the slower side, and this process takes a share.
_MOST_BACKLOG = 8
# Never of bodies this large, though: the connections would stand idle meanwhile.
_LARGE = 512 << 10


def _may_take_long(task: ParseTask) -> bool:
    """A PDF is read by a process that may hang, and nothing else should wait for that."""
    if Binary.PDF not in task.searched:
        return False
    labels = task.url + task.headers.get("content-type")
    return "pdf" in labels.lower() or task.body.data.startswith(b"%PDF-")


class BodyParser:
    """Parses bodies wherever that keeps the connections busiest."""

    def __init__(self, helper: Helper) -> None:
        self._helper = helper
        self._work = 0
        self._batch: list[tuple[ParseTask, asyncio.Future[ParseResult]]] = []
        self._timer: asyncio.TimerHandle | None = None
        self._sending: set[asyncio.Task[None]] = set()

    async def parse(self, task: ParseTask, *, can_wait: bool) -> ParseResult:
        """`can_wait`: enough is queued that nothing stands idle for want of this body's links."""
        body = task.body
        self._work += _SMALLEST_WORK + (0 if body.path else body.size)
        if self._work > WORTH_A_HELPER:
            self._helper.start()
        if body.path or _may_take_long(task):
            return await asyncio.to_thread(parse_body, task)
        is_known = task.known and task.known.payload == body.sha256
        is_behind = self._helper.backlog >= _MOST_BACKLOG and body.size < _LARGE
        # A sitemap's many links would take their memory in both processes.
        if is_known or is_behind or task.role is Role.SITEMAP or not self._helper.is_up:
            return parse_body(task)
        if body.size >= _SMALL or task.headers.get("content-encoding"):
            return await self._helper.call(parse_body, task)
        if not can_wait:
            return parse_body(task)
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[ParseResult] = loop.create_future()
        self._batch.append((task, answer))
        if len(self._batch) == 1:
            self._timer = loop.call_later(_BATCH_SECONDS, self._flush)
        elif len(self._batch) >= _BATCH:
            self._flush()
        return await answer

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        batch, self._batch = self._batch, []
        self._sending.add(sending := asyncio.ensure_future(self._send(batch)))
        sending.add_done_callback(self._sending.discard)

    async def _send(self, batch: list[tuple[ParseTask, asyncio.Future[ParseResult]]]) -> None:
        results = await self._helper.call(parse_bodies, [task for task, _ in batch])
        for (_, answer), result in zip(batch, results, strict=True):
            if isinstance(result, Exception):
                answer.set_exception(result)
            else:
                answer.set_result(result)
