"""sitecopy prune"""

from __future__ import annotations

import argparse

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit, SitecopyError
from sitecopy.store.catalog import Store
from sitecopy.store.pruning import prune
from sitecopy.util.text import format_size, plural, say


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument(
        "--keep", type=int, required=True, metavar="N", help="how many of the last runs to keep"
    )
    parser.add_argument("-n", "--dry-run", action="store_true", help="only say what would go")


def run(arguments: argparse.Namespace) -> int:
    if arguments.keep < 1:
        raise SitecopyError(f"--keep {arguments.keep}: at least 1 run must stay", Exit.USAGE)
    with Store.open(arguments.folder, write=True) as store:
        pruned = prune(store, arguments.keep, dry_run=arguments.dry_run)
    if pruned.unknown:
        files = plural(pruned.unknown, "file")
        say(f"Leaving {files} in {store.bodies.directory} that the catalog cannot account for.")
    if not (pruned.runs or pruned.bodies):
        print("Nothing to prune.")
        return Exit.OK
    runs = pruned.runs
    which = f"runs {runs[0]} to {runs[-1]}" if runs[1:] else f"run {runs[0]}" if runs else "no run"
    content = f"{pruned.bodies:,} stored {'body' if pruned.bodies == 1 else 'bodies'}"
    verb = "Would prune" if arguments.dry_run else "Pruned"
    print(f"{verb} {which}, freeing {format_size(pruned.size)} in {content}.")
    return Exit.OK
