"""Applies an XML document's style sheet, in a process of its own that may crash or hang."""

from __future__ import annotations

import atexit
import base64
import json
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from sitecopy.links import charsets, declarations
from sitecopy.links.find import find_links
from sitecopy.web import media, urls
from sitecopy.web.documents import Document, DocumentError

MAX_SECONDS = 10
MAX_FILES = 200
MAX_BYTES = 32 << 20
"""Of a document and all the files that its style sheet reads."""

_MOST_ROUNDS = 20
_MOST_CRASHES = 3
# The parent's sys.path goes along, because under Scrapyd the package is in an egg.
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from sitecopy.links.xslt.process import main; main(float(sys.argv[1]))"
)


class Transformed(NamedTuple):
    """What came of applying a style sheet."""

    page: bytes = b""
    document: Document | None = None
    """The page's. None if there is no page."""
    read: tuple[str, ...] = ()
    """The URLs that the style sheet needs, itself among them, as far as it got."""
    problem: str = ""


def apply(
    body: bytes, url: str, charset: str, sheet: str, read: Callable[[str], bytes | None]
) -> Transformed:
    """`read` gives the body of a URL, or None if there is none."""
    bodies = {sheet: read(sheet), url: _as_declared(body, charset)}
    needed = {sheet: None}
    if bodies[sheet] is None:
        return Transformed(read=(sheet,))
    try:
        for _ in range(_MOST_ROUNDS):
            if len(bodies) > MAX_FILES or sum(map(len, filter(None, bodies.values()))) > MAX_BYTES:
                break
            page, wanted, problem = _PROCESS.run(url, sheet, bodies)
            if not wanted:
                made = find_links(page, url, media.XHTML, "utf-8") if page else None
                return Transformed(page, made, tuple(needed), problem)
            for name in wanted[:MAX_FILES]:
                bodies[name] = None
                if (target := urls.resolve(name)) and target.startswith(("http:", "https:")):
                    bodies[name], needed[target] = read(target), None
    except DocumentError as error:
        return Transformed(read=tuple(needed), problem=error.reason)
    limit = f"it reads more than {MAX_FILES} files or {MAX_BYTES >> 20} MiB"
    return Transformed(read=tuple(needed), problem=limit)


def _as_declared(body: bytes, charset: str) -> bytes:
    """The document in UTF-8, since its charset may have been given only in a header."""
    decoded = charsets.decode(body, charset, declarations.xml_label)
    text = decoded.text[decoded.start :]
    return text.partition(b"?>")[2] if text.startswith(b"<?xml ") else text


class _Process:
    """One process serves every document, and another is started if it dies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._crashes: Counter[int] = Counter()
        atexit.register(self._stop)

    def run(
        self, url: str, sheet: str, bodies: dict[str, bytes | None]
    ) -> tuple[bytes, list[str], str]:
        """The page, the URLs that were asked for and are not among `bodies`, and any error."""
        encoded = {name: body and base64.b64encode(body).decode() for name, body in bodies.items()}
        task = json.dumps([url, sheet, {name: text or None for name, text in encoded.items()}])
        key, answer = hash(bodies[sheet]), b""
        with self._lock:
            if self._crashes[key] < _MOST_CRASHES:  # or each of its documents would cost the time
                answer = self._ask(task.encode() + b"\n")
            if not answer.endswith(b"\n"):
                self._crashes[key] += 1
                self._stop()
                raise DocumentError(f"it crashed, or took more than {MAX_SECONDS} seconds")
        page, wanted, problem = json.loads(answer)
        return page.encode(errors="replace"), wanted, problem

    def _ask(self, task: bytes) -> bytes:
        if self._child is None or self._child.poll() is not None:
            self._child = subprocess.Popen(
                [sys.executable, "-c", _START, str(MAX_SECONDS), *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        assert self._child.stdin and self._child.stdout
        with suppress(OSError):
            self._child.stdin.write(task)
            self._child.stdin.flush()
            return self._child.stdout.readline()
        return b""

    def _stop(self) -> None:
        if self._child is not None:
            with suppress(OSError), self._child as child:
                child.kill()
            self._child = None


_PROCESS = _Process()
