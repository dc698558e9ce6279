"""The gaps of pages that were saved, but in a lesser form than the site showed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sitecopy.reading.appearance import notice_in
from sitecopy.render.outsiders import is_same_site
from sitecopy.render.requirements import to_install
from sitecopy.report.gaps.browser import of_unrendered, of_unrun_scripts
from sitecopy.report.gaps.urls import BY_RULE
from sitecopy.site.looks import look_at
from sitecopy.site.scales import is_accepted
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, gaps, history, renderings, visits
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.history import PageRow
from sitecopy.store.records import Outcome
from sitecopy.store.renderings import Choice, Rendering, Use
from sitecopy.web import statuses, urls

# A site's own error page is a page like any other at its own address.
_ABOUT_NOTICES = re.compile(r"40\d|50\d|error|not.?found|maintenance|offline", re.IGNORECASE)
_OF_THE_BROWSER = (GapKind.NEEDS_BROWSER, GapKind.NOT_RENDERED, GapKind.SCRIPTS_NOT_RUN)


def of_pages(site: Site, about: str = "") -> Iterator[Gap]:
    """With a URL, only those pages are read that can show a gap at it."""
    store, options = site.store, site.run.options
    stored = list(gaps.of_run(store, site.run.id))
    explained = {gap.url for gap in stored}
    kinds = {gap.kind for gap in stored}
    advice, unrendered, has_rendered = to_install(options), [], False
    for page in history.saved_pages(store, site.run.id, rendered_and=about):
        is_rendered = page.is_rendered
        if is_rendered:
            rendering = renderings.get(store, captures.get(store, page.capture), site.run.id)
            assert rendering is not None
            yield from _of_rendering(site, page, rendering)
            # Nothing says that a person has followed every link that the scripts made.
            is_rendered = rendering.recipe != renderings.BY_HAND
            has_rendered |= is_rendered
        if not is_rendered and page.url not in explained and page.facts.has_scripts:
            unrendered.append(page)
            for gap in of_unrendered(site, page, advice):
                kinds.add(gap.kind)
                yield gap
        if (notice := _notice(site, page)) and not is_accepted(options, page.url):
            yield Gap(GapKind.SAVED_NOTICE, page.url, f"it looks like {notice}")
    # Where the browser was at work, what it left alone is no page, such as a script's data.
    if kinds.isdisjoint(_OF_THE_BROWSER) and (options.render == "off" or not has_rendered):
        yield from of_unrun_scripts(site, unrendered)


def is_dispensable(site: Site, gap: Gap) -> bool:
    """For another site's code or pixel that robots.txt closes, and that only a script wants."""
    if gap.kind is not GapKind.ROBOTS or not gap.referrer or is_same_site(gap.url, gap.referrer):
        return False
    page = site.final(gap.referrer)
    document = captures.document(site.store, page) if page else None
    if page is None or document is None or document.script_built:
        return False
    rendering = renderings.get(site.store, page, site.run.id) or Rendering(Choice.PLAIN)
    is_guess = any(link.url == gap.url and link.guess for link in document.links + rendering.links)
    is_shown = any(asked.url == gap.url and asked.use is Use.DISPLAY for asked in rendering.asked)
    return is_guess and (is_shown or urls.split(gap.url).file.endswith(".js"))


def _notice(site: Site, page: PageRow) -> str:
    if not notice_in(page.facts.title) or _ABOUT_NOTICES.search(page.url.split("/", 3)[-1]):
        return ""
    look = look_at(site.store, captures.get(site.store, page.capture))
    return look.notice if look and look.is_short else ""


def _of_rendering(site: Site, page: PageRow, rendering: Rendering) -> Iterator[Gap]:
    url = page.url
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
    unanswered = {asked.url for asked in rendering.asked if not asked.digest}
    for link in rendering.links:
        # It was asked for as a counter's pixel would be, and only then turned out to show.
        if link.url in unanswered and link.tag == "img" and not link.guess:
            visit = visits.get(site.store, site.name_of(link.url))
            if visit and visit.outcome is Outcome.ABSENT:
                kind = GapKind.BROKEN_LINK if visit.status in statuses.GONE else GapKind.FAILED
                yield Gap(kind, link.url, visit.detail, referrer=url)
    for asked in rendering.asked:
        # A page that stands without it lacks only what the rules were meant to leave out.
        is_own_data = asked.use is not Use.DISPLAY and is_same_site(asked.url, url)
        if asked.digest or not (is_own_data or page.facts.script_built):
            continue
        visit = visits.get(site.store, site.name_of(asked.url))
        if visit and visit.outcome is Outcome.REFUSED and visit.rule not in BY_RULE:
            evidence = f"{url} asks for it, but {visit.detail}"
            yield Gap(GapKind.BLOCKED_REQUEST, asked.url, evidence, visit.remedy, referrer=url)
