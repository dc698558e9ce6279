"""sitecopy verify"""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import asdict

from sitecopy.cli.parser import Parser, path_for
from sitecopy.config.options import SPECS, Group, Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.folder.edits import Edits
from sitecopy.report.gaps import GapList
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.util import atomic
from sitecopy.util.text import plural, printable, say
from sitecopy.verify.files import Fault, Inspection, check_files
from sitecopy.verify.result import NAME as RESULT_NAME

# What a repair brings in may ask for more.
_MOST_ROUNDS = 4
_MOST_NOTES = 10


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("folder", type=path_for("DIR"), metavar="DIR", help="the copy's folder, or a .wacz file")
    add("--browser", action="store_true", help="also open each page from disk, with no network")
    add("--review", action="store_true", help="only make pictures of the site beside the copy")
    add("--picture", action="store_true", help="only make a small picture of the front page")
    add("--pages", type=int, metavar="N", help="open only the first N pages")
    add("--browser-path", default="", metavar="FILE", help="Chromium or Chrome, if not on PATH")
    add(
        "--repair", action="store_true", help="write damaged files again, and fetch what is lacking"
    )
    add("--key", help="for a .wacz: demand this signer, by a public key's file or a fingerprint")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    if arguments.review or arguments.picture:
        return _only_pictures(arguments)
    if arguments.folder.lower().endswith(".wacz") and not os.path.isdir(arguments.folder):
        from sitecopy.cli import verify_wacz

        return verify_wacz.run(arguments)
    if os.path.isfile(arguments.folder):
        message = f"{arguments.folder}: verify takes a copy's folder, or a file named *.wacz"
        raise SitecopyError(message, Exit.USAGE)
    if arguments.key is not None:
        raise SitecopyError("--key is only for a .wacz file", Exit.USAGE)
    if arguments.pages is not None and (arguments.pages < 1 or not arguments.browser):
        raise SitecopyError("--pages takes a number above 0, and needs --browser", Exit.USAGE)
    if arguments.browser:
        from sitecopy.render.browser import require_playwright

        require_playwright("--browser")
    inspection = first = _check(arguments)
    edits = Edits()
    for _ in range(_MOST_ROUNDS if arguments.repair else 0):
        if not inspection.faults:
            break
        _repair(arguments.folder, inspection, edits)
        before, inspection = inspection, _check(arguments)
        if set(inspection.faults) == set(before.faults):
            break
    for line in edits.lines():
        print(printable(line), file=sys.stderr if arguments.json else sys.stdout)
    left = set(inspection.faults)
    repaired = [fault for fault in first.faults if fault not in left]
    review = _review_too(arguments) if arguments.browser else []
    result, gaps = _record(arguments, inspection, repaired)
    if arguments.json:
        print(json.dumps(result, indent=2))
        for line in review:
            print(printable(line), file=sys.stderr)
    else:
        say(*review, *_lines(arguments, inspection, repaired))
        if not gaps.is_complete:
            say(*gaps.lines())
    return Exit.OTHER if inspection.faults else Exit.OK


def _only_pictures(arguments: argparse.Namespace) -> int:
    from sitecopy.render.browser import require_playwright

    flag = "--review" if arguments.review else "--picture"
    given = [arguments.review, arguments.picture, arguments.browser, arguments.repair]
    given += [arguments.json, arguments.pages is not None, arguments.key is not None]
    if sum(given) > 1:
        raise SitecopyError(f"{flag} goes with no other option but --browser-path", Exit.USAGE)
    if os.path.isfile(arguments.folder):
        raise SitecopyError(f"{arguments.folder}: {flag} takes a copy's folder", Exit.USAGE)
    require_playwright(flag)
    from sitecopy.verify.review.making import make_picture

    with Store.open(arguments.folder) as store:
        site = Site(store, runs.get(store))
        if arguments.review:
            say(*_review(site, arguments))
        else:
            say(f"Wrote {make_picture(site, arguments.browser_path)}")
    return Exit.OK


