"""Adds what a window has loaded to a copy. The catalog takes all of it at once, or none."""

from __future__ import annotations

import asyncio
import math
import signal
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Set
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sitecopy.config import access
from sitecopy.config.access import Access
from sitecopy.config.configure import Config
from sitecopy.crawl.concealment import Concealment
from sitecopy.crawl.control import Control
from sitecopy.crawl.files import FileWriter
from sitecopy.crawl.status import Status
from sitecopy.crawl.summary import profile_facts
from sitecopy.crawl.worker import Helper
from sitecopy.errors import Exit
from sitecopy.folder.folder import Folder
from sitecopy.report import write_report
from sitecopy.report.gaps import GapList
from sitecopy.scope.resolver import AddressGuard
from sitecopy.site.snapshot import Site
from sitecopy.sources.browsing.choosing import AnswerChooser
from sitecopy.sources.browsing.logins import TypedLogin
from sitecopy.sources.browsing.survey import PatchSurvey
from sitecopy.sources.browsing.traffic import Traffic
from sitecopy.sources.browsing.window import browse
from sitecopy.sources.importing.contents import BodyReader
from sitecopy.sources.importing.linkers import Linkers
from sitecopy.sources.importing.placing import Placer
from sitecopy.sources.warc.streams import UnpackLimit
from sitecopy.store import captures, gaps, imports, patches, profiles, renderings, runs, visits
from sitecopy.store.gaps import DOUBTS, Gap, GapKind
from sitecopy.store.records import SAVED, Outcome, RunState
from sitecopy.store.renderings import BY_HAND, Blocked, Choice, Rendering, Shortfall
from sitecopy.web import media
from sitecopy.web.access.overrides import overrides_of

_CLOSED_BY_A_BODY = (
    *DOUBTS,
    *(GapKind.LOGIN_NEEDED, GapKind.SAVED_NOTICE, GapKind.OVERRUN, GapKind.FAILED),
    *(GapKind.PARTLY_ARCHIVED, GapKind.NOT_ARCHIVED),
)


@dataclass(slots=True)
class Patched:
    left_out: Counter[str]
    gaps: GapList
    folder: Folder | None = None
    """None if the window brought nothing, and there is no new run."""
    totals: Counter[str] = field(default_factory=Counter)
    is_logged_in: bool = False


class _Asked(NamedTuple):
    """A request of a page, without its query, which is how a rendering names one."""

    method: str
    url: str

    def fits(self, blocked: Blocked) -> bool:
        return self.url == blocked.url and self.method in blocked.kind and not blocked.is_page


class _Notes(dict[str, str]):
    """A Memo that is never written to disk: it has URLs as they were sent."""

    def get(self, key: str) -> str:  # type: ignore[override]
        return super().get(key, "")

    get_cached = get

    def set(self, key: str, value: str) -> None:
        self[key] = value


async def patch(base: Site, config: Config, url: str) -> Patched:
    """`base` is the last run of a store that is open for writing."""
    options, who, stop = config.options, access.read(config), asyncio.Event()
    loop = asyncio.get_running_loop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP")[: 2 if sys.platform == "win32" else 3]:
        signal.signal(getattr(signal, name), lambda *_: loop.call_soon_threadsafe(stop.set))
    guard = AddressGuard(
        _Notes(),
        who.proxies.hosts,
        allow_private=options.allow_private,
        is_name_hidden=who.proxies.hides_name_of,
        overrides=overrides_of(options.resolve),
    )
    for start in base.run.options.start:  # not `url`, which may come from a page of the site
        guard.trust(start)
        who.credentials.trust(start)
    with tempfile.TemporaryFile(dir=base.store.path) as spool, closing(Helper()) as helper:
        traffic = Traffic(spool)
        await browse(url, options, who, guard, traffic, stop)
        if traffic.private:
            traffic.left_out["from a private address"] = len(traffic.private)
        patched = _add_run(base, who, traffic, helper, accept_changes=options.accept_changes)
        if patched.folder:
            await _finish(patched, patched.folder, helper)
        return patched


