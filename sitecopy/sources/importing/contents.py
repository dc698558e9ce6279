"""Works out what an imported body is, and which links it has."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from sitecopy.crawl.decoding import unpacked
from sitecopy.crawl.exchange import Reply
from sitecopy.crawl.parsing import ParseResult, ParseTask, parse_bodies, parse_body
from sitecopy.crawl.plugins import kinds_searched
from sitecopy.crawl.worker import Helper
from sitecopy.errors import FetchError
from sitecopy.links.binaries import find as binaries
from sitecopy.links.binaries.find import Binary
from sitecopy.links.find import can_hold_links
from sitecopy.site.snapshot import Site
from sitecopy.sources.importing import spooling
from sitecopy.sources.importing.linkers import Linkers
from sitecopy.sources.warc.streams import UnpackLimit
from sitecopy.store.imports import Entry
from sitecopy.store.records import Capture, Content, Head
from sitecopy.store.spool import Body
from sitecopy.web import codings, media, urls
from sitecopy.web.documents import Role

_BATCH = 64
_LARGEST_AHEAD = 256 << 10
_ROLES = (Role.PAGE, Role.ASSET)


class BodyReader:
    """Reads the bodies of one import, each as the pages that came before it would load it."""

    def __init__(self, linkers: Linkers, limit: UnpackLimit, helper: Helper) -> None:
        self.linkers = linkers
        self._limit = limit
        self._helper = helper
        self._parsed: dict[bytes, ParseResult | Exception] = {}

    async def ahead(
        self, site: Site, entries: Iterator[tuple[int, Entry]]
    ) -> AsyncIterator[tuple[int, Entry]]:
        """The entries, while the helper process parses the plain pages among the next ones."""
        batch: list[tuple[int, Entry]] = []
        while (coming := list(islice(entries, _BATCH))) or batch:
            tasks = {e.key: self._task(site, e) for _, e in coming if self._is_plain_page(site, e)}
            parsing = asyncio.ensure_future(self._helper.call(parse_bodies, list(tasks.values())))
            await asyncio.sleep(0)  # which sends them
            for each in batch:
                yield each
            batch, self._parsed = coming, dict(zip(tasks, await parsing, strict=True))

    def _is_plain_page(self, site: Site, entry: Entry) -> bool:
        is_whole_page = (
            entry.media_type in media.HTML and entry.head.status == 200 and not entry.fault
        )
        is_small = 0 < site.store.bodies.size(entry.payload) <= _LARGEST_AHEAD
        return self._helper.is_up and is_whole_page and is_small and ".js" not in entry.url

    def _task(self, site: Site, entry: Entry) -> ParseTask:
        body, scripts = spooling.stored(site.store, entry.payload), site.run.options.script_links
        return ParseTask(entry.url, entry.head.headers, body, scripts=scripts, is_stored=True)

    def read(
        self, site: Site, entry: Entry, head: Head, held: Capture | None
    ) -> tuple[Reply, ParseResult]:
        """What the entry's body is. One like `held` is not parsed. Raises FetchError."""
        store, kind = site.store, entry.media_type
        is_plain = not codings.known(head.headers.content_encoding)
        searched = kinds_searched(site)
        may_link = any(can_hold_links(kind, entry.url, role) for role in _ROLES)
        may_link |= binaries.may_be_binary(kind, entry.url, Role.PAGE) and (
            kind != "application/pdf" or Binary.PDF in searched
        )
        if is_plain and kind and not may_link:
            content = Content(
                entry.payload, "", entry.payload, store.bodies.size(entry.payload), kind
            )
            return Reply(head, None), ParseResult(content)
        if isinstance(found := self._parsed.get(entry.key), ParseResult):
            return Reply(head, None), found
        body = spooling.stored(store, entry.payload)
        if not (is_plain or self._limit.spend(0)):
            raise FetchError("the archive's bodies unpack to too many times its size")
        if entry.fault and not is_plain:
            pieces = _readable(body, codings.known(head.headers.content_encoding))
            headers = head.headers.without("content-encoding").without("content-length")
            with spooling.spooled(store, pieces, headers) as decoded:
                body = spooling.stored(store, spooling.keep(store, decoded, headers))
            head = replace(head, headers=headers)
        stated = kind or head.headers.content_type[0]
        is_data = "json" in stated or "script" in stated or ".js" in urls.split(entry.url).file
        found = parse_body(
            ParseTask(
                entry.url,
                head.headers,
                body,
                role=Role.ASSET
                if is_data and self.linkers.is_loaded(site, entry.url)
                else Role.PAGE,
                page=self.linkers.page_of(site, entry) if is_data else "",
                scripts=site.run.options.script_links,
                known=held.content if held else None,
                searched=searched,
                is_stored=True,
            )
        )
        if not is_plain:
            self._limit.spend(found.content.size)
        return Reply(head, body), found


def _readable(body: Body, coding: str) -> Iterator[bytes]:
    with suppress(FetchError):
        yield from unpacked(body, coding)
