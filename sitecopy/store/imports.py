"""The records that imports have read, and the damage that they met."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from sitecopy.store.catalog import Store
from sitecopy.store.records import Edit, Head
from sitecopy.web.headers import RawHeaders
from sitecopy.web.servers import Server


class EntryKind(StrEnum):
    """The values are part of the store's format."""

    ANSWER = "answer"
    """It has all that is needed to take its place in a run."""
    REVISIT = "revisit"
    """Its body is that of another record, which has not been found."""
    PART = "part"
    """One range of a body."""


class RefersTo(NamedTuple):
    """What a revisit says of its original. Any of it may be missing."""

    record_id: str = ""
    url: str = ""
    fetched: float | None = None


class Posted(NamedTuple):
    """A POST, without its secrets."""

    name: str
    content_type: str
    body: str
    """The bytes, read as Latin-1."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One response of an archive."""

    key: bytes
    """The same each time that the record is read."""
    url: str
    head: Head
    """Its status is 0 if the record has no HTTP head."""
    kind: EntryKind = EntryKind.ANSWER
    record_id: str = ""
    """That of a WARC record, or the key by which links find a mirror's response."""
    digest: str = ""
    """Of the payload, as the record states it."""
    payload: str = ""
    """The body's key in the store; empty if there is none."""
    media_type: str = ""
    """Empty if the body has to be decoded to tell."""
    fault: str = ""
    """Why the body is missing, or is not whole."""
    reference: RefersTo | None = None
    posted: Posted | None = None


class TimelineStep(NamedTuple):
    """An entry's place in time, and what came before it for the same URL."""

    fetched: float
    number: int
    """Rises in the order of reading."""
    earlier: tuple[float, int] | None
    differs: bool
    follows_failure: bool


class FileFlaw(NamedTuple):
    file: str
    mark: str
    """Stands for the last whole record before the damage."""
    evidence: str


_SELECT = (
    "SELECT key, u.url, fetched, kind, record, digest, payload, facts, i.id "
    "FROM imports i JOIN urls u ON u.id = i.url"
)
_URL = "(SELECT id FROM urls WHERE url = ?)"
_HAS_BODY = "kind = 'answer' AND payload IN (SELECT sha256 FROM bodies)"
_STATUS = "json_extract({}.facts, '$[0]')"
_MOST_CANDIDATES = 16


def add(store: Store, entry: Entry) -> bool:
    """False if the store has met this record before."""
    query = "INSERT OR IGNORE INTO imports VALUES (NULL, ?, ?, ?, ?, 0, ?, ?, ?, ?)"
    row = (entry.key, store.url_id(entry.url), entry.head.fetched, entry.kind, entry.record_id)
    added = store.db.execute(query, (*row, entry.digest, entry.payload, _facts(entry)))
    return added.rowcount == 1


def update(store: Store, entry: Entry) -> None:
    query = "UPDATE imports SET kind = ?, payload = ?, facts = ? WHERE key = ?"
    store.db.execute(query, (entry.kind, entry.payload, _facts(entry), entry.key))


def _facts(entry: Entry) -> str:
    head = entry.head
    sent = [head.status, head.reason, head.protocol, head.headers.pairs, head.edit]
    asked = [head.method, head.request_headers.decode("latin-1"), entry.posted]
    location = head.headers.location  # apart, for `steps` to compare
    rest = [location, entry.media_type, entry.fault, entry.reference]
    return json.dumps([*sent, *asked, *rest, head.server.address, head.server.chain])


def _entry(row: tuple[Any, ...]) -> Entry:
    key, url, fetched, kind, record_id, digest, payload, facts, _ = row
    status, reason, protocol, pairs, edit, method, asked, posted, *rest = json.loads(facts)
    _, media_type, fault, reference, *came_from = rest  # format 2 has no server
    server = Server(*came_from)
    headers, asked = RawHeaders(map(tuple, pairs)), asked.encode("latin-1")
    return Entry(
        key=key,
        url=url,
        head=Head(status, headers, fetched, reason, protocol, method, asked, Edit(edit), server),
        kind=EntryKind(kind),
        record_id=record_id,
        digest=digest,
        payload=payload,
        media_type=media_type,
        fault=fault,
        reference=reference and RefersTo(*reference),
        posted=posted and Posted(*posted),
    )


