"""The end of a run: what is gone, the last files, and the verdict."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from sitecopy.crawl.session import Crawl, same_scope
from sitecopy.errors import Exit, SitecopyError, worst
from sitecopy.store import runs, visits
from sitecopy.store.records import Gone, Outcome, RunState, Visit
from sitecopy.views import outputs

# After Ctrl-C, pages that are on disk already get this long to have their links updated.
_GRACE_SECONDS = 3.0
_TEMPORARY_REDIRECTS = (302, 303, 307)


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
    await crawl.helper.close()
    if crawl.error:
        ending.code = crawl.error.code
        ending.stopped_by = ending.stopped_by or ("error" if crawl.broken else "")
    return ending


async def _complete_folder(crawl: Crawl, ending: Ending) -> None:
    if not crawl.options.writes_folder:
        return
    folder = crawl.folder
    _name_redirects(crawl)
    if ending.stopped_by:
        folder.pending.unwritten_first()
    else:
        if _is_clean(crawl):
            _mark_unlinked(crawl)
        folder.settle_names()
        folder.plan_missing()
    deadline = time.monotonic() + (_GRACE_SECONDS if ending.stopped_by == "shutdown" else math.inf)

    async def work(*, here: bool) -> None:
        while urls := folder.take(math.inf if time.monotonic() < deadline else 0):
            await crawl.write(urls, here=here)
            await asyncio.sleep(0)

    # Two batches for the helper, so that it has the next in hand when it finishes one.
    results = await asyncio.gather(
        work(here=False), work(here=False), work(here=True), return_exceptions=True
    )
    for result in results:
        if result is not None:
            raise result
    name = folder.finish()
    ending.entry = crawl.store.folder / name if name else None


def _name_redirects(crawl: Crawl) -> None:
    """Give a redirecting URL its target's body, where the file is named after the first URL."""
    if crawl.options.trust_server_names and not crawl.run.local_names:
        return
    for visit in list(visits.of_run(crawl.store, crawl.run.id, Outcome.REDIRECT)):
        version, final = crawl.site.version(visit.url), crawl.site.final(visit.detail)
        is_named = final and crawl.follower.named_after_source(visit.url, final.url)
        if version and version.shown and is_named:
            crawl.put_version(replace(version, capture=final), version)


def _is_clean(crawl: Crawl) -> bool:
    """Whether a page that this run did not meet can be taken to have left the site."""
    doubtful = (Outcome.FAILED, Outcome.GONE, Outcome.REFUSED, Outcome.REDIRECT)
    if crawl.run.id == 1 or crawl.options.frontier:  # a worker sees only its share
        return False
    for visit in visits.of_run(crawl.store, crawl.run.id, *doubtful):
        if visit.outcome in (Outcome.FAILED, Outcome.GONE):
            if visit.depth == 0 or visit.status not in (404, 410):
                return False
        elif visit.outcome is Outcome.REFUSED or visit.status in _TEMPORARY_REDIRECTS:
            # A page that we have and could not see this time: behind a login, say.
            version = crawl.site.version(visit.url)
            if version and version.capture and version.capture.url == visit.url:
                return False
    return True


def _mark_unlinked(crawl: Crawl) -> None:
    store, run = crawl.store, crawl.run.id
    alike = {past.id for past in runs.all_runs(store) if same_scope(past.options, crawl.options)}
    gone = Gone.DELETED if crawl.options.delete_gone else Gone.MARKED
    for url in visits.unmet(store, run):
        version, last = crawl.site.version(url), visits.get(store, url)
        if version and version.capture and version.gone < gone and last and last.run in alike:
            crawl.put_version(replace(version, gone=gone), version)
            if version.shown:
                visit = Visit(url, run, Outcome.GONE, last.depth, last.referrer, time=time.time())
                visits.put(store, replace(visit, detail="nothing links to it any more"))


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
            crawl.cookies.save(options.save_cookies, session_too=options.keep_session_cookies)
        if options.rejected_log:
            outputs.write_rejected_log(crawl.site, options.rejected_log)
        if options.output_document and not options.spider:
            outputs.write_document(crawl.site, options.output_document)
    except SitecopyError as error:
        crawl.error = crawl.error or error
