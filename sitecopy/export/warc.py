"""A run's captures as WARC records, in one file or several."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import IO

from sitecopy import __version__
from sitecopy.errors import SitecopyError
from sitecopy.export import cdx, cdxj, payloads, records
from sitecopy.export.records import Extent, RecordWriter, WrittenRecord
from sitecopy.export.warc_style import USUAL, WarcStyle
from sitecopy.site.snapshot import Site
from sitecopy.store import posts, rejected, servers, visits
from sitecopy.store.about import About
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.export_index import ExportIndex, Original
from sitecopy.store.records import Capture, Edit, Gone, Outcome, Version
from sitecopy.web import limits, statuses
from sitecopy.web.posts import Post
from sitecopy.web.servers import CHAIN_FIELD, CHAIN_URN

SOFTWARE = f"sitecopy/{__version__}"
SET_ASIDE = "urn:sitecopy:set-aside:"
"""Stands before the URL of an answer that the copy did not take."""
_SPECIFICATION = "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/"
_SAME_PAYLOAD = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_MOST_WARC_HEADERS = 4096

Opener = Callable[[str], AbstractContextManager[IO[bytes]]]
"""Opens the file with a given name for writing."""


def write(
    site: Site,
    index: ExportIndex,
    stem: str,
    suffix: str,
    max_size: int,
    opener: Opener,
    style: WarcStyle = USUAL,
) -> None:
    """The index lines go to `index`. With `max_size`, files are numbered as wget's are."""
    for key, original in cdx.read(style.known_cdx) if style.known_cdx else ():
        index.add_original(key, original)
    wanted = (one for one in _captures(site) if not style.only_visited or _is_visited(site, one))
    fetched = ((capture, None) for capture in wanted if index.is_new(capture.id))
    waiting = chain(fetched, _posted(site))
    exchange, number = next(waiting, None), 0
    while exchange or number == 0:
        name = part_name(stem, suffix, number) if max_size else stem + suffix
        with opener(name) as file:
            part = _WarcPart(site, index, name, file, style)
            while exchange:
                part.add(*exchange)
                exchange = next(waiting, None)
                if 0 < max_size <= part.size:
                    break
        number += 1


def most_bytes(site: Site) -> int:
    """No export of the run is larger than this."""
    total = 0
    for capture, post in chain(((capture, None) for capture in _captures(site)), _posted(site)):
        head, content = capture.head, capture.content
        total += max(content.size, site.store.bodies.size(content.payload))
        total += len(bytes(head.headers)) + len(records.request_block(capture, post))
        if certificates := servers.get(site.store, capture.id).chain:
            total += site.store.bodies.size(certificates)
        total += 4 * len(capture.url) + _MOST_WARC_HEADERS
    return total


def part_name(stem: str, suffix: str, number: int) -> str:
    return f"{stem}-{number:05}{suffix}"


def standing(site: Site, version: Version) -> Capture | None:
    """The URL's body. One that now redirects keeps it only if the redirect leads to nothing."""
    if version.capture is None or version.gone is Gone.DELETED:
        return None
    final = site.final(version.url) if version.redirect else version.capture
    return final if final and final.id == version.capture.id else None


def _captures(site: Site) -> Iterator[Capture]:
    """The responses that stood after the run, whichever run fetched them. Some come twice."""
    for version in site.versions():
        yield from filter(
            None, (standing(site, version), version.redirect, _as_spelt(site, version))
        )
    for capture, doubt, _ in rejected.of_run(site.store, site.run.id):
        # A replay tool shows a URL's latest record, and a passing fault must not hide the page.
        is_passing = capture.head.status not in statuses.GONE and _is_held(site, capture.url)
        yield replace(capture, url=SET_ASIDE + capture.url) if doubt or is_passing else capture