def waiting(store: Store, kind: EntryKind) -> Iterator[tuple[int, Entry]]:
    """Those that no run has, oldest first, with their numbers. Writes may go on between two."""
    query = (
        f"{_SELECT} WHERE NOT is_placed AND kind = ? AND (fetched, i.id) > (?, ?) "
        "ORDER BY fetched, i.id LIMIT 100"
    )
    after = (float("-inf"), 0)
    while rows := store.db.execute(query, (kind, *after)).fetchall():
        yield from ((row[-1], _entry(row)) for row in rows)
        after = (rows[-1][2], rows[-1][-1])


def steps(store: Store) -> Iterator[TimelineStep]:
    """For the answers that are waiting, in the same order. A POST follows only its like."""
    method = "json_extract({}.facts, '$[7][0]')"
    rows = store.db.execute(
        f"SELECT a.fetched, a.id, b.fetched, b.id, a.payload != b.payload OR {_STATUS.format('a')} "
        f"!= {_STATUS.format('b')} "
        "OR json_extract(a.facts, '$[8]') != json_extract(b.facts, '$[8]'), "
        f"b.payload = '' OR {_STATUS.format('b')} >= 400 "
        "FROM imports a INDEXED BY imports_waiting LEFT JOIN imports b ON b.id = "
        "(SELECT id FROM imports c INDEXED BY imports_by_url WHERE url = a.url AND NOT is_placed "
        f"AND kind = 'answer' AND {method.format('c')} IS {method.format('a')} "
        "AND fetched <= a.fetched AND (fetched < a.fetched OR id < a.id) "
        "ORDER BY fetched DESC, id DESC LIMIT 1) "
        "WHERE NOT a.is_placed AND a.kind = 'answer' ORDER BY a.fetched, a.id"
    )
    for fetched, number, then, earlier, differs, failed in rows:
        yield TimelineStep(
            fetched, number, earlier and (then, earlier), bool(differs), bool(failed)
        )


def mark_placed(store: Store, entries: Iterable[Entry] | None = None) -> None:
    """By default, all the answers."""
    query = "UPDATE imports SET is_placed = 1 WHERE NOT is_placed AND "
    if entries is None:
        store.db.execute(query + "kind = 'answer'")
    else:
        store.db.executemany(query + "key = ?", [(entry.key,) for entry in entries])


def forget(store: Store, url: str, since: float) -> None:
    """So that these records are news when they are read again."""
    store.db.execute(f"DELETE FROM imports WHERE url = {_URL} AND fetched >= ?", (url, since))


def with_digest(store: Store, digest: str) -> Iterator[Entry]:
    return _originals(store, "digest = ?", digest)


def with_record_id(store: Store, record_id: str) -> Iterator[Entry]:
    return _originals(store, "record = ?", record_id)


def has_record_id(store: Store, prefix: str) -> bool:
    query = "SELECT 1 FROM imports WHERE record >= ?1 AND record < ?1 || char(1114111)"
    return store.db.execute(query, (prefix,)).fetchone() is not None


def of_url(store: Store, url: str, until: float) -> Iterator[Entry]:
    """The latest first."""
    order = "ORDER BY fetched DESC, i.id DESC"
    return _originals(store, f"i.url = {_URL} AND fetched <= ?", url, until, order=order)


def _originals(store: Store, condition: str, *values: object, order: str = "") -> Iterator[Entry]:
    query = f"{_SELECT} WHERE {condition} AND {_HAS_BODY} {order} LIMIT {_MOST_CANDIDATES}"
    return map(_entry, store.db.execute(query, values).fetchall())


