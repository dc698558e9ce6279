"""sitecopy merge"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from sitecopy.cli.parser import Parser, path_for
from sitecopy.errors import Exit
from sitecopy.merge.merger import Merged, merge_shards
from sitecopy.store.records import SAVED, Outcome
from sitecopy.util.text import plural, say, warn


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "out", type=path_for("OUT"), metavar="OUT", help="a new folder, or a copy to add a run to"
    )
    parser.add_argument(
        "shards", type=path_for("SHARD"), metavar="SHARD", nargs="+", help="a worker's folder"
    )


def run(arguments: argparse.Namespace) -> int:
    out, *shards = (Path(name).resolve() for name in (arguments.out, *arguments.shards))
    merged = merge_shards(out, shards)
    counted = (*SAVED, Outcome.GONE, Outcome.FAILED)
    say(f"Merged {plural(merged.shards, 'shard')} into {out}")
    print(f"Run {merged.run}: {', '.join(f'{merged.totals[kind]} {kind}' for kind in counted)}.")
    say(*merged.edits.lines())
    if not merged.failed:
        say(*merged.gaps.lines())
    for warning in _warnings(merged):
        warn(warning)
    if merged.entry:
        say(f"Open: {merged.entry}")
    if merged.failed:
        return Exit.FILE
    return Exit.OK if merged.is_complete else Exit.OTHER


def _warnings(merged: Merged) -> Iterator[str]:
    for folder in merged.left_out:
        yield f"{folder} is left out: it took no part in the latest crawl"
    for url, reason in merged.failed:
        yield f"{url}: {reason}"
    if merged.missing:
        yield f"the shards lack {plural(merged.missing, 'URL')}, such as {merged.first_missing}"
    if merged.limit:
        yield (
            f"the copy is not complete: {merged.limit} stopped the crawl. Start the workers again "
            "to go on, then merge again"
        )
    elif not merged.is_complete:
        cause = "a shard is missing" if merged.crawl_ended else "no shard saw the crawl end"
        yield (
            f"the copy is not complete: {cause}. Merge again when you have them all, or run the "
            "crawl on this folder without frontier to fetch the rest"
        )
