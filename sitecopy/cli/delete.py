"""sitecopy delete"""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit
from sitecopy.folder.removal import delete_copy
from sitecopy.util.text import plural


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument("--yes", action="store_true", help="delete; without it, only say what goes")


def run(arguments: argparse.Namespace) -> int:
    removal = delete_copy(Path(arguments.folder).expanduser(), dry_run=not arguments.yes)
    delete, keep = (
        ("Deleted", "Kept") if arguments.yes else ("With --yes, this would delete", "It would keep")
    )
    files = plural(len(removal.files), "file")
    sentences = [f"{delete} the copy in {_listed([str(removal.folder)])}: {files} and its history."]
    if removal.kept and removal.is_damaged:
        sentences.append(
            f"{keep} what may be yours, since the copy's records are damaged or lost: "
            f"{_listed(removal.kept)}."
        )
    elif removal.kept:
        sentences.append(f"{keep} what you may have added or changed: {_listed(removal.kept)}.")
    if removal.rescued:
        sentences.append(
            f"{keep} what had been set aside earlier, as {_listed(removal.rescued.values())}."
        )
    print(" ".join(sentences))
    return Exit.OK


def _listed(paths: Iterable[str]) -> str:
    """A site may have chosen a name, so no control character reaches the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in ", ".join(paths))
