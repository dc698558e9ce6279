"""sitecopy patch"""

from __future__ import annotations

import argparse
import asyncio
import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sitecopy.cli.parser import Parser
from sitecopy.config.configure import Config, checked_url, configure
from sitecopy.config.options import SPECS
from sitecopy.errors import Exit, SitecopyError
from sitecopy.render import browser
from sitecopy.site.snapshot import Site
from sitecopy.store import memory, runs, shard
from sitecopy.store.catalog import Store
from sitecopy.util.locks import InUse
from sitecopy.util.text import plural, say, warn
from sitecopy.web import urls

if TYPE_CHECKING:
    from sitecopy.sources.browsing.patcher import Patched

_OPTIONS = {"browser": "PATH", "proxy": "URL", "resolve": "HOST=ADDRESS"}
_LOGIN_FILES = ("load_cookies", "storage_state")
_OF_THE_CRAWL = ("input_file", "login_url", "post_file", "certificate", "private_key")


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument("url", metavar="URL", nargs="?", help="where to begin (default: the start)")
    for name, metavar in _OPTIONS.items():
        parser.add_argument(f"--{name}", metavar=metavar, help=SPECS[name].help)
    parser.add_argument(
        "--accept-changes",
        action="store_true",
        help="take a page although it has lost most of what the copy holds",
    )


def run(arguments: argparse.Namespace) -> int:
    url = arguments.url and urls.without_userinfo(checked_url(arguments.url))
    browser.require_playwright("sitecopy patch")
    from sitecopy.sources.browsing.patcher import patch

    with Store.open(arguments.folder) as store:
        config = _config(Site(store, runs.get(store)), arguments)
    try:
        store = Store.open(arguments.folder, write=True)
    except InUse as error:
        raise SitecopyError(f"{error}; wait for that to end, or stop it", error.code) from None
    with store:
        base = Site(store, runs.get(store))
        url = url or base.run.options.start[0]
        if not url.startswith("http"):
            raise SitecopyError(f"a browser cannot open {url}; give an http(s) URL", Exit.USAGE)
        if sys.stderr.isatty():
            warn("Browse in the window that opens. Close it, or press Ctrl-C, to save.")
        patched = asyncio.run(patch(base, config, url))
    say(*_lines(patched, store.folder))
    unwritten = patched.folder.unwritten if patched.folder else ()
    for address, reason in unwritten:
        warn(f"{address}: {reason}")
    return Exit.FILE if unwritten else Exit.OK


def _config(site: Site, arguments: argparse.Namespace) -> Config:
    """The copy's options, less its need for a password: the person types that."""
    folder, options = site.store.folder, site.run.options
    if shard.membership(site.store).peers:
        raise SitecopyError(f"{folder} is a worker's shard; merge the shards first", Exit.USAGE)
    if options.web_archive or not options.remembers or not options.start:
        raise SitecopyError(
            f"{folder} is from a web archive, in wget's layout or without a start URL, and cannot "
            "be patched; make a copy of the live site with sitecopy copy",
            Exit.USAGE,
        )
    given = {name: value for name in _OPTIONS if (value := getattr(arguments, name))}
    known = memory.recall(folder).for_run({}, {})
    values = {**known.settings, **known.arguments}
    for name in ("proxy", "resolve"):
        if name in known.secrets and name not in given:
            raise SitecopyError(
                f"{folder} was made with {name}, which this run lacks; give it again, as in: "
                f"sitecopy patch {shlex.quote(str(folder))} --{name} ...",
                Exit.USAGE,
            )
    lost = [name for name in _LOGIN_FILES if not os.path.exists(values.get(name, ""))]
    known = replace(known.without([*lost, *_OF_THE_CRAWL]), secrets={}, is_own=True)
    own = {
        "out": str(folder),
        "start": options.start[0],
        "accept_changes": arguments.accept_changes,
    }
    return configure(given | own, recall=lambda _: known)


def _lines(patched: Patched, out: Path) -> Iterator[str]:
    if folder := patched.folder:
        totals = patched.totals
        counts = ", ".join(f"{totals[name]:,} {name}" for name in ("new", "changed", "unchanged"))
        posts = f", and the answers to {plural(totals['posts'], 'POST')}" if totals["posts"] else ""
        yield f"Added run {folder.site.run.id}: {counts}{posts}."
    else:
        yield "Nothing loaded that the copy could take, so it is as it was."
    yield from patched.gaps.lines()
    for cause, count in patched.left_out.items():
        yield f"Not kept: {plural(count, 'answer')} {cause}."
    if patched.is_logged_in:
        yield "You were logged in, so the copy may now hold what only you were shown."
    if folder:
        yield from folder.edits.lines()
        yield f"Saved in {out}"
