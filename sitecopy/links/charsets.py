"""Which charset a document is really in, and its text as UTF-8 with the way back to its bytes."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import webencodings

from sitecopy.links.escapes import Decoder
from sitecopy.links.source import Offsets, decode_into

UTF_16 = ("utf-16le", "utf-16be")

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
_CHUNK = 1 << 15
_SAMPLE = 1 << 16
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_SHIFT_OUT = re.compile(rb"\x1b\$[@B]")

# A run of characters outside ASCII. In these charsets a character's later bytes may look like it.
_DOUBLE_BYTE = rb"(?:[\x81-\xfe][\x40-\x7e\x80-\xfe]|[\x80-\xff]){1,999}"
_GB = rb"(?:[\x81-\xfe](?:[\x40-\x7e\x80-\xfe]|[0-9][\x81-\xfe][0-9])|[\x80-\xff]){1,999}"
_MULTI_BYTE = {
    "shift_jis": rb"(?:[\x81-\x9f\xe0-\xfc][\x40-\x7e\x80-\xfc]|[\x80-\xff]){1,999}",
    "big5": _DOUBLE_BYTE,
    "euc-kr": _DOUBLE_BYTE,
    "euc-jp": _NOT_ASCII.pattern,
    "gbk": _GB,
    "gb18030": _GB,
    "iso-2022-jp": rb"\x1b(?:\$[@B]|\(I)[^\x1b]*+(?:\x1b\([BJ])?|\x1b\([BJ]|[\x80-\xff]+",
}
_WIDER_CODECS = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}


class Decoded(NamedTuple):
    text: bytes
    """UTF-8, though invalid bytes of a UTF-8 document stay."""
    charset: str
    has_bom: bool = False
    is_ascii: bool = False
    to_body: Callable[[list[int]], list[int]] | None = None
    """Turns the starts and ends of stretches of `text`, in order, into positions in the body."""

    @property
    def start(self) -> int:
        """Where the text begins, after any byte order mark."""
        return len(codecs.BOM_UTF8) if self.has_bom else 0


def name_of(label: str | bytes | None) -> str | None:
    """The Encoding standard's name for a label, or None if no text can be read with it."""
    if isinstance(label, bytes):
        label = label.decode("latin-1")
    encoding = webencodings.lookup(label.strip("\"'")) if label and label.isascii() else None
    if encoding is None or encoding.name == "replacement":
        return None
    return "windows-1252" if encoding.name == "x-user-defined" else str(encoding.name)


def query_codec(charset: str) -> str:
    return "utf-8" if charset in UTF_16 else str(webencodings.lookup(charset).codec_info.name)


def decode(
    body: bytes, header: str | None, declared: Callable[[bytes], bytes | None] | None = None
) -> Decoded:
    """Read `body` as a browser would, unless its bytes contradict its labels.

    `declared` finds the label that the document gives itself.
    """
    charset = next((name for bom, name in _BOMS.items() if body.startswith(bom)), None)
    has_bom = charset is not None
    charset = charset or _unmarked_utf_16(body, name_of(header))
    if charset is None:
        labels = _labels(body, header, declared)
        if body.isascii():
            charset = next(labels, None)
            if not _SHIFT_OUT.search(body):
                return Decoded(body, charset or "utf-8", is_ascii=True)
            charset = "iso-2022-jp"
        else:
            charset = _choose(body, list(labels))
    if charset == "utf-8":
        return Decoded(body, charset, has_bom)
    if charset in UTF_16:
        return _from_utf_16(body, charset, has_bom)
    return _from_legacy(body, charset)


def _labels(
    body: bytes, header: str | None, declared: Callable[[bytes], bytes | None] | None
) -> Iterator[str]:
    if (name := name_of(header)) and name not in UTF_16:
        yield name
    if declared and (name := name_of(declared(body))) and name not in UTF_16:
        yield name


def _unmarked_utf_16(body: bytes, header: str | None) -> str | None:
    """Syntax is ASCII, which in UTF-16 has a zero in every other byte."""
    head = body[:256]
    if b"\0" not in head:
        return None
    even, odd = head[::2].count(0), head[1::2].count(0)
    if header in UTF_16 or (abs(even - odd) * 3 > len(head) > 8):
        return "utf-16be" if even > odd else "utf-16le"
    return None


def _choose(body: bytes, labels: list[str]) -> str:
    legacy = [name for name in labels if name not in ("utf-8", "iso-2022-jp")]
    if _is_valid(body, "utf-8"):
        # Other text is hardly ever valid UTF-8, but for a few double-byte characters.
        is_doubtful = labels and labels[0] in _MULTI_BYTE and labels[0] in legacy
        if is_doubtful and not re.search(rb"[\xe0-\xff]", body) and _is_valid(body, labels[0]):
            return labels[0]
        return "utf-8"
    first = _NOT_ASCII.search(body)
    start = max(0, first.start() - 64) if first else 0
    if (not labels or labels[0] == "utf-8") and _is_damaged_utf_8(body[start : start + _SAMPLE]):
        return "utf-8"
    if legacy:
        return next((name for name in legacy if _is_valid(body, name)), legacy[0])
    return _detect(body[start : start + _SAMPLE])


def _codec(charset: str) -> str:
    return _WIDER_CODECS.get(charset) or query_codec(charset)


def _is_valid(body: bytes, charset: str) -> bool:
    decoder = codecs.getincrementaldecoder(_codec(charset))()
    try:
        for start in range(0, len(body), _CHUNK):
            decoder.decode(body[start : start + _CHUNK])
        decoder.decode(b"", final=True)
    except UnicodeError:
        return False
    return True


def _is_damaged_utf_8(sample: bytes) -> bool:
    text = sample.decode("utf-8", "replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text.count("\ufffd") * 2 <= beyond_ascii


def _detect(sample: bytes) -> str:
    from turbohtml.detect import detect

    # Without markup, so that the detector does not believe a meta element that we have ruled out.
    name = name_of(detect(b" " + sample.replace(b"<", b" ")).encoding)
    return name if name and name not in UTF_16 else "windows-1252"


def _from_legacy(body: bytes, charset: str) -> Decoded:
    codec = _codec(charset)
    if charset not in _MULTI_BYTE:
        text = body.decode(codec, "replace").encode()
        return Decoded(text, charset, to_body=_by_counting(text, "latin-1"))
    runs = re.compile(_MULTI_BYTE[charset])
    decoder = Decoder(runs, lambda run: run[0].decode(codec, "replace").encode())
    out, offsets = bytearray(), Offsets()
    decode_into(out, offsets, body, 0, decoder)
    return Decoded(bytes(out), charset, to_body=lambda cuts: [offsets.start(cut) for cut in cuts])


def _from_utf_16(body: bytes, charset: str, has_bom: bool) -> Decoded:
    text = body[: len(body) & ~1].decode(charset, "replace").encode()
    return Decoded(text, charset, has_bom, to_body=_by_counting(text, charset))


def _by_counting(text: bytes, like: str) -> Callable[[list[int]], list[int]]:
    """The way back for a charset whose characters are as wide as those of the codec `like`."""

    def to_body(cuts: list[int]) -> list[int]:
        positions, done, position = [], 0, 0
        for cut in cuts:
            position += len(text[done:cut].decode("utf-8", "ignore").encode(like, "replace"))
            positions.append(position)
            done = cut
        return positions

    return to_body
