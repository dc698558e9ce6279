"""sitecopy report"""

from __future__ import annotations

import argparse
import os
import sys
import webbrowser

from sitecopy import report
from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.util.text import printable, warn


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument("--no-open", action="store_true", help="only print the report's path")


def run(arguments: argparse.Namespace) -> int:
    with Store.open(arguments.folder) as store:
        path = store.path / report.NAME
        # Written afresh, since the copy may have been verified or pruned after its last run.
        if os.access(store.path, os.W_OK) or not path.is_file():
            try:
                report.write_report(Site(store, runs.get(store)))
            except OSError as error:
                if not path.is_file():
                    raise
                warn(f"the report is not renewed: {error.strerror}")
    print(printable(str(path)), flush=True)
    if not arguments.no_open and _has_viewer():
        webbrowser.open(path.as_uri())
    return Exit.OK


def _has_viewer() -> bool:
    """Whether the user has named a browser, or sits at a desktop."""
    on_desktop = sys.platform in ("darwin", "win32") or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))
    )
    return bool(os.environ.get("BROWSER")) or (on_desktop and sys.stdout.isatty())
