"""The costly work on a body: unpack, hash, parse, compress. It can run in a second process."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

from sitecopy.errors import Exit, FetchError
from sitecopy.links.find import can_hold_links, find_links
from sitecopy.scope import evidence
from sitecopy.store import bodies
from sitecopy.store.captures import Parsed
from sitecopy.store.records import Content
from sitecopy.store.spool import Body
from sitecopy.web import botcheck, codings, limits, media, urls
from sitecopy.web.documents import DocumentError, Role
from sitecopy.web.headers import RawHeaders

_ARCHIVE_TYPES = ("application/gzip", "application/x-gzip", "application/x-gunzip")
BOT_CHECK = "blocked by a bot check; sitecopy does not try to get past one"


@dataclass(frozen=True, slots=True)
class Task:
    url: str
    headers: RawHeaders
    body: Body
    role: Role = Role.PAGE
    page: str = ""
    scripts: bool = True
    known: Content | None = None
    """What the store has; if the body is the same, it is not parsed again."""


@dataclass(frozen=True, slots=True)
class Analysis:
    content: Content
    packed: bodies.Packed | None = None
    parsed: Parsed | None = None
    parsed_packed: bytes = b""
    problem: str = ""
    """Why the links of a body that is otherwise good were not found."""

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        # Between processes, links are quicker to unpack than to pickle.
        return _arrived, (self.content, self.packed, self.parsed_packed, self.problem)


def _arrived(content: Content, packed: bodies.Packed | None, data: bytes, problem: str) -> Analysis:
    return Analysis(content, packed, Parsed.unpack(data) if data else None, data, problem)


def analyse(task: Task) -> Analysis:
    body, name = task.body, task.headers.filename or urls.split(task.url).file
    coding = _coding(task, name)
    pieces = unpacked(body, coding)
    first = next(filter(None, pieces), b"")
    stated, charset = task.headers.content_type
    media_type = media.sniff(stated, name, first[:512])
    is_document = can_hold_links(media_type, task.url, task.role)

    digest, size, kept = hashlib.sha256(first if coding else b""), len(first), [first]
    for piece in pieces if coding or (is_document and body.size <= limits.DOCUMENT_SIZE) else ():
        size += len(piece)
        if coding:
            digest.update(piece)
        if is_document and size <= limits.DOCUMENT_SIZE:
            kept.append(piece)
    identity = (digest.hexdigest(), size) if coding else (body.sha256, body.size)
    result = Analysis(Content(body.sha256, coding, *identity, media_type))
    if result.content.is_like(task.known):
        return result
    data = b"".join(kept)
    del kept
    if botcheck.is_challenge(task.headers, data if media_type in media.HTML else b""):
        raise FetchError(BOT_CHECK, Exit.SERVER)
    packed = None if body.path else bodies.pack(body.data)
    if not is_document:
        return Analysis(result.content, packed)
    try:
        if result.content.size > limits.DOCUMENT_SIZE:
            raise DocumentError(f"the document is larger than {limits.DOCUMENT_SIZE >> 20} MiB")
        return Analysis(result.content, packed, *_parse(task, data, media_type, charset))
    except DocumentError as error:
        return Analysis(
            result.content, packed, problem=f"saved, but not searched for links: {error}"
        )


def analyse_all(tasks: list[Task]) -> list[Analysis | Exception]:
    results: list[Analysis | Exception] = []
    for task in tasks:
        try:
            results.append(analyse(task))
        except Exception as error:
            results.append(error)
    return results


def unpacked(body: Body, coding: str) -> Iterator[bytes]:
    chunks = bodies.file_chunks(body.path) if body.path else [body.data]
    most = max(limits.DOCUMENT_SIZE, body.size * limits.DECOMPRESSION_RATIO)
    for piece in codings.decode(chunks, coding if body.size else ""):
        most -= len(piece)
        if most < 0:
            ratio = limits.DECOMPRESSION_RATIO
            raise FetchError(f"it decompresses to more than {ratio} times its size", Exit.PROTOCOL)
        yield piece


def _coding(task: Task, name: str) -> str:
    """The codings to undo. Servers label a .tar.gz as a gzip-coded tar; it stays a .tar.gz."""
    coding = codings.known(task.headers.get("content-encoding")) if task.body.size else ""
    stated = task.headers.content_type[0]
    is_archive = media.extension_of(name) in ("gz", "tgz") or stated in _ARCHIVE_TYPES
    if coding == "gzip" and is_archive and stated not in media.HTML:
        pieces = codings.decode(unpacked(task.body, ""), coding)
        if not next(filter(None, pieces), b"").startswith(codings.GZIP_MAGIC):
            if task.headers.content_length is None:
                for _ in pieces:  # nothing else would show that it was cut short
                    pass
            return ""
    return coding


def _parse(task: Task, data: bytes, media_type: str, charset: str) -> tuple[Parsed | None, bytes]:
    document = find_links(
        data,
        task.url,
        media_type,
        charset or None,
        role=task.role,
        page=task.page,
        scripts=task.scripts,
        refresh=task.headers.get("refresh"),
    )
    if document is None:
        return None, b""
    prints = evidence.gather(task.url, data, document) if media_type in media.HTML else ()
    parsed = Parsed(document, task.scripts, tuple(prints) if any(prints) else ())
    return parsed, parsed.pack()
