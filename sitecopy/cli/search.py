"""sitecopy search"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit, SitecopyError
from sitecopy.folder.offline import search
from sitecopy.folder.offline.ledger import Ledger
from sitecopy.folder.offline.support import FOLDER
from sitecopy.search.files import write_files
from sitecopy.search.index import Page, search_files
from sitecopy.search.pages import searchable_pages
from sitecopy.search.query import DamagedIndex, Index, snippet
from sitecopy.search.words import query_terms
from sitecopy.site import snapshot
from sitecopy.site.snapshot import Site
from sitecopy.store.catalog import Store
from sitecopy.util.text import plural, printable, say


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument("words", nargs="+", metavar="WORDS", help="a page must have them all")
    parser.add_argument(
        "--limit", type=int, default=10, metavar="N", help="how many pages to show; 0 is all"
    )
    parser.add_argument(
        "--repeats",
        action="store_true",
        help="also the pages that have the words only in repeated or hidden text",
    )
    parser.add_argument("--json", action="store_true", help="a JSON array, the best page first")


def run(arguments: argparse.Namespace) -> int:
    query = " ".join(arguments.words)
    if not query_terms(query):
        raise SitecopyError(f"{query!r} has no letter or digit to search for", Exit.USAGE)
    if arguments.limit < 0:
        raise SitecopyError(f"--limit {arguments.limit}: expected 0 or more", Exit.USAGE)
    with Store.open(arguments.folder) as store:
        site = snapshot.of_run(store, None)
        try:
            with _index_of(site) as index:
                listed, repeats = index.search(query)
                found = listed + repeats if arguments.repeats else listed
                shown = found[: arguments.limit or None]
                rows = [_row(site, index.page(number), query) for number in shown]
        except DamagedIndex as error:
            remedy = f"`sitecopy rebuild {store.folder}` writes it again"
            raise SitecopyError(f"{error}; {remedy}", Exit.FILE) from None
    if arguments.json:
        print(json.dumps(rows, indent=2))
    else:
        for row in rows:
            lines = (row["url"], row["path"] and store.folder / row["path"], row["snippet"])
            say(row["title"] or "(no title)")
            print(*(f"  {printable(str(line))}\n" for line in lines if line), sep="")
        rest = f"; --limit 0 shows the other {len(found) - len(rows):,}" * (len(found) > len(rows))
        say(f"Found {plural(len(found), 'page')} with {query!r}{rest}")
        if repeats and not arguments.repeats:
            say(f"--repeats adds {plural(len(repeats), 'page')} with it in repeated or hidden text")
    return Exit.OK if found else Exit.OTHER


@contextmanager
def _index_of(site: Site) -> Iterator[Index]:
    """The folder's own index if that is up to date, or else one that is built for the moment."""
    store = site.store
    ledger = Ledger.read(store.path)
    has_index = ledger and search.PAGE_PATH in ledger.files and ledger.stamp == search.stamp(site)
    if ledger and has_index and search.are_there(store.folder, ledger):
        yield Index(store.folder / FOLDER)
        return
    with tempfile.TemporaryDirectory(prefix="sitecopy-search-") as directory:
        write_files(Path(directory), search_files(searchable_pages(site, lambda url: url), home=""))
        yield Index(Path(directory))


def _row(site: Site, page: Page, query: str) -> dict[str, str | None]:
    return {
        "url": page.address,
        "path": site.path_for(page.address),
        "title": page.title,
        "snippet": snippet(page.text, query),
    }
