"""The doubts that only a run's answers taken together give, and the taking back of those answers.

One page that redirects, or that has new text, is ordinary. Forty that now lead to a login form, or
that all say the same, are not.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from sitecopy.site import doubts
from sitecopy.site.completion import TEMPORARY_REDIRECTS
from sitecopy.site.doubts import PageLook
from sitecopy.site.looks import is_login_form, page_of
from sitecopy.site.recorder import Recorder
from sitecopy.site.transition import Failure, failed
from sitecopy.store import gaps, history, rejected, visits
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.history import PageRow
from sitecopy.store.moves import are_twins
from sitecopy.store.records import SAVED, Capture, Outcome, Version, Visit
from sitecopy.store.rejected import Rejected
from sitecopy.web import urls
from sitecopy.web.logins import is_account_url, is_login_url

_MANY = 3


class Review:
    """Goes over a run once its answers are in, and before anything is deleted on their word."""

    def __init__(self, recorder: Recorder, *, is_logged_in: bool) -> None:
        self._site = site = recorder.site
        self._store = site.store
        self._put = recorder.put
        self._is_logged_in = is_logged_in
        self._guards_held = site.run.id > 1 and not site.run.options.accept_changes
        self._renders = site.run.options.render != "off"

    def carry_out(self) -> None:
        self._review_redirects()
        if self._guards_held:
            self._review_pages()

    def _review_redirects(self) -> None:
        arrivals: defaultdict[str, list[Visit]] = defaultdict(list)
        for visit in visits.of_run(self._store, self._site.run.id, Outcome.REDIRECT):
            arrivals[self._site.end_of(visit.url) or visit.url].append(visit)
        for end, sources in arrivals.items():
            if self._is_wall(end, sources):
                self._blame_wall(end, [one for one in sources if not is_account_url(one.url)])
            elif self._guards_held:
                self._doubt_redirects(end, sources)

    def _is_wall(self, url: str, sources: list[Visit]) -> bool:
        visit, final = visits.get(self._store, url), self._site.final(url)
        if visit and visit.rule == GapKind.LOGIN_WALL:
            return True
        if final and is_login_form(self._store, final):
            return True
        # A form that is out of scope, made by script or in two steps is known by its address.
        return is_login_url(url) and any(one.status in TEMPORARY_REDIRECTS for one in sources)

    def _blame_wall(self, wall: str, sources: list[Visit]) -> None:
        evidence = f"it redirects to a login, {wall.partition('?')[0][:200]}"
        for visit in sources:
            if self._guards_held and self._held(visit.url):
                self._take_back(visit, doubts.doubt(GapKind.LOGIN_WALL, evidence))
            elif self._is_logged_in:
                self._take_back(visit, doubts.doubt(GapKind.LOGIN_WALL, evidence, remedy=""))
            else:
                gap = Gap(GapKind.LOGIN_NEEDED, visit.url, evidence)
                gaps.add(self._store, self._site.run.id, [gap])

    def _doubt_redirects(self, end: str, sources: list[Visit]) -> None:
        held = [(one, old) for one in sources if (old := self._held(one.url)) and old.url != end]
        held = [(one, old) for one, old in held if not _is_same_place(one.url, end)]
        final = self._site.final(end) if held else None
        new = page_of(self._store, final) if final else None
        is_crowd = len({old.content.digest for _, old in held}) >= _MANY
        target = urls.split(end)
        for visit, old in held:
            is_vague = (
                visit.status in TEMPORARY_REDIRECTS
                or target.path == "/"
                or target.host != urls.split(visit.url).host
            )
            doubt = self._doubt_about(new, old) if new else None
            if doubt:
                evidence = f"it redirects to {end[:200]}: {doubt.detail}"
                self._take_back(visit, doubts.doubt(GapKind.SENT_AWAY, evidence))
            elif is_crowd and is_vague:
                evidence = f"{len(held):,} saved URLs now redirect to {end[:200]}"
                self._take_back(visit, doubts.doubt(GapKind.SENT_AWAY, evidence))

    def _doubt_about(self, new: PageLook, held: Capture) -> Failure | None:
        if old := page_of(self._store, held):
            return doubts.doubt_about(new, old, renders=self._renders)
        return (
            doubts.doubt(GapKind.NOTICE, f"it looks like {new.look.notice}")
            if new.look.notice
            else None
        )

    def _review_pages(self) -> None:
        """Pages that differed from each other, and are now all one page."""
        by_title: defaultdict[str, list[PageRow]] = defaultdict(list)
        run = self._site.run.id
        for page in history.saved_pages(self._store, run, Outcome.CHANGED):
            if not (self._renders and page.facts.script_built):
                by_title[page.facts.title].append(page)
        doubted: set[int | None] = set()
        for pages in by_title.values():
            for impression, alike in self._by_impression(pages if pages[1:] else ()).items():
                if self._differed(alike):
                    doubted.add(impression)
                    self._take_back_alike(alike, len(alike))
        if doubted:
            new = history.saved_pages(self._store, run, Outcome.NEW)
            suspects = [page for page in new if page.facts.title in by_title]
            for impression, alike in self._by_impression(suspects).items():
                if impression in doubted:
                    self._take_back_alike(alike, 0)

    def _by_impression(self, pages: Iterable[PageRow]) -> dict[int, list[str]]:
        found: defaultdict[int, list[str]] = defaultdict(list)
        for page in pages:
            if (impression := self._impression(self._site.final(page.url))) is not None:
                found[impression].append(page.url)
        return found

    def _impression(self, capture: Capture | None) -> int | None:
        """Equal for pages that show and link to the same, apart from links back to themselves."""
        page = page_of(self._store, capture) if capture else None
        if page is None:
            return None
        own = urls.split(page.url).path.rstrip("/").rpartition("/")[2]
        links = {link.url for link in page.document.links}
        echoes = {url for url in links if url == page.url or (own and own in url.partition("?")[2])}
        return hash((page.look.text, frozenset(links - echoes)))

    def _differed(self, alike: list[str]) -> bool:
        needed = 2 if set(alike) & set(self._site.run.options.start) else _MANY
        before: set[int | None] = set()
        for url in alike if len(alike) >= needed else ():
            before.add(self._impression(self._held(url)))
            if len(before - {None}) >= needed:
                return True
        return False

    def _take_back_alike(self, alike: list[str], count: int) -> None:
        others = f"{count:,} pages that differed" if count else "pages that differed"
        doubt = doubts.doubt(GapKind.SAME_ANSWER, f"{others} now all show what this one shows")
        for url in alike:
            if (visit := visits.get(self._store, url)) and visit.outcome in SAVED:
                self._take_back(visit, doubt)

    def _held(self, url: str) -> Capture | None:
        """The URL's own body before this run, if the folder showed that."""
        before = self._site.held_before(url)
        return before.capture if before and before.shown and not before.target else None

    def _take_back(self, visit: Visit, doubt: Failure) -> None:
        url, run = visit.url, self._site.run.id
        now, before = self._site.version(url), self._site.before(url)
        assert now is not None
        if answer := now.redirect if visit.outcome is Outcome.REDIRECT else now.capture:
            rejected.put(self._store, run, url, Rejected(answer, doubt.gap))
        if held := self._held(url):
            before = Version(url, held)
        self._put(before or Version(url), now)
        visits.put(self._store, replace(failed(visit, doubt), validators=""))


def _is_same_place(url: str, target: str) -> bool:
    """The site has moved, and the page at the new address has been judged against the old."""
    return are_twins(url, target) and urls.split(url).path == urls.split(target).path
