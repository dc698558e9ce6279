"""sitecopy restore"""

from __future__ import annotations

import argparse
from pathlib import Path

from sitecopy.cli.parser import Parser, path_for
from sitecopy.errors import Exit
from sitecopy.history.restore import restore
from sitecopy.site import snapshot
from sitecopy.store.catalog import Store
from sitecopy.util.text import format_size, plural, say, warn


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument("--run", type=int, metavar="N", help="the run; by default the last")
    parser.add_argument(
        "--out", type=path_for("--out"), required=True, metavar="DIR2", help="a new or empty folder"
    )


def run(arguments: argparse.Namespace) -> int:
    root = Path(arguments.out).absolute()
    with Store.open(arguments.folder) as store:
        site = snapshot.of_run(store, arguments.run)
        restored = restore(site, root)
    amount = f"{plural(restored.files, 'file')} ({format_size(restored.size)})"
    say(f"Restored run {site.run.id}: {amount} in {root}")
    for url, reason in restored.failed:
        warn(f"{url}: {reason}")
    if restored.entry:
        say(f"Open: {restored.entry}")
    return Exit.FILE if restored.failed else Exit.OK
