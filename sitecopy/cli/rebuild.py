"""sitecopy rebuild"""

from __future__ import annotations

import argparse
import sys

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit
from sitecopy.folder.folder import Folder
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.site import Site
from sitecopy.util.text import plural, printable


def add_arguments(parser: Parser) -> None:
    parser.add_folder()


def run(arguments: argparse.Namespace) -> int:
    with Store.open(arguments.folder, write=True) as store:
        folder = Folder(Site(store, runs.get(store)), afresh=True)
        folder.pending.add_all()
        failed = folder.write_pending()
        entry = folder.finish()
        store.commit()
        print(printable(f"Rebuilt {plural(folder.files.totals().files, 'file')} in {store.folder}"))
        for url, reason in failed:
            print(printable(f"sitecopy: {url}: {reason}"), file=sys.stderr)
        if entry:
            print(printable(f"Open: {store.folder / entry}"))
    return Exit.FILE if failed else Exit.OK
