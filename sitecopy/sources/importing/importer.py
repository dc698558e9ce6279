"""Adds archives to a copy. The catalog takes all of an import in one transaction, or none of it."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from sitecopy.config.options import Options
from sitecopy.crawl.control import Control
from sitecopy.crawl.files import FileWriter
from sitecopy.crawl.status import Status
from sitecopy.crawl.worker import WORTH_A_HELPER, Helper
from sitecopy.errors import Exit, SitecopyError
from sitecopy.folder import entry_page
from sitecopy.folder.edits import Edits
from sitecopy.folder.folder import Folder
from sitecopy.folder.signs import create_store
from sitecopy.report import write_report
from sitecopy.report.gaps import GapList
from sitecopy.site.snapshot import Site
from sitecopy.sources.importing import ranges, revisits, survey, timeline
from sitecopy.sources.importing.contents import BodyReader
from sitecopy.sources.importing.intake import Intake, IntakeTotals
from sitecopy.sources.importing.linkers import Linkers
from sitecopy.sources.importing.mirrored import read_mirror
from sitecopy.sources.importing.placing import Placer, newest_version
from sitecopy.sources.importing.starts import with_starts
from sitecopy.sources.mirrors.opening import Mirror, folder_of, open_mirror
from sitecopy.sources.warc import containers
from sitecopy.sources.warc.records import WarcRecord
from sitecopy.sources.warc.streams import UnpackLimit
from sitecopy.store import gaps, imports, profiles, runs, shard, visits
from sitecopy.store.catalog import Store, find_store
from sitecopy.store.gaps import DOUBTS, Gap, GapKind
from sitecopy.store.imports import EntryKind
from sitecopy.store.records import Outcome, RunState


@dataclass(frozen=True, slots=True)
class Imported:
    reading: IntakeTotals
    runs: range
    """Those that were added: none, if the copy had it all."""
    gaps: GapList
    has_rules: bool
    """Pages link to URLs that are no part of the site."""
    entry: Path | None
    edits: Edits = field(default_factory=Edits)
    unwritten: Sequence[tuple[str, str]] = ()
    """URLs whose files could not be written, with the reasons."""


def import_files(
    out: Path,
    files: Sequence[Path],
    *,
    base_url: str | None = None,
    accept_changes: bool = False,
    hard_links: bool = False,
) -> Imported:
    """The files are checked before `out` is touched."""
    sources = [_open(file, out, base_url) for file in files]
    if base_url and not any(isinstance(source, Mirror) for source in sources):
        raise SitecopyError("--base-url is for a folder; an archive has its own URLs", Exit.USAGE)
    for source in sources:
        if isinstance(source, Path):
            _check(source, is_alone=len(files) == 1)

    async def with_helper() -> Imported:
        with closing(Helper()) as helper:
            return await _import(out, sources, helper, accept_changes, hard_links)

    # Not asyncio.run, under which Ctrl-C would wait until all the files had been read.
    with asyncio.Runner() as runner:
        return runner.get_loop().run_until_complete(with_helper())


async def _import(
    out: Path,
    sources: Sequence[Path | Mirror],
    helper: Helper,
    accept_changes: bool,
    hard_links: bool,
) -> Imported:
    with Store.open(out, write=True) if find_store(out) else create_store(out, Options()) as store:
        last = runs.last(store)
        base = Site(store, last) if last else None
        if base and shard.membership(store).peers:
            raise SitecopyError(f"{out} is a worker's shard; merge the shards first", Exit.USAGE)
        if base and accept_changes:
            _forget_doubted(base)
        reading, has_news = _read(store, base, sources)
        if reading.size > WORTH_A_HELPER:
            helper.start()
        if has_news or base is None:
            options = replace(last.options if last else Options(), out=str(out))
            options = replace(options, hard_links=hard_links or options.hard_links)
            options = with_starts(
                replace(options, accept_changes=accept_changes), store, reading.seeds
            )
            if not options.start:
                raise SitecopyError(
                    "the files hold no answer to a GET, so there is nothing to save"
                )
            allowance = UnpackLimit(reading.size)
            folder = await _add_runs(
                store, base, options, BodyReader(Linkers(store, base), allowance, helper)
            )
            if reading.had_credentials:
                runs.note_credentials(store, folder.site.run.id)
        elif imports.is_unfinished(store, base.run.id):
            folder = Folder(base)
        else:
            store.commit()  # a damaged body may have been put back
            return _result(base, reading, range(0), GapList.of(base))
        return await _finish(
            folder, helper, reading, range(last.id + 1 if last else 1, folder.site.run.id + 1)
        )


def _open(file: Path, out: Path, base_url: str | None) -> Path | Mirror:
    folder, out = folder_of(file), out.resolve()
    if folder and (out.is_relative_to(folder) or folder.is_relative_to(out)):
        raise SitecopyError(
            f"--out {out} overlaps {folder}, which must stay as it is; name a folder beside it",
            Exit.USAGE,
        )
    try:
        return open_mirror(file, base_url) or file
    except OSError as error:
        raise SitecopyError(f"cannot import {file}: {error.strerror}", Exit.FILE) from None


def _check(file: Path, *, is_alone: bool) -> None:
    """A file with no record is taken for a ruined archive only if its name says so."""
    if not file.is_file():
        cause = "it is not a regular file" if file.exists() else "no such file"
        raise SitecopyError(f"cannot import {file}: {cause}", Exit.FILE)
    if cause := containers.other_format(file):
        raise SitecopyError(f"cannot import {file}: {cause}", Exit.FILE)
    is_named = file.name.lower().endswith((".warc", ".warc.gz", ".wacz")) and not is_alone
    if not (is_named or any(isinstance(one, WarcRecord) for one in containers.contents(file))):
        cause = "it holds no WARC record" if file.stat().st_size else "it is empty"
        raise SitecopyError(f"cannot import {file}: {cause}", Exit.FILE)


def _forget_doubted(site: Site) -> None:
    for visit in list(visits.of_run(site.store, site.run.id, Outcome.FAILED)):
        if visit.gap in DOUBTS:
            imports.forget(site.store, visit.url, visit.time)


def _read(
    store: Store, base: Site | None, sources: Sequence[Path | Mirror]
) -> tuple[IntakeTotals, bool]:
    """Also says whether the copy has learnt anything."""
    intake, known = Intake(store), imports.flaws(store)
    for source in sources:
        if isinstance(source, Mirror):
            read_mirror(store, source, intake.reading)
        else:
            intake.read(source)
    reading = intake.reading
    flaws = (known | reading.flaws) - reading.mended
    if flaws != known:
        imports.set_flaws(store, flaws)
    revisits.resolve(store, base)
    ranges.join(store)
    if next(imports.waiting(store, EntryKind.REVISIT), None):
        revisits.resolve(store, base)  # some may stand for a body that has just been joined
    has_answers = next(imports.waiting(store, EntryKind.ANSWER), None) is not None
    return reading, bool(reading.new or has_answers or flaws != known)


class _Runs:
    """Begins one run after another, each dated by the captures that it holds."""

    def __init__(
        self, store: Store, base: Site | None, options: Options, reader: BodyReader
    ) -> None:
        self._store, self._base, self._options = store, base, options
        self._reader = reader
        self._dates: tuple[float, float] | None = None
        self.placer = self._begin()

    def note_date(self, fetched: float) -> None:
        self._dates = (self._dates[0] if self._dates else fetched, fetched)

    def begin_next(self) -> None:
        run = self.placer.folder.site.run.id
        runs.end(self._store, run, RunState.FINISHED, Exit.OK, self.placer.totals)
        self.set_dates()
        self.placer = self._begin()

    def set_dates(self) -> None:
        dates = self._dates or (time.time(), time.time())
        imports.set_dates(self._store, self.placer.folder.site.run.id, *dates)

    def _begin(self) -> Placer:
        store, base = self._store, self._base
        run = runs.begin(store, self._options, base.run.local_names if base else {})
        profiles.add(store, run.id, profiles.of_run(store, run.id - 1))
        self._dates = None
        return Placer(Site(store, run), base, self._reader)


async def _add_runs(
    store: Store, base: Site | None, options: Options, reader: BodyReader
) -> Folder:
    """The last is left running, since its files are yet to be written."""
    starts, series = (
        timeline.run_starts(imports.steps(store)),
        _Runs(store, base, options, reader),
    )
    if base:
        series.placer.folder.follow_on(base.run.options, resumed=True)
    waiting = imports.waiting(store, EntryKind.ANSWER)
    async for number, entry in reader.ahead(series.placer.folder.site, waiting):
        if number in starts:
            series.placer.review()
            series.begin_next()
        series.note_date(entry.head.fetched)
        series.placer.place(entry)
    imports.mark_placed(store)
    series.placer.review()
    if base and _has_turned_back(series.placer.folder.site, base):
        series.begin_next()
        for url in imports.displaced(store, base.run.id):
            series.placer.put_back(url)
    series.set_dates()
    site = series.placer.folder.site
    if (
        base
        and base.run.state is not RunState.FINISHED
        and not imports.is_unfinished(store, base.run.id)
    ):
        evidence = f"the crawl of run {base.run.id} did not reach its end"
        gaps.add(store, site.run.id, [Gap(GapKind.STOPPED, options.start[0], evidence)])
    imports.carry_forward(store, base.run.id if base else 1, site.run.id, survey.RENEWED)
    survey.ImportSurvey(series.placer.recorder).carry_out()
    return series.placer.folder


def _has_turned_back(site: Site, base: Site) -> bool:
    for url in imports.displaced(site.store, base.run.id):
        now, newest = site.version(url), newest_version(site, base, url)
        if now and newest and now.identity != newest.identity:
            return True
    return False


async def _finish(folder: Folder, helper: Helper, reading: IntakeTotals, added: range) -> Imported:
    store, run = folder.site.store, runs.get(folder.site.store)
    status = Status("", "")
    status.paths.append(store.path / "status.json")
    folder.names.finalise()
    folder.plan_missing()
    store.commit()
    status.write(out=str(store.folder), run=run.id)
    folder.plan_dependents()
    name = await FileWriter(folder, helper, Control(store)).write_rest(math.inf)
    unwritten = folder.unwritten
    found, totals = GapList.of(folder.site, RunState.FINISHED), visits.totals(store, run.id)
    code = Exit.FILE if unwritten or reading.flaws else Exit.OK
    runs.end(store, run.id, RunState.FINISHED, code, totals)
    imports.set_dates(store, run.id, run.started, run.ended or run.started)
    store.commit()
    site = Site(store, runs.get(store))
    write_report(site, found)
    status.write(
        state="finished",
        exit_code=int(code),
        totals=totals,
        complete=found.is_complete,
        gaps=found.as_json(),
    )
    return replace(
        _result(site, reading, added, found, name), unwritten=unwritten, edits=folder.edits
    )


def _result(
    site: Site,
    reading: IntakeTotals,
    added: range,
    found: GapList,
    name: str | None = entry_page.NAME,
) -> Imported:
    entry = site.store.folder / name if name else None
    has_rules = bool(visits.refusals_by_rule(site.store, site.run.id))
    return Imported(reading, added, found, has_rules, entry if entry and entry.is_file() else None)
