"""sitecopy diff"""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit, SitecopyError
from sitecopy.history.difference import Comparison, changes_between
from sitecopy.site.snapshot import Site
from sitecopy.store import history
from sitecopy.store.catalog import Store
from sitecopy.store.history import Change, ChangeKind
from sitecopy.util.text import plural, printable
from sitecopy.web import urls


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument(
        "words",
        nargs="*",
        metavar="A B",
        help="two run numbers; by default the last two runs, and with one, that and the last",
    )
    parser.add_argument("--url", help="show how the text of this URL, or /path, changed")
    parser.add_argument(
        "--source",
        action="store_true",
        help="compare all that the server sent, with its tokens, clocks and sidebars",
    )
    parser.add_argument("--json", action="store_true", help="one JSON object")


def run(arguments: argparse.Namespace) -> int:
    numbers, typed = _read_words(arguments.words, arguments.url)
    with Store.open(arguments.folder) as store:
        old, new = _sites(store, numbers)
        if typed is not None:
            _show_text(old, new, typed, of_source=arguments.source, as_json=arguments.json)
        else:
            changes = changes_between(old, new, of_source=arguments.source)
            (_list_json if arguments.json else _list)(changes, old.run.id, new.run.id)
    return Exit.OK


def _read_words(words: list[str], url: str | None) -> tuple[list[int], str | None]:
    """A URL may also follow the numbers without its flag."""
    if words and url is None and any(mark in words[-1] for mark in "/."):
        *words, url = words
    if len(words) > 2 or not all(word.isdecimal() and len(word) < 19 for word in words):
        message = f"expected at most two run numbers, not {' '.join(words)}"
        raise SitecopyError(message, Exit.USAGE)
    return list(map(int, words)), url


def _sites(store: Store, numbers: list[int]) -> tuple[Site, Site]:
    new = history.kept_run(store, numbers[1] if numbers[1:] else None)
    earlier = numbers or [run.id for run in history.kept_runs(store)[-2:-1]]
    if not earlier:
        raise SitecopyError(f"{store.folder} has only run {new.id}, so there is nothing to compare")
    return Site(store, history.kept_run(store, earlier[0])), Site(store, new)


def _list(changes: Iterator[Change | None], old: int, new: int) -> None:
    counts: Counter[ChangeKind | None] = Counter()
    for change in changes:
        counts[change.kind if change else None] += 1
        if change:
            print(f"{change.kind:8}{printable(change.url)}")
    totals = ", ".join(f"{counts[kind]:,} {kind}" for kind in ChangeKind)
    print(f"From run {old} to run {new}: {totals}.")
    if counts[None]:
        print(f"Not counted: {plural(counts[None], 'URL')} with the same main text; see --source.")


def _list_json(found: Iterator[Change | None], old: int, new: int) -> None:
    sys.stdout.write(f'{{"from": {old}, "to": {new}')
    changes = filter(None, found)
    change = next(changes, None)
    for kind in ChangeKind:
        sys.stdout.write(f',\n "{kind}": [')
        separator = "\n  "
        while change and change.kind is kind:
            sys.stdout.write(separator + json.dumps(change.url))
            change, separator = next(changes, None), ",\n  "
        sys.stdout.write("]")
    print("}")


def _show_text(old: Site, new: Site, typed: str, *, of_source: bool, as_json: bool) -> None:
    is_path = typed.startswith("/") and not typed.startswith("//")
    url = urls.resolve(typed, new.run.options.start[0]) if is_path else urls.from_user(typed)
    url = url and urls.without_userinfo(url)
    if not url or not (old.version(url) or new.version(url)):
        raise SitecopyError(f"neither run {old.run.id} nor run {new.run.id} holds {url or typed}")
    comparison = Comparison(old, new, url, with_doubted=True)
    lines = comparison.source_diff() if of_source else comparison.text_diff()
    if as_json:
        text = "".join(f"{line}\n" for line in lines)
        print(json.dumps({"from": old.run.id, "to": new.run.id, "url": url, "diff": text}))
        return
    if not lines:
        runs = f"in runs {old.run.id} and {new.run.id}"
        lines = [f"{url} is the same {runs}."]
        if comparison.source_diff():
            lines = [f"The main text of {url} is the same {runs}; --source shows what differs."]
    for line in lines:
        print("\t".join(map(printable, line.split("\t"))))
