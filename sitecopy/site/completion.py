"""What can be decided only once a run has met all that it will: for a crawl and a merge alike."""

from __future__ import annotations

import time
from dataclasses import replace

from sitecopy.config.options import Group, Options
from sitecopy.site.recorder import Recorder
from sitecopy.site.snapshot import Site
from sitecopy.store import gaps, runs, visits
from sitecopy.store.gaps import DOUBTS, GapKind
from sitecopy.store.records import SAVED, Gone, Outcome, Run, Visit
from sitecopy.web import statuses

TEMPORARY_REDIRECTS = (302, 303, 307)


def same_scope(one: Options, other: Options) -> bool:
    groups = (Group.SCOPE, Group.LOOPS)
    other = replace(other, past_traps=one.past_traps, exclude_patterns=one.exclude_patterns)
    return set(one.start) == set(other.start) and one.of(*groups) == other.of(*groups)


def named_after_source(run: Run, url: str, target: str, chain: tuple[str, ...] = ()) -> bool:
    """Whether a redirect's file takes the name of the first URL, not of `target`."""
    first = chain[0] if chain else url
    if first in run.local_names:
        return first != target
    # A file named like the directory would be in that directory's way.
    return not run.options.trust_server_names and target not in (first, first + "/")


def name_redirects(recorder: Recorder) -> None:
    """Give a redirecting URL its target's body, where the file is named after the first URL."""
    site = recorder.site
    run = site.run
    if run.options.trust_server_names and not run.local_names:
        return
    for visit in list(visits.of_run(site.store, run.id, Outcome.REDIRECT)):
        version = site.version(visit.url)
        final = site.final(version.target) if version and version.target else None
        is_named = final and named_after_source(run, visit.url, final.url)
        if version and version.shown and is_named:
            recorder.put(replace(version, capture=final), version)


def mark_unlinked(recorder: Recorder) -> None:
    """After a run that came to its end: pages that it did not meet have left the site."""
    site = recorder.site
    if not _is_clean(site):
        return
    store, run, options = site.store, site.run.id, site.run.options
    alike = {past.id for past in runs.all_runs(store) if _is_covered(past.options, options)}
    gone = Gone.DELETED if options.delete_gone else Gone.MARKED
    for url in visits.unmet(store, run):
        version, last = site.version(url), visits.get(store, url)
        if version and version.capture and version.gone < gone and last and last.run in alike:
            recorder.put(replace(version, gone=gone), version)
            if version.shown:
                visit = Visit(url, run, Outcome.GONE, last.depth, last.referrer, time=time.time())
                detail = "nothing links to it any more"
                visits.put(store, replace(visit, detail=detail, gap=GapKind.GONE))


def delete_gone(recorder: Recorder) -> None:
    """After a run that came to its end: take out what it found gone, if nothing is in doubt."""
    site = recorder.site
    store, run = site.store, site.run.id
    if not site.run.options.delete_gone:
        return
    troubled = list(visits.of_run(store, run, Outcome.FAILED, Outcome.GONE))
    has_start = next((one for one in visits.of_run(store, run, *SAVED) if one.depth == 0), None)
    if not has_start or any(visit.rule in DOUBTS for visit in troubled):
        return
    for visit in troubled:
        version = site.version(visit.url)
        if visit.outcome is Outcome.GONE and version and version.gone is Gone.MARKED:
            recorder.put(replace(version, gone=Gone.DELETED), version)


def _is_covered(past: Options, now: Options) -> bool:
    """Whether this run would meet all that the past one did. Older copies have no linked files."""
    is_older = past.linked_files == "off"
    return same_scope(replace(past, linked_files=now.linked_files) if is_older else past, now)


def _is_clean(site: Site) -> bool:
    """Whether a page that this run did not meet can be taken to have left the site."""
    doubtful = (Outcome.FAILED, Outcome.GONE, Outcome.REFUSED, Outcome.REDIRECT)
    if site.run.id == 1 or site.run.options.web_archive:
        return False
    unread = (GapKind.LISTING, GapKind.SKIPPED)
    if any(gap.kind in unread for gap in gaps.of_run(site.store, site.run.id)):
        return False
    if any(visits.refused_by(site.store, site.run.id, (gaps.SKIPPED, gaps.EXCLUDED))):
        return False  # the only link to a page may be on one of those
    for visit in visits.of_run(site.store, site.run.id, *doubtful):
        if visit.outcome in (Outcome.FAILED, Outcome.GONE):
            if visit.depth == 0 or visit.status not in statuses.GONE:
                return False
        elif visit.outcome is Outcome.REFUSED or visit.status in TEMPORARY_REDIRECTS:
            # A page that we have and could not see this time: behind a login, say.
            version = site.version(visit.url)
            if version and version.capture and version.capture.url == visit.url:
                return False
    return True
