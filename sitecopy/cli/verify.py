"""sitecopy verify"""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import asdict

from sitecopy.cli.parser import Parser
from sitecopy.config.options import SPECS, Group, Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.site import Site
from sitecopy.util import atomic
from sitecopy.util.text import plural, printable
from sitecopy.verify.files import Finding, Report, check_files

RESULT_NAME = "verify.json"
# What a repair brings in may ask for more.
_MOST_ROUNDS = 4
_MOST_NOTES = 10


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    add = parser.add_argument
    add("--browser", action="store_true", help="also open each page from disk, with no network")
    add("--pages", type=int, metavar="N", help="open only the first N pages")
    add("--browser-path", default="", metavar="FILE", help="Chromium or Chrome, if not on PATH")
    add(
        "--repair", action="store_true", help="write damaged files again, and fetch what is lacking"
    )
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    if arguments.pages is not None and (arguments.pages < 1 or not arguments.browser):
        raise SitecopyError("--pages takes a number above 0, and needs --browser", Exit.USAGE)
    if arguments.browser:
        from sitecopy.render.browser import require_playwright

        require_playwright("--browser")
    report = first = _check(arguments)
    for _ in range(_MOST_ROUNDS if arguments.repair else 0):
        if not report.faults:
            break
        _repair(arguments.folder, report)
        before, report = report, _check(arguments)
        if set(report.faults) == set(before.faults):
            break
    left = set(report.faults)
    repaired = [fault for fault in first.faults if fault not in left]
    result = _record(arguments, report, repaired)
    if arguments.json:
        print(json.dumps(result, indent=2))
    else:
        print("\n".join(map(printable, _lines(arguments, report, repaired))))
    return Exit.OTHER if report.faults else Exit.OK


def _check(arguments: argparse.Namespace) -> Report:
    with Store.open(arguments.folder) as store:
        site = Site(store, runs.get(store))
        report = check_files(site)
        if arguments.browser:
            from sitecopy.verify.browser import check_pages

            check_pages(site, report, arguments.browser_path, arguments.pages)
        return report


def _repair(folder: str, report: Report) -> None:
    from sitecopy.verify.repair import repair

    with Store.open(folder, write=True) as store:
        site = Site(store, runs.get(store))
        must_fetch = repair(site, report)
    if must_fetch:
        _fetch_missing(site.run.options, str(store.folder))


def _fetch_missing(options: Options, folder: str) -> None:
    """The last crawl again, taking what the copy holds from the store."""
    import multiprocessing

    values = {
        name: value
        for name, value in options.public().items()
        if value != SPECS[name].default and SPECS[name].group not in (Group.OUTPUT, Group.FLEET)
    }
    values |= {"out": folder, "no_clobber": True, "quiet": True, "input_file": ""}
    # A process can run Scrapy's reactor only once.
    process = multiprocessing.get_context("spawn").Process(target=_crawl, args=(values,))
    process.start()
    process.join()


def _crawl(values: dict[str, object]) -> None:
    from sitecopy.cli.copy import crawl

    with redirect_stdout(sys.stderr):
        try:
            crawl(values, {})
        except SitecopyError as error:
            print(f"sitecopy: cannot fetch what is lacking: {printable(str(error))}")


def _record(
    arguments: argparse.Namespace, report: Report, repaired: list[Finding]
) -> dict[str, object]:
    """Leave the result in the store, where the report finds it."""
    from sitecopy.report import write_report

    with Store.open(arguments.folder) as store:
        site = Site(store, runs.get(store))
        result: dict[str, object] = {
            "ok": not report.faults,
            "run": site.run.id,
            "time": time.time(),
            "browser": arguments.browser,
            "checked": report.files,
            "links": report.links,
            "pages": report.pages,
            "faults": list(map(asdict, report.faults)),
            "notes": list(map(asdict, report.notes)),
            "repaired": list(map(asdict, repaired)),
        }
        with suppress(OSError):  # a copy on read-only media can be verified all the same
            atomic.write(store.path / RESULT_NAME, json.dumps(result).encode())
            write_report(site)
    return result


def _lines(arguments: argparse.Namespace, report: Report, repaired: list[Finding]) -> Iterator[str]:
    def line(finding: Finding) -> str:
        return f"{finding.kind}: {finding.path}" + (finding.detail and f": {finding.detail}")

    yield from (f"repaired {line(finding)}" for finding in repaired)
    yield from (f"note: {line(finding)}" for finding in report.notes[:_MOST_NOTES])
    if len(report.notes) > _MOST_NOTES:
        yield f"note: and {len(report.notes) - _MOST_NOTES:,} more; --json lists them"
    yield from map(line, report.faults)
    checked = f"{plural(report.files, 'file')} and {plural(report.links, 'local link')}"
    opened = f", and opened {plural(report.pages, 'page')}" if arguments.browser else ""
    verdict = plural(len(report.faults), "fault") if report.faults else "no faults"
    yield f"Checked {checked}{opened}: {verdict}."
    if report.faults and not arguments.repair:
        yield "To mend what can be mended, add --repair."
