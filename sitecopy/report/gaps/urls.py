"""The gaps that show in what became of a URL: failures, doubts and limits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sitecopy.errors import Exit
from sitecopy.folder.layouts import layout_of
from sitecopy.scope import actions, linked_files, traps
from sitecopy.scope.chain import Scope
from sitecopy.store import visits
from sitecopy.store.gaps import DOUBTS, NOT_ARCHIVED, Gap, GapKind
from sitecopy.store.records import Outcome, Visit
from sitecopy.store.site import Site
from sitecopy.util.text import shortened
from sitecopy.web import statuses
from sitecopy.web.documents import Link, Role

# The other rules say what the user means by "the site", so what they refuse is no part of it.
BY_RULE = {
    actions.TRIPWIRE_RULE: GapKind.ACTED,
    actions.RULE: GapKind.HELD_BACK,
    "robots": GapKind.ROBOTS,
    "nofollow": GapKind.NOFOLLOW,
    traps.RULE: GapKind.LOOP,
    "max_file_size": GapKind.TOO_LARGE,
    "allow_private": GapKind.PRIVATE_ADDRESS,
    "middleware": GapKind.DROPPED,
    "pipeline": GapKind.DROPPED,
    "not-archived": GapKind.NOT_ARCHIVED,
}
_BY_STATUS = {
    403: GapKind.FORBIDDEN,
    404: GapKind.BROKEN_LINK,
    410: GapKind.BROKEN_LINK,
    429: GapKind.BUSY,
    503: GapKind.BUSY,
}
_BY_CODE: dict[int, GapKind] = {
    Exit.FILE: GapKind.NOT_WRITTEN,
    Exit.NETWORK: GapKind.NO_ANSWER,
    Exit.CERTIFICATE: GapKind.CERTIFICATE,
    Exit.AUTH: GapKind.UNAUTHORISED,
}


def of_urls(site: Site) -> Iterator[Gap]:
    store, run = site.store, site.run.id
    for visit in visits.of_run(store, run, Outcome.FAILED, Outcome.GONE):
        if visit.outcome is Outcome.FAILED or visit.exit_code:
            kind = _kind_of_failure(visit)
            yield Gap(kind, visit.url, _evidence(visit), visit.remedy, Exit(visit.exit_code))
    for visit in visits.refused_by(store, run, list(BY_RULE)):
        # A URL that is shown to be another name for a saved page is not missing.
        if visit.rule != traps.RULE or not site.path_for(visit.url):
            yield Gap(BY_RULE[visit.rule], visit.url, visit.detail, visit.remedy)
    if layout_of(site.run.options).misses_linked_files:
        yield from _of_linked_files(site)


def _of_linked_files(site: Site) -> Iterator[Gap]:
    """Only those that no other rule would refuse."""
    widest = Scope(replace(site.run.options, linked_files="anywhere"))
    for visit in visits.refused_by(site.store, site.run.id, list(linked_files.BORDERS)):
        link = Link(visit.url, Role.PAGE, relative=True)
        if visit.referrer and widest.takes_as_file(link, visit.depth, visit.referrer):
            remedy = f"linked_files={linked_files.reach_needed(visit.url, visit.referrer)}"
            evidence = f"linked from {shortened(visit.referrer)}"
            yield Gap(GapKind.LINKED_FILE, visit.url, evidence, remedy)


def _kind_of_failure(visit: Visit) -> GapKind:
    status = visit.status or 0
    if visit.outcome is Outcome.GONE:
        return GapKind.GONE
    if visit.rule in (*DOUBTS, GapKind.PARTLY_ARCHIVED):
        return GapKind(visit.rule)
    if visit.detail.startswith(NOT_ARCHIVED):
        return GapKind.NOT_ARCHIVED
    if "bot check" in visit.detail:
        return GapKind.BOT_CHECK
    known = _BY_CODE.get(visit.exit_code) or _BY_STATUS.get(status)
    return known or (GapKind.SERVER_ERROR if status >= 500 else GapKind.FAILED)


def _evidence(visit: Visit) -> str:
    is_lacking = visit.status in statuses.GONE or visit.detail.startswith(NOT_ARCHIVED)
    is_broken_link = is_lacking and visit.referrer
    source = f" (linked from {shortened(visit.referrer)})" if is_broken_link else ""
    return visit.detail.removeprefix(f"{NOT_ARCHIVED}: ") + source