def _review(site: Site, arguments: argparse.Namespace) -> list[str]:
    from sitecopy.report.facts import REVIEW_PAGE
    from sitecopy.verify.review.making import make_review
    from sitecopy.verify.review.scoring import Grade

    review = make_review(site, arguments.browser_path, arguments.pages)
    grades = Counter(sample.grade for sample in review.samples)
    names = {Grade.BROKEN: "broken", Grade.DIFFERS: "different", Grade.SAME: "alike"}
    found = ", ".join(f"{grades[grade]} {name}" for grade, name in names.items() if grades[grade])
    pages = f"{len(review.samples)} of {plural(review.pages, 'page')}"
    covered = len({sample.template for sample in review.samples})
    if covered < review.templates:
        pages += f" (only {covered} of {review.templates:,} templates)"
    return [
        f"Compared {pages} with the site: {found}.",
        f"The pictures are in {site.store.path / REVIEW_PAGE}",
    ]


def _review_too(arguments: argparse.Namespace) -> list[str]:
    """A copy that has no page, or is on read-only media, can be verified all the same."""
    try:
        with Store.open(arguments.folder) as store:
            return _review(Site(store, runs.get(store)), arguments)
    except (OSError, SitecopyError) as error:
        return [f"No pictures were made: {error}"]


def _check(arguments: argparse.Namespace) -> Inspection:
    with Store.open(arguments.folder) as store:
        site = Site(store, runs.get(store))
        inspection = check_files(site)
        if arguments.browser:
            from sitecopy.verify.browser import check_pages

            check_pages(site, inspection, arguments.browser_path, arguments.pages)
        return inspection


def _repair(folder: str, inspection: Inspection, edits: Edits) -> None:
    from sitecopy.verify.repair import repair

    with Store.open(folder, write=True) as store:
        site = Site(store, runs.get(store))
        must_fetch = repair(site, inspection, edits)
    if must_fetch:
        _fetch_missing(site.run.options, str(store.folder))


def _fetch_missing(options: Options, folder: str) -> None:
    """The last crawl again, taking what the copy holds from the store."""
    import multiprocessing

    values = {
        name: value
        for name, value in options.public().items()
        if not options.remembers  # or the copy knows which of them may be trusted
        and value != SPECS[name].default
        and name != "input_file"
        and SPECS[name].group not in (Group.ABOUT, Group.OUTPUT, Group.FLEET)
    }
    values |= {"out": folder, "no_clobber": True, "quiet": True}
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
    arguments: argparse.Namespace, inspection: Inspection, repaired: list[Fault]
) -> tuple[dict[str, object], GapList]:
    """Leave the result in the store, where the report finds it."""
    from sitecopy.report import write_report

    with Store.open(arguments.folder) as store:
        site = Site(store, runs.get(store))
        gaps = GapList.of(site)
        result: dict[str, object] = {
            "ok": not inspection.faults,
            "run": site.run.id,
            "time": time.time(),
            "browser": arguments.browser,
            "checked": inspection.files,
            "links": inspection.links,
            "pages": inspection.pages,
            "faults": list(map(asdict, inspection.faults)),
            "notes": list(map(asdict, inspection.notes)),
            "repaired": list(map(asdict, repaired)),
            "complete": gaps.is_complete and not inspection.faults,
            "gaps": gaps.as_json(),
        }
        with suppress(OSError):  # a copy on read-only media can be verified all the same
            atomic.write(store.path / RESULT_NAME, json.dumps(result).encode())
            write_report(site, gaps)
    return result, gaps


def _lines(
    arguments: argparse.Namespace, inspection: Inspection, repaired: list[Fault]
) -> Iterator[str]:
    def line(fault: Fault) -> str:
        return f"{fault.kind}: {fault.path}" + (fault.detail and f": {fault.detail}")

    yield from (f"repaired {line(fault)}" for fault in repaired)
    yield from (f"note: {line(fault)}" for fault in inspection.notes[:_MOST_NOTES])
    if len(inspection.notes) > _MOST_NOTES:
        yield f"note: and {len(inspection.notes) - _MOST_NOTES:,} more; --json lists them"
    yield from map(line, inspection.faults)
    checked = f"{plural(inspection.files, 'file')} and {plural(inspection.links, 'local link')}"
    opened = f", and opened {plural(inspection.pages, 'page')}" if arguments.browser else ""
    verdict = plural(len(inspection.faults), "fault") if inspection.faults else "no faults"
    yield f"Checked {checked}{opened}: {verdict}."
    if inspection.faults and not arguments.repair:
        yield "To mend what can be mended, add --repair."
