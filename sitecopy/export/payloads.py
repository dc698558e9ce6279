"""A response's body as a WARC holds it: as it was sent, unless replay tools could not read that."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from sitecopy.errors import FetchError
from sitecopy.store.bodies import Bodies
from sitecopy.store.records import Capture, Content

# pywb, as pip installs it, undoes one of these, under this very name, and nothing else.
_REPLAYED_CODINGS = ("gzip", "deflate")
_MOST_ERROR_PIECES = 16


@dataclass(frozen=True, slots=True)
class WrittenPayload:
    digest: str
    size: int
    chunks: Callable[[], Iterable[bytes]]
    is_decoded: bool = False


def of(capture: Capture, bodies: Bodies) -> WrittenPayload:
    content = capture.content
    stated = capture.head.headers.get_all("content-encoding")
    if not content.coding or ",".join(stated).strip().lower() in _REPLAYED_CODINGS:
        sent = content.payload
        return WrittenPayload(sent, bodies.size(sent), partial(bodies.chunks, sent))
    if capture.head.status < 300:
        return WrittenPayload(content.digest, content.size, partial(bodies.decoded, content), True)
    body = b"".join(_start_of_error(content, bodies))
    return WrittenPayload(hashlib.sha256(body).hexdigest(), len(body), lambda: [body], True)


def _start_of_error(content: Content, bodies: Bodies) -> Iterator[bytes]:
    """The store has only the start of such a body, and has never decoded it."""
    with suppress(FetchError):
        yield from islice(filter(None, bodies.decoded(content)), _MOST_ERROR_PIECES)
