"""sitecopy import"""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Iterator
from pathlib import Path

from sitecopy.cli.parser import Parser, path_for
from sitecopy.config.options import SPECS
from sitecopy.errors import Exit, SitecopyError
from sitecopy.sources.importing.importer import Imported, import_files
from sitecopy.sources.mirrors.opening import folder_of
from sitecopy.store.catalog import find_store
from sitecopy.util.text import plural, say, warn
from sitecopy.web import urls


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "files",
        type=path_for("SOURCE"),
        metavar="SOURCE",
        nargs="+",
        help="a WARC or WACZ file, an HTTrack project or its new.zip, or a plain folder",
    )
    parser.add_argument(
        "--out",
        type=path_for("--out"),
        metavar="DIR",
        help="a new folder, or a copy to add to (default: SOURCE-sitecopy)",
    )
    parser.add_argument("--base-url", metavar="URL", help="the address that a plain folder had")
    parser.add_argument(
        "--accept-changes",
        action="store_true",
        help="take a later capture although it looks like a login wall or an error page",
    )
    parser.add_argument("--hard-links", action="store_true", help=SPECS["hard_links"].help)


def run(arguments: argparse.Namespace) -> int:
    files = list(map(Path, dict.fromkeys(arguments.files)))
    out = Path(arguments.out).resolve() if arguments.out else _default_out(files)
    imported = import_files(
        out,
        files,
        base_url=_base_url(arguments.base_url),
        accept_changes=arguments.accept_changes,
        hard_links=arguments.hard_links,
    )
    say(*_lines(imported, out, len(files), has_folder=any(map(folder_of, files))))
    for url, reason in imported.unwritten:
        warn(f"{url}: {reason}")
    return Exit.FILE if imported.unwritten or imported.reading.flaws else Exit.OK


def _base_url(text: str | None) -> str | None:
    if text is None:
        return None
    url = urls.from_user(text)
    if url is None or url.partition(":")[0] not in urls.DEFAULT_PORTS:
        raise SitecopyError(f"--base-url {text} is not a web address", Exit.USAGE)
    return urls.without_userinfo(url)


def _default_out(files: list[Path]) -> Path:
    """In the current directory or, if that is a part of a mirror, beside the mirror."""
    folders, here = list(map(folder_of, files)), Path.cwd().resolve()
    for directory in (here, *here.parents):
        if directory in folders or os.path.isdir(directory / "hts-cache"):
            here = directory.parent
    name = (
        folders[0].name
        if folders[0]
        else re.sub(r"(?i)(\.(warc|wacz|gz|zip))+$", "", files[0].name)
    )
    out = here / f"{name}-sitecopy"
    if out.exists() and not find_store(out) and (not out.is_dir() or any(out.iterdir())):
        raise SitecopyError(f"{out} exists and is no copy; name a folder with --out", Exit.USAGE)
    return out


def _lines(imported: Imported, out: Path, files: int, *, has_folder: bool) -> Iterator[str]:
    reading, added = imported.reading, imported.runs
    sources = plural(files, "source" if has_folder else "file")
    yield f"Read {plural(reading.responses, 'response')} from {sources}."
    yield from reading.notes
    if reading.from_files:
        yield f"Made from files, with no headers of the server's: {reading.from_files:,}."
    if names := sorted(reading.passed_over):
        more = f" and {len(names) - 8:,} more" if names[8:] else ""
        yield f"Left out, as no part of the site: {', '.join(names[:8])}{more}."
    if reading.left_out:
        counts = ", ".join(f"{count:,} {method}" for method, count in reading.left_out.items())
        yield f"Not kept: the answers to {counts}."
    if not added:
        yield f"Nothing is new to {out}."
    elif len(added) == 1:
        yield f"Added run {added[0]} to {out}."
    else:
        yield f"Added runs {added[0]} to {added[-1]} to {out}."
    yield from imported.gaps.lines()
    yield from imported.edits.lines()
    if imported.entry:
        yield f"Open: {imported.entry}"
