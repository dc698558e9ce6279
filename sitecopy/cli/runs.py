"""sitecopy runs"""

from __future__ import annotations

import argparse
import json
from datetime import UTC, datetime

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit
from sitecopy.store import history
from sitecopy.store.catalog import Store
from sitecopy.store.records import Outcome, Run
from sitecopy.util.text import format_size

_COUNTED = (Outcome.NEW, Outcome.CHANGED, Outcome.UNCHANGED, Outcome.GONE, Outcome.FAILED)
_ROW = "{:>4}  {:19}  {:8}  {:>4}" + "  {:>9}" * len(_COUNTED) + "  {:>10}"


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument("--json", action="store_true", help="a JSON array of runs")


def run(arguments: argparse.Namespace) -> int:
    with Store.open(arguments.folder) as store:
        runs = history.kept_runs(store)
    if arguments.json:
        print(json.dumps(list(map(_facts, runs)), indent=1))
    else:
        print(_ROW.format("run", "started", "state", "exit", *_COUNTED, "downloaded"))
        for one in runs:
            print(_row(one))
    return Exit.OK


def _row(run: Run) -> str:
    started = datetime.fromtimestamp(run.started).strftime("%Y-%m-%d %H:%M:%S")
    if not run.ended:  # it is still going, or was killed
        return _ROW.format(run.id, started, run.state, *"-" * (len(_COUNTED) + 2))
    counts = (run.totals.get(outcome, 0) for outcome in _COUNTED)
    size = format_size(run.totals.get("transferred", 0))
    return _ROW.format(run.id, started, run.state, str(run.exit_code), *counts, size)


def _facts(run: Run) -> dict[str, object]:
    return {
        "run": run.id,
        "started": _iso(run.started),
        "ended": run.ended and _iso(run.ended),
        "state": run.state,
        "exit_code": run.exit_code,
        "start": run.options.start,
        **run.totals,
    }


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
