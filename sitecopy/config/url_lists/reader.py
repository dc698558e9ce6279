"""Tells the kind of a list by its content, since standard input has no name."""

from __future__ import annotations

import gzip
import io
import re
import zlib

from sitecopy.config import userfiles
from sitecopy.config.url_lists import bookmarks, plain, sitemap, table
from sitecopy.config.url_lists.context import Context
from sitecopy.config.url_lists.entries import WEB_URL, ListEntry, ListError
from sitecopy.errors import SitecopyError
from sitecopy.web import limits, urls

_NO_BASE = "http://no-base.invalid/"
_OPTION = "input_file"
_GZIP = b"\x1f\x8b"
_UNREADABLE = {
    b"PK\x03\x04": "it is a workbook or a zip file; save the list as CSV",
    b"\xd0\xcf\x11\xe0": "it is an Office document; save the list as CSV",
    b"{\\rtf": "it is rich text; save it as plain text",
    b"mozLz40": "it is Firefox's packed backup; use Export Bookmarks to HTML",
    b"SQLite format 3": "it is a database; export the bookmarks as HTML",
    b"bplist": "it is Safari's own file; export the bookmarks as HTML",
}
_SITEMAP = re.compile(r"<(?:[\w.-]+:)?(?:urlset|sitemapindex)[\s>/]", re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(?:[!?]|[A-Za-z][\w:-]*[\s>])")
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # around a list that was pasted from Markdown
_JSON = re.compile(r'\s*(?:\{|\[\s*[\[\]{"])')


def read(path: str, charset: str = "", context: Context | None = None) -> list[ListEntry]:
    return entries(userfiles.read_bytes(path, _OPTION), path, charset, context)


def entries(data: bytes, path: str, charset: str, context: Context | None) -> list[ListEntry]:
    """`path` names the list in errors."""
    try:
        text = userfiles.text_of(_unpacked(data), path, _OPTION, charset)
        return _in_context(text, context) if context else parse(text)
    except ListError as error:
        where = f"{path}, line {error.line}" if error.line else path
        raise SitecopyError(f"{_OPTION}: {where}: {error}") from None


def parse(text: str) -> list[ListEntry]:
    text = _FENCE.sub("", text)
    if _MARKUP.match(text):
        return sitemap.entries(text) if _SITEMAP.search(text) else bookmarks.from_html(text)
    if _JSON.match(text):
        return bookmarks.from_json(text)
    lines = text.split("\n")
    found = table.entries(lines)
    return plain.entries(lines) if found is None else found


def _in_context(text: str, context: Context) -> list[ListEntry]:
    base = context.base
    if context.is_page or (base and _MARKUP.match(text) and not _SITEMAP.search(text)):
        return _of_page(text, context)
    if not base:
        return parse(text)
    return [entry._replace(url=urls.resolve(entry.url, base) or entry.url) for entry in parse(text)]


def _of_page(text: str, context: Context) -> list[ListEntry]:
    found = []
    for number, url in enumerate(context.page_links(text, context.base or _NO_BASE), 1):
        if url.startswith(_NO_BASE):
            found.append(ListEntry(f"link {number}", url.removeprefix(_NO_BASE), lacks_base=True))
        elif WEB_URL.match(url):
            found.append(ListEntry(f"link {number}", url))
    return found


def _unpacked(data: bytes) -> bytes:
    if data.startswith(_GZIP):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.DOCUMENT_SIZE + 1)
        except (OSError, EOFError, zlib.error):
            raise ListError("the gzip file is damaged or cut short") from None
        if len(data) > limits.DOCUMENT_SIZE:
            raise ListError(f"it unpacks to over {limits.DOCUMENT_SIZE >> 20} MiB; unpack it first")
    for signature, advice in _UNREADABLE.items():
        if data.startswith(signature):
            raise ListError(advice)
    return data
