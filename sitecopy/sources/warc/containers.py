"""A file that a user names, told by its content: one WARC, or a zip of them such as a WACZ."""

from __future__ import annotations

import io
import json
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from sitecopy.sources.warc.records import Flaw, WarcRecord, records
from sitecopy.sources.warc.streams import READ_ERRORS, RECORD_START, Stream, UnpackLimit
from sitecopy.web import codings

_ZIP_START = b"PK\x03\x04"
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_MOST_READ = 8 << 20
# zipfile raises the last three for a password, an unknown compression and garbled fields.
_ZIP_ERRORS = (*READ_ERRORS, RuntimeError, ValueError, struct.error)
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_SNIFFED = 4096
_OTHER_FORMATS = {
    rb"\x28\xb5\x2f\xfd|\x5d\x2a\x4d\x18": "it is packed with Zstandard; unpack it first",
    rb"BZh": "it is packed with bzip2; unpack it first",
    rb"\xfd7zXZ": "it is packed with xz; unpack it first",
    rb"7z\xbc\xaf": "it is packed with 7-Zip; unpack it first",
    rb"Rar!": "it is packed with RAR; unpack it first",
    rb"\x1f\x8b\x08": "it is gzipped twice; unpack it once",
    rb"filedesc:": "it is an ARC file; `warcio recompress` turns that into a WARC",
    rb"(?!WARC/).{257}ustar[\0 ]": "it is a tar file; unpack it first",
}


@dataclass(frozen=True, slots=True)
class Seed:
    """A URL that a package names as a start of its crawl."""

    url: str


def other_format(path: Path) -> str:
    """What to do with a file, gzipped or not, of a known format that is not read; or ""."""
    with path.open("rb") as file:
        start = file.read(_SNIFFED)
    if start.startswith(codings.GZIP_MAGIC):
        try:
            start = zlib.decompressobj(wbits=31).decompress(start, _SNIFFED)
        except zlib.error:
            return ""
    return next((why for sign, why in _OTHER_FORMATS.items() if re.match(sign, start, re.S)), "")


def contents(path: Path) -> Iterator[WarcRecord | Flaw | Seed]:
    """Nothing is unpacked to disk, so the names inside a zip are only ever text."""
    allowance = UnpackLimit(path.stat().st_size)
    with path.open("rb") as file:
        is_zip = file.read(4) == _ZIP_START
        archive = None
        with suppress(*_ZIP_ERRORS):
            archive = zipfile.ZipFile(file) if is_zip else None
        if archive:
            yield from _of_zip(file, archive, allowance)
        else:
            # Of a zip that has lost its directory, this finds the WARCs that lie in it unpacked.
            file.seek(0)
            yield from records(Stream(file, allowance))


def _of_zip(
    file: IO[bytes], archive: zipfile.ZipFile, allowance: UnpackLimit
) -> Iterator[WarcRecord | Flaw | Seed]:
    package = next(_objects(archive, "datapackage.json", is_list=False), {})
    yield from map(Seed, _seeds(archive, package))
    resources, names = package.get("resources"), set(archive.namelist())
    for resource in resources if isinstance(resources, list) else ():
        name = str(resource.get("path")) if isinstance(resource, dict) else ""
        if _is_named_archive(name) and name not in names:
            yield Flaw("", f"it lists {name[:200]} and does not hold it")
    for member in archive.infolist():
        try:
            for found in _of_member(file, archive, member, allowance):
                if isinstance(found, Flaw):
                    found = Flaw(found.after, f"in {member.filename[:200]}, {found.evidence}")
                yield found
        except _ZIP_ERRORS as error:
            if _is_named_archive(member.filename):
                yield Flaw("", f"{member.filename[:200]} cannot be read in full: {error}")


def _of_member(
    file: IO[bytes], archive: zipfile.ZipFile, member: zipfile.ZipInfo, allowance: UnpackLimit
) -> Iterator[WarcRecord | Flaw]:
    if member.is_dir() or member.filename.startswith("__MACOSX/"):
        return
    with _open(archive, member) as checked:
        is_stored = member.compress_type == zipfile.ZIP_STORED
        content = _stored(file, member) if is_stored else checked
        start = content.read(16)
        if not (_is_named_archive(member.filename) or RECORD_START.match(start)):
            return
        if start.startswith(_ZIP_START):
            raise ValueError("it is a zip itself; unpack it and import that")
        content.seek(0)
        stream = Stream(content, allowance)
        yield from records(stream)
        while is_stored and not stream.is_gzipped and (data := checked.read(_MOST_READ)):
            if not allowance.spend(len(data)):  # at the end, zipfile checks the CRC
                raise ValueError("it overlaps others")


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type not in _BOUNDED_METHODS:  # zipfile unpacks the others without a limit
        raise ValueError("its compression is not deflate")
    return archive.open(member)


def _is_named_archive(name: str) -> bool:
    name = name.lower()
    return name.startswith("archive/") or name.endswith((".warc", ".warc.gz", ".wacz"))


def _seeds(archive: zipfile.ZipFile, package: dict[str, Any]) -> list[str]:
    pages = [page for page in _objects(archive, "pages/pages.jsonl", is_list=True) if "url" in page]
    marked = [page["url"] for page in pages if page.get("seed") is True or page.get("depth") == 0]
    main = package.get("mainPageUrl") or package.get("mainPageURL")
    found = marked or ([main] if main else [page["url"] for page in pages[:1]])
    return [url for url in found if isinstance(url, str)]


def _objects(archive: zipfile.ZipFile, name: str, *, is_list: bool) -> Iterator[dict[str, Any]]:
    """Those of a JSON file, or of one with an object a line. They hold no content of the site."""
    data = b""
    with suppress(KeyError, *_ZIP_ERRORS), _open(archive, archive.getinfo(name)) as file:
        data = file.read(_MOST_READ)
    for text in io.BytesIO(data) if is_list else [data]:
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(text), dict):
                yield found


def _stored(file: IO[bytes], member: zipfile.ZipInfo) -> IO[bytes]:
    """zipfile's own reader withholds a damaged member's end, and seeks by reading it all again."""
    file.seek(member.header_offset)
    _, name, extra = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    return io.BufferedReader(_Section(file, file.tell() + name + extra, member.compress_size))


class _Section(io.RawIOBase):
    """A part of a file, as a file."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file, self._start, self._size, self._at = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + self._at)
        data = self._file.read(max(0, min(len(buffer), self._size - self._at)))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
