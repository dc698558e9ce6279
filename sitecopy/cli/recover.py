"""sitecopy recover"""

from __future__ import annotations

import argparse
from pathlib import Path

from sitecopy.cli.parser import Parser
from sitecopy.crawl.recovery import recover
from sitecopy.errors import Exit
from sitecopy.util.text import plural, say


def add_arguments(parser: Parser) -> None:
    parser.add_folder()


def run(arguments: argparse.Namespace) -> int:
    found = recover(Path(arguments.folder).expanduser().resolve())
    if found.was_sound and not found.orphans:
        print("The catalog is sound; there is nothing to recover.")
        return Exit.OK
    state = "The catalog is sound, and" if found.was_sound else "Made a new catalog, which"
    print(f"{state} knows {plural(found.files, 'file')} of the folder.")
    if found.kept:
        say(f"The damaged one is kept in {found.kept}")
    if found.orphans:
        print(f"It does not know {plural(found.orphans, 'file')}; none of them will be deleted.")
    print("If the site is still there, run the command that made the copy again.")
    return Exit.OK
