"""A file that a user names, told by its content: one WARC, or a zip of them such as a WACZ.

A zip may hold other zips, as Browsertrix's download of a collection does.
"""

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
from sitecopy.sources.warc.sections import MOST_READ, BoundedReader, InflatedSection, StoredSection
from sitecopy.sources.warc.streams import READ_ERRORS, RECORD_START, Stream, UnpackLimit
from sitecopy.web import codings, limits

_ZIP_START = b"PK\x03\x04"
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_MOST_LAYERS = 4
_COST_OF_A_MEMBER = 4096
"""Counted as unpacked, so that layers of empty members cannot multiply without bound."""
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
    is_guess: bool = False
    """The package marks no start, and this is its first page."""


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
    with path.open("rb") as file:
        yield from _of_file(file, UnpackLimit(path.stat().st_size), layer=1)


def _of_file(
    file: IO[bytes], allowance: UnpackLimit, layer: int
) -> Iterator[WarcRecord | Flaw | Seed]:
    if archive := _as_zip(file):
        yield from _of_zip(file, archive, allowance, layer)
    else:
        # Of a zip that has lost its directory, this finds the WARCs that lie in it unpacked.
        file.seek(0)
        yield from records(Stream(file, allowance))


def _as_zip(file: IO[bytes]) -> zipfile.ZipFile | None:
    with suppress(*_ZIP_ERRORS):
        if file.read(4) == _ZIP_START:
            archive = zipfile.ZipFile(file)
            # In a zip of zips that is cut short, the last directory is that of a member.
            if any(member.header_offset == 0 for member in archive.infolist()):
                return archive
    return None


def _of_zip(
    file: IO[bytes], archive: zipfile.ZipFile, allowance: UnpackLimit, layer: int
) -> Iterator[WarcRecord | Flaw | Seed]:
    package = next(_objects(archive, "datapackage.json", allowance, is_list=False), {})
    yield from _seeds(archive, package, allowance)
    resources, names = package.get("resources"), set(archive.namelist())
    for resource in resources if isinstance(resources, list) else ():
        name = str(resource.get("path")) if isinstance(resource, dict) else ""
        if _is_named_archive(name) and name not in names:
            yield Flaw("", f"it lists {name[:200]} and does not hold it")
    for member in archive.infolist():
        if not allowance.spend(_COST_OF_A_MEMBER):
            yield Flaw("", "it unpacks to too many times its size, so the rest is left out")
            return
        try:
            for found in _of_member(file, archive, member, allowance, layer):
                if isinstance(found, Flaw):
                    found = Flaw(found.after, f"in {member.filename[:200]}, {found.evidence}")
                yield found
        except _ZIP_ERRORS as error:
            if _is_named_archive(member.filename) or member.filename.lower().endswith(".zip"):
                yield Flaw("", f"{member.filename[:200]} cannot be read in full: {error}")


def _of_member(
    file: IO[bytes],
    archive: zipfile.ZipFile,
    member: zipfile.ZipInfo,
    allowance: UnpackLimit,
    layer: int,
) -> Iterator[WarcRecord | Flaw | Seed]:
    if member.is_dir() or member.filename.startswith("__MACOSX/"):
        return
    with _open(archive, member) as checked:
        is_stored = member.compress_type == zipfile.ZIP_STORED
        content = _stored(file, member) if is_stored else checked
        start = content.read(16)
        if start.startswith(_ZIP_START):
            if layer >= _MOST_LAYERS:
                raise ValueError("it lies in too many zips; unpack it and import that")
            yield from _of_file(_inner_zip(file, member, allowance), allowance, layer + 1)
            return
        if not (_is_named_archive(member.filename) or RECORD_START.match(start)):
            return
        content.seek(0)
        stream = Stream(content, allowance)
        yield from records(stream)
        while is_stored and not stream.is_gzipped and (data := checked.read(MOST_READ)):
            if not allowance.spend(len(data)):  # at the end, zipfile checks the CRC
                raise ValueError("it overlaps others")


def _inner_zip(file: IO[bytes], member: zipfile.ZipInfo, allowance: UnpackLimit) -> IO[bytes]:
    ratio = limits.DECOMPRESSION_RATIO
    if member.file_size > max(limits.DOCUMENT_SIZE, ratio * member.compress_size):
        raise ValueError(f"it unpacks to more than {ratio} times its size")
    if not allowance.spend(min(member.compress_size, MOST_READ)):  # for its directory
        raise ValueError("it overlaps others")
    packed = _stored(file, member)
    if member.compress_type == zipfile.ZIP_STORED:
        return packed
    return BoundedReader(InflatedSection(packed, member.file_size, allowance))


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type not in _BOUNDED_METHODS:  # zipfile unpacks the others without a limit
        raise ValueError("its compression is not deflate")
    return archive.open(member)


def _is_named_archive(name: str) -> bool:
    name = name.lower()
    return name.startswith("archive/") or name.endswith((".warc", ".warc.gz", ".wacz"))


def _seeds(archive: zipfile.ZipFile, package: dict[str, Any], allowance: UnpackLimit) -> list[Seed]:
    listed = _objects(archive, "pages/pages.jsonl", allowance, is_list=True)
    pages = [page for page in listed if "url" in page]
    marked = [page["url"] for page in pages if page.get("seed") is True or page.get("depth") == 0]
    main = package.get("mainPageUrl") or package.get("mainPageURL")
    found = marked or ([main] if main else [page["url"] for page in pages[:1]])
    return [Seed(url, is_guess=not (marked or main)) for url in found if isinstance(url, str)]


def _objects(
    archive: zipfile.ZipFile, name: str, allowance: UnpackLimit, *, is_list: bool
) -> Iterator[dict[str, Any]]:
    """Those of a JSON file, or of one with an object a line. They hold no content of the site."""
    data = b""
    with suppress(KeyError, *_ZIP_ERRORS), _open(archive, archive.getinfo(name)) as file:
        data = file.read(MOST_READ)
    allowance.spend(len(data))
    for text in io.BytesIO(data) if is_list else [data]:
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(text), dict):
                yield found


def _stored(file: IO[bytes], member: zipfile.ZipInfo) -> IO[bytes]:
    """zipfile's own reader withholds a damaged member's end, and seeks by reading it all again."""
    file.seek(member.header_offset)
    _, name, extra = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    return BoundedReader(StoredSection(file, file.tell() + name + extra, member.compress_size))
