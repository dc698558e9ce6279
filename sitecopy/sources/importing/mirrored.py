"""Stores the bodies of a mirror, and lists each response as waiting for a run."""

from __future__ import annotations

import hashlib
import math
import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sitecopy.site.snapshot import Site
from sitecopy.sources.importing import spooling
from sitecopy.sources.importing.intake import MOST_FLAWS, IntakeTotals, first_bytes, start_urls
from sitecopy.sources.mirrors.opening import Mirror
from sitecopy.sources.mirrors.responses import MirroredResponse, PassedOver
from sitecopy.sources.mirrors.spellings import FILE_KEY, URL_KEY, spellings
from sitecopy.sources.warc.containers import Seed
from sitecopy.sources.warc.records import Flaw
from sitecopy.sources.warc.streams import Damage
from sitecopy.store import imports
from sitecopy.store.catalog import Store
from sitecopy.store.imports import Entry, FileFlaw
from sitecopy.store.records import Edit
from sitecopy.util.text import printable
from sitecopy.web import media, urls
from sitecopy.web.headers import RawHeaders

_MOST_SEEDS = 1000


def read_mirror(store: Store, mirror: Mirror, reading: IntakeTotals) -> None:
    """Writes to the store's open transaction. A response that it has met before adds nothing."""
    name = _shown(mirror.path.name)
    flaws: set[FileFlaw] = set()
    seeds: list[Seed] = []
    for found in mirror.findings:
        if isinstance(found, MirroredResponse):
            flaw = _take(store, found, reading)
        else:
            flaw = found if isinstance(found, Flaw) else None
        if flaw and len(flaws) < MOST_FLAWS:
            flaws.add(FileFlaw(name, "", printable(flaw.evidence)))
        elif isinstance(found, Seed) and len(seeds) < _MOST_SEEDS:
            seeds.append(found)
        elif isinstance(found, PassedOver):
            reading.passed_over[_shown(found.name.rpartition("/")[2])] += 1
    reading.seeds += start_urls(seeds)
    reading.notes += filter(None, [mirror.note])
    reading.flaws |= flaws
    reading.mended |= {flaw for flaw in imports.flaws(store) - reading.flaws if flaw.file == name}


def has_mirror(store: Store) -> bool:
    return any(imports.has_record_id(store, prefix) for prefix in (URL_KEY, FILE_KEY))


def saved_as(site: Site, url: str) -> str | None:
    """The URL under which an imported mirror has what a link asks for."""
    for key, needs_query in spellings(url):
        for entry in imports.with_record_id(site.store, key):
            is_match = "?" in entry.url or not needs_query
            if is_match and entry.url != url and site.final(entry.url):
                return entry.url
    return None


def _shown(name: str) -> str:
    return printable(os.fsencode(name).decode(errors="replace"))


def _take(store: Store, found: MirroredResponse, reading: IntakeTotals) -> Flaw | None:
    if found.may_be_overwritten and _is_overwritten(store, found):
        return None
    head = found.head
    if found.is_fallback:
        latest = next(imports.of_url(store, found.url, math.inf), None)
        if latest and latest.head.fetched >= head.fetched:
            return None
    if not 0 <= head.fetched <= time.time() + 86400:  # no later capture could follow it
        head = replace(head, fetched=float(int(time.time())))
    entry, flaw = Entry(b"", found.url, head, record_id=found.key, fault=found.fault), None
    if found.body is not None:
        try:
            entry = _with_body(store, entry, found.body)
        except Damage as damage:
            entry = replace(entry, fault=str(damage))
            flaw = Flaw("", f"{found.url[:200]}: {damage}")
    identity = (entry.url, head.fetched, entry.record_id, head.status, entry.payload, entry.fault)
    key = hashlib.sha256(ascii((*identity, head.edit.name)).encode()).digest()[:16]
    reading.responses += 1
    reading.from_files += head.edit is Edit.FROM_FILE
    reading.new += imports.add(store, replace(entry, key=key))
    reading.size += store.bodies.size(entry.payload) if entry.payload else 0
    return flaw


def _is_overwritten(store: Store, found: MirroredResponse) -> bool:
    if found.fault or found.head.edit:
        return True
    later = next(imports.of_url(store, found.url, math.inf), None)
    if later is None or later.head.status >= 300:
        return False
    validators = found.head.headers.validators
    return not validators.strip() or validators != later.head.headers.validators


def _with_body(store: Store, entry: Entry, pieces: Iterable[bytes]) -> Entry:
    headers = entry.head.headers
    with spooling.spooled(store, _read(pieces), headers) as body:
        if not entry.fault:
            headers = RawHeaders([*headers, ("Content-Length", str(body.size))])
        name, kind = headers.filename or urls.split(entry.url).file, ""
        if not headers.content_encoding:
            kind = media.sniff(headers.content_type[0], name, first_bytes(body))
        head, payload = replace(entry.head, headers=headers), spooling.keep(store, body, headers)
        return replace(entry, head=head, media_type=kind, payload=payload)


def _read(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Keeps an error in reading the mirror apart from one in writing the store."""
    try:
        yield from pieces
    except OSError as error:
        raise Damage(f"it cannot be read: {error.strerror}") from None
