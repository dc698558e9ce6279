"""WARC files on disk, with their index beside them."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import closing
from itertools import chain, count, takewhile
from pathlib import Path
from typing import IO

from sitecopy.export import cdx
from sitecopy.export.warc import part_name
from sitecopy.export.warc import write as write_warc
from sitecopy.export.warc_style import WarcStyle
from sitecopy.site.snapshot import Site
from sitecopy.store.export_index import ExportIndex


def write(
    site: Site, path: Path, suffix_length: int, max_size: int, style: WarcStyle
) -> list[Path]:
    stem, suffix = path.name[:-suffix_length], path.name[-suffix_length:]
    written: list[Path] = []
    with closing(ExportIndex()) as index:

        def opener(name: str) -> IO[bytes]:
            written.append(path.with_name(name))
            return open(written[-1], "xb")

        write_warc(site, index, stem, suffix, max_size, opener, style)
        if style.has_cdx:
            with opener(f"{stem}.cdx") as file:
                file.writelines(chain([cdx.LEGEND], index.cdx_lines()))
        with opener(f"{stem}.cdxj") as cdxj:
            cdxj.writelines(index.sorted_lines())
    return written


def later_parts(path: Path, suffix_length: int, written: Collection[Path]) -> list[Path]:
    """The files that are named as further parts of a split WARC."""
    stem, suffix = path.name[:-suffix_length], path.name[-suffix_length:]
    parts = (path.with_name(part_name(stem, suffix, number)) for number in count())
    return [part for part in takewhile(Path.exists, parts) if part not in written]
