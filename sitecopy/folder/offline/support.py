"""The files under OUT/_sitecopy/: the runtime, the manifest, wrapped bodies, adapted scripts."""

from __future__ import annotations

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from urllib.parse import quote

from isal import isal_zlib

from sitecopy.folder.offline.ledger import edition
from sitecopy.folder.offline.scripts import RUNTIME, Piece, adapt, as_classic
from sitecopy.links import charsets
from sitecopy.search import answers
from sitecopy.store.bodies import Bodies
from sitecopy.store.posts import SavedPost
from sitecopy.util import scripts
from sitecopy.web import pictures, tokens

FOLDER = "_sitecopy"
RUNTIME_PATH = f"{FOLDER}/runtime.js"
MANIFEST_PATH = f"{FOLDER}/manifest.js"
MISSING_PATH = f"{FOLDER}/missing.html"
FRAME_PATH = f"{FOLDER}/frame.html"
FORMS_SCRIPT_PATH = f"{FOLDER}/{answers.SCRIPT}"
FLASH_PATH = f"{FOLDER}/flash.js"
SHARD_SIZE = 1024
"""How many URLs a shard of the manifest holds on average."""

_SOURCES = (
    "present/scripts/xml.js",
    "folder/offline/runtime/first",
    "present/pictures.js",
    "present/scripts/service-worker.js",
    "present/scripts/substitutes.js",
    "folder/offline/runtime",
    "folder/offline/runtime/last",
)
_DEFLATED = re.compile(rb'(?<="deflated":true,"base64":")([^"]*)')
# Without the byte order mark, a page's own charset would apply to the scripts that it loads.
MARK = "\ufeff/* sitecopy ".encode()
"""How every support script begins."""
PAGE_MARK = b"<!-- sitecopy "


@dataclass(frozen=True, slots=True)
class SupportFile:
    """A file of the offline runtime. Its content is made only when it is asked for."""

    path: str
    """Relative to the copy's folder."""
    fingerprint: str
    """Changes whenever the content does, and costs little."""
    code: Callable[[], bytes]

    @property
    def opening(self) -> bytes:
        """Its first bytes, which tell whether a file on disk is up to date."""
        key = key_of(self.fingerprint).encode()
        return PAGE_MARK + key + b" -->" if self.path.endswith(".html") else MARK + key + b" */ "

    def content(self) -> bytes:
        return self.opening + self.code()

    def matches(self, data: bytes) -> bool:
        """Another processor or version of the compressor deflates the same body to other bytes."""
        content = self.content()
        try:
            return data == content or _inflated(data) == _inflated(content)
        except (ValueError, zlib.error):
            return False

    @classmethod
    def of(cls, path: str, content: bytes) -> SupportFile:
        return cls(path, hashlib.sha256(content).hexdigest(), lambda: content)


class ManifestEntry(NamedTuple):
    """One URL in the manifest."""

    url: str
    path: str
    final_url: str
    """Where `url` leads after redirects."""
    wrapped: bool
    adapted: bool

    @property
    def flags(self) -> str:
        """As the runtime reads them."""
        letters = {"w": self.wrapped, "a": self.adapted, "r": self.url != self.final_url}
        return "".join(letter for letter, is_set in letters.items() if is_set)


def key_of(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:16]


def shard_path(first: str) -> str:
    """`first` is the shard's first URL, or "" for the first shard."""
    return f"{FOLDER}/manifest/{key_of(first)}.js"


def wrapper_path(url: str) -> str:
    key = key_of(url)
    return f"{FOLDER}/bodies/{key[:2]}/{key}.js"


def adapted_path(url: str, path: str) -> str:
    """It keeps the saved file's name, by which some scripts look for their own element."""
    return f"{FOLDER}/scripts/{key_of(url)}/{path.rpartition('/')[2]}"


@cache
def runtime() -> bytes:
    vocabulary = {"names": tokens.NAMES, "random": tokens.RANDOM}
    return scripts.joined(*_SOURCES, TOKENS=vocabulary, PICTURES=pictures.RULES).encode()


