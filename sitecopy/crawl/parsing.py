"""The costly work on a body: unpack, hash, parse, compress. It can run in a second process."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from sitecopy.crawl.decoding import coding_of, unpacked
from sitecopy.errors import Exit, FetchError
from sitecopy.links.binaries import find as binaries
from sitecopy.links.find import can_hold_links, find_links
from sitecopy.scope.loops import evidence
from sitecopy.store import bodies
from sitecopy.store.captures import Parsed
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import Content
from sitecopy.store.spool import Body
from sitecopy.web import botcheck, limits, media, urls
from sitecopy.web.documents import Document, DocumentError, Role
from sitecopy.web.headers import RawHeaders

BOT_CHECK = "blocked by a bot check; sitecopy does not try to get past one"


class BotCheck(FetchError):
    gap = GapKind.BOT_CHECK


@dataclass(frozen=True, slots=True)
class ParseTask:
    """A body, with what is needed in order to read it."""

    url: str
    headers: RawHeaders
    body: Body
    role: Role = Role.PAGE
    page: str = ""
    scripts: bool = True
    known: Content | None = None
    """What the store has; if the body is the same, it is not parsed again."""
    searched: frozenset[binaries.Binary] = frozenset()
    """The kinds to look inside."""
    is_stored: bool = False
    """The store has the body already."""
    guards_loops: bool = False
    """Whether to gather the evidence that the loop guards need."""
    most_tiles: int = limits.TILES


@dataclass(frozen=True, slots=True)
class ParseResult:
    """What a body is, and what the store needs of it."""

    content: Content
    packed: bodies.Packed | None = None
    parsed: Parsed | None = None
    parsed_packed: bytes = b""
    problem: str = ""
    """Why the links of a body that is otherwise good were not found."""

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        # Between processes, links are quicker to unpack than to pickle.
        return _arrived, (self.content, self.packed, self.parsed_packed, self.problem)


def _arrived(
    content: Content, packed: bodies.Packed | None, data: bytes, problem: str
) -> ParseResult:
    return ParseResult(content, packed, Parsed.unpack(data) if data else None, data, problem)


def parse_body(task: ParseTask) -> ParseResult:
    body, name = task.body, task.headers.filename or urls.split(task.url).file
    coding = coding_of(task.url, task.headers, body)
    pieces = unpacked(body, coding)
    first = next(filter(None, pieces), b"")
    stated, charset = task.headers.content_type
    media_type = media.sniff(stated, name, first[:512])
    kind = binaries.kind_of(first, media_type, task.url, task.role)
    binary = kind if kind in task.searched else None
    is_document = bool(binary) or can_hold_links(media_type, task.url, task.role, start=first)

    digest, size, kept = hashlib.sha256(first if coding else b""), len(first), [first]
    for piece in pieces if coding or (is_document and body.size <= limits.DOCUMENT_SIZE) else ():
        size += len(piece)
        if coding:
            digest.update(piece)
        if is_document and size <= limits.DOCUMENT_SIZE:
            kept.append(piece)
    identity = (digest.hexdigest(), size) if coding else (body.sha256, body.size)
    result = ParseResult(Content(body.sha256, coding, *identity, media_type))
    if result.content.is_like(task.known):
        return result
    data = b"".join(kept)
    del kept
    if botcheck.is_challenge(task.headers, data if media_type in media.HTML else b""):
        raise BotCheck(BOT_CHECK, Exit.SERVER)
    packed = None if body.path or task.is_stored else bodies.pack(body.data)
    if not is_document:
        return ParseResult(result.content, packed)
    if binary:
        fits = result.content.size <= limits.DOCUMENT_SIZE
        contents = (
            binaries.look_inside(binary, data, task.url) if fits else binaries.too_large(binary)
        )
        parsed = Parsed(Document((), contents=contents), task.scripts)
        return ParseResult(result.content, packed, parsed, parsed.pack())
    try:
        if result.content.size > limits.DOCUMENT_SIZE:
            raise DocumentError(f"the document is larger than {limits.DOCUMENT_SIZE >> 20} MiB")
        return ParseResult(result.content, packed, *_find_links(task, data, media_type, charset))
    except DocumentError as error:
        return ParseResult(
            result.content, packed, problem=f"saved, but not searched for links: {error}"
        )


def parse_bodies(tasks: list[ParseTask]) -> list[ParseResult | Exception]:
    results: list[ParseResult | Exception] = []
    for task in tasks:
        try:
            results.append(parse_body(task))
        except Exception as error:
            results.append(error)
    return results


def _find_links(
    task: ParseTask, data: bytes, media_type: str, charset: str
) -> tuple[Parsed | None, bytes]:
    document = find_links(
        data,
        task.url,
        media_type,
        charset or None,
        role=task.role,
        page=task.page,
        scripts=task.scripts,
        refresh=task.headers.get("refresh"),
        most_tiles=task.most_tiles,
    )
    if document is None:
        return None, b""
    has_prints = media_type in media.HTML and task.guards_loops
    prints = evidence.gather(task.url, data, document).pack() if has_prints else None
    parsed = Parsed(document, task.scripts, prints)
    return parsed, parsed.pack()
