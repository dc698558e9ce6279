"""Finds a page under a spelling that no page links to, where the copy's server takes several."""

from __future__ import annotations

from functools import cached_property

from sitecopy.site.snapshot import Site
from sitecopy.store import spellings, visits
from sitecopy.web import urls


class OtherNames:
    """Goes by the spellings that the crawl has found to be one."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def held_as(self, url: str) -> str:
        """The URL under which the copy has it. That is the URL itself, if there is no other."""
        site = self._site
        if site.version(url) or visits.get(site.store, url):
            return url
        homes, caseless = self._learnt
        origin = urls.split(url).origin
        home = homes.get(origin, origin)
        at_home = home + url.removeprefix(origin)
        if site.version(at_home):
            return at_home
        if home not in caseless:
            return url
        return next(iter(spellings.held_in_any_case(site.store, site.run.id, at_home)), url)

    @cached_property
    def _learnt(self) -> tuple[dict[str, str], set[str]]:
        """The origin that each second name stands for, and the origins that ignore case."""
        homes, caseless = {}, set()
        for pair in spellings.merged(self._site.store, self._site.run.id):
            other, home = map(urls.split, pair)
            if other.origin != home.origin:
                homes[other.origin] = home.origin
            if other.path != home.path:
                caseless.add(home.origin)
        return homes, caseless
