"""Responses, and what parsing found in them."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields
from typing import Any

from sitecopy.store import faults, servers
from sitecopy.store.catalog import Store
from sitecopy.store.link_lines import pack_links, unpack_links
from sitecopy.store.records import Capture, Content, Edit, Head
from sitecopy.web.codings import compress, zstd
from sitecopy.web.documents import Document, Link, Role
from sitecopy.web.headers import RawHeaders
from sitecopy.web.plugins import Contents, embed_from_json

_SCALARS = tuple(f.name for f in fields(Document) if f.name not in ("links", "plan"))

COLUMNS = (
    "(SELECT url FROM urls WHERE id = c.url), c.run, likeness, status, headers, fetched, reason, "
    "protocol, method, request_headers, (SELECT kind FROM edits WHERE capture = c.id), payload, "
    "coding, digest, size, media_type"
)
DERIVED = ("documents", "targets", "renderings", "edits", "contents", "servers")
"""The tables whose rows say more of a capture, and do not keep it in the store."""

EDITION = 2
"""Raised when the finders learn something that an update should look for in unchanged bodies."""


@dataclass(frozen=True, slots=True)
class Parsed:
    document: Document
    scripts: bool
    """Whether JavaScript was searched for links."""
    prints: tuple[str, ...] | None = None
    """What `scope.loops.evidence` made of the page. None if it did not look."""
    edition: int = EDITION

    def pack(self) -> bytes:
        facts = {name: getattr(self.document, name) for name in _SCALARS}
        facts["edition"] = self.edition
        links = pack_links(self.document.links)
        head = json.dumps([facts, len(links), self.scripts, self.prints]).encode()
        return compress(head + b"\n" + links + self.document.plan)

    @classmethod
    def unpack(cls, data: bytes) -> Parsed:
        head, _, plan = zstd.decompress(data).partition(b"\n")
        facts, rows, scripts, prints = json.loads(head)
        if isinstance(rows, int):
            links, plan = unpack_links(plan[:rows]), plan[rows:]
        else:  # as formats 1 and 2 have them
            links = tuple(Link(url, Role(role), *rest) for url, role, *rest in rows)
        edition = facts.pop("edition", 0)
        facts["embeds"] = tuple(map(embed_from_json, facts.get("embeds", ())))
        if facts.get("contents"):
            facts["contents"] = Contents.from_json(facts["contents"])
        return cls(
            Document(links, plan, **facts),
            scripts,
            None if prints is None else tuple(prints),
            edition,
        )


def add(store: Store, capture: Capture) -> Capture:
    """The capture with its new id. No reader sees it until a version names it."""
    head, content = capture.head, capture.content
    row = (
        store.url_id(capture.url),
        capture.run,
        head.fetched,
        head.protocol,
        head.status,
        head.reason,
        bytes(head.headers),
        head.method,
        head.request_headers,
        content.payload,
        content.coding,
        content.digest,
        content.size,
        content.media_type,
        capture.likeness,
    )
    number = store.db.execute(
        f"INSERT INTO captures VALUES (NULL{', ?' * len(row)})", row
    ).lastrowid
    assert number is not None
    if head.edit:
        store.db.execute("INSERT OR REPLACE INTO edits VALUES (?, ?)", (number, head.edit))
    servers.put(store, number, head.server)
    return Capture(number, capture.url, capture.run, head, content, capture.likeness)


def get(store: Store, number: int) -> Capture:
    row = store.db.execute(f"SELECT {COLUMNS} FROM captures c WHERE c.id = ?", (number,)).fetchone()
    return of_row(store, number, row)


def of_row(store: Store, number: int, row: tuple[Any, ...] | None) -> Capture:
    """The capture of that number, from its COLUMNS."""
    if not row or row[0] is None:
        raise faults.damaged(store.folder, f"capture {number} is missing")
    url, run, likeness, status, headers, fetched, reason, protocol, method, asked, edit = row[:11]
    raw, edit = RawHeaders.from_bytes(headers), Edit(edit) if edit else Edit.NONE
    head = Head(status, raw, fetched, reason, protocol, method, asked, edit)
    return Capture(number, url, run, head, Content(*row[11:]), likeness)


def put_document(store: Store, capture: Capture, packed: bytes) -> None:
    store.db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?)", (capture.id, packed))


def parsed(store: Store, capture: Capture) -> Parsed | None:
    row = store.db.execute("SELECT data FROM documents WHERE capture = ?", (capture.id,)).fetchone()
    try:
        return row and Parsed.unpack(row[0])
    except (zstd.ZstdError, ValueError, TypeError, LookupError):
        raise faults.damaged(store.folder, f"the links of {capture.url} are garbled") from None


def document(store: Store, capture: Capture) -> Document | None:
    found = parsed(store, capture)
    return found.document if found else None
