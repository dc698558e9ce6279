"""The classes and files that Java classes name (JVM specification, 4.4), alone or in an archive."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from sitecopy.links import strings
from sitecopy.links.binaries.cursor import Cursor, Damaged
from sitecopy.links.harvest import Harvest
from sitecopy.web.documents import DocumentError
from sitecopy.web.plugins import Reference, RelativeTo

# A program for several kinds of Mac has the same first bytes, and then a smaller number.
CLASS_SIGNATURE = re.compile(rb"\xca\xfe\xba\xbe..\0[\x2d-\xff]", re.DOTALL)
MAX_ENTRIES = 50_000

_TEXT, _CLASS, _STRING = 1, 7, 8
_WIDE = (5, 6)
# By the kind of a constant that names nothing: its size.
_SIZES = dict.fromkeys((3, 4, 9, 10, 11, 12, 17, 18), 4) | {5: 8, 6: 8, 15: 3, 16: 2, 19: 2, 20: 2}
_PLATFORM = re.compile(
    r"(?:java|javafx|jdk|sun|sunw|netscape|com/(?:sun|ms|apple)|org/(?:w3c/dom|xml/sax|omg|ietf)"
    r"|javax/(?:accessibility|activation|annotation|crypto|imageio|jnlp|lang|management|naming|net"
    r"|print|rmi|script|security|smartcardio|sound|sql|swing|tools|transaction|xml))/"
)
_CLASS_NAME = re.compile(r"[\w$]++(?:/[\w$]++)*+")
_IN_DESCRIPTOR = re.compile(r"L([\w$/]++)[;<]?")
_IS_DESCRIPTOR = re.compile(r"[(\[L][^;]*+;")
_FOR_NAME = re.compile(r"(?:[a-z]\w*+\.)++[A-Z][\w$]*+")
_BUNDLE = re.compile(r"(?:[a-z]\w*+[./])*+[A-Z]\w*+|(?:\w++[./])*+(?:messages|resources|strings)")
_CLASS_PATH = re.compile(rb"^Class-Path: *(.*)", re.IGNORECASE | re.MULTILINE)
_MANIFEST = "META-INF/MANIFEST.MF"
_ENTRY_MARK = b"PK\x01\x02"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError)


class _Class(NamedTuple):
    """What a class's constants say."""

    name: str
    """With slashes, as are those in `needs`."""
    needs: list[str]
    literals: list[str]


def read_class(body: bytes, harvest: Harvest) -> None:
    found = _parse(body, harvest)
    harvest.names.append(f"{found.name}.class")
    harvest.add(_references(found, set(harvest.names)))


def read_archive(body: bytes, harvest: Harvest) -> None:
    if body.count(_ENTRY_MARK) > MAX_ENTRIES:  # before zipfile makes an object of each
        raise DocumentError(f"it holds more than {MAX_ENTRIES:,} files")
    try:
        archive = zipfile.ZipFile(io.BytesIO(body))
    except _ZIP_ERRORS:
        raise Damaged from None
    harvest.names += archive.namelist()
    held = set(harvest.names)
    manifests = [entry for entry in archive.infolist() if entry.filename.upper() == _MANIFEST]
    for entry in manifests[:1]:
        harvest.unpack(entry.file_size)
        harvest.count_text(entry.file_size)
        harvest.add(_class_path(_unpacked(archive, entry)))
    classes = [entry for entry in archive.infolist() if entry.filename.endswith(".class")]
    harvest.unpack(sum(max(entry.file_size, entry.compress_size) for entry in classes))
    for entry in classes:
        try:
            harvest.add(_references(_parse(_unpacked(archive, entry), harvest), held))
        except Damaged:
            # An archiver on a Mac adds files of such names, which are no classes.
            if not entry.filename.rpartition("/")[2].startswith("._"):
                harvest.note_damage()


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Java knows no other methods, and zipfile sets no bound to what those unpack at a time."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Damaged
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size)
    except _ZIP_ERRORS:
        raise Damaged from None


def _class_path(manifest: bytes) -> Iterator[Reference]:
    unfolded = re.sub(rb"\r\n?", b"\n", manifest).replace(b"\n ", b"")
    if line := _CLASS_PATH.search(unfolded):
        for name in strings.decoded(line[1]).split():
            if not name.endswith(("/", ".")):  # a directory
                yield Reference(name, anchor=RelativeTo.ARCHIVE)


def _parse(body: bytes, harvest: Harvest) -> _Class:
    if not CLASS_SIGNATURE.match(body):
        raise Damaged
    file = Cursor(body, 8)
    texts: dict[int, str] = {}
    classes: dict[int, int] = {}
    literals: list[int] = []
    indexes = range(1, file.big(2))
    harvest.count(len(indexes))
    remaining = iter(indexes)
    for index in remaining:
        kind = file.byte()
        if kind == _TEXT:
            texts[index] = file.take(file.big(2)).decode(errors="replace")
        elif kind == _CLASS:
            classes[index] = file.big(2)
        elif kind == _STRING:
            literals.append(file.big(2))
        else:
            file.skip(_SIZES.get(kind, -1))
            if kind in _WIDE:
                next(remaining, None)
    harvest.count(file.position // 64)
    file.skip(2)  # its access flags
    name = texts.get(classes.get(file.big(2), 0), "")
    needs = [texts.get(index, "") for index in dict.fromkeys(classes.values())]
    spelt = [texts.pop(index) for index in literals if index in texts]
    for text in texts.values():
        if _IS_DESCRIPTOR.match(text):
            needs += _IN_DESCRIPTOR.findall(text)
    return _Class(name[: strings.MAX_LENGTH], needs, spelt)


def _references(found: _Class, held: set[str]) -> Iterator[Reference]:
    files = [text for text in found.literals if not _is_class_name(text)]
    by_name = [text.replace(".", "/") for text in found.literals if _is_class_name(text)]
    for name in dict.fromkeys(found.needs + by_name):
        path = f"{name}.class"
        if _CLASS_NAME.fullmatch(name) and not _PLATFORM.match(name) and path not in held:
            yield Reference(path, anchor=RelativeTo.CLASS_PATH)
    package = found.name[: found.name.rfind("/") + 1]
    for text in files:
        yield from strings.in_applet(text, package, held)
    yield from (
        Reference(path, anchor=RelativeTo.CLASS_PATH)
        for path in _bundles(found)
        if path not in held
    )


def _bundles(found: _Class) -> Iterator[str]:
    """A resource bundle is named like a class, and is mostly a file of properties."""
    if "java/util/ResourceBundle" in found.needs:
        for text in filter(_BUNDLE.fullmatch, found.literals):
            if not strings.names_file(text):
                yield f"{text.replace('.', '/')}.properties"


def _is_class_name(text: str) -> bool:
    """As Class.forName takes it."""
    return _FOR_NAME.fullmatch(text) is not None and not strings.names_file(text)
