"""sitecopy list"""

from __future__ import annotations

import argparse
import csv
import json
import re
import sys
from collections.abc import Iterable
from dataclasses import fields

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit, SitecopyError
from sitecopy.report import listing
from sitecopy.report.listing import Row
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.records import SAVED, Outcome
from sitecopy.util.text import format_size, printable, say

_COLUMNS = [column.name for column in fields(Row)]
_WORDS = ["saved", *Outcome]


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


def run(arguments: argparse.Namespace) -> int:
    wanted = {word.strip().lower() for given in arguments.status for word in given.split(",")}
    for word in wanted:
        if word not in _WORDS and not re.fullmatch(r"[1-9](\d\d|xx)", word):
            message = f"--status {word!r}: expected a code, 4xx, or one of {', '.join(_WORDS)}"
            raise SitecopyError(message, Exit.USAGE)
    if "saved" in wanted:
        wanted |= set(SAVED)
    with Store.open(arguments.folder) as store:
        rows = listing.rows(Site(store, runs.get(store)), everything=arguments.all or bool(wanted))
        if not (arguments.all or Outcome.ABSENT in wanted):
            rows = (row for row in rows if row.outcome != Outcome.ABSENT)
        if wanted:
            rows = (r for r in rows if wanted & {r.outcome, str(r.status), f"{str(r.status)[0]}xx"})
        (_json if arguments.json else _csv if arguments.csv else _table)(rows)
    return Exit.OK


def _table(rows: Iterable[Row]) -> None:
    for row in rows:
        size = "" if row.size is None else format_size(row.size)
        notes = [f"-> {row.path}" if row.path else "", f"({row.detail})" if row.detail else ""]
        line = f"{row.outcome:9} {row.status or '':3} {size:>9}  {row.url}"
        say(" ".join(filter(None, [line, *notes])))


def _json(rows: Iterable[Row]) -> None:
    separator = "[\n"
    for row in rows:
        sys.stdout.write(separator + json.dumps({name: getattr(row, name) for name in _COLUMNS}))
        separator = ",\n"
    print("[]" if separator == "[\n" else "\n]")


def _csv(rows: Iterable[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows([_cell(getattr(row, name)) for name in _COLUMNS] for row in rows)


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    is_formula = value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(value)}" if is_formula else printable(value)
