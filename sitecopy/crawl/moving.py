"""Notices that a site has moved between http and https, or to or from www."""

from __future__ import annotations

from functools import cached_property

from sitecopy.config.modes import layout_of
from sitecopy.frontier.base import Job
from sitecopy.site.snapshot import Site
from sitecopy.store import runs, visits
from sitecopy.store.moves import are_twins
from sitecopy.store.records import SAVED, Version
from sitecopy.web import urls
from sitecopy.web.documents import Link


class Moving:
    """A page at the site's new address is the next version of the page at the old one."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def notice(self, job: Job) -> None:
        """`job` is a start URL, or where one leads, and has answered."""
        site, new = self._site, urls.split(job.url)
        if site.run.id == 1 or new.origin in self._landed or site.moves.formers(job.url):
            return
        typed = job.asked_for
        others = {urls.split(url).origin for url in site.run.options.start if url != typed}
        for origin in self._landed:
            # wget gives each host a directory, whatever its history.
            may_share = layout_of(site.run.options).has_own_files or new.host in origin.split("/")
            has_left = origin not in others or origin == urls.split(typed).origin
            if are_twins(origin + "/", job.url) and may_share and has_left:
                site.moves.add(new.origin, origin)
                return

    def predecessor(self, url: str) -> Version | None:
        """What the copy holds under the URL's old address, unless that still answers too."""
        site = self._site
        for former in site.moves.formers(url):
            version, visit = site.version(former), visits.get(site.store, former)
            is_alive = visit and visit.run == site.run.id and visit.outcome in SAVED
            if version and version.capture and not is_alive:
                return version
        return None

    def follow(self, url: str, captured_at: str, links: tuple[Link, ...]) -> tuple[Link, ...]:
        """The links of a page that was captured before the move, as they would be at `url`."""
        if captured_at not in self._site.moves.formers(url):
            return links
        old, new = (urls.split(each).origin + "/" for each in (captured_at, url))
        return tuple(
            link._replace(url=new + link.url.removeprefix(old))
            if link.url.startswith(old)
            else link
            for link in links
        )

    @cached_property
    def _landed(self) -> list[str]:
        """The origins on which the start URLs of the run before came to rest."""
        store = self._site.store
        past = Site(store, runs.get(store, self._site.run.id - 1))
        starts = dict.fromkeys([*past.run.options.start, *self._site.run.options.start])
        found = (past.final(url) for url in starts)
        return list(dict.fromkeys(urls.split(one.url).origin for one in found if one))
