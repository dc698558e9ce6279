"""sitecopy copy"""

from __future__ import annotations

import argparse
import gc
import getpass
import sys
from collections.abc import Mapping

from sitecopy.cli import flags
from sitecopy.cli.parser import Parser
from sitecopy.config.configure import option_name, read_values
from sitecopy.config.options import SPECS
from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.text import suggestion

_SHORT = {"input_file": ["-i"], "level": ["-l"], "quiet": ["-q"]}


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s URL... [--out DIR] [--name VALUE ...]"
    parser.add_argument("urls", nargs="*", metavar="URL", help="where to start")
    parser.add_argument(
        "-O", dest="feed", metavar="FILE", help="a row for each resource, as in FILE.jsonl"
    )
    parser.add_argument(
        "-s",
        dest="settings",
        metavar="NAME=VALUE",
        action="append",
        default=[],
        help="a Scrapy setting",
    )
    parser.add_argument(
        "--ask",
        metavar="NAME",
        action="append",
        default=[],
        help="read this option's value unseen from the terminal, or as a line of standard input",
    )
    flags.add_options(parser, aliases=_SHORT)


def run(arguments: argparse.Namespace) -> int:
    if not all("=" in setting for setting in arguments.settings):
        raise SitecopyError("-s takes NAME=VALUE", Exit.USAGE)
    for name in map(option_name, arguments.ask):
        _ask(name, arguments.values)
    settings = dict(setting.split("=", 1) for setting in arguments.settings)
    return crawl(arguments.values | starts(arguments.urls), settings, arguments.feed)


def _ask(name: str, values: dict[str, object]) -> None:
    """So that a secret is in neither the shell's history nor the list of processes."""
    if name not in SPECS:
        raise SitecopyError(f"--ask: unknown option {name}{suggestion(name, SPECS)}", Exit.USAGE)
    try:
        typed = getpass.getpass(f"{name}: ") if sys.stdin.isatty() else input()
    except EOFError:
        raise SitecopyError(
            f"--ask {name}: standard input has no line for it", Exit.USAGE
        ) from None
    flags.assign(name)(values, typed.removesuffix("\r"))


def starts(typed: list[str]) -> dict[str, object]:
    """The option `start`, if any URL was typed."""
    # The shell has told the URLs apart already, so a space after a path's start is part of it.
    urls = [
        url.replace(" ", "%20") if url.count("://") <= 1 and "/" in url.strip() else url
        for url in map(str.strip, typed)
    ]
    return {"start": urls} if urls else {}


def crawl(
    values: Mapping[str, object], overrides: Mapping[str, object], feed: str | None = None
) -> int:
    """Run the spider as `scrapy crawl` would, from any directory."""
    read_values(values)  # fail before the slow imports
    gc.disable()  # importing makes many objects and no garbage
    from sitecopy.engine import launch

    return launch.crawl(values, overrides, feed)
