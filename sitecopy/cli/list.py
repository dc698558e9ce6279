"""sitecopy list"""

from __future__ import annotations

import argparse
import csv
import json
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit, SitecopyError
from sitecopy.report import listing
from sitecopy.report.gaps import all_gaps
from sitecopy.report.gaps.causes import own_command, with_referrer
from sitecopy.report.gaps.remedies import Commands
from sitecopy.report.listing import Row
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import SAVED, Outcome
from sitecopy.util.text import format_size, printable, readable, say

_COLUMNS = [column.name for column in fields(Row)]
_GAP_COLUMNS = ("kind", "url", "evidence", "referrer", "remedy")
_WORDS = ["saved", listing.KEPT, *Outcome]


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="a JSON array of rows")
    form.add_argument("--csv", action="store_true", help="CSV, with a header row")
    parser.add_argument(
        "--status",
        action="append",
        default=[],
        metavar="LIST",
        help=f"only these: codes such as 404 or 5xx, or any of {', '.join(_WORDS)}",
    )
    parser.add_argument("--all", action="store_true", help="also the URLs that were left out")
    parser.add_argument(
        "--gap",
        choices=["all", *GapKind],
        metavar="KIND",
        help="the gaps of one kind, or all, in place of the URLs",
    )


def run(arguments: argparse.Namespace) -> int:
    wanted = {word.strip().lower() for given in arguments.status for word in given.split(",")}
    for word in wanted:
        if word not in _WORDS and not re.fullmatch(r"[1-9](\d\d|xx)", word):
            message = f"--status {word!r}: expected a code, 4xx, or one of {', '.join(_WORDS)}"
            raise SitecopyError(message, Exit.USAGE)
    if "saved" in wanted:
        wanted |= {*SAVED, listing.KEPT}
    with Store.open(arguments.folder) as store:
        if arguments.gap:
            return _list_gaps(Site(store, runs.get(store)), arguments)
        rows = listing.rows(Site(store, runs.get(store)), everything=arguments.all or bool(wanted))
        if not (arguments.all or Outcome.ABSENT in wanted):
            rows = (row for row in rows if row.outcome != Outcome.ABSENT)
        if wanted:
            rows = (r for r in rows if wanted & {r.outcome, str(r.status), f"{str(r.status)[0]}xx"})
        if arguments.json or arguments.csv:
            (_json if arguments.json else _csv)(rows, _COLUMNS)
        else:
            _table(rows)
    return Exit.OK


def _list_gaps(site: Site, arguments: argparse.Namespace) -> int:
    found = (gap for gap in all_gaps(site) if arguments.gap in ("all", gap.kind))
    if arguments.json or arguments.csv:
        (_json if arguments.json else _csv)(found, _GAP_COLUMNS)
        return Exit.OK
    commands = Commands.of(site)
    for gap in found:
        say(readable(f"{gap.kind:13} {gap.url}: {with_referrer(gap)}"))
        if command := own_command(gap, commands):
            say(f"  {command}")
    return Exit.OK


def _table(rows: Iterable[Row]) -> None:
    for row in rows:
        size = "" if row.size is None else format_size(row.size)
        notes = [f"-> {row.path}" if row.path else "", f"({row.detail})" if row.detail else ""]
        line = f"{row.outcome:9} {row.status or '':3} {size:>9}  {row.url}"
        say(" ".join(filter(None, [line, *notes])))


def _json(rows: Iterable[object], columns: Sequence[str]) -> None:
    separator = "[\n"
    for row in rows:
        sys.stdout.write(separator + json.dumps({name: getattr(row, name) for name in columns}))
        separator = ",\n"
    print("[]" if separator == "[\n" else "\n]")


def _csv(rows: Iterable[object], columns: Sequence[str]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(getattr(row, name)) for name in columns] for row in rows)


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    is_formula = value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(value)}" if is_formula else printable(value)
