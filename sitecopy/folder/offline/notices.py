"""The notice for a page that the copy lacks, and the placeholder for such a frame."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice

from sitecopy.folder.offline.support import FOLDER, FRAME_PATH, MISSING_PATH, SupportFile, href_of
from sitecopy.scope import actions
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, history, links, visits
from sitecopy.store.records import Outcome, Visit
from sitecopy.util import templates
from sitecopy.web import urls
from sitecopy.web.documents import Document, Link, Role

_SHARD_SIZE = 2000
_MAY_ACT = (actions.RULE, actions.TRIPWIRE_RULE, "logout")
_CLICKED = ("a", "area")
_BY_ITSELF = ("meta", "")
"""A refresh, in a meta element or in a header."""


class Notices:
    """A page is written before all is known of its links, so the notice looks its reason up."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._may_act = lru_cache(maxsize=4096)(self._was_held_back)
        self._saved_at = lru_cache(maxsize=4096)(self._find_saved)

    def forget(self) -> None:
        """The store may have changed."""
        self._may_act.cache_clear()
        self._saved_at.cache_clear()

    def stand_in(self, link: Link, page: str) -> str | None:
        """For a link that leads to no file: a path in the folder with its query, or None."""
        url = link.url
        if link.guess or link.scripted or not url.startswith(("http", "ftp")):
            return None
        if link.role is Role.FRAME and link.tag in ("iframe", "frame"):
            return f"{FRAME_PATH}?{self._site.store.secrets.hide(url)}"
        if link.role is not Role.PAGE or link.tag not in (*_CLICKED, *_BY_ITSELF):
            return None
        is_ours = link.tag in _BY_ITSELF or _server(url) in (_server(page), *self._servers)
        if is_ours or (self._site.store.secrets and self._may_act(url)):
            return f"{MISSING_PATH}?{self._site.store.secrets.hide(url)}"
        return None

    def files(self, *, is_needed: bool) -> Iterator[SupportFile]:
        """They are needed where a script may lead there, or where a page does."""
        site = self._site
        firsts: list[str] = []
        unnamed = links.without_file(site.store, site.run.id)
        absent = ((url, page) for url, page in unnamed if not site.path_for(url))
        while some := dict(islice(absent, _SHARD_SIZE)):
            entries = {url: self._entry(url) for url in some if self._is_explained(url)}
            is_needed = (
                is_needed or bool(entries) or any(map(self._has_stand_ins, {*some.values()}))
            )
            if entries:
                code = f"explain({json.dumps(entries, separators=(',', ':'))});\n"
                yield SupportFile.of(f"{FOLDER}/missing/{len(firsts)}.js", code.encode())
                firsts.append(min(entries))
        if is_needed:
            home = next(filter(None, map(site.path_for, site.run.options.start)), "index.html")
            notice = _render("missing.html", shards=firsts, home=f"../{href_of(home)}")
            yield SupportFile.of(MISSING_PATH, notice)
            yield SupportFile.of(FRAME_PATH, _render("frame.html"))

    @cached_property
    def _servers(self) -> frozenset[str]:
        return frozenset(map(_server, self._site.run.options.start))

    def _has_stand_ins(self, number: int) -> bool:
        """For another site's frame, or a refresh. A frozen page's are not among its links."""
        page = captures.get(self._site.store, number)
        document = captures.document(self._site.store, page) or Document(())
        lacking = (link for link in document.links if self.stand_in(link, page.url))
        is_frozen = self._site.run.options.render != "off" and document.has_scripts
        return is_frozen or any(not self._site.path_for(link.url) for link in lacking)

    def _visit(self, url: str) -> Visit | None:
        site = self._site
        visit = visits.as_of(site.store, site.name_of(url), site.run.id)
        if visit is None and site.version(url):  # a plain success leaves no former visit
            return Visit(url, site.run.id, Outcome.UNCHANGED)
        return visit

    def _is_explained(self, url: str) -> bool:
        is_web = url.startswith(("http", "ftp"))
        return is_web and (
            _server(url) in self._servers or self._may_act(url) or bool(self._nearest(url)[0])
        )

    def _was_held_back(self, url: str) -> bool:
        visit = self._visit(url)
        return visit is not None and visit.rule in _MAY_ACT

    def _entry(self, url: str) -> tuple[str, bool, str, str]:
        visit = self._visit(url)
        if visit and visit.outcome in (Outcome.REDIRECT, Outcome.ALIAS):
            end = self._visit(self._site.end_of(url) or url)
            why = f"It leads on to {end.url}. {_why(end)}" if end else _why(None)
            return why, bool(end and end.rule in _MAY_ACT), *self._nearest(url)
        return _why(visit), self._may_act(url), *self._nearest(url)

    def _nearest(self, url: str) -> tuple[str, str]:
        """The href and the title of the first saved page on the way up its path."""
        parts = urls.split(url)
        path = parts.path
        while True:
            if found := self._saved_at(parts.origin + path):
                return found
            if path in ("", "/"):
                return "", ""
            path = path[:-1] if path.endswith("/") else path[: path.rfind("/") + 1]

    def _find_saved(self, url: str) -> tuple[str, str] | None:
        path = self._site.path_for(url)
        page = self._site.final(url) if path else None
        if not (path and page):
            return None
        facts = history.facts_of(self._site.store, page.id)
        return f"../{href_of(path)}", (facts.title if facts else "") or page.url


def _why(visit: Visit | None) -> str:
    if visit is None:
        return "The crawl did not fetch it."
    if visit.outcome is Outcome.REFUSED:
        verb = "held back" if visit.rule in _MAY_ACT else "left out"
        return f"It was {verb}: {visit.detail}."
    if visit.outcome is Outcome.GONE:
        return "It has left the site, and was taken out of the copy."
    if visit.outcome in (Outcome.FAILED, Outcome.ABSENT):
        return f"It could not be fetched: {visit.detail}."
    return "It was read for its links, and left out by the copy's rules."


def _server(url: str) -> str:
    """The same for a site's names with and without www, over http and https."""
    return urls.authority_of(url).removeprefix("www.")


def _render(name: str, **values: object) -> bytes:
    return templates.render(f"folder/offline/templates/{name}", **values).encode()
