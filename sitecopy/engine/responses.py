"""Between Scrapy's Response and the store's Reply, in both directions."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from http.client import responses as reasons
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from sitecopy.crawl.decoding import coding_of, unpacked
from sitecopy.crawl.exchange import Reply
from sitecopy.errors import FetchError
from sitecopy.store.bodies import Bodies
from sitecopy.store.records import Capture, Edit, Head
from sitecopy.store.spool import Body, Partials
from sitecopy.web import limits, media
from sitecopy.web.headers import RawHeaders

CACHED = "cached"
"""The flag of a response whose body comes from the store, as in Scrapy's own cache."""


class FileResponse(Response):
    """A response whose body is too large for memory, and is the file at `path`.

    `body` is empty. Any Content-Encoding still applies to the file. To change the body, write
    another file and return `response.replace(path=...)`; this one may be the store's own.
    """

    attributes: tuple[str, ...] = (*Response.attributes, "path")
    __slots__ = ("path",)

    def __init__(self, *args: Any, path: str | Path, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.path = Path(path)


def scrapy_headers(pairs: Iterable[tuple[str, str]]) -> Headers:
    headers = Headers()
    for name, value in pairs:
        # As a plain dict, which is five times as quick: the keys are in Scrapy's form already.
        dict.setdefault(headers, name.encode("latin-1").title(), []).append(value.encode("latin-1"))
    return headers


def raw_headers(headers: Headers) -> RawHeaders:
    return RawHeaders(
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, values in headers.items()
        for value in values
    )


def response_for(url: str, reply: Reply, most: int = 0) -> Response:
    """The reply as Scrapy users expect it: decoded, and of the class that suits its type.

    A body that is larger than `most`, by default the limit for its type, stays as it came.
    Raises FetchError if a good answer's coding is damaged.
    """
    head, body = reply.head, reply.body or Body.of(b"")
    if not most:
        is_text = media.is_text(head.headers.content_type[0] or "text/plain")
        most = limits.TEXT_IN_MEMORY if is_text else limits.OTHER_IN_MEMORY
    try:
        coding = coding_of(url, head.headers, body)
        data = _decoded(body, coding, most)
    except FetchError:
        if 200 <= head.status < 300 and not body.path:
            raise
        coding, data = "", None
    is_decoded = coding and data is not None
    headers = scrapy_headers(
        head.headers.without("content-encoding") if is_decoded else head.headers
    )
    response: Response
    if data is None and body.path:
        response = FileResponse(url, head.status, path=body.path)
    else:
        data = body.data if data is None else data
        response = responsetypes.from_args(headers, url, body=data)(url, head.status, body=data)
    response.headers, response.protocol = headers, head.protocol
    return response


def stored_response(bodies: Bodies, capture: Capture, most: int = 0) -> Response:
    """A capture as a response. Its cookies have been taken already. Raises DamagedBody."""
    head = replace(capture.head, headers=capture.head.headers.without("set-cookie"))
    response = response_for(capture.url, Reply(head, stored_body(bodies, capture)), most)
    response.flags.append(CACHED)
    return response


def stored_body(bodies: Bodies, capture: Capture) -> Body:
    payload = capture.content.payload
    if bodies.is_file(payload):
        return Body(payload, bodies.size(payload), path=bodies.path(payload))
    data = b"".join(bodies.chunks(payload))
    return Body(payload, len(data), data)


def _decoded(body: Body, coding: str, most: int) -> bytes | None:
    if body.size > most:
        return None
    if not (coding or body.path):
        return body.data
    pieces, size = [], 0
    for piece in unpacked(body, coding):
        pieces.append(piece)
        if (size := size + len(piece)) > most:
            return None
    return b"".join(pieces)


@dataclass(frozen=True, slots=True)
class _Content:
    """The parts of a response that a middleware can change."""

    status: int
    headers: dict[bytes, tuple[bytes, ...]]
    body: bytes
    file: tuple[Path, int, int] | None

    @classmethod
    def of(cls, response: Response) -> _Content:
        headers = {name: tuple(values) for name, values in dict.items(response.headers)}
        file = None
        if isinstance(response, FileResponse) and not response.body:
            stat = response.path.stat()
            file = response.path, stat.st_size, stat.st_mtime_ns
        return cls(response.status, headers, response.body, file)


@dataclass(frozen=True, slots=True)
class _Original:
    reply: Reply | None
    content: _Content


class Originals:
    """Remembers the exact bytes behind each response that a handler gave.

    They are stored only if the response reaches the spider unchanged. Otherwise the response as
    the middlewares left it is stored, marked as edited, and the original is forgotten.
    """

    def __init__(self, partials: Partials) -> None:
        self._partials = partials
        self._by_request: WeakKeyDictionary[Request, _Original] = WeakKeyDictionary()

    def present(self, request: Request, reply: Reply) -> Response:
        """The response for what a server has sent."""
        return self.stand_for(request, response_for(request.url, reply), reply)

    def stand_for(self, request: Request, response: Response, reply: Reply | None) -> Response:
        """Let `response` stand for `reply`, or with None for what the store holds."""
        self._by_request[request] = _Original(reply, _Content.of(response))
        return response

    def sent(self, request: Request) -> Reply | None:
        """What the server sent, if one was asked."""
        original = self._by_request.get(request)
        return original.reply if original else None

    def reply_of(self, request: Request, response: Response) -> Reply | None:
        """What to store for a response. None if it only repeats what the store holds."""
        original, now = self._by_request.get(request), _Content.of(response)
        if original and (original.content == now or now.status == original.content.status == 304):
            return original.reply
        edit = Edit.CHANGED if original else Edit.STAND_IN
        if "playwright" in response.flags:
            edit = Edit.BROWSER
        body = self._partials.copy_in(now.file[0]) if now.file else Body.of(response.body)
        head = head_of(request, response)
        pairs = [*head.headers.without("content-length").without("transfer-encoding")]
        headers = RawHeaders([*pairs, ("Content-Length", str(body.size))])
        return Reply(replace(head, headers=headers, edit=edit), body)

    def forget(self, request: Request) -> None:
        """The request has ended. A file that the store has not taken by now is of no more use."""
        original = self._by_request.pop(request, None)
        body = original.reply.body if original and original.reply else None
        if body and body.path:
            self._partials.discard(body.path.name)


def head_of(request: Request, response: Response) -> Head:
    """For a response that is not our handlers'. Scrapy has lost its headers' case and order."""
    return Head(
        response.status,
        raw_headers(response.headers),
        time.time(),
        reason=reasons.get(response.status, ""),
        protocol=response.protocol or "HTTP/1.1",
        method=request.method,
    )
