"""The end of a run: what is gone, the last files, and the verdict."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import dataclass, field
from pathlib import Path

from sitecopy.config import cookie_files
from sitecopy.crawl.session import Crawl
from sitecopy.errors import Exit, SitecopyError, worst
from sitecopy.export import export, outputs, warc_path
from sitecopy.folder import completion
from sitecopy.folder.layouts import layout_of
from sitecopy.report import write_report
from sitecopy.store import runs, visits
from sitecopy.store.records import Outcome, RunState
from sitecopy.store.site import Site

# After Ctrl-C, pages that are on disk already get this long to have their links updated.
_GRACE_SECONDS = 3.0


@dataclass(slots=True)
class Ending:
    stopped_by: str
    """Empty if the frontier ran dry."""
    code: Exit = Exit.OK
    totals: dict[str, int] = field(default_factory=dict)
    entry: Path | None = None
    """The file to open."""
    also: dict[str, Path] = field(default_factory=dict)
    """Other files that the run wrote, by what the summary calls them."""


async def close(crawl: Crawl, reason: str) -> Ending:
    """`reason` is Scrapy's."""
    stopped_by = crawl.halted or ("" if reason == "finished" else reason)
    if not stopped_by and crawl.flights.left_work:
        stopped_by = crawl.flights.limit_reached
    ending = Ending(stopped_by)
    crawl.halt(stopped_by or "finished")
    if not crawl.broken:
        with crawl.guard():
            await _complete_folder(crawl, ending)
    if not crawl.broken:
        with crawl.guard():
            _end_run(crawl, ending)
        _write_outputs(crawl, ending)
    if crawl.error:
        ending.code = crawl.error.code
        ending.stopped_by = ending.stopped_by or ("error" if crawl.broken else "")
    return ending


async def _complete_folder(crawl: Crawl, ending: Ending) -> None:
    if not crawl.options.writes_folder:
        return
    folder = crawl.folder
    completion.name_redirects(crawl.site, crawl.put_version)
    if ending.stopped_by:
        folder.pending.unwritten_first()
    else:
        if not crawl.fleet:  # a worker sees only its share
            completion.mark_unlinked(crawl.site, crawl.put_version)
        folder.finalise_names()
        folder.plan_missing()
    deadline = time.monotonic() + (_GRACE_SECONDS if ending.stopped_by == "shutdown" else math.inf)

    async def write(*, here: bool) -> None:
        if not here:
            await support
        while urls := folder.take(math.inf if time.monotonic() < deadline else 0):
            await crawl.write(urls, here=here, settled=True)
            await asyncio.sleep(0)

    support = asyncio.ensure_future(crawl.write_support())
    # The helper gets two batches, so that it has the next in hand when it finishes one.
    work = (write(here=False), write(here=False), write(here=True))
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if result is not None:
            raise result
    name = folder.write_entry()
    ending.entry = crawl.store.folder / name if name else None


def _end_run(crawl: Crawl, ending: Ending) -> None:
    store, run = crawl.store, crawl.run.id
    ending.totals = visits.totals(store, run)
    ending.code = crawl.error.code if crawl.error else worst(visits.exit_codes(store, run))
    if ending.stopped_by == "shutdown":
        ending.code = Exit.INTERRUPTED
    state = RunState.STOPPED if ending.stopped_by else RunState.FINISHED
    crawl.commit()
    crawl.frontier.close(finished=not ending.stopped_by)
    runs.end(store, run, state, ending.code, ending.totals)
    store.commit()
    if not ending.stopped_by:
        store.give_back_space()
        crawl.partials.discard_all_but([v.url for v in visits.of_run(store, run, Outcome.FAILED)])


def _write_outputs(crawl: Crawl, ending: Ending) -> None:
    options = crawl.options
    try:
        if options.save_cookies:
            cookie_files.save(
                crawl.cookies, options.save_cookies, session_too=options.keep_session_cookies
            )
        if options.rejected_log:
            outputs.write_rejected_log(crawl.site, options.rejected_log)
        if options.output_document and not options.spider:
            outputs.write_document(crawl.site, options.output_document)
        site = Site(crawl.store, runs.get(crawl.store))
        if options.writes_folder:
            report = write_report(site)
            if layout_of(options).has_own_files:
                ending.also["Report"] = report
        if options.warc_file and ending.stopped_by != "shutdown":
            written = export(site, warc_path(options.warc_file), max_size=options.warc_max_size)
            ending.also["Export"] = written[0]
    except SitecopyError as error:
        crawl.error = crawl.error or error
    except OSError as error:
        crawl.error = crawl.error or crawl.disk_error(error)
