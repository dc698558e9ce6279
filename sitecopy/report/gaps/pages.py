"""The gaps of pages that were saved, but in a lesser form than the site showed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sitecopy.reading.appearance import notice_in
from sitecopy.report.gaps.browser import of_unrendered
from sitecopy.report.gaps.urls import BY_RULE
from sitecopy.site.looks import look_at
from sitecopy.site.scales import is_accepted
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, gaps, history, renderings, visits
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.history import PageRow
from sitecopy.store.records import Outcome
from sitecopy.store.renderings import Choice, Rendering

# A site's own error page is a page like any other at its own address.
_ABOUT_NOTICES = re.compile(r"40\d|50\d|error|not.?found|maintenance|offline", re.IGNORECASE)


def of_pages(site: Site) -> Iterator[Gap]:
    store, options = site.store, site.run.options
    explained = {gap.url for gap in gaps.of_run(store, site.run.id)}
    for page in history.saved_pages(store, site.run.id):
        if page.is_rendered:
            rendering = renderings.get(store, captures.get(store, page.capture), site.run.id)
            assert rendering is not None
            yield from _of_rendering(site, page.url, rendering)
        elif page.url not in explained:
            yield from of_unrendered(site, page)
        if (notice := _notice(site, page)) and not is_accepted(options, page.url):
            yield Gap(GapKind.SAVED_NOTICE, page.url, f"it looks like {notice}")


def _notice(site: Site, page: PageRow) -> str:
    if not notice_in(page.facts.title) or _ABOUT_NOTICES.search(page.url.split("/", 3)[-1]):
        return ""
    look = look_at(site.store, captures.get(site.store, page.capture))
    return look.notice if look and look.is_short else ""


def _of_rendering(site: Site, url: str, rendering: Rendering) -> Iterator[Gap]:
    if rendering.choice is Choice.FROZEN:
        evidence = f"from disk, {rendering.reason}" if rendering.reason else "freeze asks for it"
        yield Gap(GapKind.FROZEN, url, evidence, "freeze=never")
    for warning in rendering.warnings:
        yield Gap(GapKind.PARTLY_RENDERED, url, warning.text, warning.remedy)
    for blocked in rendering.blocked:
        # A control may lead to a page that an ordinary link has brought.
        if not (blocked.is_page and site.path_for(blocked.url)):
            evidence = f"{blocked.kind} from {url}"
            yield Gap(GapKind.BLOCKED_REQUEST, blocked.url, evidence, blocked.remedy, referrer=url)
    for asked in rendering.asked:
        visit = None if asked.digest else visits.get(site.store, site.name_of(asked.url))
        if visit and visit.outcome is Outcome.REFUSED and visit.rule not in BY_RULE:
            evidence = f"{url} asks for it, but {visit.detail}"
            yield Gap(GapKind.BLOCKED_REQUEST, asked.url, evidence, visit.remedy, referrer=url)
