"""The gaps that show in what became of a URL: failures, doubts and limits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sitecopy.config.modes import coverage_of
from sitecopy.errors import Exit
from sitecopy.scope import actions, linked_files, traps
from sitecopy.scope.chain import Scope
from sitecopy.site.looks import is_shell
from sitecopy.site.snapshot import Site
from sitecopy.store import rejected, visits
from sitecopy.store.gaps import SKIPPED, Gap, GapKind
from sitecopy.store.records import Outcome, Visit
from sitecopy.util.text import shortened
from sitecopy.web.documents import Link, Role

_FEWEST_PAST_TRAPS = 1000

# The other rules say what the user means by "the site", so what they refuse is no part of it.
BY_RULE = {
    actions.TRIPWIRE_RULE: GapKind.ACTED,
    actions.RULE: GapKind.HELD_BACK,
    "video": GapKind.VIDEO,
    "robots": GapKind.ROBOTS,
    "nofollow": GapKind.NOFOLLOW,
    traps.RULE: GapKind.LOOP,
    "max_file_size": GapKind.TOO_LARGE,
    "allow_private": GapKind.PRIVATE_ADDRESS,
    "middleware": GapKind.DROPPED,
    "pipeline": GapKind.DROPPED,
    "not-opened": GapKind.NOT_OPENED,
    SKIPPED: GapKind.SKIPPED,
    "not-archived": GapKind.NOT_ARCHIVED,
}


def of_urls(site: Site) -> Iterator[Gap]:
    store, run = site.store, site.run.id
    for visit in visits.of_run(store, run, Outcome.FAILED, Outcome.GONE):
        if visit.outcome is Outcome.FAILED or visit.exit_code:
            yield _of_failure(site, visit)
    for visit in visits.with_gap(store, run, GapKind.UNDECIDED):
        yield Gap(GapKind.UNDECIDED, visit.url, "its answer is stored", referrer=visit.referrer)
    yield from _of_refusals(site)
    for visit in visits.left_by_earlier(store, run, GapKind.NOT_OPENED):
        yield _of_visit(GapKind.NOT_OPENED, visit)
    if coverage_of(site.run.options).misses_linked_files:
        yield from _of_linked_files(site)


def _of_linked_files(site: Site) -> Iterator[Gap]:
    """Only those that no other rule would refuse."""
    widest = Scope(replace(site.run.options, linked_files="anywhere"))
    for visit in visits.refused_by(site.store, site.run.id, list(linked_files.BORDERS)):
        link = Link(visit.url, Role.PAGE, relative=True)
        if visit.referrer and widest.takes_as_file(link, visit.depth, visit.referrer):
            source = visits.get(site.store, visit.referrer)
            if source and source.outcome is Outcome.CHECKED:
                continue  # a sitemap lists the whole server
            remedy = f"linked_files={linked_files.reach_needed(visit.url, visit.referrer)}"
            evidence = f"linked from {shortened(visit.referrer)}"
            yield Gap(GapKind.LINKED_FILE, visit.url, evidence, remedy, referrer=visit.referrer)


def _of_visit(kind: GapKind, visit: Visit) -> Gap:
    code = Exit(visit.exit_code)
    return Gap(kind, visit.url, visit.detail, visit.remedy, code, referrer=visit.referrer)


def _of_failure(site: Site, visit: Visit) -> Gap:
    gap = _of_visit(GapKind(visit.gap), visit)
    sent = (
        rejected.get(site.store, site.run.id, visit.url)
        if gap.kind is GapKind.BROKEN_LINK
        else None
    )
    if sent and is_shell(site, sent.capture.content):
        evidence = f"{gap.evidence}, but with the page that runs the site's application"
        advice = "The site's scripts may show a page there all the same."
        return replace(gap, evidence=evidence, remedy="content_on_error=true", advice=advice)
    return gap


def _of_refusals(site: Site) -> Iterator[Gap]:
    store, run = site.store, site.run.id
    counts = {each.rule: each.total for each in visits.refusals_by_rule(store, run)}
    more = max(_FEWEST_PAST_TRAPS, 2 * counts.get(traps.RULE, 0), 2 * site.run.options.past_traps)
    for visit in visits.refused_by(store, run, list(BY_RULE)):
        gap = _of_visit(BY_RULE[visit.rule], visit)
        if visit.rule != traps.RULE:
            yield gap
        elif not site.path_for(visit.url):  # another name for a saved page is not missing
            yield replace(gap, remedy=f"past_traps={more}")
