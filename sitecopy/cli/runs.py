"""sitecopy runs"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable
from datetime import UTC, datetime

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit
from sitecopy.store import history
from sitecopy.store.catalog import Store
from sitecopy.store.records import Outcome, Run
from sitecopy.util.text import format_size

_COUNTED = (Outcome.NEW, Outcome.CHANGED, Outcome.UNCHANGED, Outcome.GONE, Outcome.FAILED)


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument("--json", action="store_true", help="a JSON array of runs")


def run(arguments: argparse.Namespace) -> int:
    with Store.open(arguments.folder) as store:
        runs = history.kept_runs(store)
    if arguments.json:
        print(json.dumps(list(map(_facts, runs)), indent=1))
    else:
        print(_line("run", "started", "state", code="exit", counts=_COUNTED, size="downloaded"))
        for one in runs:
            print(_row(one))
    return Exit.OK


def _row(run: Run) -> str:
    started = datetime.fromtimestamp(run.started).strftime("%Y-%m-%d %H:%M:%S")
    if not run.ended:  # it is still going, or was killed
        unknown = ["-" for _ in _COUNTED]
        return _line(str(run.id), started, run.state, code="-", counts=unknown, size="-")
    return _line(
        str(run.id),
        started,
        run.state,
        code=str(run.exit_code),
        counts=(str(run.totals.get(outcome, 0)) for outcome in _COUNTED),
        size=format_size(run.totals.get("transferred", 0)),
    )


def _line(
    number: str, started: str, state: str, *, code: str, counts: Iterable[str], size: str
) -> str:
    columns = "  ".join(f"{count:>9}" for count in counts)
    return f"{number:>4}  {started:19}  {state:8}  {code:>4}  {columns}  {size:>10}"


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