def manifest(entries: Iterable[ManifestEntry]) -> Iterator[SupportFile]:
    """The shards and their index, from entries in the order of their URLs.

    A URL's own hash decides whether it starts a shard, so that a new URL changes one shard only.
    """
    index: list[tuple[str, str]] = []
    shard: list[tuple[str, str, str, str]] = []

    def finish() -> SupportFile:
        first = shard[0][0] if index else ""
        index.append((first, key_of(first)))
        file = SupportFile.of(shard_path(first), _call("shard", shard))
        shard.clear()
        return file

    for entry in entries:
        if shard and zlib.crc32(entry.url.encode()) % SHARD_SIZE == 0:
            yield finish()
        shard.append((entry.url, "./" + href_of(entry.path), key_of(entry.final_url), entry.flags))
    if shard:
        yield finish()
    yield SupportFile.of(MANIFEST_PATH, _call("index", index))


def flash_settings(engines: dict[str, str], moves: dict[str, str]) -> SupportFile:
    """The script that prepares a page for Ruffle."""
    return SupportFile.of(FLASH_PATH, _call("flash", engines, dict(sorted(moves.items()))))


def href_of(path: str) -> str:
    return quote(path, safe="/@!$&'()*+,;=~")


def script_wrapper(url: str, charset: str, script: bytes) -> bytes:
    pieces = plain_pieces(adapt(_text(script, charset), url))
    return _call("body", key_of(url), {"url": url, "type": "text/javascript", "pieces": pieces})


def plain_pieces(pieces: Iterable[Piece]) -> list[str | dict[str, str]]:
    return [piece if isinstance(piece, str) else piece._asdict() for piece in pieces]


def wrapper(url: str, content_type: str, content: bytes, *, deflate: bool, name: str = "") -> bytes:
    """A script that hands `content` to the runtime, byte for byte."""
    body: dict[str, str | bool] = {"url": url, "type": content_type}
    if deflate:
        body["deflated"] = True
        body["base64"] = base64.b64encode(isal_zlib.compress(content, 1)).decode()
    else:
        try:
            body["text"] = content.decode()
        except UnicodeDecodeError:
            body["base64"] = base64.b64encode(content).decode()
    return _call("body", key_of(name or url), body)


def post_entry(post: SavedPost) -> ManifestEntry:
    """The answer has no file but its wrapper, and stands in the manifest under the POST's name."""
    return ManifestEntry(post.name, wrapper_path(post.name), post.name, wrapped=True, adapted=False)


def post_wrapper(post: SavedPost, bodies: Bodies) -> SupportFile:
    capture, content = post.capture, post.capture.content
    charset = capture.head.headers.content_type[1]
    label = content.media_type + (f";charset={charset}" if charset else "")

    def code() -> bytes:
        return wrapper(capture.url, label, bodies.read(content), deflate=False, name=post.name)

    return SupportFile(wrapper_path(post.name), f"{edition()} {content.digest} {label}", code)


def _inflated(wrapped: bytes) -> bytes:
    return _DEFLATED.sub(lambda body: zlib.decompress(base64.b64decode(body[1])), wrapped)


def adapted_script(url: str, charset: str, script: bytes) -> bytes:
    code = as_classic(adapt(_text(script, charset), url))
    # A hashbang is a comment only at the very start of a file.
    return ("//" + code if code.startswith("#!") else code).encode(errors="replace")


def _text(script: bytes, charset: str) -> str:
    decoded = charsets.decode(script, charset)
    return decoded.text[decoded.start :].decode(errors="replace")


def _call(function: str, *arguments: object) -> bytes:
    text = json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))
    data = memoryview(text.encode(errors="backslashreplace"))
    del text  # it may be many megabytes
    return b"".join([f"{RUNTIME}.{function}(".encode(), data[1:-1], b");\n"])
