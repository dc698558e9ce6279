"""sitecopy steer"""

from __future__ import annotations

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sitecopy.cli.parser import Parser
from sitecopy.config.configure import read_values
from sitecopy.errors import Exit, SitecopyError
from sitecopy.scope import exclusions
from sitecopy.store import live, memory
from sitecopy.store.catalog import Store
from sitecopy.store.gaps import EXCLUDED
from sitecopy.store.live import CrawlOrder, NotRunning, OrderKind
from sitecopy.util.text import format_size, plural, printable

_PACE = ("wait", "connections", "limit_rate")
_FIRST_COUNT_SECONDS = 1.5


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    add = parser.add_argument
    add("--json", action="store_true", help="print the state as JSON")
    add("--skip", metavar="URL", help="cut that transfer, or drop it from the queue")
    add("--exclude", metavar="ID", help="leave out a pattern, such as /tag/*, or host:NAME")
    add("--include", metavar="ID", help="undo that, also while no crawl runs")
    add("--wait", metavar="SECONDS", help="the least time between two requests to one host")
    add("--connections", metavar="N", help="the most requests at once to one host")
    add("--limit-rate", metavar="SIZE", help="bytes a second; 0 is unlimited")
    add("--pause", action="store_const", const="", help="start no new request")
    add("--resume", action="store_const", const="", help="go on after a pause")
    add("--stop", action="store_const", const="", help="stop as Ctrl-C does, able to resume")


def run(arguments: argparse.Namespace) -> int:
    folder = Path(arguments.folder)
    if (order := _order(vars(arguments))) is None:
        state = _state(folder)
        lines = [json.dumps(state)] if arguments.json else map(printable, _lines(state))
        print(*lines, sep="\n")
        return Exit.OK
    try:
        receipt = live.give(folder, order)
    except NotRunning:
        if order.kind is not OrderKind.INCLUDE:
            raise
        receipt = live.Receipt(_include_at_rest(folder, exclusions.checked(order.subject)))
    if not receipt.is_done:
        raise SitecopyError(printable(receipt.sentence), Exit.OTHER)
    print(printable(receipt.sentence))
    return Exit.OK


def _order(given: dict[str, Any]) -> CrawlOrder | None:
    orders = [CrawlOrder(kind, given[kind]) for kind in OrderKind if given.get(kind) is not None]
    if pace := {name: given[name] for name in _PACE if given[name] is not None}:
        read_values(pace)
        orders.append(CrawlOrder(OrderKind.PACE, pace=pace))
    if len(orders) + given["json"] > 1:
        raise SitecopyError(
            "give one order at a time, and without --json; only --wait, --connections and "
            "--limit-rate go together",
            Exit.USAGE,
        )
    if orders and printable(orders[0].subject) != orders[0].subject:
        raise SitecopyError(f"--{orders[0].kind} has a character that no URL has", Exit.USAGE)
    if orders and orders[0].kind in (OrderKind.EXCLUDE, OrderKind.INCLUDE):
        exclusions.checked(orders[0].subject)
    return orders[0] if orders else None


def _state(folder: Path) -> dict[str, Any]:
    """The queue is counted only once somebody watches."""
    end = time.monotonic() + _FIRST_COUNT_SECONDS
    while (state := live.watch(folder)) is not None:
        if state["groups"] is not None or time.monotonic() > end:
            return state
        time.sleep(0.1)
    raise NotRunning(folder)


def _include_at_rest(folder: Path, pattern: str) -> str:
    with Store.open(folder, write=True) as store:
        # As a run would take them: saving signs them, and a stranger's must not gain by that.
        known = memory.recall(store.folder).for_run({}, {})
        given = {**known.settings, **known.arguments}.get(EXCLUDED, ())
        patterns = list(map(exclusions.checked, given))
        if (meant := exclusions.meant_by(pattern, patterns)) is None:
            raise SitecopyError(f"{printable(pattern)} is not excluded in {folder}", Exit.OTHER)
        kept = tuple(each for each in patterns if each != meant)
        memory.save(store.path, known.with_arguments({EXCLUDED: kept}))
    return f"Included {pattern} again; the next run fetches its URLs."


def _lines(state: dict[str, Any]) -> Iterator[str]:
    pace = state["pace"]
    yield (
        f"{'Paused' if state['paused'] else state['phase'].capitalize()} after "
        f"{state['elapsed']:.0f} s: {state['done']:,} done, {state['queued']:,} queued, "
        f"{state['failed']:,} failed, {format_size(state['transferred'])}"
    )
    yield f"Now: {state['urls_per_second']:g} URLs/s, {format_size(state['bytes_per_second'])}/s"
    rate = f"at most {format_size(pace['limit_rate'])}/s" if pace["limit_rate"] else "no rate limit"
    yield f"Pace: {plural(pace['connections'], 'connection')}, wait {pace['wait']:g} s, {rate}"
    if state["transfers"]:
        yield "Transfers (to cut one: --skip URL)"
    for each in state["transfers"]:
        total = f" of {format_size(each['total'])}" if each["total"] else ""
        yield f"  {each['seconds']:6.0f} s  {each['url']} ({format_size(each['received'])}{total})"
    if state["groups"]:
        yield "Queued (to leave some out: --exclude ID)"
    for each in state["groups"] or ():
        yield f"  {each['count']:8,}  {each['id']}"
    if state["exclusions"]:
        yield "Excluded (to undo: --include ID)"
    for each in state["exclusions"]:
        yield f"  {each['removed']:8,}  {each['id']}"
