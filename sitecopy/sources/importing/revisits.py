"""Gives revisit records and 304s the bodies that they stand for, from any import or crawl."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sitecopy.site.snapshot import Site
from sitecopy.sources.warc import digests
from sitecopy.store import imports
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.catalog import Store
from sitecopy.store.imports import Entry, EntryKind, RefersTo
from sitecopy.store.records import Edit
from sitecopy.web.headers import RawHeaders

_OF_THE_BODY = ("content-encoding", "content-length", "transfer-encoding")


def resolve(store: Store, held: Site | None) -> None:
    """`held` is what the copy had before. A revisit whose original is nowhere goes on waiting."""
    for _, revisit in imports.waiting(store, EntryKind.REVISIT):
        original = next(_originals(store, held, revisit), None)
        status = revisit.head.status
        is_empty = revisit.digest and digests.matches(revisit.digest, ())
        if original:
            imports.update(store, _joined(revisit, original))
        elif status not in (0, 304) and (status >= 300 or is_empty):  # it needs no body
            imports.update(
                store, replace(revisit, kind=EntryKind.ANSWER, payload=store.bodies.put(b""))
            )


def _originals(store: Store, held: Site | None, revisit: Entry) -> Iterator[Entry]:
    """The surest first."""
    reference = revisit.reference or RefersTo()
    if reference.record_id:
        named = imports.with_record_id(store, reference.record_id)
        yield from (one for one in named if not _contradicts(one, revisit))
    url = reference.url or revisit.url
    if revisit.digest:
        # Where the head is to be the original's too, the URL's own record comes first.
        own = imports.of_url(store, url, math.inf) if revisit.head.status in (0, 304) else ()
        yield from (one for one in own if one.digest == revisit.digest)
        yield from imports.with_digest(store, revisit.digest)
    for one in _captures_of(store, held, url, revisit):
        is_named = reference.fetched is not None and abs(one.head.fetched - reference.fetched) < 1
        if revisit.digest:
            if _has_digest(store, one, revisit.digest) or (is_named and not one.digest):
                yield one
        elif is_named or (reference.fetched is None and _is_confirmed(one, revisit)):
            yield one


def _captures_of(store: Store, held: Site | None, url: str, revisit: Entry) -> Iterator[Entry]:
    yield from imports.of_url(store, url, revisit.head.fetched)
    yield from imports.of_url(store, url, math.inf)
    version = held and held.version(url)
    if version and (capture := version.capture) and capture.head.edit is Edit.NONE:
        yield Entry(b"", url, capture.head, payload=capture.content.payload)


def _contradicts(original: Entry, revisit: Entry) -> bool:
    ours, theirs = revisit.digest, original.digest
    return bool(ours) and ours != theirs and ours.partition(":")[0] == theirs.partition(":")[0]


def _has_digest(store: Store, original: Entry, digest: str) -> bool:
    with suppress(DamagedBody):
        return digests.matches(digest, store.bodies.chunks(original.payload))
    return False


def _is_confirmed(original: Entry, revisit: Entry) -> bool:
    """Whether a "not modified" that names no original can be about this one."""
    if original.posted or original.head.status >= 300:
        return False
    asked = RawHeaders.from_bytes(revisit.head.request_headers)
    for name, condition in (("etag", "if-none-match"), ("last-modified", "")):
        had = original.head.headers.get(name).removeprefix("W/")
        stated = revisit.head.headers.get(name) or asked.get(condition)
        if had and stated:
            return had in stated
    return original.head.fetched <= revisit.head.fetched


def _joined(revisit: Entry, original: Entry) -> Entry:
    own, theirs = revisit.head, original.head
    if own.status in (0, 304) or (own.status == 206 and theirs.status == 200):
        head = replace(theirs, fetched=own.fetched, request_headers=own.request_headers)
        head = replace(head, method=own.method, server=own.server)
    elif own.headers.content_encoding == theirs.headers.content_encoding:
        head = own
    else:
        pairs = [pair for pair in own.headers if pair[0].lower() not in _OF_THE_BODY]
        pairs += [pair for pair in theirs.headers if pair[0].lower() in _OF_THE_BODY]
        head = replace(own, headers=RawHeaders(pairs))
    return replace(
        revisit, kind=EntryKind.ANSWER, head=head, payload=original.payload, fault=original.fault
    )
