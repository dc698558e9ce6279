"""The files that go into a single HTML file.

A page names each by a token. Putting the file's text in the token's place is left to the end, so
that a style sheet or a logo that every page has is in the file once.
"""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Iterator

from sitecopy.export.reading.omissions import Omission, Omissions
from sitecopy.export.reading.still import StillDocument
from sitecopy.links import charsets
from sitecopy.present.rewrite import rewrite
from sitecopy.site.page import saved_page
from sitecopy.site.snapshot import Site
from sitecopy.store.records import Capture
from sitecopy.web import media, urls
from sitecopy.web.documents import Link

TOKEN = re.compile(r"sitecopy-(?:file|sheet):[0-9a-f]{20}")

_NO_FILE = "data:,"
_EMPTY_SHEET = "data:text/css,"
_OLD_FONTS = ("eot", "ttf", "otf", "svg", "woff")


class TooLarge(Exception):
    def __init__(self, largest: list[Capture]) -> None:
        self.largest = largest


class EmbeddedFiles:
    """Gives out tokens, and reads a file only when its token's text is asked for."""

    def __init__(self, site: Site, room: int, omissions: Omissions) -> None:
        self._site = site
        self._room = room
        self._omissions = omissions
        self._files: dict[str, Capture] = {}
        self._texts: dict[str, str] = {}

    def token(self, capture: Capture, *, as_sheet: bool = False) -> str:
        """Stands for a data: URL or, with `as_sheet`, for the text of a style element."""
        content = capture.content
        # Equal sheets in two directories mean different images.
        identity = capture.url if as_sheet or _is_sheet(capture) else content.digest
        key = hashlib.sha256(identity.encode()).hexdigest()[:20]
        token = f"sitecopy-{'sheet' if as_sheet else 'file'}:{key}"
        self._files.setdefault(token, capture)
        return token

    def file_of(self, reference: str) -> Capture | None:
        return self._files.get(reference.partition("#")[0])

    def read(self, url: str) -> bytes | None:
        capture = self._site.final(url)
        is_readable = capture and capture.content.size <= self._room
        return self._site.store.bodies.read(capture.content) if capture and is_readable else None

    def expand(self, text: str) -> str:
        """`text` with no token left in it."""
        size = len(text) + sum(len(self._text(token)) for token in self._tokens_in(text))
        self.check(size)
        return TOKEN.sub(lambda token: self._expansion(token[0]), text)

    def needed_by(self, text: str) -> dict[str, str]:
        """The text of each token in `text`, and of each token in those."""
        needed: dict[str, str] = {}
        for token in self._tokens_in(text):
            if token not in needed:
                needed[token] = self._text(token)
                needed |= self.needed_by(needed[token])
        return needed

    def check(self, size: int) -> None:
        """Raises TooLarge if a file of this size is."""
        if size > self._room:
            used = {self._files[token].url: self._files[token] for token in self._texts}
            raise TooLarge(sorted(used.values(), key=lambda file: -file.content.size))

    def _tokens_in(self, text: str) -> Iterator[str]:
        return (token for token in TOKEN.findall(text) if token in self._files)

    def _expansion(self, token: str) -> str:
        if token not in self._files:
            return token
        text = self._text(token)
        return self.expand(text) if token.startswith("sitecopy-sheet") else text

    def _text(self, token: str) -> str:
        if token not in self._texts:
            self._texts[token] = _EMPTY_SHEET  # for a sheet that imports itself
            capture = self._files[token]
            self.check(sum(map(len, self._texts.values())) + capture.content.size)
            if token.startswith("sitecopy-sheet"):
                self._texts[token] = self._sheet(capture)
            elif _is_sheet(capture):
                css = self.expand(self._sheet(capture)).encode()
                self._texts[token] = _data_url("text/css;charset=utf-8", css)
            else:
                body = self._site.store.bodies.read(capture.content)
                self._texts[token] = _data_url(capture.content.media_type, body)
        return self._texts[token]

    def _sheet(self, capture: Capture) -> str:
        sheet = saved_page(self._site.store, capture)
        stems = {_stem(link.url) for link in sheet.document.links if _ending(link) == "woff2"}

        def reference(link: Link) -> str:
            is_spare = _ending(link) in _OLD_FONTS and _stem(link.url) in stems
            return _NO_FILE if is_spare else self._in_sheet(link)

        body = rewrite(sheet, StillDocument(reference))
        css = charsets.decode(body, sheet.document.charset).string.lstrip("\ufeff")
        return re.sub(r"(?i)</(?=style)", r"<\\/", css)

    def _in_sheet(self, link: Link) -> str:
        if capture := self._site.final(link.url):
            return self.token(capture)
        self._omissions.add(Omission.NOT_IN_COPY, link.url)
        return _NO_FILE


def _is_sheet(capture: Capture) -> bool:
    return capture.content.media_type == "text/css"


def _ending(link: Link) -> str:
    return media.extension_of(urls.split(link.url).path)


def _stem(url: str) -> str:
    return urls.split(url).path.rpartition(".")[0]


def _data_url(media_type: str, body: bytes) -> str:
    """The type comes from the site, and the URL stands in attributes and style sheets."""
    is_plain = re.fullmatch(r"[\w.+-]+/[\w.+;=-]+", media_type, re.ASCII)
    kind = media_type if is_plain else "application/octet-stream"
    return f"data:{kind};base64,{base64.b64encode(body).decode()}"
