"""sitecopy import"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from sitecopy.cli.parser import Parser, path_for
from sitecopy.config.options import SPECS
from sitecopy.errors import Exit
from sitecopy.sources.importing.importer import Imported, import_files
from sitecopy.util.text import plural, say, warn


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "files", type=path_for("FILE"), metavar="FILE", nargs="+", help="a WARC or WACZ file"
    )
    parser.add_argument(
        "--out",
        type=path_for("--out"),
        metavar="DIR",
        required=True,
        help="a new folder, or a copy to add to",
    )
    parser.add_argument(
        "--accept-changes",
        action="store_true",
        help="take a later capture although it looks like a login wall or an error page",
    )
    parser.add_argument("--hard-links", action="store_true", help=SPECS["hard_links"].help)


def run(arguments: argparse.Namespace) -> int:
    out, files = Path(arguments.out).resolve(), list(map(Path, dict.fromkeys(arguments.files)))
    imported = import_files(
        out, files, accept_changes=arguments.accept_changes, hard_links=arguments.hard_links
    )
    say(*_lines(imported, out, len(files)))
    for url, reason in imported.unwritten:
        warn(f"{url}: {reason}")
    return Exit.FILE if imported.unwritten or imported.reading.flaws else Exit.OK


def _lines(imported: Imported, out: Path, files: int) -> Iterator[str]:
    reading, added = imported.reading, imported.runs
    yield f"Read {plural(reading.responses, 'response')} from {plural(files, 'file')}."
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
