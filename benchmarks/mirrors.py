"""Measures the memory of `sitecopy import` on HTTrack projects of several sizes.

python benchmarks/mirrors.py [FILES ...] [--directory DIR]
"""

from __future__ import annotations

import argparse
import json
import struct
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from measure import Timings, timed

IMAGES_A_PAGE = 9


def files(count: int) -> Iterator[tuple[str, str, bytes]]:
    pages = count // (IMAGES_A_PAGE + 1)
    for number in range(pages):
        links = (other % pages for other in (number + 1, 2 * number, 7 * number))
        page = f"<!DOCTYPE html><title>Page {number}</title><p>{'word ' * 400}"
        page += "".join(f'<a href="/{other}/index.html">Page {other}</a>' for other in links)
        page += "".join(f'<img src="{index}.png">' for index in range(IMAGES_A_PAGE))
        yield f"/{number}/index.html", "text/html", page.encode()
        for index in range(IMAGES_A_PAGE):
            yield f"/{number}/{index}.png", "image/png", f"{number} {index} ".encode() * 100


def write(project: Path, count: int) -> None:
    """As HTTrack 3.49 does: pages in the zip, other files beside it, and never ZIP64."""
    (project / "hts-cache").mkdir(parents=True)
    directory, total = bytearray(), 0
    with (project / "hts-cache" / "new.zip").open("wb") as cache:
        for path, kind, body in files(count):
            file, is_page = project / f"site.test{path}", kind == "text/html"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(body)
            head = (
                f"HTTP/1.1 200 OK\r\nX-In-Cache: {is_page:d}\r\nX-StatusCode: 200\r\n"
                f"X-StatusMessage: OK\r\nX-Size: {len(body)}\r\nContent-Type: {kind}\r\n"
                f"X-Save: site.test{path}\r\n"
            ).encode()
            name, held = f"http://site.test{path}".encode(), body if is_page else b""
            packed = zlib.compress(held, wbits=-zlib.MAX_WBITS)
            sizes = (zlib.crc32(held), len(packed), len(held), len(name))
            shared = struct.pack("<5H3LH", 20, 0, 8, 0, 33, *sizes)
            directory += b"PK\1\2\0\0" + shared + struct.pack("<12xL", cache.tell()) + name
            cache.write(b"PK\3\4" + shared + struct.pack("<H", len(head)) + name + head + packed)
            total += 1
        counts = (total & 0xFFFF, total & 0xFFFF, len(directory), cache.tell())
        cache.write(directory + b"PK\5\6" + struct.pack("<4x2H2L2x", *counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, metavar="FILES", default=[10_000, 100_000])
    parser.add_argument("--directory", help="where there is room for 1 GB")
    arguments = parser.parse_args()
    for count in arguments.counts:
        with tempfile.TemporaryDirectory(dir=arguments.directory) as directory:
            project, out, timings = Path(directory, "project"), Path(directory, "copy"), Timings()
            write(project, count)
            timed([sys.executable, "-m", "sitecopy", "import", project, "--out", out], timings)
            status = json.loads((out / ".sitecopy" / "status.json").read_text())
            timings.complete = status["complete"]
            print(f"{count:,} files, {status['totals']['new']:,} saved: {timings}", flush=True)


if __name__ == "__main__":
    main()
