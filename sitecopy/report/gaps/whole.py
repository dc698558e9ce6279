"""The gaps of a run as a whole: it stopped, or it never got past its start page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from sitecopy.config.memory import as_typed
from sitecopy.report.gaps.wording import AFTER_ERROR
from sitecopy.site.looks import is_login_form
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, history, renderings, shard, visits
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.records import SAVED, Capture, Outcome, RunState, Visit
from sitecopy.util.text import plural
from sitecopy.web import urls
from sitecopy.web.documents import Role
from sitecopy.web.logins import is_account_url


def of_whole(site: Site, state: RunState, error: str) -> Iterator[Gap]:
    store, run, options = site.store, site.run.id, site.run.options
    start = options.start[0] if options.start else ""
    if state is not RunState.FINISHED and error:
        yield Gap(GapKind.STOPPED, start, error, advice=AFTER_ERROR)
    elif state is not RunState.FINISHED:
        waiting = history.waiting(store)
        evidence = f"{plural(waiting, 'URL')} still to fetch" if waiting else "it was cut short"
        yield Gap(GapKind.STOPPED, start, evidence)
    elif shard.membership(store).peers:
        yield Gap(GapKind.SHARD, start, "other workers hold the rest")
    elif options.no_clobber and next(visits.refused_by(store, run, ["no_clobber"]), None):
        return  # the folder holds more than the store does
    elif next(visits.of_run(store, run, *SAVED, Outcome.CHECKED), None) is None:
        yield Gap(GapKind.NOTHING_FETCHED, start, "no URL gave anything to save")
    elif options.recursive and not options.spider:
        pages = list(islice(history.saved_pages(store, run), 2))
        if len(pages) == 1:
            yield from _of_only_page(site, captures.get(store, pages[0].capture))


def _of_only_page(site: Site, page: Capture) -> Iterator[Gap]:
    document = captures.document(site.store, page)
    if document is None:
        return
    if page.url in site.run.options.start and is_login_form(site.store, page):
        if not is_account_url(page.url):
            yield Gap(GapKind.LOGIN_NEEDED, page.url, "the start page is a login form")
        return
    rendering = renderings.get(site.store, page, site.run.id)
    links = document.links + (rendering.links if rendering else ())
    onward = {link.url for link in links if link.role is Role.PAGE and not link.guess} - {page.url}
    met = [visit for url in sorted(onward) if (visit := visits.get(site.store, url))]
    if any(visit.outcome is not Outcome.REFUSED for visit in met):
        return
    if refusal := _main_refusal(page.url, met):
        evidence = f"its links were all left out, by {refusal.rule}: {refusal.detail}"
        remedy = refusal.remedy
        if refusal.rule == "span_hosts":  # that option alone would copy the whole web
            remedy = as_typed({"start": f"{page.url} {refusal.url}"})
        yield Gap(GapKind.ONE_PAGE, page.url, evidence, remedy)


def _main_refusal(page: str, refused: list[Visit]) -> Visit | None:
    """None for a site of one page that links to several others, such as its author's profiles."""
    hosts = [urls.split(visit.url).host for visit in refused]
    host = urls.split(page).host
    if host not in hosts:
        host = next((name for name, n in Counter(hosts).items() if 2 * n > len(hosts)), "")
    inside = [visit for visit, name in zip(refused, hosts, strict=True) if name == host]
    rules = Counter(visit.rule for visit in inside if visit.remedy)
    return max(inside, key=lambda visit: rules[visit.rule]) if rules else None
