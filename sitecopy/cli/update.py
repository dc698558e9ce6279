"""sitecopy update"""

from __future__ import annotations

import argparse

from sitecopy.cli import copy
from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit, SitecopyError
from sitecopy.store import memory, runs
from sitecopy.store.catalog import Store


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    copy.add_arguments(parser)
    parser.usage = "%(prog)s DIR [URL...] [--name VALUE ...] [--unset NAME]"


def run(arguments: argparse.Namespace) -> int:
    if "out" in arguments.values:
        raise SitecopyError("update takes the folder as DIR, not as --out", Exit.USAGE)
    with Store.open(arguments.folder) as store:
        folder, options = store.folder, runs.get(store).options
    if not options.remembers:
        message = f"{folder} is in wget's layout, which remembers nothing; run that command again"
        raise SitecopyError(message, Exit.USAGE)
    if spider := memory.recall(folder).spider:
        raise SitecopyError(
            f"{folder} was made by the spider {spider}, whose code this command lacks; "
            f"run: scrapy crawl {spider} -a out={folder}",
            Exit.USAGE,
        )
    arguments.values["out"] = str(folder)
    return copy.run(arguments)
