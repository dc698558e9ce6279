"""Gets a URL's answer from an archive: that of the nearest capture which turns out to be good."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sitecopy.crawl.classify import REDIRECTS
from sitecopy.crawl.exchange import Reply
from sitecopy.errors import Exit, FetchError
from sitecopy.frontier.base import Job
from sitecopy.sources.web_archive import addresses, heads
from sitecopy.sources.web_archive.client import MOST_HOPS, ArchiveClient, Read, Unavailable
from sitecopy.sources.web_archive.cuts import CutShort, CutWatch
from sitecopy.sources.web_archive.index import ArchiveIndex
from sitecopy.sources.web_archive.mementos import UNKNOWN, Memento, Shortlist, day, key_of
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import Head, Version
from sitecopy.util.text import printable
from sitecopy.web import urls
from sitecopy.web.headers import RawHeaders, parse_date

logger = logging.getLogger("sitecopy")

Receive = Callable[[Head, Read], Awaitable[Reply]]
"""Reads the body that goes with an original head."""

_RAW = {"Prefer": "original-links, original-content"}


class NotArchived(FetchError):
    """The archive has no good capture of a URL."""

    gap = GapKind.NOT_ARCHIVED

    def __init__(self, detail: str) -> None:
        super().__init__(f"not in the web archive: {detail}", Exit.SERVER)


class Respelled(Exception):
    """The capture is of another spelling of the URL, and belongs under that one."""

    def __init__(self, url: str) -> None:
        self.url = url


class _Useless(Exception):
    """This capture will never do. The message says why."""


class Replayer:
    """Tries a URL's captures in the index's order, and fetches none that the copy holds."""

    def __init__(self, archive: str, client: ArchiveClient, index: ArchiveIndex) -> None:
        self._archive = archive
        self._client = client
        self._index = index

    async def fetch(
        self, job: Job, held: Version | None, receive: Receive, *, may_respell: bool
    ) -> Reply:
        """A 304 says that `held` has the right body. Raises FetchError and Respelled."""
        known = await self._index.shortlist(job.url)
        if may_respell and (name := known.name_for(job.url)) not in (job.url, *job.chain):
            raise Respelled(name)
        mementos = known.for_url(job.url)
        dead_end: Reply | None = None
        troubles: list[FetchError] = []
        reasons: list[str] = []
        cut: list[tuple[Memento, CutWatch]] = []
        async for memento in self._candidates(job.url, known):
            if dead_end and memento.is_redirect:
                continue
            name = known.name_for(memento.url)
            is_circle = name in job.chain and job.url in job.chain
            if may_respell and name != job.url and not (memento.is_redirect or is_circle):
                raise Respelled(name)
            watch = CutWatch()
            try:
                reply = _from_copy(memento, held) or await self._replay(
                    memento, known, receive, watch
                )
                if await self._leads_on(job, memento, reply):
                    break
                dead_end = dead_end or reply
            except _Useless as reason:
                reasons.append(f"its capture of {day(memento.time)} {reason}")
            except CutShort:
                reasons.append(f"its capture of {day(memento.time)} is cut short")
                cut.append((memento, watch))
            except Unavailable:
                raise
            except FetchError as error:
                troubles.append(error)
        else:
            if troubles:
                raise troubles[0]
            if cut and not (held and held.capture):  # a beginning is better than nothing
                memento, watch = cut[0]
                with suppress(_Useless, CutShort):
                    return await self._replay(memento, known, receive, watch)
            if dead_end:
                return dead_end
            errors = (f"its capture of {day(one.time)} is a {one.status}" for one in mementos)
            raise NotArchived([*reasons, *errors, known.withheld or "it was never captured"][0])
        if troubles:
            used, cause = day(reply.head.fetched), printable(str(troubles[0]))
            logger.warning("%s is from %s, since for a nearer capture %s", job.url, used, cause)
        return reply

    async def _candidates(self, url: str, known: Shortlist) -> AsyncIterator[Memento]:
        """Where all the nearest fail, those next to them that have other bodies."""
        usable = [one for one in known.for_url(url) if one.is_good or one.is_redirect]
        for memento in usable:
            yield memento
        if known.has_dropped:
            for memento in (await self._index.beyond(url, usable)).for_url(url):
                if memento.is_good:
                    yield memento

    async def _leads_on(self, job: Job, memento: Memento, reply: Reply) -> bool:
        """False for a redirect that leads back, or to something that the archive lacks."""
        if reply.head.status not in REDIRECTS:
            return True
        target = urls.resolve(reply.head.headers.location, memento.url)
        if target is None or target.partition(":")[0] not in urls.DEFAULT_PORTS:
            raise _Useless("redirects to no web address")
        if key_of(target) == key_of(job.url):
            raise _Useless("redirects to itself")
        if key_of(target) in map(key_of, job.chain):
            return False
        found = await self._index.shortlist(urls.without_userinfo(target))
        return any(one.is_good or one.is_redirect for one in found.mementos)

    async def _replay(
        self, memento: Memento, known: Shortlist, receive: Receive, watch: CutWatch
    ) -> Reply:
        address = memento.address
        for _ in range(MOST_HOPS):
            take = partial(self._take, memento, known, address, receive, watch)
            headers = None if addresses.original_in(address) else _RAW
            answer = await self._client.ask(address, take, headers)
            if isinstance(answer, Reply):
                return answer
            address = answer
        raise _Useless("is not replayed: the archive redirects in a circle")

    async def _take(
        self,
        memento: Memento,
        known: Shortlist,
        address: str,
        receive: Receive,
        watch: CutWatch,
        head: Head,
        read: Read,
    ) -> Reply | str:
        """The original answer, or the address to which the archive sends us for it."""
        if not heads.is_capture(head.headers):
            if onward := self._own_redirect(memento, address, head):
                _check_identity(memento, known, None, addresses.time_in(onward) or memento.time)
                return onward
            if head.status != (200 if memento.status == UNKNOWN else memento.status):
                raise _Useless(f"is not replayed: the archive answered {head.status}")
            if self._client.marks_captures:
                raise _Useless("is not replayed: the archive gives a page of its own in its place")
        stated = parse_date(head.headers.get("memento-datetime")) or addresses.time_in(address)
        time = stated or memento.time
        _check_identity(memento, known, heads.replayed_url(head.headers), time)
        headers = heads.original_headers(head.headers, address, self._client.own_headers)
        original = replace(head, headers=headers, fetched=time, request_headers=b"")
        if head.status in REDIRECTS and headers.location:
            return Reply(original, None)
        if head.status not in (200, 203, 204):
            raise _Useless(f"is a {head.status}")
        return await watch.receive(head.headers, original, read, receive)

    def _own_redirect(self, memento: Memento, address: str, head: Head) -> str | None:
        onward = urls.resolve(head.headers.location, address) if head.status in REDIRECTS else None
        if not (onward and addresses.is_archived_at(onward, self._archive, memento.url)):
            return None
        inner = urls.resolve(addresses.original_in(onward) or memento.url)
        is_same = inner and key_of(inner) == key_of(memento.url)
        is_archived = memento.is_redirect and not addresses.original_in(onward)
        return addresses.raw_address(onward) if is_same and not is_archived else None


def _check_identity(memento: Memento, known: Shortlist, url: str | None, time: float) -> None:
    """An archive that cannot find a capture silently gives another."""
    if time != memento.time and any(one.time == time for one in known.mementos):
        raise _Useless("is not replayed: the archive gives another in its place")
    if url is None or urls.split(url).path == urls.split(memento.url).path:
        return
    for rival in known.mementos:
        is_same_body = memento.digest and rival.digest == memento.digest
        if (rival.url, rival.time) == (url, time) and not is_same_body:
            raise _Useless(f"is not replayed: the archive gives {url} in its place")


def _from_copy(memento: Memento, held: Version | None) -> Reply | None:
    if held and held.redirect and held.redirect.head.fetched == memento.time:
        return Reply(held.redirect.head, None)
    if held and held.capture and held.capture.head.fetched == memento.time:
        return Reply(Head(304, RawHeaders(), memento.time), None)
    return None
