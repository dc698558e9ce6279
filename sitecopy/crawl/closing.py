"""The end of a run: what is gone, the last files, and the verdict."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path

from sitecopy.config import cookie_files
from sitecopy.config.access import Access
from sitecopy.config.modes import layout_of
from sitecopy.crawl.budget import Budget
from sitecopy.crawl.control import Control
from sitecopy.crawl.files import FileWriter
from sitecopy.crawl.usage import CredentialUsage
from sitecopy.errors import Exit, SitecopyError
from sitecopy.export import export, outputs, warc_path
from sitecopy.export.warc_style import WarcStyle
from sitecopy.folder.edits import Edits
from sitecopy.folder.folder import Folder
from sitecopy.frontier.base import Frontier
from sitecopy.report import write_report
from sitecopy.report.gaps import GapList
from sitecopy.site import completion
from sitecopy.site.recorder import Recorder
from sitecopy.site.review import Review
from sitecopy.site.snapshot import Site
from sitecopy.store import gaps, runs, shard, visits
from sitecopy.store.records import Outcome, RunState
from sitecopy.store.spool import Partials

# After Ctrl-C, pages that are on disk already get this long to have their links updated.
_GRACE_SECONDS = 3.0


@dataclass(slots=True)
class Ending:
    stopped_by: str
    """Empty if the frontier ran dry."""
    code: Exit = Exit.OK
    totals: dict[str, int] = field(default_factory=dict)
    gaps: GapList | None = None
    """None if the store could not be read or written."""
    entry: Path | None = None
    """The file to open."""
    also: dict[str, Path] = field(default_factory=dict)
    """Other files that the run wrote, by what the summary calls them."""
    edits: Edits = field(default_factory=Edits)


class Closer:
    """Brings the folder and the store to rest, however the run came to its end."""

    def __init__(
        self,
        folder: Folder,
        recorder: Recorder,
        frontier: Frontier,
        files: FileWriter,
        control: Control,
        budget: Budget,
        partials: Partials,
        access: Access,
        usage: CredentialUsage,
    ) -> None:
        self._folder = folder
        self._recorder = recorder
        self._site = folder.site
        self._options = folder.site.run.options
        self._frontier = frontier
        self._files = files
        self._control = control
        self._budget = budget
        self._partials = partials
        self._access = access
        self._usage = usage

    async def close(self, reason: str, spider: str = "") -> Ending:
        """`reason` is Scrapy's. `spider` is given if `scrapy crawl` has run it."""
        control, budget = self._control, self._budget
        stopped_by = control.halted or ("" if reason == "finished" else reason)
        if not stopped_by and budget.limit_reached:
            control.commit()  # which tells a fleet what is done, so that it may turn out to be all
            has_work_left = budget.has_skipped or self._frontier.has_work()
            stopped_by = budget.limit_reached if has_work_left else ""
        ending = Ending(stopped_by, edits=self._folder.edits)
        control.halt(stopped_by or "finished")
        if not control.broken and self._options.writes_folder:
            with control.guard():
                await self._complete_folder(ending)
        if not control.broken:
            with control.guard():
                self._end_run(ending, spider)
            self._write_outputs(ending)
        if control.error:
            ending.code = control.error.code
            ending.stopped_by = ending.stopped_by or ("error" if control.broken else "")
        return ending

    async def _complete_folder(self, ending: Ending) -> None:
        folder = self._folder
        if not folder.keeps_downloads:
            is_logged_in, is_share = self._access.credentials.in_use, bool(self._options.frontier)
            review = Review(self._recorder, is_logged_in=is_logged_in, is_share=is_share)
            review.find_walls()
            if not ending.stopped_by:
                review.decide()
        completion.name_redirects(self._recorder)
        if not ending.stopped_by:
            if not self._options.frontier:  # a worker sees only its share
                completion.mark_unlinked(self._recorder)
                completion.delete_gone(self._recorder)
            folder.names.finalise()
            folder.plan_missing()
        folder.plan_dependents()
        if ending.stopped_by:
            folder.pending.unwritten_first()
        is_interrupted = ending.stopped_by == "shutdown"
        name = await self._files.write_rest(_GRACE_SECONDS if is_interrupted else math.inf)
        ending.entry = self._site.store.folder / name if name else None
        if search_page := folder.search_page():
            ending.also["Search"] = search_page

    def _end_run(self, ending: Ending, spider: str) -> None:
        store, run, error = self._site.store, self._site.run.id, self._control.error
        ending.totals = visits.totals(store, run)
        state = RunState.STOPPED if ending.stopped_by else RunState.FINISHED
        if not ending.stopped_by and (starts := self._site.run.options.start):
            gaps.add(store, run, self._usage.gaps(starts[0]))
        ending.gaps = GapList.of(self._site, state, str(error or ""), spider)
        ending.code = error.code if error else ending.gaps.exit_code
        if ending.stopped_by == "shutdown":
            ending.code = Exit.INTERRUPTED
        self._control.commit()
        self._frontier.close(finished=not ending.stopped_by)
        if self._options.frontier:
            shard.note_stop(store, ending.stopped_by)
        if self._access.credentials.in_use:
            runs.note_credentials(store, run)
        runs.end(store, run, state, ending.code, ending.totals)
        store.commit()
        if not ending.stopped_by:
            store.give_back_space()
            failed = visits.of_run(store, run, Outcome.FAILED)
            self._partials.discard_all_but([visit.url for visit in failed])

    def _write_outputs(self, ending: Ending) -> None:
        options, control = self._options, self._control
        try:
            site = Site(self._site.store, runs.get(self._site.store))
            if options.save_cookies:
                session_too = options.keep_session_cookies
                cookie_files.save(
                    self._access.cookies, options.save_cookies, session_too=session_too
                )
            if options.rejected_log:
                outputs.write_rejected_log(site, options.rejected_log)
            if options.output_document and not options.spider:
                outputs.write_document(site, options.output_document)
            if options.writes_folder:
                report = write_report(site, ending.gaps)
                if layout_of(options).has_own_files:
                    ending.also["Report"] = report
            if options.warc_file and ending.stopped_by != "shutdown":
                style = WarcStyle(
                    headers=options.warc_header,
                    has_digests=options.warc_digests,
                    has_cdx=options.warc_cdx,
                    known_cdx=options.warc_dedup,
                    # One store serves all that was ever downloaded into a folder of wget's kind.
                    only_visited=not layout_of(options).has_own_files,
                )
                path = warc_path(options.warc_file)
                written = export(
                    site, path, max_size=options.warc_max_size, style=style, edits=ending.edits
                )
                ending.also["Export"] = written[0]
        except SitecopyError as error:
            control.error = control.error or error
        except OSError as error:
            control.error = control.error or control.disk_error(error)
