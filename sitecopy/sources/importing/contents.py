"""Works out what an imported body is, and which links it has."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sitecopy.crawl.decoding import unpacked
from sitecopy.crawl.exchange import Reply
from sitecopy.crawl.parsing import ParseResult, ParseTask, parse_body
from sitecopy.crawl.plugins import kinds_searched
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
from sitecopy.web import codings, urls
from sitecopy.web.documents import Role

_ROLES = (Role.PAGE, Role.ASSET)


class BodyReader:
    """Reads the bodies of one import, each as the pages that came before it would load it."""

    def __init__(self, linkers: Linkers, limit: UnpackLimit) -> None:
        self.linkers = linkers
        self._limit = limit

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