def _add_run(
    base: Site, who: Access, traffic: Traffic, helper: Helper, *, accept_changes: bool
) -> Patched:
    store, login = base.store, TypedLogin(traffic)
    concealment = Concealment(store.secrets, who, renames=True)
    concealment.memo = _Notes()
    is_logged_in = who.credentials.in_use = who.credentials.in_use or login.has_happened()
    if is_logged_in:
        login.teach(concealment)
    chooser = AnswerChooser(base, traffic, login, concealment, is_logged_in=is_logged_in)
    chosen = list(chooser.entries())
    if all(entry.head.status >= 300 for _, entry in chosen):
        store.rollback()
        return Patched(traffic.left_out, GapList.of(base))
    options = replace(
        base.run.options, out=str(store.folder), accept_changes=accept_changes, accept_changes_at=()
    )
    run = runs.begin(store, options, base.run.local_names)
    profiles.add(store, run.id, profiles.of_run(store, base.run.id))
    site = Site(store, run)
    placer = Placer(site, None, BodyReader(Linkers(store, base), UnpackLimit(0), helper))
    placer.recorder.scales.is_by_hand = True
    placer.folder.follow_on(base.run.options, resumed=True)
    answered = defaultdict[str, set[_Asked]](set)
    crawled = {e.url for _, e in chosen if (v := visits.get(store, e.url)) and v.outcome in SAVED}
    for loaded, entry in chosen:
        placer.place(entry)
        if entry.head.status < 300:
            asked = _Asked(entry.head.method, loaded.url.partition("?")[0])
            answered[concealment.name_of(loaded.page)].add(asked)
    placer.review()
    totals = Counter[str]()
    for visit in list(visits.of_run(store, run.id, *SAVED, Outcome.REDIRECT)):
        totals[visit.outcome] += 1
        capture = site.final(visit.url)
        is_page = capture is not None and capture.content.media_type in media.HTML
        # A page that the crawl has too, and that the person only passed through, is the crawl's.
        if not (is_page and visit.outcome is Outcome.UNCHANGED and visit.url in crawled):
            patches.add(store, run.id, visit.url)
        if is_page and visit.outcome in SAVED:
            _note_rendering(placer.folder, base, visit.url, answered[visit.url])
    totals["posts"] = sum(entry.posted is not None for _, entry in chosen)
    _carry_forward(base, run.id)
    PatchSurvey(placer.recorder).carry_out()
    if is_logged_in:
        runs.note_credentials(store, run.id)
    return Patched(traffic.left_out, GapList.of(base), placer.folder, totals, is_logged_in)


def _note_rendering(folder: Folder, base: Site, url: str, answered: Set[_Asked]) -> None:
    """The page's scripts have run. What a crawl's browser found wanting in it is wanting still."""
    site, store = folder.site, base.store
    page, before = site.final(url), base.final(url)
    document = page and captures.document(store, page)
    if not (page and document and document.has_scripts):
        return
    old = (before and renderings.get(store, before, base.run.id)) or None
    new = old or Rendering(Choice.LIVE, recipe=BY_HAND)
    if old and before and before.id != page.id:
        warnings = old.warnings
        if old.choice is Choice.FROZEN:
            warnings += (Shortfall("its scripts have not been seen to work from disk"),)
        new = Rendering(
            Choice.LIVE, links=old.links, recipe=BY_HAND, blocked=old.blocked, warnings=warnings
        )
    blocked = tuple(one for one in new.blocked if not any(each.fits(one) for each in answered))
    choice = Choice.LIVE if new.choice is Choice.PLAIN else new.choice
    if (new := replace(new, choice=choice, blocked=blocked)) != old:
        renderings.put(store, page, site.run.id, new)
        folder.refresh(url)


def _carry_forward(base: Site, run: int) -> None:
    """The run answers for the whole copy."""
    store = base.store
    lasting = [gap for gap in gaps.of_run(store, base.run.id) if gap.kind not in _CLOSED_BY_A_BODY]
    if base.run.state is not RunState.FINISHED:
        evidence = f"the crawl of run {base.run.id} did not reach its end"
        lasting.append(Gap(GapKind.STOPPED, base.run.options.start[0], evidence))
    imports.carry_forward(store, base.run.id, run, ())
    gaps.add(store, run, lasting)


async def _finish(patched: Patched, folder: Folder, helper: Helper) -> None:
    """The run is committed as finished before its files are written: it is no crawl to resume."""
    store, run = folder.site.store, folder.site.run.id
    folder.names.finalise()
    folder.plan_missing()
    folder.plan_dependents()
    totals = visits.totals(store, run)
    runs.end(store, run, RunState.FINISHED, Exit.OK, totals)
    store.commit()
    status = Status("", "")
    status.paths.append(store.path / "status.json")
    status.write(out=str(store.folder), run=run)
    await FileWriter(folder, helper, Control(store)).write_rest(math.inf)
    code = Exit.FILE if folder.unwritten else Exit.OK
    runs.end(store, run, RunState.FINISHED, code, totals)
    store.commit()
    site = Site(store, runs.get(store))
    patched.gaps = found = GapList.of(site)
    write_report(site, found)
    status.write(
        state="finished",
        exit_code=int(code),
        totals=totals,
        complete=found.is_complete,
        changed=bool(totals[Outcome.NEW] or totals[Outcome.CHANGED] or patched.totals["posts"]),
        gaps=found.as_json(),
        profiles=profile_facts(site),
    )