def has(store: Store, url: str, fetched: float) -> bool:
    """Whether a capture with this URL and date came from an archive."""
    query = f"SELECT 1 FROM imports WHERE url = {_URL} AND fetched = ?"
    return store.db.execute(query, (url, fetched)).fetchone() is not None


def first_url(store: Store) -> str | None:
    row = store.db.execute(f"{_SELECT} ORDER BY i.id LIMIT 1").fetchone()
    return row and str(row[1])


def flaws(store: Store) -> set[FileFlaw]:
    return {FileFlaw(*row) for row in store.db.execute("SELECT * FROM import_flaws")}


def set_flaws(store: Store, found: Iterable[FileFlaw]) -> None:
    store.db.execute("DELETE FROM import_flaws")
    store.db.executemany("INSERT INTO import_flaws VALUES (?, ?, ?)", found)


def displaced(store: Store, base: int) -> Iterator[str]:
    """The URLs that have had a version since run `base`, and no visit."""
    query = (
        "SELECT u.url FROM visits v JOIN urls u ON u.id = v.url WHERE v.run <= ?1 AND u.url > ?2 "
        "AND EXISTS (SELECT 1 FROM versions WHERE url = v.url AND run > ?1) ORDER BY 1 LIMIT 500"
    )
    after = ""
    while rows := store.db.execute(query, (base, after)).fetchall():
        yield from (url for (url,) in rows)
        after = rows[-1][0]


def carry_forward(store: Store, base: int, run: int, renewed: Sequence[str]) -> None:
    """Make `run` answer for the whole copy, with the visits and gaps of the runs from `base` on.

    `renewed` are the kinds of gap, and the rules, that the caller works out afresh.
    """
    marks = ", ".join("?" * len(renewed))
    store.db.execute(
        "INSERT OR IGNORE INTO gaps SELECT ?, url, kind, evidence, remedy, referrer FROM gaps g "
        f"WHERE run >= ? AND kind NOT IN ({marks}) AND (kind = 'stopped' OR NOT EXISTS "
        "(SELECT 1 FROM visits WHERE url = g.url AND run > g.run AND outcome IN "
        "('new', 'changed')))",
        (run, base, *renewed),
    )
    store.db.execute(
        "INSERT OR IGNORE INTO asides SELECT ?, a.url, capture, doubt, target FROM asides a "
        "JOIN visits v ON v.url = a.url AND v.run = a.run WHERE a.run >= ? "
        "AND outcome IN ('failed', 'gone', 'absent')",
        (run, base),
    )
    store.db.execute(f"DELETE FROM visits WHERE outcome = 'refused' AND rule IN ({marks})", renewed)
    store.db.execute(
        "UPDATE visits SET run = ?1, transferred = 0, outcome = CASE WHEN outcome IN "
        "('new', 'changed') THEN 'unchanged' ELSE outcome END WHERE run >= ?2 AND run < ?1",
        (run, base),
    )


def set_dates(store: Store, run: int, started: float, ended: float) -> None:
    store.db.execute("UPDATE runs SET started = ?, ended = ? WHERE id = ?", (started, ended, run))


def is_unfinished(store: Store, run: int) -> bool:
    """Whether an import stopped while it wrote this run's files: no crawl has its end set early."""
    query = "SELECT 1 FROM runs WHERE id = ? AND state = 'running' AND ended IS NOT NULL"
    return store.db.execute(query, (run,)).fetchone() is not None


def has_filled(store: Store, run: int) -> bool:
    """Whether a run's answers came from imported files: there are some, and nothing was fetched."""
    query = (
        "SELECT EXISTS (SELECT 1 FROM imports) AND NOT EXISTS "
        "(SELECT 1 FROM visits WHERE run = ? AND transferred)"
    )
    return bool(store.db.execute(query, (run,)).fetchone()[0])
