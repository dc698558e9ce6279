"""Adds one run to a copy: what the shards fetched, taken together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from sitecopy.config.options import Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.folder.edits import Edits
from sitecopy.folder.folder import Folder
from sitecopy.folder.offline import ruffle
from sitecopy.folder.signs import create_store
from sitecopy.frontier.sqlite import SqliteFrontier
from sitecopy.merge.adopt import VisitAdopter
from sitecopy.merge.shards import accounts, open_shards
from sitecopy.report import write_report
from sitecopy.report.gaps import GapList
from sitecopy.report.gaps.remedies import Commands
from sitecopy.report.gaps.urls import of_urls
from sitecopy.site import completion
from sitecopy.site.recorder import Recorder
from sitecopy.site.review import Review
from sitecopy.site.snapshot import Site
from sitecopy.store import memory, merge, profiles, runs, shard, visits
from sitecopy.store.catalog import Store
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import RunState

_LIMITS = ("max_pages", "quota", "max_time")


@dataclass(slots=True)
class Merged:
    """What a merge took in, and what the copy still lacks."""

    shards: int
    left_out: Sequence[Path]
    crawl_ended: bool
    """Some worker saw the crawl to its end."""
    limit: str
    """The option that stopped the crawl before its end, if one did."""
    run: int = 0
    missing: int = 0
    """How many URLs were queued and are in none of the shards."""
    first_missing: str = ""
    totals: Mapping[str, int] = field(default_factory=dict)
    failed: Sequence[tuple[str, str]] = ()
    """URLs whose files could not be written, with the reasons."""
    entry: Path | None = None
    edits: Edits = field(default_factory=Edits)
    gaps: GapList = field(default_factory=lambda: GapList((), Commands(Options())))

    @property
    def is_complete(self) -> bool:
        return self.crawl_ended and not self.missing


def merge_shards(out: Path, folders: Sequence[Path]) -> Merged:
    """The shards are checked before `out` is touched, and go into it in one transaction."""
    if out in folders:
        raise SitecopyError(f"{out} is one of the shards; merge into another folder", Exit.USAGE)
    with ExitStack() as stack:
        shards = open_shards(folders, stack)
        sites = shards.sites
        ended = any(site.run.state is RunState.FINISHED for site in sites)
        merged = Merged(len(sites), shards.left_out, ended, "" if ended else _limit(sites))
        store = stack.enter_context(create_store(out, sites[0].run.options))
        folder = _begin(store, sites)
        recorder = Recorder(folder.site, folder)
        _fill(VisitAdopter(recorder, folder, sites), sites, merged)
        _complete(folder, recorder, merged)
        if merged.is_complete:
            # A worker that starts from this copy then knows the round for a finished one.
            theirs = shard.membership(sites[0].store)
            shard.put_membership(store, shard.Membership(theirs.crawl_id, theirs.round))
        _end(folder.site, merged)
    return merged


def _limit(sites: Sequence[Site]) -> str:
    """Only the last worker's word counts: it may have gone on after the others had stopped."""
    last = max(sites, key=lambda site: site.run.ended or merge.last_activity(site))
    reason = shard.membership(last.store).stopped_by
    return reason if reason in _LIMITS else ""


def _begin(store: Store, sites: Sequence[Site]) -> Folder:
    last, theirs = runs.last(store), sites[0].run
    if last and shard.membership(store).peers:
        message = f"{store.folder} is a worker's shard; the folder to merge into comes first"
        raise SitecopyError(message, Exit.USAGE)
    if last and last.started > max(map(merge.last_activity, sites)):
        raise SitecopyError(
            f"{store.folder} is newer than these shards, which would turn its pages back; "
            "merge into another folder"
        )
    SqliteFrontier(store, resume=False, depth_matters=False)  # drops an unfinished run's queue
    options = replace(theirs.options, out=str(store.folder))
    if options.ruffle:
        ruffle.keep(sites[0].store.path / ruffle.DIRECTORY, store.path)
    elif last:
        options = replace(options, ruffle=last.options.ruffle)
    run = runs.begin(store, options, theirs.local_names)
    if options.remembers:
        memory.take_over(sites[0].store.path, store.path)
    merge.set_start(store, run.id, min(site.run.started for site in sites))
    for site in sites:
        profiles.add(store, run.id, profiles.of_run(site.store, site.run.id))
    folder = Folder(Site(store, runs.get(store)))
    if last:
        folder.follow_on(last.options, resumed=False)
    return folder


def _fill(adopter: VisitAdopter, sites: Sequence[Site], merged: Merged) -> None:
    for found in accounts(sites):
        if found.is_missing:
            merged.missing += 1
            merged.first_missing = merged.first_missing or found.url
        elif found.best_first:
            adopter.adopt(found)
    adopter.finish()
    merged.failed = [(url, "no shard has a sound copy of its body") for url in adopter.damaged]


def _complete(folder: Folder, recorder: Recorder, merged: Merged) -> None:
    site = folder.site
    is_logged_in = any(gap.kind is GapKind.LOGIN_WALL for gap in of_urls(site))
    review = Review(recorder, is_logged_in=is_logged_in)
    review.find_walls()
    review.decide()
    completion.name_redirects(recorder)
    if merged.is_complete:
        completion.mark_unlinked(recorder)
        completion.delete_gone(recorder)
    folder.names.finalise()
    folder.plan_missing()
    merged.failed = [*merged.failed, *folder.write_pending()]
    name, merged.edits = folder.finish(), folder.edits
    merged.entry = site.store.folder / name if name else None


def _end(site: Site, merged: Merged) -> None:
    store, merged.run = site.store, site.run.id
    merged.totals = visits.totals(store, merged.run)
    state = RunState.FINISHED if merged.is_complete else RunState.STOPPED
    merged.gaps = GapList.of(site, state)
    runs.end(store, merged.run, state, merged.gaps.exit_code, merged.totals)
    store.commit()
    write_report(Site(store, runs.get(store)), merged.gaps)
