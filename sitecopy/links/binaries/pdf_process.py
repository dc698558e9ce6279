"""The process that `pdf` starts: PDFs on standard input, and lines of JSON out."""

from __future__ import annotations

import codecs
import ctypes
import faulthandler
import json
import re
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import pypdfium2
from pypdfium2 import raw

from sitecopy.links import strings
from sitecopy.links.harvest import MAX_REFERENCES

MAX_MEMORY = 2 << 30
MAX_CHARACTERS = 2 << 20
"""Of one file's text."""

_LONGEST = 16 << 10
_ON_A_DISK = re.compile(r"[a-zA-Z]:[/\\]|\\\\")
_DEEPEST_BOOKMARK = 64
# PDFium's signs for a hyphen at the end of a line.
_BROKEN_WORD = re.compile(r"[\x02\ufffe](?:\r\n)?")


def main(task: str, seconds: float) -> None:
    """Ends after `seconds` on one file at the latest, even if the crawl has been killed."""
    faulthandler.dump_traceback_later(seconds, exit=True)
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        if not 0 <= hard < MAX_MEMORY:
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if task == "links":
        _report_links()
        return
    while length := sys.stdin.buffer.readline():  # each file comes after a line with its length
        faulthandler.dump_traceback_later(seconds, exit=True)
        with suppress(pypdfium2.PdfiumError):
            _report_text(sys.stdin.buffer.read(int(length)))
        _report(end="")


def _report_text(body: bytes) -> None:
    with closing(pypdfium2.PdfDocument(body)) as document:
        with suppress(UnicodeError):
            _report(title=document.get_metadata_value("Title")[:_LONGEST])
        room = MAX_CHARACTERS
        for number in range(len(document)):
            with suppress(pypdfium2.PdfiumError), closing(document[number]) as page:
                text = page.get_textpage().get_text_range()[:room]
                _report(text=_BROKEN_WORD.sub("", text))
                room -= len(text)
            if not room:
                return


def _report_links() -> None:
    seen: set[str] = set()
    try:
        document = pypdfium2.PdfDocument(sys.stdin.buffer.read())
        for action in _actions(document):
            if (url := _target(document, action)) and url not in seen:
                seen.add(url)
                _report(url=url)
            if len(seen) > MAX_REFERENCES:
                return
    except pypdfium2.PdfiumError as error:
        _report(problem=f"the PDF library could not read it: {error}")


def _report(**fields: str) -> None:
    print(json.dumps(fields), flush=True)


def _actions(document: Any) -> Iterator[Any]:
    for bookmark in document.get_toc(max_depth=_DEEPEST_BOOKMARK):
        yield raw.FPDFBookmark_GetAction(bookmark)
    for number in range(len(document)):
        try:
            page = document[number]
        except pypdfium2.PdfiumError:
            yield from _after_damage(document, number)
            raise
        yield from _of_page(page)


def _after_damage(document: Any, damaged: int) -> Iterator[Any]:
    for number in range(damaged + 1, len(document)):
        with suppress(pypdfium2.PdfiumError):
            yield from _of_page(document[number])


def _of_page(page: Any) -> Iterator[Any]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        yield raw.FPDFLink_GetAction(link)
    page.close()


def _target(document: Any, action: Any) -> str:
    """Empty for an action that leads to no other file."""
    buffer = ctypes.create_string_buffer(_LONGEST)
    kind = raw.FPDFAction_GetType(action)
    if kind == raw.PDFACTION_URI:
        size = raw.FPDFAction_GetURIPath(document, action, buffer, _LONGEST)
        data = buffer.raw[: max(0, size - 1)]
        if data.startswith(codecs.BOM_UTF16_BE):
            return data.decode("utf-16", "replace")
        return strings.decoded(buffer.value)
    if kind in (raw.PDFACTION_REMOTEGOTO, raw.PDFACTION_LAUNCH):
        raw.FPDFAction_GetFilePath(action, buffer, _LONGEST)
    path = strings.decoded(buffer.value)
    return "" if _ON_A_DISK.match(path) else path
