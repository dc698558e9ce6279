"""Content codings, undone in bounded pieces so that a small bomb cannot fill the memory."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import brotli

from sitecopy.errors import Exit, FetchError, TransientError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["GZIP_MAGIC", "compress", "decode", "known", "zstd"]

GZIP_MAGIC = b"\x1f\x8b"
_PIECE = 1 << 20
_COMPRESSOR = zstd.ZstdCompressor(3)


def compress(data: bytes) -> bytes:
    """One zstd frame. Making a compressor takes longer than using it on a small page."""
    return _COMPRESSOR.compress(data, _COMPRESSOR.FLUSH_FRAME)


def known(header: str) -> str:
    """The codings of a Content-Encoding header that can be undone, comma-separated.

    Like browsers, we read a header that names anything else (a charset, often) as naming none.
    """
    names = [name.strip().removeprefix("x-") for name in header.lower().split(",")]
    names = [name for name in names if name not in ("", "identity")]
    return ",".join(names) if len(names) <= 4 and all(n in _DECODERS for n in names) else ""


def decode(chunks: Iterable[bytes], coding: str) -> Iterator[bytes]:
    for name in reversed(coding.split(",") if coding else []):
        chunks = _DECODERS[name](iter(chunks))
    try:
        yield from chunks
    except EOFError:
        raise TransientError(f"the {coding} stream is truncated", Exit.NETWORK) from None
    except (zlib.error, zstd.ZstdError, brotli.error) as error:
        raise FetchError(f"the {coding} stream is damaged: {error}", Exit.PROTOCOL) from None


def _members(chunks: Iterator[bytes], start: Callable[[], Any], magic: bytes) -> Iterator[bytes]:
    """Undo streams that follow one another. Padding after the last one is ignored."""
    decoder = start()
    for data in chunks:
        while True:
            if decoder.eof:
                if not data:
                    break
                if not magic or not magic.startswith(data[: len(magic)]):
                    return
                decoder = start()
            piece = decoder.decompress(data, _PIECE)
            yield piece
            data = decoder.unused_data if decoder.eof else getattr(decoder, "unconsumed_tail", b"")
            if not data and len(piece) < _PIECE:
                break
    if not decoder.eof:
        raise EOFError


def _gzip(chunks: Iterator[bytes]) -> Iterator[bytes]:
    return _members(chunks, lambda: zlib.decompressobj(31), GZIP_MAGIC)


def _deflate(chunks: Iterator[bytes]) -> Iterator[bytes]:
    # Some servers leave out the zlib wrapper that RFC 9110, 8.4.1.2 asks for.
    first = next(chunks, b"")
    wrapped = len(first) > 1 and first[0] & 15 == 8 and int.from_bytes(first[:2]) % 31 == 0
    return _members(chain([first], chunks), lambda: zlib.decompressobj(15 if wrapped else -15), b"")


def _zstd(chunks: Iterator[bytes]) -> Iterator[bytes]:
    return _members(chunks, zstd.ZstdDecompressor, b"\x28\xb5\x2f\xfd")


def _brotli(chunks: Iterator[bytes]) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    for data in chunks:
        piece = decoder.process(data, output_buffer_limit=_PIECE)
        while piece or not decoder.can_accept_more_data():
            yield piece
            if decoder.is_finished():
                return
            piece = decoder.process(b"", output_buffer_limit=_PIECE)
    if not decoder.is_finished():
        raise EOFError


_DECODERS = {"gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