def _as_spelt(site: Site, version: Version) -> Capture | None:
    """A film's page under another address of its player, for a replay tool knows no aliases."""
    page = site.final(version.url) if version.target and not version.redirect else None
    if page is None or page.head.edit is not Edit.VIDEO:
        return None
    return replace(page, id=-(site.store.known_id(version.url) or 0), url=version.url)


def _posted(site: Site) -> Iterator[tuple[Capture, Post | None]]:
    for saved in posts.as_of(site.store, site.run.id):
        yield saved.capture, Post(saved.capture.url, saved.content_type, saved.body)


def _is_visited(site: Site, capture: Capture) -> bool:
    visit = visits.get(site.store, capture.url.removeprefix(SET_ASIDE))
    return visit is not None and visit.run == site.run.id and visit.outcome is not Outcome.REFUSED


def _is_held(site: Site, url: str) -> bool:
    version = site.version(url)
    return version is not None and standing(site, version) is not None


class _WarcPart:
    """One file."""

    def __init__(
        self, site: Site, index: ExportIndex, name: str, file: IO[bytes], style: WarcStyle
    ) -> None:
        self._style = style
        self._site = site
        self._bodies = site.store.bodies
        self._index = index
        self._name = name
        self._writer = RecordWriter(
            file, compress=name.lower().endswith(".gz"), digests=style.has_digests
        )
        self._chains: set[str] = set()
        self._info_id = records.new_id()
        self._writer.write(self._info(site))

    @property
    def size(self) -> int:
        return self._writer.size

    def add(self, capture: Capture, post: Post | None) -> None:
        self._add_chain(capture)
        if capture.url.startswith(SET_ASIDE):
            self._write(capture, self._set_aside(capture))
            return
        is_http = capture.head.protocol.startswith("HTTP")
        # Only a response record can hold a redirect, so there the note alone must say it.
        is_http &= not capture.head.edit or 300 <= capture.head.status < 400
        answer = self._response(capture, post) if is_http else self._resource(capture)
        extent = self._write(capture, answer)
        if capture.head.status < 400 or not _is_held(self._site, capture.url):
            self._index.add_line(cdxj.line(capture, answer.header, self._name, extent, post))
        if self._style.has_cdx and answer.header["WARC-Type"] == "response":
            self._index.add_cdx_line(cdx.line(capture, answer.header, self._name, extent))
        if is_http:
            header = self._header("request", capture) | {
                "WARC-Concurrent-To": answer.header["WARC-Record-ID"],
                "Content-Type": "application/http; msgtype=request",
            }
            self._writer.write(WrittenRecord(header, records.request_block(capture, post)))

    def _add_chain(self, capture: Capture) -> None:
        """Once in each file, and under a name that no replay tool takes for a page's."""
        key = servers.get(self._site.store, capture.id).chain
        if not key or key in self._chains:
            return
        self._chains.add(key)
        try:
            pem = b"".join(self._bodies.chunks(key))
        except DamagedBody as error:
            cause = "its server's certificates are damaged; sitecopy verify --repair drops them"
            raise SitecopyError(f"cannot export {capture.url}: {cause}", error.code) from None
        header = {
            "WARC-Type": "metadata",
            "WARC-Record-ID": records.new_id(),
            "WARC-Date": records.warc_date(capture.head.fetched),
            "WARC-Target-URI": CHAIN_URN + key,
            "WARC-Warcinfo-ID": self._info_id,
            "Content-Type": "application/pem-certificate-chain",
        }
        self._writer.write(WrittenRecord(header, pem))

    def _write(self, capture: Capture, record: WrittenRecord) -> Extent:
        try:
            return self._writer.write(record)
        except DamagedBody as error:
            raise SitecopyError(f"cannot export {capture.url}: {error}", error.code) from None

    def _set_aside(self, capture: Capture) -> WrittenRecord:
        """The whole HTTP message, under a name that no replay tool takes for the page's."""
        payload = capture.content.payload
        head = records.response_head(capture.head, self._bodies.size(payload))
        header = self._header("response", capture)
        header["Content-Type"] = "application/http; msgtype=response"
        return WrittenRecord(header, head, partial(self._bodies.chunks, payload))

    def _info(self, site: Site) -> WrittenRecord:
        run, about = site.run, About.of(site.store, site.run)
        header = {
            "WARC-Type": "warcinfo",
            "WARC-Record-ID": self._info_id,
            "WARC-Date": records.warc_date(run.started),
            "WARC-Filename": self._name,
            "Content-Type": "application/warc-fields",
        }
        extent = f"Run {run.id} ({run.state}), from {json.dumps(run.options.start[:20])}"
        added = "".join(f"{line}\r\n" for line in self._style.headers)
        facts = {
            "software": SOFTWARE,
            "format": "WARC File Format 1.1",
            "conformsTo": _SPECIFICATION,
            "title": about.title,
            "isPartOf": about.title,
            "description": about.description or extent,
            "operator": about.operator,
            "rights": about.rights,
            "extent": extent if about.description else "",
            "robots": "obey" if run.options.robots else "ignore",
            "http-header-user-agent": run.options.user_agent,
        }
        return WrittenRecord(header, records.fields(facts) + added.encode())

    def _header(self, kind: str, capture: Capture) -> dict[str, str]:
        server = servers.get(self._site.store, capture.id)
        return {
            "WARC-Type": kind,
            "WARC-Record-ID": records.new_id(),
            "WARC-Date": records.warc_date(capture.head.fetched),
            "WARC-Target-URI": capture.url,
            "WARC-Warcinfo-ID": self._info_id,
            "WARC-IP-Address": server.address,
            CHAIN_FIELD: CHAIN_URN + server.chain if server.chain and kind != "request" else "",
            "Sitecopy-Edited": capture.head.edit,
        }

    def _resource(self, capture: Capture) -> WrittenRecord:
        """FTP has no headers to record, and an edited body is no server's response."""
        content = capture.content
        charset = capture.head.headers.content_type[1] if capture.head.edit else ""
        header = self._header("resource", capture) | {
            "WARC-Payload-Digest": f"sha256:{content.digest}",
            "Content-Type": content.media_type + (f"; charset={charset}" if charset else ""),
        }
        return WrittenRecord(header, b"", partial(self._bodies.decoded, content))

    def _response(self, capture: Capture, post: Post | None) -> WrittenRecord:
        payload = payloads.of(capture, self._bodies)
        head = records.response_head(capture.head, payload.size, is_decoded=payload.is_decoded)
        style, digest = self._style, f"sha256:{payload.digest}"
        if style.has_cdx or style.known_cdx:
            digest = cdx.digest(payload.chunks())
        header = self._header("response", capture) | {
            "WARC-Payload-Digest": digest,
            "Content-Type": "application/http; msgtype=response",
        }
        sent = self._bodies.size(capture.content.payload)
        if capture.head.status >= 300 and sent == limits.ERROR_BODY:
            header["WARC-Truncated"] = "length"
        # Replay tools treat a redirect's record specially, so it neither refers nor is referred to.
        # Nor does a POST's, which they could not find again by its URL and date alone.
        if payload.size and capture.head.status < 300 and post is None:
            known = self._index.original(cdx.key(capture.url, digest)) if style.known_cdx else None
            # A CDX lists no revisits, so a later run could not refer to one.
            if original := known or (
                None if style.has_cdx else self._index.original(payload.digest)
            ):
                header |= {
                    "WARC-Type": "revisit",
                    "WARC-Profile": _SAME_PAYLOAD,
                    "WARC-Refers-To": original.record_id,
                    "WARC-Refers-To-Target-URI": original.url,
                    "WARC-Refers-To-Date": original.date,
                }
                return WrittenRecord(header, head)
            original = Original(header["WARC-Record-ID"], capture.url, header["WARC-Date"])
            self._index.add_original(payload.digest, original)
        return WrittenRecord(header, head, payload.chunks)
