"""sitecopy rebuild"""

from __future__ import annotations

import argparse
from dataclasses import replace

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit
from sitecopy.folder.folder import Folder
from sitecopy.folder.offline import ruffle
from sitecopy.report import write_report
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.util.paths import user_path
from sitecopy.util.text import plural, say, warn
from sitecopy.verify import result


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument(
        "--ruffle", metavar="DIR", help="play Flash with the Ruffle in this folder; '' for none"
    )


def _set_ruffle(store: Store, given: str) -> None:
    last = runs.get(store)
    if given:
        build = user_path(given, "ruffle").absolute()
        ruffle.check(build)
        ruffle.keep(build, store.path)
        given = str(build)
    runs.set_options(store, last.id, replace(last.options, ruffle=given))
    store.commit()


def run(arguments: argparse.Namespace) -> int:
    with Store.open(arguments.folder, write=True) as store:
        if arguments.ruffle is not None:
            _set_ruffle(store, arguments.ruffle)
        folder = Folder(Site(store, runs.get(store)), afresh=True)
        folder.pending.add_all()
        failed = folder.write_pending()
        entry = folder.finish()
        store.commit()
        result.renew(folder.site)
        write_report(folder.site)
        say(f"Rebuilt {plural(folder.files.totals().files, 'file')} in {store.folder}")
        say(*folder.edits.lines())
        for url, reason in failed:
            warn(f"{url}: {reason}")
        if entry:
            say(f"Open: {store.folder / entry}")
    return Exit.FILE if failed else Exit.OK
