"""A WACZ 1.1.1 package: the WARC, its index, a list of pages and their hashes, in one zip."""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import struct
import time
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey

from sitecopy.export import index_blocks
from sitecopy.export.records import warc_date
from sitecopy.export.warc import SOFTWARE, most_bytes, standing
from sitecopy.export.warc import write as write_warc
from sitecopy.site.snapshot import Site
from sitecopy.store import history
from sitecopy.store.about import About
from sitecopy.store.export_index import ExportIndex
from sitecopy.web import media
from sitecopy.web.signing import keys, signatures

_MOST_WITHOUT_ZIP64 = 1 << 30
_TIMESTAMP_FIELD = 0x5455
_INDEX = "index.cdx.gz"


class _Hashed(io.RawIOBase):
    """Measures what is written through it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.digest = hashlib.sha256()
        self.size = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.digest.update(data)
        self.size += len(data)
        return self._file.write(data)


class _Package:
    """Adds files to a WACZ, and keeps the list of them for its datapackage.json."""

    def __init__(self, archive: zipfile.ZipFile, *, is_large: bool) -> None:
        self._archive = archive
        self._is_large = is_large
        self.resources: list[dict[str, object]] = []

    @contextmanager
    def add(self, path: str) -> Iterator[IO[bytes]]:
        entry = zipfile.ZipInfo(path, time.localtime()[:6])
        entry.external_attr = 0o644 << 16
        # Readers take byte ranges straight out of the gzip files.
        entry.compress_type = zipfile.ZIP_STORED if path.endswith(".gz") else zipfile.ZIP_DEFLATED
        if self._is_large:
            # ReplayWeb.page sees the ZIP64 field before a member's data only if the central
            # directory has some extra field too, and zipfile puts none there for a small member.
            entry.extra = struct.pack("<HHBI", _TIMESTAMP_FIELD, 5, 1, int(time.time()))
        with self._archive.open(entry, "w", force_zip64=self._is_large) as raw:
            hashed = _Hashed(raw)
            with io.BufferedWriter(hashed) as file:
                yield file
        name, digest = path.rpartition("/")[2], f"sha256:{hashed.digest.hexdigest()}"
        self.resources.append({"name": name, "path": path, "hash": digest, "bytes": hashed.size})


def write(
    site: Site, path: Path, max_size: int, key: EllipticCurvePrivateKey | None = None
) -> None:
    with zipfile.ZipFile(path, "x") as archive, closing(ExportIndex()) as index:
        package = _Package(archive, is_large=most_bytes(site) > _MOST_WITHOUT_ZIP64)
        write_warc(
            site, index, "data", ".warc.gz", max_size, lambda name: package.add(f"archive/{name}")
        )
        _add_index(package, index_blocks.blocks(index))
        with package.add("pages/pages.jsonl") as file:
            file.writelines(json.dumps(page).encode() + b"\n" for page in _pages(site))
        facts = _description(site, package.resources)
        if key:
            facts[signatures.SIGNED_BY] = keys.fingerprint(key.public_key())
        description = json.dumps(facts, indent=2).encode()
        hashed = f"sha256:{hashlib.sha256(description).hexdigest()}"
        digest: dict[str, object] = {"path": "datapackage.json", "hash": hashed}
        if key:
            digest["signedData"] = signatures.sign(key, hashed, str(facts["created"]))
        archive.writestr("datapackage.json", description)
        archive.writestr("datapackage-digest.json", json.dumps(digest, indent=2))


def _add_index(package: _Package, blocks: Iterator[list[bytes]]) -> None:
    """Adds the index: each block gzipped apart, and a table of their first keys."""
    table = [f"!meta 0 {json.dumps({'format': 'cdxj-gzip-1.0', 'filename': _INDEX})}\n".encode()]
    offset = 0
    with package.add(f"indexes/{_INDEX}") as file:
        for block in blocks:
            data = gzip.compress(b"".join(block), 6)
            file.write(data)
            digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
            place = json.dumps({"offset": offset, "length": len(data), "digest": digest})
            table.append(b" ".join([*block[0].split(b" ", 2)[:2], place.encode()]) + b"\n")
            offset += len(data)
    with package.add("indexes/index.idx") as file:
        file.writelines(table)


def _pages(site: Site) -> Iterator[dict[str, str]]:
    yield {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}
    for version in site.versions():
        capture = standing(site, version) if version.shown else None
        if capture and capture.content.media_type in media.HTML:
            yield {
                "id": hashlib.sha256(version.url.encode()).hexdigest()[:24],
                "url": version.url,
                "ts": warc_date(capture.head.fetched),
                "title": history.title(site.store, capture.id) or version.url,
            }


def _description(site: Site, resources: list[dict[str, object]]) -> dict[str, object]:
    starts = site.run.options.start
    main = next(filter(None, map(site.final, starts)), None)
    about = About.of(site.store, site.run)
    description: dict[str, object] = {
        "profile": "data-package",
        "wacz_version": "1.1.1",
        "title": about.title
        or (main and history.title(site.store, main.id))
        or site.store.folder.name,
        "description": about.description or f"Run {site.run.id} ({site.run.state})",
        "created": warc_date(time.time()),
        "software": SOFTWARE,
    }
    if about.operator:
        description["contributors"] = [{"title": about.operator, "role": "author"}]
    if about.rights:
        description["rights"] = about.rights
    if main:
        description |= {"mainPageUrl": main.url, "mainPageDate": warc_date(main.head.fetched)}
    return description | {"resources": resources}
