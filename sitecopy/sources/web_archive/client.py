"""Requests to an archive, at its pace, and repeated while it is busy."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Protocol, TypeVar

from sitecopy.config.options import Options
from sitecopy.config.web_archives import index_pause
from sitecopy.crawl.decoding import unpacked
from sitecopy.errors import Exit, FetchError, TransientError
from sitecopy.sources.web_archive.addresses import original_in
from sitecopy.sources.web_archive.heads import is_capture
from sitecopy.sources.web_archive.mementos import server_of
from sitecopy.store.records import Head
from sitecopy.store.spool import Body
from sitecopy.util.text import format_size, printable
from sitecopy.web import codings, limits, urls
from sitecopy.web.outages import OUTAGE_STATUSES, Health, Outages
from sitecopy.web.politeness import STRAIN_STATUSES, Gate, back_off

logger = logging.getLogger("sitecopy")

T = TypeVar("T")
Read = Callable[[int], Awaitable[bytes]]
Take = Callable[[Head, Read], Awaitable[T]]
"""Makes something of an answer, while its body can still be read."""

MOST_HOPS = 5
_MOST_OUTAGES = 3
_TRIES_WHEN_TOLD_TO_WAIT = 8
_TRIES_WHEN_UNLIMITED = 20
_PAUSE_AFTER_429 = 60.0
"""The Wayback Machine names none, and blocks for an hour whoever goes on for a minute."""
_GATEWAY_TIMEOUT = 504


class Send(Protocol):
    """One request, in its turn at the host's gate. It follows no redirect."""

    async def __call__(self, url: str, headers: Mapping[str, str], take: Take[T]) -> T: ...


class Unavailable(FetchError):
    """The archive is down, or keeps telling us to wait. Asking for something else is no help."""


class TooMuchAsked(Exception):
    """The index did not get through a search in time. A smaller one may do."""


class _Declined(Exception):
    def __init__(self, head: Head) -> None:
        self.status = head.status
        self.pause = _pause_for(head)


def _pause_for(head: Head) -> float | None:
    """How long the archive wants to be left alone, if this answer says so."""
    stated = head.headers.retry_after(time.time())
    return _PAUSE_AFTER_429 if head.status == 429 and stated is None else stated


@dataclass(frozen=True, slots=True)
class Text:
    """An answer of an index."""

    url: str
    head: Head
    text: str


