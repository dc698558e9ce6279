"""Works out what an imported body is, and which links it has."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from sitecopy.crawl.classify import Fresh
from sitecopy.crawl.decoding import unpacked
from sitecopy.crawl.exchange import Reply
from sitecopy.crawl.parsing import ParseResult, ParseTask, parse_body
from sitecopy.crawl.plugins import kinds_searched
from sitecopy.errors import FetchError
from sitecopy.links.binaries import find as binaries
from sitecopy.links.binaries.find import Binary
from sitecopy.links.find import can_hold_links
from sitecopy.sources.importing import spooling
from sitecopy.sources.warc.streams import UnpackLimit
from sitecopy.store import captures
from sitecopy.store.imports import Entry
from sitecopy.store.records import Capture, Content, Edit
from sitecopy.store.site import Site
from sitecopy.store.spool import Body
from sitecopy.web import codings, media, urls
from sitecopy.web.documents import Role
from sitecopy.web.headers import RawHeaders

_LONGEST_CHAIN = 8
_ROLES = (Role.PAGE, Role.ASSET)


def read(site: Site, entry: Entry, held: Capture | None, allowance: UnpackLimit) -> Fresh:
    """A body that is like the one `held` is not parsed. Raises FetchError."""
    store, head, kind = site.store, entry.head, entry.media_type
    if entry.fault:
        head = replace(head, edit=Edit.CUT)
    is_plain = not codings.known(head.headers.content_encoding)
    searched = kinds_searched(site)
    may_link = any(can_hold_links(kind, entry.url, role) for role in _ROLES)
    may_link |= binaries.may_be_binary(kind, entry.url, Role.PAGE) and (
        kind != "application/pdf" or Binary.PDF in searched
    )
    if is_plain and kind and not may_link:
        content = Content(entry.payload, "", entry.payload, store.bodies.size(entry.payload), kind)
        return Fresh(Reply(head, None), ParseResult(content))
    body = spooling.stored(store, entry.payload)
    if not (is_plain or allowance.spend(0)):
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
            role=Role.ASSET if is_data and _is_loaded(site, entry.url) else Role.PAGE,
            page=_page_of(site, entry) if is_data else "",
            scripts=site.run.options.script_links,
            known=held.content if held else None,
            searched=searched,
            is_imported=True,
        )
    )
    if not is_plain:
        allowance.spend(found.content.size)
    return Fresh(Reply(head, body), found)


def _readable(body: Body, coding: str) -> Iterator[bytes]:
    with suppress(FetchError):
        yield from unpacked(body, coding)


def referrer_of(site: Site, entry: Entry) -> str:
    """A document that links to the URL, or else the page that its request came from."""
    linking = (url for url in captures.referrers(site.store, entry.url) if url != entry.url)
    stated = RawHeaders.from_bytes(entry.head.request_headers).get("referer")
    found = next(linking, "") or next(iter(site.leading_to(entry.url)), "")
    return found or (stated.startswith("http") and urls.resolve(stated)) or ""


def _is_loaded(site: Site, url: str) -> bool:
    """False for data that a reader is only offered as a link, whose strings are then no links."""
    for source in islice(captures.referrers(site.store, url), 1):
        capture = site.final(source)
        document = capture and captures.document(site.store, capture)
        links = document.links if document else ()
        return any(link.url == url and link.role is Role.ASSET for link in links)
    return True


def _page_of(site: Site, entry: Entry) -> str:
    """The page that loads a script or its data, also through other scripts."""
    url = referrer_of(site, entry)
    for _ in range(_LONGEST_CHAIN):
        capture = site.final(url)
        if capture is None:
            break
        if capture.content.media_type in media.HTML:
            return capture.url
        url = next(captures.referrers(site.store, capture.url), "")
    starts = filter(None, map(site.final, site.run.options.start[:1]))
    return next((capture.url for capture in starts), "")
