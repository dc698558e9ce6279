"""Fuzz the other readers of outside text: `python benchmarks/fuzz/readers.py -max_total_time=120`.

Those are response headers, bot checks, the evidence of loops and URL lists. None may raise, and
none may be slow when a stretch of its input repeats. An input is a byte that picks the reader, two
that pick the stretch, and the text.
"""

from __future__ import annotations

import sys
from collections.abc import Callable

import atheris

with atheris.instrument_imports(
    include=["sitecopy.web.headers", "sitecopy.scope", "sitecopy.config.userfiles"]
):
    from sitecopy.config import userfiles
    from sitecopy.errors import SitecopyError
    from sitecopy.scope.loops import evidence, stamps
    from sitecopy.web import botcheck, limits, urls
    from sitecopy.web.documents import Document, Link, Role
    from sitecopy.web.headers import RawHeaders

SITE = "http://site.test/"
HEADERS = ("Content-Type", "Content-Disposition", "Content-Length", "Last-Modified", "Retry-After")
WORDS = (
    *(b"filename*=", b"filename=", b"charset=", b"utf-8''", b"idna''", b"sessid=", b"2024-01"),
    *(b"Mon, 1 Jan 2024 00:00:00 +0000", b"January ", b"no events", b"&#", b"calendar", b".html"),
    *(b"<!--", b"<input name=", b"csrf", b" href=", b"<script", b"gokuProps"),
)


def read_headers(data: bytes) -> None:
    headers = RawHeaders((name, data.decode("latin-1")) for name in HEADERS)
    _ = headers.content_type, headers.content_length, headers.last_modified
    headers.filename.encode()
    headers.retry_after(0)


def read_url(data: bytes) -> None:
    if url := urls.resolve(SITE + data.decode("utf-8", "replace")[: limits.URL_LENGTH]):
        _ = stamps.readings(url)
        evidence.gather(url, b"", Document((Link(url + "/1?sid=1", Role.PAGE),)))


def read_page(data: bytes) -> None:
    botcheck.is_challenge(RawHeaders(), data)
    url = SITE + "calendar/1?a=1&sid=0123456789b"
    evidence.gather(url, data, Document((Link(url + "&b=2", Role.PAGE),)))


def read_list(data: bytes) -> None:
    try:
        list(userfiles.url_list(data.decode("utf-8", "replace").replace("\r", "\n")))
    except SitecopyError as error:
        assert str(error)


READERS: tuple[Callable[[bytes], None], ...] = (read_headers, read_url, read_page, read_list)


def check(data: bytes) -> None:
    which, start, length = data[:3].ljust(3, b"\0")
    text = data[3:]
    if which >= 0xF0:
        text = text[:start] + text[start : start + length % 4 + 1] * 16_000 + text[start:]
    for code, word in enumerate(WORDS, 14):
        text = text.replace(bytes([code]), word)
    READERS[which % len(READERS)](text[: limits.HEADER_LENGTH])


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=96", "-timeout=2", *sys.argv[1:]], check)
    atheris.Fuzz()