class ArchiveClient:
    """An error that the archive replays is an answer. Its own errors are tried again."""

    def __init__(self, options: Options, gate: Gate, outages: Outages, send: Send) -> None:
        self._options = options
        self._gate = gate
        self._outages = outages
        self._send = send
        self._searching = asyncio.Lock()
        self._ban: Unavailable | None = None
        """Set once the archive has asked for a longer pause than a run waits."""
        self.own_headers: set[str] = set()
        """The names of those that the archive sends when it replays nothing."""
        self.marks_captures = False
        """It is known to send Memento-Datetime, so that an answer with none is its own."""

    async def ask(self, url: str, take: Take[T], headers: Mapping[str, str] | None = None) -> T:
        """Raises FetchError once the tries are spent. Those that fell into an outage are not."""
        return await self._ask(url, take, headers or {}, self._send)

    async def search(
        self,
        url: str,
        take: Take[T],
        headers: Mapping[str, str] | None = None,
        *,
        may_ask_less: bool = False,
    ) -> T:
        """As `ask`, at the pace of the index. With `may_ask_less` it raises TooMuchAsked too."""
        return await self._ask(url, take, headers or {}, self._send_to_index, may_ask_less)

    async def _send_to_index(self, url: str, headers: Mapping[str, str], take: Take[T]) -> T:
        """To the gate the index is a host of its own, so a fleet's workers share its pace too."""
        index, options = f"{urls.authority_of(url)}/index", self._options
        self._gate.set_crawl_delay(index, index_pause(options.web_archive, options.wait))
        async with self._searching:  # or two could be held up together, and then go together
            await self._gate.enter(index)
            try:
                return await self._send(url, headers, take)
            finally:
                self._gate.leave(index)

    async def _ask(
        self,
        url: str,
        take: Take[T],
        headers: Mapping[str, str],
        send: Send,
        may_ask_less: bool = False,
    ) -> T:
        host, outages = urls.authority_of(url), 0
        while True:
            try:
                self._outages.admit(host)
            except FetchError as error:
                raise Unavailable(str(error), error.code) from None
            try:
                return await self._try(url, take, headers, send, may_ask_less)
            except FetchError as error:
                if error.code is not Exit.NETWORK or outages >= _MOST_OUTAGES:
                    raise
                if await self._outages.check(host, time.monotonic(), self._probe) is Health.UP:
                    raise
                outages += 1

    async def _try(
        self, url: str, take: Take[T], headers: Mapping[str, str], send: Send, may_ask_less: bool
    ) -> T:
        options, host = self._options, urls.authority_of(url)

        async def take_unless_declined(head: Head, read: Read) -> T:
            is_replayed = is_capture(head.headers)
            self.marks_captures |= bool(head.headers.get("memento-datetime"))
            if may_ask_less and head.status == _GATEWAY_TIMEOUT and _pause_for(head) is None:
                raise TooMuchAsked
            may_pass = head.status == 429 or str(head.status) in options.retry_on_http_error
            if may_pass and not is_replayed:
                raise _Declined(head)
            if head.status == 200:
                self._outages.answered(host, url, sent, is_page=is_replayed)
            return await take(head, read)

        for failures in count(1):
            if self._ban:
                raise Unavailable(str(self._ban), self._ban.code)
            sent, pause = time.monotonic(), back_off(failures, options.waitretry)
            is_last = failures >= (options.tries or _TRIES_WHEN_UNLIMITED)
            try:
                return await send(url, headers, take_unless_declined)
            except TransientError as error:
                if may_ask_less and failures > 1:  # it is silent for too long, or hangs up
                    raise TooMuchAsked from None
                failure = FetchError(f"the web archive: {error}", error.code)
            except _Declined as answer:
                code = Exit.NETWORK if answer.status in OUTAGE_STATUSES else Exit.SERVER
                failure = FetchError(f"the web archive answered {answer.status}", code)
                if answer.pause is not None:
                    failure = Unavailable(f"{failure}; try a longer wait", Exit.SERVER)
                    pause = answer.pause or back_off(failures + 1, _PAUSE_AFTER_429)
                    is_last &= failures >= _TRIES_WHEN_TOLD_TO_WAIT
                if pause > limits.RETRY_AFTER:
                    self._ban = Unavailable(
                        f"the web archive asks us to stay away for {pause:.0f} s", Exit.SERVER
                    )
                    raise self._ban from None
                if answer.status in STRAIN_STATUSES:
                    self._gate.strained(host, pause)
            if is_last:
                break
            logger.info("retry in %.1f s: %s (%s)", pause, printable(url), printable(str(failure)))
            await asyncio.sleep(pause)
        raise failure

    async def _probe(self, url: str) -> FetchError | None:
        send: Send = self._send if original_in(url) else self._send_to_index
        try:
            head = await send(url, {}, head_only)
        except FetchError as error:
            return error if error.code is Exit.NETWORK else None
        if head.status == 429:
            pause = min(_pause_for(head) or 0, limits.RETRY_AFTER)
            self._gate.strained(urls.authority_of(url), pause)
        is_down = head.status in OUTAGE_STATUSES
        return FetchError(f"status {head.status}", Exit.NETWORK) if is_down else None

    async def text(self, url: str, *, may_ask_less: bool = False) -> Text:
        """Searches, and follows redirects, as long as they stay on that server."""
        for _ in range(MOST_HOPS):
            head, body = await self.search(url, _whole, may_ask_less=may_ask_less)
            if is_capture(head.headers):
                break
            self.own_headers.update(name.lower() for name, _ in head.headers)
            onward = urls.resolve(head.headers.location, url) if head.status // 100 == 3 else None
            if not (onward and onward.startswith("http") and server_of(onward) == server_of(url)):
                break
            url = onward
        data = b"".join(unpacked(Body.of(body), codings.known(head.headers.content_encoding)))
        return Text(url, head, data.decode("utf-8-sig", "replace"))


async def head_only(head: Head, read: Read) -> Head:
    return head


async def _whole(head: Head, read: Read) -> tuple[Head, bytes]:
    body = bytearray()
    while head.status == 200 or len(body) < limits.ERROR_BODY:
        if is_capture(head.headers) or not (chunk := await read(1 << 20)):
            break
        body += chunk
        if len(body) > limits.DOCUMENT_SIZE:
            most = format_size(limits.DOCUMENT_SIZE)
            raise FetchError(f"the web archive's index sent more than {most}", Exit.PROTOCOL)
    return head, bytes(body)
